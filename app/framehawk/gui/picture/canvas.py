"""The picture, with zoom, pan and drawing."""

from collections.abc import Sequence

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QRegion, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from framehawk.gui.picture import marks, overlay
from framehawk.gui.picture.sketch import HINTS, Sketch
from framehawk.gui.scene import USUAL_REFRESH_RATE, Affine, Scene, Viewport, moved
from framehawk.gui.session import Session
from framehawk.gui.theme import BACKDROP

MOST_ZOOM = 32
WHEEL_ZOOM = 1.25  # for one notch
SHARP_FROM = 6  # screen pixels for each of the picture's: from here on they show as squares
NEAR = 7  # screen pixels
INVITATION = "Drop a video, an image or a project here,\nor open one from the File menu."


class Canvas(QWidget):
    double_clicked = Signal()
    sketch_changed = Signal()
    resized = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.zoom = 1.0
        self.sketch: Sketch | None = None
        self.help_rows: Sequence[tuple[str, str]] = ()
        self.shows_figures = True
        self._session = session
        self._focus = QPointF(0.5, 0.5)  # the part of the picture in the middle, as shares of its sides
        self._grabbed: QPointF | None = None
        self._painted: object = None
        self._drawn: list[str] = []
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(320, 200)
        self.setAccessibleName("Video")
        session.pictured.connect(self.update)
        session.changed.connect(self.update)
        session.ticked.connect(self._tick)
        session.opened.connect(self._forget_source)
        self._notes: list[str] = []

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

    def draw(self, kind: str | None) -> None:
        """Let the mouse draw a shape for that setting; None stops."""
        self.sketch = Sketch(kind) if kind else None
        self._view_changed()
        self.sketch_changed.emit()

    def remove_last_shape(self) -> None:
        shapes = self._session.project.input
        while self._drawn and not getattr(shapes, self._drawn[-1]):
            self._drawn.pop()
        if kind := self._drawn.pop() if self._drawn else next((k for k in HINTS if getattr(shapes, k)), None):
            self._session.change(**{kind: getattr(shapes, kind)[:-1]})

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

    def _shapes_to_widget(self, scene: Scene) -> Affine:
        """Shapes are in pixels of the source's first frame."""
        matrix: Affine = self.to_widget(scene) * (*scene.display.scaling, 1)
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
                overlay.paint_figures(painter, figures, self.width())
            if self.help_rows:
                painter.setFont(self.font())
                overlay.paint_help(painter, self.help_rows, QRectF(self.rect()))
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
        drawn = marks.marks_for(scene.display, self._session.project)
        if self.sketch and self.sketch.corners:
            drawn.append(marks.mark_of(scene.display, self.sketch.kind, self.sketch.shape(with_pointer=True)))
        marks.paint_marks(painter, drawn, to_widget, bounds)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._view_changed()
        self.resized.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(WHEEL_ZOOM ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        scene = self._session.scene
        if self.sketch and event.button() == Qt.MouseButton.RightButton:
            self.draw(None)
        elif self.sketch and scene and event.button() == Qt.MouseButton.LeftButton:
            self.sketch.press(self._in_source(scene, event.position()))
        else:
            self._grabbed = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (scene := self._session.scene):
            return
        if self._grabbed is not None:
            area, shift = self.picture_area(scene), event.position() - self._grabbed
            self._grabbed = event.position()
            self._focus -= QPointF(shift.x() / area.width(), shift.y() / area.height())
            self._view_changed()
        elif self.sketch:
            self.sketch.pointer = self._in_source(scene, event.position())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        sketch, scene, self._grabbed = self.sketch, self._session.scene, None
        if sketch and scene and event.button() == Qt.MouseButton.LeftButton:
            near = NEAR * scene.size_wh[0] / self.picture_area(scene).width() / scene.display.scaling.x
            if sketch.release(self._in_source(scene, event.position()), near):
                self._finish(sketch)
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and self.sketch and self.sketch.is_polygon:
            self._finish(self.sketch)
        else:
            super().keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.sketch:
            self.mousePressEvent(event)
        elif event.button() == Qt.MouseButton.LeftButton:
            self.double_clicked.emit()

    def _finish(self, sketch: Sketch) -> None:
        self.draw(None)
        shapes = (*getattr(self._session.project.input, sketch.kind), sketch.shape())
        if self._session.change(**{sketch.kind: shapes}):
            self._drawn.append(sketch.kind)

    def _in_source(self, scene: Scene, position: QPointF) -> tuple[int, int]:
        to_source = np.asarray(cv2.invertAffineTransform(self._shapes_to_widget(scene)), np.float64)
        point = moved(np.array([position.x(), position.y()]), to_source)
        first_wh = np.divide(scene.display.frame.picture.size_wh, scene.display.scaling)
        x, y = point.clip(0, first_wh).round().astype(int).tolist()
        return x, y

    def _viewport(self) -> Viewport:
        ratio = self.devicePixelRatioF()
        size_wh = round(self.width() * ratio), round(self.height() * ratio)
        return Viewport(*size_wh, self.zoom, self.screen().refreshRate() or USUAL_REFRESH_RATE)

    def _view_changed(self) -> None:
        if scene := self._session.scene:  # a pan stops at the picture's edge
            area = self.picture_area(scene)
            middle = QRectF(self.rect()).center() - area.topLeft()
            self._focus = QPointF(middle.x() / area.width(), middle.y() / area.height())
        idle = Qt.CursorShape.OpenHandCursor if self.zoom > 1 else Qt.CursorShape.ArrowCursor
        self.setCursor(Qt.CursorShape.CrossCursor if self.sketch else idle)
        self._session.presenter.set_viewport(self._viewport())
        self.update()

    def _tick(self) -> None:
        if self._notes != (notes := overlay.figures_of(self._session).notes):
            self._notes = notes
            self.update()

    def _forget_source(self) -> None:
        self.zoom = 1.0
        self.draw(None)
