"""Takes a detection's small mask to the pixels of the frame."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections

CUT = 0.5


def paste(
    detections: Detections, index: int, frame_wh: tuple[int, int]
) -> tuple[int, int, NDArray[np.bool_]]:
    """One mask as a patch that lies inside the frame, after the x and y of the patch's corner.

    The patch has no pixels if the object is outside the frame, or another detector found it.
    """
    if detections.box_masks is None:
        raise ValueError("these detections have no masks")
    if (mask := detections.box_masks[index]) is None:
        return 0, 0, np.zeros((0, 0), bool)
    mask_wh = np.array(mask.shape[::-1])
    if (polygon := detections.polygon_of(index)) is None:
        corners = _snapped_corners(detections.xyxy[index], mask_wh)
    else:
        corners = polygon.astype(np.float64)
    left, top = map(int, np.floor(corners.min(axis=0)).clip(0, frame_wh))
    right, bottom = map(int, np.ceil(corners.max(axis=0)).clip(0, frame_wh))
    cell = (corners[[1, 3]] - corners[0]).T / mask_wh
    if left == right or top == bottom or cell[0, 0] * cell[1, 1] == cell[0, 1] * cell[1, 0]:
        return left, top, np.zeros((0, 0), bool)
    matrix = _cells_to_pixels(cell, corners[0] - (left, top))
    return left, top, cv2.warpAffine(mask, matrix, (right - left, bottom - top)) > CUT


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
    corners = _snapped_corners(xyxy, np.array([side, side]))
    matrix = _cells_to_pixels((corners[[1, 3]] - corners[0]).T / side, corners[0])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(full, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _cells_to_pixels(cell: NDArray[Any], corner: NDArray[Any]) -> NDArray[Any]:
    """OpenCV's matrix, which counts from the centres of cells and pixels."""
    return np.column_stack([cell, corner + cell.sum(axis=1) / 2 - 0.5])


def snapped_boxes(xyxy: NDArray[np.float32], mask_wh: Any) -> NDArray[np.float64]:
    """Boxes as torchvision places a mask: with a border of one cell, each spans whole pixels."""
    border = (xyxy[..., 2:] - xyxy[..., :2]) / np.asarray(mask_wh)
    start, end = np.trunc(xyxy[..., :2] - border), np.trunc(xyxy[..., 2:] + border) + 1
    border = (end - start) / (mask_wh + 2)
    return np.concatenate([start + border, end - border], axis=-1)


def _snapped_corners(xyxy: NDArray[np.float32], mask_wh: NDArray[Any]) -> NDArray[np.float64]:
    left, top, right, bottom = snapped_boxes(xyxy, mask_wh)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def encode_rle(detections: Detections, index: int, frame_wh: tuple[int, int]) -> dict[str, Any]:
    """One mask in COCO's compressed run-length encoding, with `counts` as text."""
    from pycocotools import mask as coco_mask

    left, top, patch = paste(detections, index, frame_wh)
    width, height = frame_wh
    # Runs go down the columns. A blank row above and below ends each one inside its column.
    columns = np.zeros((patch.shape[1], patch.shape[0] + 2), bool)
    columns[:, 1:-1] = patch.T
    x, y = np.divmod(np.flatnonzero(columns[:, 1:] != columns[:, :-1]), patch.shape[0] + 1)
    edges = x * height + y + (left * height + top)
    if top + len(patch) == height:  # a run that goes on in the next column gave the same edge twice
        edges, repeats = np.unique(edges, return_counts=True)
        edges = edges[(repeats == 1) & (edges < width * height)]
    bounds = np.concatenate([[0], edges, [width * height]])
    runs = (bounds[1:] - bounds[:-1]).tolist()
    encoded = coco_mask.frPyObjects({"size": [height, width], "counts": runs}, height, width)
    return {"size": [height, width], "counts": encoded["counts"].decode()}
