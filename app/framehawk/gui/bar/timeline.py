"""The seek bar, which also marks where something was found, and the events."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QToolTip, QWidget

from framehawk.gui.results.recount import Moment
from framehawk.gui.scene import qcolour
from framehawk.gui.session import Session
from framehawk.gui.theme import ACCENT, faded
from framehawk.render.marks import PALETTE
from framehawk.wording import clock_text

INSET = 8
MARK_TOP, MARK_HEIGHT, TRACK_MIDDLE = 3, 4, 14
EVENT_TOP, EVENT_HEIGHT, TICK_WIDTH = 19, 7, 2
EVENT_COLOUR = QColor("#e8912d")
DURATION_ALPHA = 110


class Timeline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._resume = False
        self.events = np.zeros((0, 2), int)  # the first and last frame of each
        self._painted: tuple[tuple[int, int], list[NDArray[np.bool_]]] | None = None
        self.setFixedHeight(EVENT_TOP + EVENT_HEIGHT)
        self.setMouseTracking(True)
        self.setAccessibleName("Timeline")
        session.pictured.connect(self.update)
        session.changed.connect(self.update)

    def show_events(self, moments: Sequence[Moment]) -> None:
        self.events = np.array([(each.first, each.last) for each in moments], int).reshape(-1, 2)
        self._painted = None
        self.update()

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
            self._fill(
                painter, self._session.history.marks, MARK_TOP, MARK_HEIGHT, qcolour(PALETTE[0]).darker(120)
            )
            lasting, beginning = self._event_marks()
            self._fill(painter, lasting, EVENT_TOP + 2, EVENT_HEIGHT - 4, faded(EVENT_COLOUR, DURATION_ALPHA))
            self._fill(painter, beginning, EVENT_TOP, EVENT_HEIGHT, EVENT_COLOUR)

    def _fill(
        self, painter: QPainter, parts: NDArray[np.bool_], top: int, height: int, colour: QColor
    ) -> None:
        edges = np.flatnonzero(np.diff(parts, prepend=False, append=False)).reshape(-1, 2)
        for start, end in (edges * self._length / max(len(parts), 1)).tolist():
            painter.fillRect(QRectF(INSET + start, top, max(end - start, 1), height), colour)

    def _event_marks(self) -> list[NDArray[np.bool_]]:
        """For equal parts of the bar: whether an event lasts there, and whether one begins."""
        scale = count, last = max(self._length // TICK_WIDTH, 1), self._last
        if not self._painted or self._painted[0] != scale:
            firsts, lasts = np.minimum(self.events * count // last, count - 1).T
            begun, ended = (np.bincount(parts, minlength=count + 1)[:count] for parts in (firsts, lasts + 1))
            self._painted = scale, [np.cumsum(begun - ended) > 0, begun > 0]
        return self._painted[1]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._last and event.button() == Qt.MouseButton.LeftButton:
            self._resume = not self._session.transport.paused
            self._session.transport.pause()
            self._session.seek(self.frame_at(event.position().x()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last:
            index = self.frame_at(event.position().x())
            duration = self._session.source.duration if self._session.source else None
            time = f"{clock_text(duration * index / (self._last + 1))[:-3]} · " if duration else ""
            QToolTip.showText(event.globalPosition().toPoint(), f"{time}frame {index}", self)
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
