"""The tiles, laid over the picture."""

import math
from collections.abc import Sequence
from concurrent.futures import Future
from time import perf_counter

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from framehawk.gui.picture import marks, overlay
from framehawk.gui.scene import Affine, Scene, Viewport, render
from framehawk.gui.session import Session
from framehawk.gui.theme import ACCENT, BACKDROP, DEVICE_TITLES
from framehawk.gui.words import in_users_words
from framehawk.playback.tile import Tile

USUAL_ASPECT = 16 / 9
GAP, PADDING = 3, 6
EMPTY, BAR, DIMMING = QColor("#15171b"), QColor("#22262d"), QColor(0, 0, 0, 150)
SHORTEST_TURN = 1 / 30  # seconds between two pictures of a tile
REST = 3  # times as long as the pictures took, so that many tiles leave the cores to the detector
CAPTIONS_FROM = 300  # a tile's width; in a narrower one they would hide the picture
NEXT_TILE = {Qt.Key.Key_Tab: 1, Qt.Key.Key_Backtab: -1}


def cells_for(count: int, width: float, height: float, bar: float) -> list[QRectF]:
    """Row by row, in the number of columns that makes the pictures largest."""

    def picture_width(columns: int) -> float:
        return min(width / columns, (height / math.ceil(count / columns) - bar) * USUAL_ASPECT)

    columns = max(range(1, count + 1), key=picture_width)
    rows = math.ceil(count / columns)
    across, down = width // columns, min(height // rows, round(width / columns * 3 / 4 + bar))
    top = (height - rows * down) // 2
    return [
        QRectF(place % columns * across, top + place // columns * down, across, down).adjusted(
            GAP, GAP, -GAP, -GAP
        )
        for place in range(count)
    ]


def figures_of(tile: Tile) -> str:
    result = tile.newest and tile.newest.result
    return tile.state or f"{DEVICE_TITLES[result.device] if result else ''} · {tile.rate:.1f} frames/s"


class WallView(QWidget):
    clicked = Signal(int)  # a place among the tiles
    stepped = Signal(int)  # to another place, by the keyboard

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.tiles: Sequence[Tile] = ()
        self.current = 0  # the place of the one that the panel shows
        self._session = session
        self._scenes: dict[Tile, Scene] = {}
        self._is_rendering = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._render)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Wall of cameras")
        self.hide()

    def display(self, is_shown: bool) -> None:
        self._scenes = {}
        self.setVisible(is_shown)
        self.lower()  # under the banner
        self._render()

    def cells(self) -> list[QRectF]:
        return cells_for(len(self.tiles), self.width(), self.height(), self._bar) if self.tiles else []

    def scene_of(self, tile: Tile) -> Scene | None:
        """None rather than one that shows what is to be hidden by now."""
        scene = self._scenes.get(tile)
        return scene if scene and tile.player.hides_as(scene.display.project) else None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            painter.setFont(overlay.sized(self.font(), 0.88))
            for place, (tile, cell) in enumerate(zip(self.tiles, self.cells(), strict=True)):
                painter.save()
                painter.setClipRect(cell)
                self._paint_picture(painter, tile, cell.adjusted(0, 0, 0, -self._bar))
                self._paint_bar(painter, tile, cell.adjusted(0, cell.height() - self._bar, 0, 0))
                painter.restore()
                if place == self.current:
                    painter.setPen(QPen(ACCENT, 2))
                    painter.drawRect(cell.adjusted(-1, -1, 1, 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Taken, as the picture underneath would pan or draw."""

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pass

    def wheelEvent(self, event: QWheelEvent) -> None:
        pass

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        for place, cell in enumerate(self.cells()):
            if event.button() == Qt.MouseButton.LeftButton and cell.contains(event.position()):
                self.clicked.emit(place)

    def event(self, event: QEvent) -> bool:
        """Tab goes through the tiles and then on to the panel. Enter enlarges one."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            step = NEXT_TILE.get(Qt.Key(event.key()))
            if step and self.current + step in range(len(self.tiles)):
                self.stepped.emit(self.current + step)
                return True
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self.clicked.emit(self.current)
                return True
        return super().event(event)

    @property
    def _bar(self) -> int:
        return self.fontMetrics().height() + 4

    def _render(self) -> None:
        if self._is_rendering or self.isHidden() or self._session.background.is_closed:
            return
        cell, ratio = self.cells()[0], self.devicePixelRatioF()
        viewport = Viewport(
            *(max(round(side * ratio), 1) for side in (cell.width(), cell.height() - self._bar))
        )
        due = {
            tile: display
            for tile in self.tiles
            if (display := tile.newest)
            and not ((old := self._scenes.get(tile)) and old.display is display and old.viewport == viewport)
        }
        started, self._is_rendering = perf_counter(), True

        def show(done: "Future[dict[Tile, Scene]]") -> None:
            self._is_rendering = False
            scenes = self._scenes | (self._session.outcome(done) or {})
            self._scenes = {tile: scenes[tile] for tile in self.tiles if tile in scenes}
            self.repaint()
            spent = perf_counter() - started
            self._timer.start(round(1000 * max(SHORTEST_TURN - spent, REST * min(spent, 1))))

        self._session.background.run(lambda: {tile: render(its, viewport) for tile, its in due.items()}, show)

    def _paint_picture(self, painter: QPainter, tile: Tile, room: QRectF) -> None:
        painter.fillRect(room, EMPTY)
        if scene := self.scene_of(tile):
            scale = min(room.width() / scene.size_wh[0], room.height() / scene.size_wh[1])
            area = QRectF(0, 0, round(scene.size_wh[0] * scale), round(scene.size_wh[1] * scale))
            area.moveCenter(room.center())
            area = QRectF(area.toRect())
            painter.drawImage(area, scene.image)
            to_widget: Affine = scene.from_source * scale + np.array(
                [[0, 0, area.left()], [0, 0, area.top()]]
            )
            drawn = marks.marks_for(scene.display, tile.player.project.layout)
            if room.width() < CAPTIONS_FROM:
                drawn = [mark._replace(caption="") if mark.kind == "box" else mark for mark in drawn]
            marks.paint_marks(painter, drawn, to_widget, area)
            if tile.state:  # an old picture must not pass for the present
                painter.fillRect(area, DIMMING)
        elif tile.failure:
            painter.setPen(overlay.FAINT)
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(room.adjusted(PADDING, 0, -PADDING, 0), flags, in_users_words(tile.failure))

    def _paint_bar(self, painter: QPainter, tile: Tile, bar: QRectF) -> None:
        painter.fillRect(bar, BAR)
        bar, metrics, figures = bar.adjusted(PADDING, 0, -PADDING, 0), painter.fontMetrics(), figures_of(tile)
        painter.setPen(overlay.NOTE if tile.state else overlay.FAINT)
        painter.drawText(bar, overlay.MIDDLE | Qt.AlignmentFlag.AlignRight, figures)
        room = int(bar.width()) - metrics.horizontalAdvance(figures) - PADDING
        name = metrics.elidedText(tile.name.rpartition("://")[2], Qt.TextElideMode.ElideMiddle, room)
        painter.setPen(overlay.TEXT)
        painter.drawText(bar, overlay.MIDDLE, name)
