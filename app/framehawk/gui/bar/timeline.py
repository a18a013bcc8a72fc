"""The seek bar, which also marks where something was found."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QToolTip, QWidget

from framehawk.gui.scene import qcolour
from framehawk.gui.session import Session
from framehawk.gui.theme import ACCENT
from framehawk.render.marks import PALETTE

INSET = 8
MARK_TOP, MARK_HEIGHT, TRACK_MIDDLE = 3, 4, 14


class Timeline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._resume = False
        self.setFixedHeight(22)
        self.setMouseTracking(True)
        self.setAccessibleName("Timeline")
        session.pictured.connect(self.update)
        session.changed.connect(self.update)

    def frame_at(self, x: float) -> int:
        share = min(max((x - INSET) / self._length, 0), 1)
        return round(share * self._last)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self.palette().color(QPalette.ColorRole.Mid))
            painter.drawRoundedRect(QRectF(INSET, TRACK_MIDDLE - 2, self._length, 4), 2, 2)
            if not self._last:
                return
            played = min(self._session.position / self._last, 1) * self._length
            painter.setBrush(ACCENT)
            painter.drawRoundedRect(QRectF(INSET, TRACK_MIDDLE - 2, played, 4), 2, 2)
            painter.drawEllipse(QPointF(INSET + played, TRACK_MIDDLE), 6, 6)
            found = self._session.history.marks
            part, colour = self._length / max(len(found), 1), qcolour(PALETTE[0]).darker(120)
            edges = np.flatnonzero(np.diff(found, prepend=False, append=False)).reshape(-1, 2)
            for start, end in (edges * part).tolist():
                painter.fillRect(QRectF(INSET + start, MARK_TOP, max(end - start, 1), MARK_HEIGHT), colour)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._last and event.button() == Qt.MouseButton.LeftButton:
            self._resume = not self._session.transport.paused
            self._session.transport.pause()
            self._session.seek(self.frame_at(event.position().x()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last:
            index = self.frame_at(event.position().x())
            QToolTip.showText(event.globalPosition().toPoint(), f"Frame {index}", self)
            if event.buttons() & Qt.MouseButton.LeftButton:
                self._session.seek(index)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._resume and event.button() == Qt.MouseButton.LeftButton:
            self._resume = False
            if self._session.position < self._last:
                self._session.transport.play()
            self._session.notice_changes()

    @property
    def _length(self) -> int:
        return max(self.width() - 2 * INSET, 1)

    @property
    def _last(self) -> int:
        """0 where there is nothing to seek in."""
        return (self._session.frame_total or 1) - 1
