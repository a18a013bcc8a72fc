"""Draws a cover over a miss, and drags one into place."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPen
from PySide6.QtWidgets import QMenu

from framehawk.analysis.covers.geometry import Boxes
from framehawk.analysis.review.edits import Edit
from framehawk.detections import area_of, corners_of
from framehawk.gui.picture.tool import Pointer, Surface, Tool
from framehawk.gui.review.drawing import Drawing
from framehawk.gui.review.editor import Editor
from framehawk.gui.scene import moved
from framehawk.gui.workspace import Workspace

DRAWN = QColor("#f778ba")
HANDLE = 4  # its radius, in screen pixels
LEAST_SIDE = 2  # pixels of the frame

Point = tuple[float, float]


class _Drag(NamedTuple):
    cover: Edit | None
    frame: int
    start: Point
    box: Boxes | None = None  # that is moved as a whole
    fixed_corner: Point = (0, 0)  # otherwise

    def box_at(self, pointer: Pointer) -> Boxes | None:
        """None for a mere click."""
        if math.dist(pointer.xy, self.start) < pointer.near / 2:
            return None
        if self.box is not None:
            return np.asarray(self.box + np.tile(np.subtract(pointer.xy, self.start), 2))
        low, high = np.sort([self.fixed_corner, pointer.xy], axis=0)
        return np.concatenate([low, high]) if (high - low).min() >= LEAST_SIDE else None


class _Dragging(Tool):
    def __init__(self, window: Workspace, drawing: Drawing) -> None:
        self._window, self._drawing = window, drawing
        self._drag: _Drag | None = None
        self._box: Boxes | None = None

    def drag(self, pointer: Pointer) -> None:
        self._box = self._drag.box_at(pointer) if self._drag else None

    def release(self, pointer: Pointer) -> None:
        drag, self._drag, self._box = self._drag, None, None
        if drag and (box := drag.box_at(pointer)) is not None:
            self._window.canvas.use(None)
            self._drawing.place(drag.cover, drag.frame, box)

    def paint(self, surface: Surface) -> None:
        if self._box is not None:
            outline(surface, self._box, QPen(DRAWN, 2))

    def _begin(self, drag: _Drag) -> bool:
        session = self._window.session
        session.transport.pause()
        session.seek(drag.frame)  # a playing video may be a frame ahead of the screen
        self._drag = drag
        return True


class NewCover(_Dragging):
    hint = "Drag a box closely around what was missed. It will follow it both ways. Esc cancels."

    def press(self, pointer: Pointer) -> bool:
        return self._begin(_Drag(None, pointer.display.frame.index, pointer.xy, fixed_corner=pointer.xy))


class CoverHandles(_Dragging):
    """To drag a drawn cover or one of its corners makes the frame on show a key frame."""

    def __init__(self, window: Workspace, drawing: Drawing, editor: Editor) -> None:
        super().__init__(window, drawing)
        self._editor = editor

    def hover(self, pointer: Pointer) -> Qt.CursorShape | None:
        if (drag := self._drag_at(pointer)) is None:
            return None
        return Qt.CursorShape.CrossCursor if drag.box is None else Qt.CursorShape.SizeAllCursor

    def press(self, pointer: Pointer) -> bool:
        if drag := self._drag_at(pointer):
            self._drawing.select(drag.cover)
        return bool(drag and self._begin(drag))

    def fill_menu(self, pointer: Pointer, menu: QMenu) -> None:
        if drag := self._drag_at(pointer):
            self._drawing.select(drag.cover)
            menu.addAction("Begin the cover here", partial(self._drawing.set_end, -1))
            menu.addAction("End the cover here", partial(self._drawing.set_end, 1))
            menu.addAction("Delete the cover", self._drawing.remove)

    def key(self, event: QKeyEvent) -> bool:
        is_delete = event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
        if is_taken := is_delete and isinstance(self._drawing.selected, Edit):
            self._drawing.remove()
        return is_taken

    def escape(self) -> bool:
        if was_selected := isinstance(self._drawing.selected, Edit):
            self._drawing.select(None)
        return was_selected

    def paint(self, surface: Surface) -> None:
        """A key frame has a solid line and filled corners."""
        frame, painter = surface.display.frame.index, surface.painter
        for cover, box in self._covers_at(frame):
            is_key = frame in cover.keys
            corners = outline(
                surface, box, QPen(DRAWN, 1, Qt.PenStyle.SolidLine if is_key else Qt.PenStyle.DashLine)
            )
            painter.setPen(QPen(DRAWN, 2))
            painter.setBrush(DRAWN if is_key else QColor("white"))
            for corner in corners if cover == self._drawing.selected else ():
                painter.drawEllipse(corner, HANDLE, HANDLE)
        super().paint(surface)

    def _covers_at(self, frame: int) -> list[tuple[Edit, Boxes]]:
        drawn = [edit for edit in self._editor.edits.at(frame) if edit.kind == "draw"]
        return [(cover, box) for cover in drawn for box in cover.boxes.at(frame)]

    def _drag_at(self, pointer: Pointer) -> _Drag | None:
        frame = pointer.display.frame.index
        for cover, box in sorted(self._covers_at(frame), key=lambda each: float(area_of(each[1]))):
            corners = corners_of(box[None])[0]
            distances = np.hypot(*(corners - pointer.xy).T)
            if distances.min() <= min(pointer.near, (box[2:] - box[:2]).min() / 3):
                return _Drag(cover, frame, pointer.xy, fixed_corner=tuple(corners[distances.argmin() - 2]))
            if holds(box, pointer):
                return _Drag(cover, frame, pointer.xy, box)
        return None


def holds(box: Boxes, pointer: Pointer) -> bool:
    return bool((box[:2] <= pointer.xy).all() and (box[2:] >= pointer.xy).all())


def outline(surface: Surface, box: Boxes, pen: QPen) -> list[QPointF]:
    """Gives the corners on the screen."""
    corners = [QPointF(x, y) for x, y in moved(corners_of(box[None])[0], surface.to_widget).tolist()]
    surface.painter.setRenderHint(surface.painter.RenderHint.Antialiasing)
    surface.painter.setPen(pen)
    surface.painter.setBrush(Qt.BrushStyle.NoBrush)
    surface.painter.drawPolygon(corners)
    return corners
