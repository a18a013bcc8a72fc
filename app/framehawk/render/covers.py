"""Hides regions of a picture."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import chain

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.covers import Covers, Outline
from framehawk.detections import corners_of
from framehawk.frame import Brightness, PackedYuv420, Picture, Yuv420
from framehawk.result import Result
from framehawk.view import View

# The most cells across a cover's shorter and its longer side, so it keeps that much however near it is.
CELLS = {"mosaic": (5, 6), "blur": (2, 4), "fill": (1, 1)}
SMALLEST_CELL = 12  # pixels
FILL_GREY = 96
LIMITED_FILL_GREY, NO_COLOUR = round(16 + FILL_GREY * 219 / 255), 128
NO_MASK = np.empty((0, 0), np.float32)

Planes = NDArray[np.uint8]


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
        copy = self.copy_of_yuv420()
        return copy.planes if copy else None

    def copy_of_yuv420(self, suits: Callable[[Yuv420], bool] = bool) -> PackedYuv420 | None:
        if copy := self._original.copy_of_yuv420(suits):
            grey = FILL_GREY if copy.planes.full_range else LIMITED_FILL_GREY
            _paint([(copy.planes.y[None], grey), (copy.chroma, NO_COLOUR)], self._covers, self._style)
        return copy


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
    _paint([(pixels[None], FILL_GREY)], covers, style)
    return pixels


def _paint(stacks: list[tuple[Planes, int]], covers: Covers, style: str) -> None:
    """Each stack of planes has its value for a fill. A second has half the size of the first."""
    if not covers:
        return
    from framehawk.render import cover_kernel

    # Column by column, and without NumPy's sorting and joining, each of which would give up the GIL.
    left, top, right, bottom = covers.xyxy.T
    width, height = right - left, bottom - top
    short, long = np.minimum(width, height).astype(float), np.maximum(width, height).astype(float)
    cells = np.maximum(np.maximum(short / CELLS[style][0], long / CELLS[style][1]), SMALLEST_CELL)
    masks = [NO_MASK if mask is None else np.ascontiguousarray(mask, np.float32) for mask in covers.mask]
    rows, columns = np.fromiter(chain.from_iterable([mask.shape for mask in masks]), int).reshape(-1, 2).T
    insets, starts = (covers.inset[:, 0] * width, covers.inset[:, 1] * height), (rows * columns).cumsum()
    table = np.array(
        [left, top, right, bottom, *insets, cells, covers.outline, starts - rows * columns, rows, columns],
        float,
    )
    joined = np.frombuffer(bytearray().join([mask.data for mask in masks if mask is not NO_MASK]), np.float32)
    for step, (planes, fill) in enumerate(stacks, 1):
        cover_kernel.paint(
            planes.reshape(*planes.shape[:3], -1), step, table, joined, cover_kernel.STYLES.index(style), fill
        )


def _as_seen(covers: Covers, view: View) -> Covers:
    to_seen = cv2.invertAffineTransform(view.output_to_source()[0])
    corners = corners_of(covers.xyxy) @ to_seen[:, :2].T + to_seen[:, 2]
    outline = np.full_like(covers.outline, Outline.BOX) if view.is_turned else covers.outline
    return replace(covers, xyxy=np.hstack([corners.min(axis=1), corners.max(axis=1)]), outline=outline)
