"""Paints on the three planes of a picture, be they blue, green and red or Y, U and V.

Each call paints all of its kind, as every return to Python costs more than a box does.
"""

from typing import Any

from framehawk.devices.cpu import inline, kernel
from framehawk.masks.runs import BOTTOM, LEFT, OWNER, RIGHT, TOP

OPAQUE = 256


@inline
def _span(start: int, end: int, shift: int, length: int) -> tuple[int, int]:
    """In a plane that has half the size if `shift` is 1."""
    return max((start + shift) >> shift, 0), min((end + shift) >> shift, length)


@kernel
def blend(planes: Any, chroma_shift: int, areas: Any, colours: Any, opacity: int) -> None:
    """`areas` are rows as `masks.runs` has them, and their owners choose among the `colours`."""
    for channel in range(len(planes)):
        plane, shift = planes[channel], chroma_shift if channel else 0
        for area in areas:
            paint = colours[area[OWNER], channel] * opacity + OPAQUE // 2
            left, right = _span(area[LEFT], area[RIGHT], shift, plane.shape[1])
            top, bottom = _span(area[TOP], area[BOTTOM], shift, plane.shape[0])
            for y in range(top, bottom):
                row = plane[y, left : max(right, left)]
                for x in range(len(row)):
                    row[x] = (row[x] * (OPAQUE - opacity) + paint) >> 8


@kernel
def letter(planes: Any, chroma_shift: int, areas: Any, coverage: Any, ink: Any) -> None:
    """`coverage` has the share of ink in each pixel of the `areas`, which lie side by side in it."""
    for channel in range(len(planes)):
        plane, shift, first = planes[channel], chroma_shift if channel else 0, 0
        for area in areas:
            left, right = _span(area[LEFT], area[RIGHT], shift, plane.shape[1])
            top, bottom = _span(area[TOP], area[BOTTOM], shift, plane.shape[0])
            for y in range(top, bottom):
                for x in range(left, right):
                    share = coverage[(y << shift) - area[TOP], first + (x << shift) - area[LEFT]]
                    plane[y, x] = (plane[y, x] * (255 - share) + ink[channel] * share + 127) // 255
            first += area[RIGHT] - area[LEFT]
