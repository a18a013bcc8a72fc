"""Hides regions of a picture."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.covers import Covers, Outline
from framehawk.detections import corners_of
from framehawk.frame import Brightness, Picture, Yuv420
from framehawk.result import Result
from framehawk.view import View

# The most cells across a cover's shorter and its longer side, so it keeps that much however near it is.
CELLS = {"mosaic": (5, 10), "blur": (2, 4)}
SMALLEST_CELL = 12  # pixels
CELL_SAMPLES = 8  # a side; a mean of all pixels looks the same, and takes far longer
BLUR_STEPS = 8  # for each cell, between which a blur is linear
FILL_GREY = 96
LIMITED_FILL_GREY, NO_COLOUR = round(16 + FILL_GREY * 219 / 255), 128
OVAL_SIDE = 64

Plane = NDArray[np.uint8]


class CoveredPicture(Picture):
    """Gives out nothing but the covered pixels, which it makes when first asked."""

    def __init__(self, original: Picture, covers: Covers, style: str) -> None:
        self._original = original
        self._covers = covers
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
            self._pixels = hidden(self._original.bgr(), self._covers, self._style)
        return self._pixels

    def brightness(self, deep: bool = False) -> Brightness:
        return Brightness(self.bgr())

    def yuv420(self) -> Yuv420 | None:
        original = self._original.yuv420()
        if original is None or not self._covers:
            return original
        y, u, v = (plane.copy() for plane in original[:3])
        grey = FILL_GREY if original.full_range else LIMITED_FILL_GREY
        _paint([(y, grey), (u, NO_COLOUR), (v, NO_COLOUR)], self._covers, self._style)
        return original._replace(y=y, u=u, v=v)


def covered(result: Result, style: str) -> Result:
    """The result with its record's covers in every picture that it holds."""
    frame, record, seen = result
    assert record.planned is not None
    frame = replace(frame, picture=CoveredPicture(frame.picture, record.planned, style))
    if seen:
        seen = seen._replace(pixels=hidden(seen.pixels, _as_seen(record.planned, seen.view), style))
    return Result(frame, record, seen)


def hidden(pixels: NDArray[np.uint8], covers: Covers, style: str) -> NDArray[np.uint8]:
    """A covered copy of a grey or BGR image."""
    pixels = pixels.copy()
    _paint([(pixels, FILL_GREY)], covers, style)
    return pixels


def _paint(planes: list[tuple[Plane, int]], covers: Covers, style: str) -> None:
    """Each plane has its value for a fill. Those after the first have half its size."""
    height, width = planes[0][0].shape[:2]
    shorter_sides = (covers.xyxy[:, 2:] - covers.xyxy[:, :2]).min(axis=1)
    boxes = np.hstack([np.floor(covers.xyxy[:, :2]), np.ceil(covers.xyxy[:, 2:])]).astype(int).tolist()
    # Small covers first, so that a coarser one is never the one painted over.
    for row in np.argsort(shorter_sides, kind="stable").tolist():
        x1, y1, x2, y2 = boxes[row]
        left, top, right, bottom = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
        if left >= right or top >= bottom:
            continue
        inside = None
        if covers.outline[row] != Outline.BOX:
            mask = OVAL if covers.outline[row] == Outline.OVAL else covers.mask[row]
            whole = cv2.threshold(cv2.resize(mask, (x2 - x1, y2 - y1)), 127, 255, cv2.THRESH_BINARY)[1]
            inside = whole[top - y1 : bottom - y1, left - x1 : right - x1]
        cells_wh = _cells(style, (x2 - x1, y2 - y1), (right - left, bottom - top))
        for number, (plane, fill) in enumerate(planes):
            if number == 1:
                left, top, right, bottom = left // 2, top // 2, (right + 1) // 2, (bottom + 1) // 2
                if inside is not None:
                    inside = cv2.resize(inside, (right - left, bottom - top))
            region = plane[top:bottom, left:right]
            paint = np.full_like(region, fill) if style == "fill" else _coarse(region, cells_wh, style)
            if inside is None:
                region[:] = paint
            else:
                cv2.copyTo(paint, inside, region)


def _cells(style: str, cover_wh: tuple[int, int], visible_wh: tuple[int, int]) -> tuple[int, int]:
    across_shorter, across_longer = CELLS.get(style, (1, 1))
    cell = max(min(cover_wh) / across_shorter, max(cover_wh) / across_longer, SMALLEST_CELL)
    return max(round(visible_wh[0] / cell), 1), max(round(visible_wh[1] / cell), 1)


def _coarse(region: Plane, cells_wh: tuple[int, int], style: str) -> NDArray[Any]:
    """Made from the cells' means alone, so that no filter can bring back more than those."""
    size_wh, (columns, rows) = region.shape[1::-1], cells_wh
    samples = cv2.resize(
        region, (columns * CELL_SAMPLES, rows * CELL_SAMPLES), interpolation=cv2.INTER_LINEAR
    )
    cells = cv2.resize(samples, cells_wh, interpolation=cv2.INTER_AREA)
    if style == "mosaic":
        return cv2.resize(cells, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
    steps = cv2.resize(cells, None, fx=BLUR_STEPS, fy=BLUR_STEPS, interpolation=cv2.INTER_NEAREST)
    return cv2.resize(cv2.GaussianBlur(steps, (0, 0), BLUR_STEPS / 2), size_wh)


def _oval() -> Plane:
    y, x = np.ogrid[:OVAL_SIDE, :OVAL_SIDE]
    distance = np.hypot(x + 0.5 - OVAL_SIDE / 2, y + 0.5 - OVAL_SIDE / 2)
    return np.asarray(
        255 * (OVAL_SIDE / 2 + 0.5 - distance).clip(0, 1), np.uint8
    )  # its soft edge scales well


OVAL = _oval()


def _as_seen(covers: Covers, view: View) -> Covers:
    to_seen = cv2.invertAffineTransform(view.output_to_source()[0])
    corners = corners_of(covers.xyxy) @ to_seen[:, :2].T + to_seen[:, 2]
    outline = np.full_like(covers.outline, Outline.BOX) if view.is_turned else covers.outline
    return replace(covers, xyxy=np.hstack([corners.min(axis=1), corners.max(axis=1)]), outline=outline)
