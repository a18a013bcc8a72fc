"""A line, zone or cover region while the mouse draws it."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from framehawk.gui.picture.marks import mark_of, paint_marks
from framehawk.gui.picture.tool import Pointer, Surface, Tool
from framehawk.project.shapes import Coordinates

Point = tuple[int, int]

HINTS = {
    "line": "Drag across the path to count. The arrow shows which way is in. Esc cancels.",
    "zone": "Click each corner, then the first again, or press Enter. Esc cancels.",
    "cover": "Drag over the region to hide. Esc cancels.",
}


class Sketch(Tool):
    """A line or cover takes one drag or two clicks; a zone takes a click for each corner."""

    def __init__(self, kind: str, finish: Callable[[Coordinates], None]) -> None:
        self.kind, self.hint = kind, HINTS[kind]
        self._finish = finish
        self._corners: list[Point] = []
        self._pointer: Point = (0, 0)

    def hover(self, pointer: Pointer) -> Qt.CursorShape:
        (x, y), scaling = pointer.xy, pointer.display.scaling
        self._pointer = round(x / scaling.x), round(y / scaling.y)
        return Qt.CursorShape.CrossCursor

    def press(self, pointer: Pointer) -> bool:
        self.hover(pointer)
        self._corners = self._corners or [self._pointer]
        return True

    def double_click(self, pointer: Pointer) -> bool:
        return self.press(pointer)

    def drag(self, pointer: Pointer) -> None:
        self.hover(pointer)

    def release(self, pointer: Pointer) -> None:
        self.hover(pointer)
        corners, near = self._corners, pointer.near / pointer.display.scaling.x
        is_new = math.dist(self._pointer, corners[-1]) > near
        if len(corners) >= 3 and (not is_new or math.dist(self._pointer, corners[0]) <= near):
            self._finish(coordinates_of(self.kind, corners))
        elif is_new:
            corners.append(self._pointer)
            if self.kind != "zone":
                self._finish(coordinates_of(self.kind, corners))

    def key(self, event: QKeyEvent) -> bool:
        if is_done := event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and len(self._corners) >= 3:
            self._finish(coordinates_of(self.kind, self._corners))
        return is_done

    def paint(self, surface: Surface) -> None:
        if self._corners:
            mark = mark_of(
                surface.display, self.kind, coordinates_of(self.kind, [*self._corners, self._pointer])
            )
            paint_marks(surface.painter, [mark], surface.to_widget, surface.bounds)


def coordinates_of(noun: str, corners: ArrayLike) -> Coordinates:
    """In whole pixels. A cover is the rectangle around the corners."""
    points = np.rint(corners).astype(int)
    if noun == "cover":
        points = np.array([points.min(axis=0), np.ptp(points, axis=0)])
    return tuple(points.ravel().tolist())
