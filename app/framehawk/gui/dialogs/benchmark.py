"""Times every device on the open file, and shows the figures as bars."""

import threading
from concurrent.futures import CancelledError, Future
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QDialog, QLabel, QProgressBar, QPushButton, QVBoxLayout, QWidget

from framehawk.gui.picture.overlay import milliseconds, sized, titles_of
from framehawk.gui.session import Session
from framehawk.gui.theme import DEVICE_COLOURS, DEVICE_TITLES
from framehawk.playback.supply import check_here

if TYPE_CHECKING:
    from framehawk.benchmark.report import Report

GAP = 10


class Bar(NamedTuple):
    name: str  # a device, or OpenCV
    value: float
    text: str


def charts_of(report: "Report") -> dict[str, list[Bar]]:
    def gain(factor: float) -> str:
        return "" if factor == 1 else f"   {factor:.1f}\u00d7"

    return {
        "From the file to results (longer is better)": [
            Bar(row.name, row.fps, f"{row.fps:.1f} frames/s{gain(report.speed_up(row))}")
            for row in report.rows
        ],
        "Detection alone, median (shorter is better)": [
            Bar(
                row.name,
                row.detect.median_ms,
                milliseconds(row.detect.median_ms / 1000) + gain(report.detect_speed_up(row)),
            )
            for row in report.rows
        ],
    }


def _footnotes(report: "Report") -> list[str]:
    notes = []
    for row in report.rows:
        frames = f"{row.frames_matched} of {report.frames_checked} frames"
        same = f"the boxes match {_title(report.rows[0].name)} in {frames}"
        notes.append(f"{_title(row.name)}: {row.hardware}{'' if row.frames_matched is None else '; ' + same}")
    return notes + [f"{_title(name)} was not run: {reason}" for name, reason in report.left_out.items()]


def _title(name: str) -> str:
    return DEVICE_TITLES.get(name, name)


class BarChart(QWidget):
    def __init__(self, title: str, bars: list[Bar]) -> None:
        super().__init__()
        self.bars = bars
        self._title = title
        self._step = self.fontMetrics().height() + GAP
        self.setMinimumHeight(self._step * (len(bars) + 1) + GAP)

    def paintEvent(self, event: QPaintEvent) -> None:
        advance, middle = self.fontMetrics().horizontalAdvance, Qt.AlignmentFlag.AlignVCenter
        left = max(advance(_title(bar.name)) for bar in self.bars) + GAP
        room = self.width() - left - max(advance(bar.text) for bar in self.bars) - GAP
        longest = max(bar.value for bar in self.bars) or 1
        grey = self.palette().color(QPalette.ColorRole.PlaceholderText)
        with QPainter(self) as painter:
            for number, bar in enumerate(self.bars, 1):
                row = QRectF(0, number * self._step, self.width(), self._step)
                length = max(room * bar.value / longest, 2)
                painter.fillRect(
                    QRectF(left, row.top() + 3, length, self._step - 6), DEVICE_COLOURS.get(bar.name, grey)
                )
                painter.drawText(row, middle, _title(bar.name))
                painter.drawText(row.translated(left + length + GAP, 0), middle, bar.text)
            painter.setFont(sized(self.font(), 1, bold=True))
            painter.drawText(QRectF(0, 0, self.width(), self._step), middle, self._title)


class BenchmarkDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self._request = session.path, session.project.changed(anonymize=None, hide=None)
        self._stage = "Checking boxes…"
        self._closed = threading.Event()
        self._has_ended = False
        self.setWindowTitle("Benchmark")
        self.setMinimumWidth(540)
        self._status = QLabel(self._stage, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._bar = QProgressBar(maximum=0)
        close = QPushButton("Close")
        close.clicked.connect(self.reject)
        self._column = QVBoxLayout(self)
        self._column.addWidget(self._status)
        self._column.addWidget(self._bar)
        self._column.addWidget(close, alignment=Qt.AlignmentFlag.AlignRight)
        session.transport.pause()  # it would take cores from what is being timed
        session.ticked.connect(self._show_stage)
        session.closing.connect(self._closed.set)
        session.background.run(self._work, self._ended)

    def reject(self) -> None:
        self._closed.set()
        super().reject()
        if self._has_ended:
            self.deleteLater()

    def _work(self) -> "Report":
        from framehawk.benchmark.measure import measure

        check_here(self._request[1])
        return measure(*self._request, progress=self._begin)

    def _begin(self, name: str) -> None:
        if self._closed.is_set():
            raise CancelledError
        self._stage = f"Timing {_title(name)}… All of it takes up to a minute."

    def _show_stage(self) -> None:
        if not self._has_ended:
            self._status.setText(self._stage)

    def _ended(self, done: "Future[Report]") -> None:
        self._has_ended = True
        if self._closed.is_set() or not (report := self._session.outcome(done)):
            self.reject()
            return
        size = "{}\u00d7{}".format(*report.size_wh)
        self._status.setText(
            f"{report.source} · {size} · {titles_of(self._request[1].specs)} · {report.frames} frames"
        )
        self._bar.hide()
        notes = QLabel("\n".join(_footnotes(report)), wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        notes.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        for widget in (*(BarChart(*chart) for chart in charts_of(report).items()), notes):
            self._column.insertWidget(self._column.count() - 1, widget)
            widget.show()
        self.resize(self.width(), self.heightForWidth(self.width()))
