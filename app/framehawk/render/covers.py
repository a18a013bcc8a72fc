"""Hides regions of a picture."""

from fractions import Fraction

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detections import corners_of, whole_pixels
from framehawk.frame import Brightness, Frame, Picture
from framehawk.result import Result
from framehawk.view import View

MOSAIC_CELLS = 5  # across a region's shorter side, so a face gets at most that many however near it is
SMALLEST_CELL = 12  # pixels
CELL_SAMPLES = 16  # a side; a mean of all pixels looks the same, and takes far longer
FILL_GREY = 96

Boxes = NDArray[np.int32]


class CoveredPicture(Picture):
    """Gives out nothing but the covered pixels, which it makes when first asked."""

    def __init__(self, original: Picture, boxes: Boxes, style: str) -> None:
        self._original = original
        self._boxes = boxes
        self._style = style
        self._pixels: NDArray[np.uint8] | None = None

    @property
    def size_wh(self) -> tuple[int, int]:
        return self._original.size_wh

    @property
    def pixel_aspect(self) -> Fraction:  # type: ignore[override]
        return self._original.pixel_aspect

    def bgr(self) -> NDArray[np.uint8]:
        if self._pixels is None:
            self._pixels = hidden(self._original.bgr(), self._boxes, self._style)
        return self._pixels

    def brightness(self, deep: bool = False) -> Brightness:
        return Brightness(self.bgr())


def covered(result: Result, style: str) -> Result:
    """The result with its record's covers in every picture that it holds."""
    frame, record, seen = result
    assert record.covers is not None
    frame = Frame(frame.source, frame.index, frame.time, CoveredPicture(frame.picture, record.covers, style))
    if seen:
        seen = seen._replace(pixels=hidden(seen.pixels, _as_seen(record.covers, seen.view), style))
    return Result(frame, record, seen)


def hidden(pixels: NDArray[np.uint8], boxes: Boxes, style: str) -> NDArray[np.uint8]:
    pixels = pixels.copy()
    # Small regions first, so that a coarser mosaic is never the one painted over.
    for left, top, right, bottom in sorted(
        boxes.tolist(), key=lambda box: min(box[2] - box[0], box[3] - box[1])
    ):
        region = pixels[top:bottom, left:right]
        if style == "fill":
            region[:] = FILL_GREY
        else:
            _to_mosaic(region)
    return pixels


def _to_mosaic(region: NDArray[np.uint8]) -> None:
    height, width = region.shape[:2]
    cell = max(min(width, height) / MOSAIC_CELLS, SMALLEST_CELL)
    columns, rows = max(round(width / cell), 1), max(round(height / cell), 1)
    sampled_wh = min(columns * CELL_SAMPLES, width), min(rows * CELL_SAMPLES, height)
    samples = cv2.resize(region, sampled_wh, interpolation=cv2.INTER_NEAREST)
    cells = cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)
    for row, line in enumerate(cv2.resize(cells, (width, rows), interpolation=cv2.INTER_NEAREST)):
        region[row * height // rows : (row + 1) * height // rows] = line


def _as_seen(boxes: Boxes, view: View) -> Boxes:
    to_seen = cv2.invertAffineTransform(view.output_to_source()[0])
    corners = corners_of(boxes) @ to_seen[:, :2].T + to_seen[:, 2]
    return whole_pixels(np.hstack([corners.min(axis=1), corners.max(axis=1)]), view.output_wh)
