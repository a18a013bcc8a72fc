"""Selects shapes on the picture, and drags them and their corners."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMenu

from framehawk.gui.picture.canvas import NEAR, Canvas
from framehawk.gui.picture.marks import ARROW, mark_of
from framehawk.gui.picture.tool import Pointer, Surface, Tool
from framehawk.gui.scene import moved, qcolour
from framehawk.gui.shapes.editor import Place, ShapeEditor
from framehawk.gui.shapes.sketch import coordinates_of
from framehawk.gui.theme import round_pen
from framehawk.project.shapes import SHAPE_KINDS, Coordinates
from framehawk.render.marks import inward_of

Points = NDArray[np.float64]  # in pixels of the source's first frame
Part = Literal["corner", "arrow", "edge", "inside"]

HANDLE = 5  # its radius, in screen pixels
CURSORS = {  # in the order in which the parts are found
    "corner": Qt.CursorShape.CrossCursor,
    "arrow": Qt.CursorShape.PointingHandCursor,
    "edge": Qt.CursorShape.SizeAllCursor,
    "inside": Qt.CursorShape.SizeAllCursor,
}


class Grip(NamedTuple):
    place: Place
    part: Part
    number: int  # of the corner, or of the one at which the edge begins
    corners: Points
    point: Points


class Handles(Tool):
    """A drag only shows the shape. It counts anew, in one step to undo, when the button is let go."""

    def __init__(self, editor: ShapeEditor, canvas: Canvas, rename: Callable[[Place], None]) -> None:
        self._editor, self._canvas, self._rename = editor, canvas, rename
        self._hovered: Place | None = None
        self._grip: Grip | None = None
        self._dragged: Coordinates | None = None
        editor.selection_changed.connect(self._let_go)

    def hover(self, pointer: Pointer) -> Qt.CursorShape | None:
        grip = self._grip_at(pointer)
        self._hovered = grip.place if grip else None
        return CURSORS[grip.part] if grip and not self._pans(grip) else None

    def press(self, pointer: Pointer) -> bool:
        grip = self._grip_at(pointer)
        pans = grip is None or self._pans(grip)
        self._editor.select(grip.place if grip else None)
        self._grip = None if pans else grip
        return not pans

    def drag(self, pointer: Pointer) -> None:
        point, near = _in_first_frame(pointer)
        if not (grip := self._grip) or (not self._dragged and math.dist(point, grip.point) < near / 2):
            return
        corners, size_wh = grip.corners.copy(), pointer.display.first_wh
        if grip.part != "corner":  # it stops at the frame's edge
            least, most = np.minimum(-corners.min(axis=0), 0), np.maximum(size_wh - corners.max(axis=0), 0)
            corners += (point - grip.point).clip(least, most)
        elif grip.place.noun == "cover":
            corners = np.array([corners[grip.number - 2], point])
        else:
            corners[grip.number] = point
        self._dragged = coordinates_of(grip.place.noun, corners)
        shape = self._editor[grip.place]._replace(coordinates=self._dragged)
        self._canvas.draft = self._editor.with_shape(grip.place, shape)

    def release(self, pointer: Pointer) -> None:
        grip, dragged = self._grip, self._dragged
        self._let_go()
        if grip and dragged:
            self._editor.reshape(grip.place, dragged)
        elif grip and grip.part == "arrow":
            self._editor.flip(grip.place)

    def double_click(self, pointer: Pointer) -> bool:
        if (grip := self._grip_at(pointer)) is None:
            return False
        if grip.part == "edge" and grip.place.noun == "zone":
            self._add_corner(grip)
        elif grip.part != "arrow":
            self._rename(grip.place)
        return True

    def fill_menu(self, pointer: Pointer, menu: QMenu) -> None:
        if (grip := self._grip_at(pointer)) is None:
            return
        editor, place = self._editor, grip.place
        editor.select(place)
        editor.selection_changed.connect(menu.close)
        menu.addAction("Rename…", partial(self._rename, place))
        if place.noun == "line":
            menu.addAction("Flip in and out", partial(editor.flip, place))
        if place.noun == "zone" and grip.part == "edge":
            menu.addAction("Add a corner", partial(self._add_corner, grip))
        if place.noun == "zone" and grip.part == "corner" and len(grip.corners) > 3:
            fewer = coordinates_of("zone", np.delete(grip.corners, grip.number, axis=0))
            menu.addAction("Remove this corner", partial(editor.reshape, place, fewer, "changing"))
        menu.addAction(f"Delete {editor.title(place)}".replace("&", "&&"), partial(editor.delete, place))

    def escape(self) -> bool:
        was_selected = self._editor.selected is not None
        self._editor.select(None)
        return was_selected

    def paint(self, surface: Surface) -> None:
        painter, editor, display = surface.painter, self._editor, surface.display
        for place in {self._hovered, editor.selected}.intersection(editor.places()):
            assert place
            is_selected = place == editor.selected
            coordinates = editor[place].in_pixels(display.first_wh).coordinates
            mark = mark_of(display, place.noun, (is_selected and self._dragged) or coordinates)
            painter.setPen(round_pen(qcolour(mark.colour).darker(140), 2))
            painter.setBrush(QColor("white") if is_selected else qcolour(mark.colour))
            for x, y in moved(mark.points, surface.to_widget).tolist():
                painter.drawEllipse(QPointF(x, y), HANDLE, HANDLE)

    def _let_go(self) -> None:
        self._grip = self._dragged = self._canvas.draft = None
        self._canvas.update()

    def _pans(self, grip: Grip) -> bool:
        """A large zone must not stand in the way of panning."""
        return grip.part == "inside" and self._canvas.zoom > 1 and grip.place != self._editor.selected

    def _add_corner(self, grip: Grip) -> None:
        more = np.insert(grip.corners, grip.number + 1, grip.point, axis=0)
        self._editor.reshape(grip.place, coordinates_of("zone", more), "changing")

    def _grip_at(self, pointer: Pointer) -> Grip | None:
        """Of equal parts, the selected shape's and then the smallest one's."""
        editor, (point, near), grips = self._editor, _in_first_frame(pointer), []
        for place in editor.places():
            coordinates = editor[place].in_pixels(pointer.display.first_wh).coordinates
            corners = np.array(SHAPE_KINDS[place.noun].outline(coordinates), np.float64).reshape(-1, 2)
            if found := _part_at(corners, point, near):
                grips.append(Grip(place, *found, corners, point))
        return min(
            grips,
            key=lambda grip: (
                list(CURSORS).index(grip.part),
                grip.place != editor.selected,
                np.ptp(grip.corners, axis=0).prod(),
            ),
            default=None,
        )


def _in_first_frame(pointer: Pointer) -> tuple[Points, float]:
    scaling = pointer.display.scaling
    return np.divide(pointer.xy, scaling), pointer.near / scaling.x


def _part_at(corners: Points, point: Points, near: float) -> tuple[Part, int] | None:
    to_corners = np.hypot(*(corners - point).T)
    if to_corners.min() <= 1.5 * near:
        return "corner", int(to_corners.argmin())
    if len(corners) == 2:
        head = corners.mean(axis=0) + inward_of(corners) * (ARROW / NEAR - 1) * near
        if math.dist(head, point) <= 1.5 * near:
            return "arrow", 0
    edges = np.roll(corners, -1, axis=0) - corners
    along = (((point - corners) * edges).sum(axis=1) / (edges**2).sum(axis=1).clip(1e-9)).clip(0, 1)
    to_edges = np.hypot(*(corners + along[:, None] * edges - point).T)
    if to_edges.min() <= near:
        return "edge", int(to_edges.argmin())
    return (
        ("inside", 0) if cv2.pointPolygonTest(corners.astype(np.float32), point.tolist(), False) > 0 else None
    )
