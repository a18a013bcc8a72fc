"""The picture, with zoom, pan and drawing."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QRegion, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QMenu, QWidget

from framehawk.gui.picture import marks, overlay
from framehawk.gui.picture.tool import Pointer, Surface, Tool
from framehawk.gui.scene import Affine, Scene, Viewport, moved
from framehawk.gui.session import Session
from framehawk.gui.theme import BACKDROP
from framehawk.project.shapes import Layout

MOST_ZOOM = 32
WHEEL_ZOOM = 1.25  # for one notch
SHARP_FROM = 6  # screen pixels for each of the picture's: from here on they show as squares
NEAR = 7  # screen pixels
INVITATION = "Drop a video, an image or a project here,\nor open one from the File menu."


class Canvas(QWidget):
    double_clicked = Signal()
    tool_changed = Signal()
    resized = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.zoom = 1.0
        self.tool: Tool | None = None
        self.layers: list[Tool] = []  # from the bottom to the top
        self.draft: Layout | None = None  # shown in place of the project's shapes
        self.shows_figures = True
        self._session = session
        self._focus = QPointF(0.5, 0.5)  # the part of the picture in the middle, as shares of its sides
        self._grabbed: QPointF | None = None
        self._figures_area = QRectF()  # when they were last painted
        self._painted: object = None
        self._dragging: Tool | None = None
        self._notes: list[str] = []
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(320, 200)
        self.setAccessibleName("Video")
        session.pictured.connect(self.update)
        session.changed.connect(self.update)
        session.ticked.connect(self._tick)
        session.opened.connect(self._forget_source)

    def sizeHint(self) -> QSize:
        return QSize(900, 640)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """The point `about` stays where it is."""
        zoom = min(max(self.zoom * factor, 1.0), MOST_ZOOM)
        if scene := self._session.scene:
            area, middle = self.picture_area(scene), QRectF(self.rect()).center()
            shift = ((about or middle) - middle) * (1 - self.zoom / zoom)
            self._focus += QPointF(shift.x() / area.width(), shift.y() / area.height())
        self.zoom = 1.0 if zoom < 1.001 else zoom
        self._view_changed()

    def toggle_figures(self) -> None:
        self.shows_figures = not self.shows_figures
        self.update()

    def use(self, tool: Tool | None) -> None:
        """It alone gets the mouse, until Esc, a right click or another source. None stops."""
        self.tool, self._dragging = tool, None
        self._view_changed()
        self.tool_changed.emit()

    def escape(self) -> bool:
        """Whether a layer had anything to end."""
        self.update()
        return any(layer.escape() for layer in self.layers[::-1])

    @property
    def _takers(self) -> list[Tool]:
        return [self.tool] if self.tool else self.layers[::-1]

    def picture_area(self, scene: Scene) -> QRectF:
        """On whole device pixels, so that a fitted image is copied and not resampled."""
        ratio, viewport = self.devicePixelRatioF(), self._viewport()
        scale = min(viewport.width / scene.size_wh[0], viewport.height / scene.size_wh[1]) * self.zoom
        edges = []
        for room, side, focus in zip(
            viewport[:2], scene.size_wh, (self._focus.x(), self._focus.y()), strict=True
        ):
            length = max(round(side * scale), 1)
            start = (
                (room - length) / 2
                if length <= room
                else min(max(room / 2 - focus * length, room - length), 0)
            )
            edges.append((round(start) / ratio, length / ratio))
        (left, width), (top, height) = edges
        return QRectF(left, top, width, height)

    def to_widget(self, scene: Scene) -> Affine:
        area = self.picture_area(scene)
        matrix: Affine = scene.from_source * np.divide((area.width(), area.height()), scene.size_wh)[:, None]
        matrix[:, 2] += area.left(), area.top()
        return matrix

    def paintEvent(self, event: QPaintEvent) -> None:
        session, scene = self._session, self._session.scene
        figures = overlay.figures_of(session)
        with QPainter(self) as painter:
            if scene:
                self._paint_scene(painter, scene)
            else:
                painter.fillRect(self.rect(), BACKDROP)
                painter.setPen(overlay.FAINT)
                is_idle = not (session.source or session.transport.is_opening)
                text = INVITATION if is_idle else "\n".join(figures.notes)
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)
            if scene and self.shows_figures:
                painter.setFont(overlay.sized(self.font(), 0.85 if self.width() < 560 else 1))
                self._figures_area = overlay.paint_figures(painter, figures, self.width())
        if self._viewport() != session.presenter.viewport:  # the window went to a screen of another density
            session.presenter.set_viewport(self._viewport())

    def _paint_scene(self, painter: QPainter, scene: Scene) -> None:
        area = self.picture_area(scene)
        painter.setClipRegion(QRegion(self.rect()).subtracted(QRegion(area.toRect().adjusted(1, 1, -1, -1))))
        painter.fillRect(self.rect(), BACKDROP)
        painter.setClipping(False)
        is_smooth = area.width() * self.devicePixelRatioF() < SHARP_FROM * scene.image.width()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_smooth)
        painter.drawImage(area, scene.image)
        if scene.display is not self._painted and not scene.display.is_repeat:
            self._session.history.count_shown()
        self._painted = scene.display

        to_widget, bounds = self.to_widget(scene), area.intersected(QRectF(self.rect()))
        painter.setFont(overlay.sized(self.font(), 0.92))
        drawn = marks.marks_for(scene.display, self.draft or self._session.project.layout)
        marks.paint_marks(
            painter, drawn, to_widget, bounds, [self._figures_area] if self.shows_figures else []
        )
        for tool in filter(None, [*self.layers, self.tool]):
            painter.save()
            tool.paint(Surface(painter, scene.display, to_widget, bounds))
            painter.restore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._view_changed()
        self.resized.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(WHEEL_ZOOM ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pointer, button = self._pointer(event), event.button()
        if pointer and button == Qt.MouseButton.LeftButton:
            self._dragging = next((tool for tool in self._takers if tool.press(pointer)), None)
        if button == Qt.MouseButton.RightButton and self.tool:
            self.use(None)
        elif button == Qt.MouseButton.RightButton and pointer and not self._dragging:
            self._offer_menu(pointer, event)
        elif not self._dragging:
            self._grabbed = event.position()
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        scene, pointer = self._session.scene, self._pointer(event)
        if not (scene and pointer):
            return
        if self._grabbed is not None:
            area, shift = self.picture_area(scene), event.position() - self._grabbed
            self._grabbed = event.position()
            self._focus -= QPointF(shift.x() / area.width(), shift.y() / area.height())
            self._view_changed()
        elif self._dragging:
            self._dragging.drag(pointer)
        else:
            cursors = [cursor for tool in self._takers if (cursor := tool.hover(pointer)) is not None]
            self.setCursor(cursors[0] if cursors else self._idle_cursor())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grabbed = None
        if event.button() == Qt.MouseButton.LeftButton:
            tool, self._dragging = self._dragging, None
            if tool and (pointer := self._pointer(event)):
                tool.release(pointer)
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if pointer := self._pointer(event):
            taker = next((tool for tool in self._takers if tool.double_click(pointer)), None)
            self._dragging = taker if taker is self.tool else None
            self.update()
            if taker or self.tool:
                return
        self.double_clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if any(tool.key(event) for tool in self._takers):
            self.update()
        else:
            super().keyPressEvent(event)

    def _offer_menu(self, pointer: Pointer, event: QMouseEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for layer in self._takers:
            menu.addSeparator()
            layer.fill_menu(pointer, menu)
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.popup(event.globalPosition().toPoint())

    def _pointer(self, event: QMouseEvent) -> Pointer | None:
        if not (scene := self._session.scene):
            return None
        to_frame = np.asarray(cv2.invertAffineTransform(self.to_widget(scene)), np.float64)
        point = moved(np.array([event.position().x(), event.position().y()]), to_frame)
        x, y = point.clip(0, scene.display.frame.picture.size_wh).tolist()
        return Pointer((x, y), NEAR * float(np.hypot(*to_frame[:, 0])), scene.display)

    def _idle_cursor(self) -> Qt.CursorShape:
        if self.tool:
            return Qt.CursorShape.CrossCursor
        return Qt.CursorShape.OpenHandCursor if self.zoom > 1 else Qt.CursorShape.ArrowCursor

    def _viewport(self) -> Viewport:
        ratio = self.devicePixelRatioF()
        size_wh = round(self.width() * ratio), round(self.height() * ratio)
        return Viewport(*size_wh, self.zoom)

    def _view_changed(self) -> None:
        if scene := self._session.scene:  # a pan stops at the picture's edge
            area = self.picture_area(scene)
            middle = QRectF(self.rect()).center() - area.topLeft()
            self._focus = QPointF(middle.x() / area.width(), middle.y() / area.height())
        self.setCursor(self._idle_cursor())
        self._session.presenter.set_viewport(self._viewport())
        self.update()

    def _tick(self) -> None:
        if self._notes != (notes := overlay.figures_of(self._session).notes):
            self._notes = notes
            self.update()

    def _forget_source(self) -> None:
        self.zoom = 1.0
        self.use(None)
