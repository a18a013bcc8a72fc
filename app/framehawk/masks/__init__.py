"""Takes a detection's small mask to the pixels of the frame."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections, corners_of

CUT = 0.5


class _Placed(NamedTuple):
    """Masks as the kernels take them. A detection without one has no cells, and an empty area."""

    values: NDArray[np.float32]
    shapes: NDArray[np.int64]
    areas: NDArray[np.int64]  # xyxy, inside the frame
    to_cells: NDArray[np.float64]  # from a pixel of the frame, counting from the centres of both


def paste(
    detections: Detections, index: int, frame_wh: tuple[int, int]
) -> tuple[int, int, NDArray[np.bool_]]:
    """One mask as a patch that lies inside the frame, after the x and y of the patch's corner.

    The patch has no pixels if the object is outside the frame, or another detector found it.
    """
    from framehawk.masks import runs

    placed = _placed(detections[[index]], frame_wh)
    left, top, right, bottom = placed.areas[0].tolist()
    patch = np.zeros((bottom - top, right - left), bool)
    runs.fill(patch, runs.runs_of(*placed, False), left, top)
    return left, top, patch


def runs_in_frame(
    detections: Detections, frame_wh: tuple[int, int], downwards: bool = False
) -> NDArray[np.int32]:
    """The pixels of all masks, as rows of a detection's number and the xyxy of a run."""
    from framehawk.masks import runs  # loads Numba

    return runs.runs_of(*_placed(detections, frame_wh), downwards)


def encode_rle(detections: Detections, index: int, frame_wh: tuple[int, int]) -> dict[str, Any]:
    """One mask in COCO's compressed run-length encoding, with `counts` as text."""
    return encode_all(detections[[index]], frame_wh)[0]


def encode_all(detections: Detections, frame_wh: tuple[int, int]) -> list[dict[str, Any]]:
    from framehawk.masks import runs

    letters = runs.coco_letters(runs_in_frame(detections, frame_wh, True), len(detections), *frame_wh)
    return [{"size": [*frame_wh[::-1]], "counts": line} for line in letters.tobytes().decode().splitlines()]


def _placed(detections: Detections, frame_wh: tuple[int, int]) -> _Placed:
    if (masks := detections.box_masks) is None:
        raise ValueError("these detections have no masks")
    if masks.dtype == object:
        grids = [np.empty((0, 0)) if mask is None else mask for mask in masks]
        values, shapes = np.concatenate([[], *grids], axis=None), np.array([each.shape for each in grids])
    else:
        values, shapes = masks.reshape(-1), np.full((len(masks), 2), masks.shape[1:])
    mask_wh = np.maximum(shapes.reshape(-1, 2)[:, ::-1], 1)
    corners = corners_of(snapped_boxes(detections.xyxy, mask_wh))
    if detections.polygon is not None:
        corners = np.where(np.isnan(detections.polygon), corners, detections.polygon)
    cells = (corners[:, [1, 3]] - corners[:, :1]).transpose(0, 2, 1) / mask_wh[:, None]
    (a, b), (c, d) = cells.transpose(1, 2, 0)
    determinant = a * d - b * c
    is_flat = (determinant == 0) | (shapes.reshape(-1, 2)[:, 0] == 0)
    inverse = np.array([[d, -b], [-c, a]]) / np.where(is_flat, 1, determinant)
    offset = (inverse * (0.5 - corners[:, 0].T)).sum(axis=1, keepdims=True) - 0.5
    areas = np.concatenate([np.floor(corners.min(axis=1)), np.ceil(corners.max(axis=1))], axis=1)
    areas = np.minimum(np.maximum(areas, 0), frame_wh * 2).astype(np.int64)
    areas[is_flat] = 0
    to_cells = np.concatenate([inverse, offset], axis=1).transpose(2, 0, 1)
    return _Placed(
        np.ascontiguousarray(values, np.float32), shapes.reshape(-1, 2), areas, np.ascontiguousarray(to_cells)
    )


def frame_masks(detections: Detections, frame_wh: tuple[int, int]) -> NDArray[np.bool_] | None:
    """[object, y, x] over the whole frame. None if the detections have no masks."""
    if detections.box_masks is None:
        return None
    masks = np.zeros((len(detections), *frame_wh[::-1]), bool)
    for index, mask in enumerate(masks):
        left, top, patch = paste(detections, index, frame_wh)
        mask[top : top + patch.shape[0], left : left + patch.shape[1]] = patch
    return masks


def cut_out(full: NDArray[np.float32], xyxy: NDArray[np.float32], side: int) -> NDArray[Any]:
    """The reverse of `paste`: a square box mask from a map of probability over the whole frame."""
    start, end = snapped_boxes(xyxy, side).reshape(2, 2)
    cell = (end - start) / side
    matrix = np.column_stack([np.diag(cell), start + cell / 2 - 0.5])  # from centre to centre
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(full, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def snapped_boxes(xyxy: NDArray[np.float32], mask_wh: Any) -> NDArray[np.float64]:
    """Boxes as torchvision places a mask: with a border of one cell, each spans whole pixels."""
    border = (xyxy[..., 2:] - xyxy[..., :2]) / np.asarray(mask_wh)
    start, end = np.trunc(xyxy[..., :2] - border), np.trunc(xyxy[..., 2:] + border) + 1
    border = (end - start) / (mask_wh + 2)
    return np.concatenate([start + border, end - border], axis=-1)
