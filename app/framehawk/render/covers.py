"""Hides regions of a picture."""

from dataclasses import replace
from fractions import Fraction
from itertools import chain

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.covers import Covers, Outline
from framehawk.detections import corners_of
from framehawk.frame import Brightness, Picture, Yuv420
from framehawk.result import Result
from framehawk.view import View

# The most cells across a cover's shorter and its longer side, so it keeps that much however near it is.
CELLS = {"mosaic": (5, 6), "blur": (2, 4), "fill": (1, 1)}
SMALLEST_CELL = 12  # pixels
FILL_GREY = 96
LIMITED_FILL_GREY, NO_COLOUR = round(16 + FILL_GREY * 219 / 255), 128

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
    if not covers:
        return
    from framehawk.render import cover_kernel

    sizes = covers.xyxy[:, 2:] - covers.xyxy[:, :2]
    cells = np.maximum((np.sort(sizes) / CELLS[style]).max(axis=1), SMALLEST_CELL)
    shapes = np.fromiter(
        chain.from_iterable([(0, 0) if mask is None else mask.shape for mask in covers.mask]), np.int64
    ).reshape(-1, 2)
    lengths = shapes.prod(axis=1)
    table = np.column_stack(
        [covers.xyxy, covers.inset * sizes, cells, covers.outline, lengths.cumsum() - lengths, shapes]
    )
    table = table[np.argsort(cells, kind="stable")]  # a coarser cover must never be the one painted over
    # NumPy would give up the GIL for each mask that it joins.
    joined = bytearray().join(
        [np.ascontiguousarray(mask, np.float32).data for mask in covers.mask if mask is not None]
    )
    masks = np.frombuffer(joined, np.float32)
    for number, (plane, fill) in enumerate(planes):
        step = 2 if number else 1
        cover_kernel.paint(
            plane.reshape(*plane.shape[:2], -1), step, table, masks, cover_kernel.STYLES.index(style), fill
        )


def _as_seen(covers: Covers, view: View) -> Covers:
    to_seen = cv2.invertAffineTransform(view.output_to_source()[0])
    corners = corners_of(covers.xyxy) @ to_seen[:, :2].T + to_seen[:, 2]
    outline = np.full_like(covers.outline, Outline.BOX) if view.is_turned else covers.outline
    return replace(covers, xyxy=np.hstack([corners.min(axis=1), corners.max(axis=1)]), outline=outline)
