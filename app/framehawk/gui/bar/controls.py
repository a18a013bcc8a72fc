"""The bar under the picture."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from framehawk.gui.bar.timeline import Timeline
from framehawk.gui.session import Session
from framehawk.wording import clock_text

LEFT = (("open",), ("back", "pause", "forward"), ("loop", "fast"))
RIGHT = (("line", "zone", "cover"), ("snapshot", "record"), ("panel", "full"))


class Controls(QWidget):
    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self.timeline = Timeline(session)
        self.clock = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.clock.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.clock.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row = QHBoxLayout()
        row.setSpacing(0)
        for group in (*LEFT, *RIGHT):
            if group is RIGHT[0]:
                row.addWidget(self.clock, 1)
            for name in group:
                button = QToolButton(autoRaise=True)
                button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                button.setIconSize(QSize(20, 20))
                button.setDefaultAction(actions[name])
                row.addWidget(button)
            row.addSpacing(0 if group is RIGHT[-1] else 10)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 2, 6, 5)
        column.setSpacing(1)
        column.addWidget(self.timeline)
        column.addLayout(row)
        session.ticked.connect(self._show_time)

    def _show_time(self) -> None:
        scene, total = self._session.scene, self._session.frame_total
        if scene is None:
            self.clock.clear()
            return
        frame, source = scene.display.frame, scene.display.source
        if source.is_still:
            parts = ["Image"]
        elif source.is_live:
            parts = [f"Live, {clock_text(frame.time)}", f"{scene.display.skipped} dropped"]
        else:
            length = f" / {clock_text(source.duration)}" if source.duration else ""
            is_exact = source.frame_count or self._session.transport.last_index is not None
            parts = [
                clock_text(frame.time) + length,
                f"frame {frame.index} of {total if is_exact else 'unknown'}",
            ]
        choices = " · ".join(parts), parts[0], parts[0].partition(" /")[0]
        fits = (text for text in choices if self.fontMetrics().horizontalAdvance(text) < self.clock.width())
        self.clock.setText(next(fits, ""))
