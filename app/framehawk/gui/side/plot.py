"""A live plot of the time that each stage takes."""

import math
from itertools import groupby

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QWidget

from framehawk.gui.history import SAMPLES, TYPICAL_OF, Sample
from framehawk.gui.picture.overlay import milliseconds, sized
from framehawk.gui.session import Session
from framehawk.gui.theme import DEVICE_COLOURS, DEVICE_TITLES

STAGES = {"Decode": QColor("#8d95a1"), "Preprocess": QColor("#f2c14e"), "Detect": QColor("#f0803c")}
MARGIN = 10
Align = Qt.AlignmentFlag


class StagePlot(QWidget):
    """Stacked times of the latest frames, above a strip that names the device for each."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._history, self._session = session.history, session
        self._samples: tuple[Sample, ...] = ()
        self._is_paused = False
        self.setMinimumSize(220, 100)
        self.setMaximumHeight(180)
        self.setAccessibleName("Time per stage")
        session.ticked.connect(self._tick)
        session.changed.connect(self.update)

    def _tick(self) -> None:
        if (self._samples, self._is_paused) != (
            now := (self._history.samples, self._session.transport.paused)
        ):
            self._samples, self._is_paused = now
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(sized(self.font(), 0.88))
            line = painter.fontMetrics().height()
            area = QRectF(self.rect()).adjusted(MARGIN, 2, -MARGIN, -MARGIN / 2)
            legend = QRectF(area.left(), area.bottom() - 2 * line, area.width(), 2 * line)
            strip = QRectF(area.left(), legend.top() - line - 5, area.width(), line)
            chart = QRectF(area.topLeft(), strip.topRight())
            painter.fillRect(chart.united(strip), self.palette().base())
            if self._samples:
                self._paint_stages(painter, chart)
                self._paint_devices(painter, strip)
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            painter.drawText(chart.adjusted(0, 1, -4, 0), Align.AlignRight, "Time per frame")
            self._paint_legend(painter, legend)

    def _paint_stages(self, painter: QPainter, chart: QRectF) -> None:
        tops = np.cumsum([sample.stages for sample in self._samples], axis=1)
        # One hiccup must not flatten the rest.
        usual_top = sorted(tops[:, -1].tolist())[(len(tops) - 1) * 95 // 100]
        ceiling = _round_up(usual_top * 1.3)
        width, bottom = chart.width() / SAMPLES, chart.bottom()
        lefts = (chart.right() - width * np.arange(len(tops), 0, -1)).tolist()
        heights = np.minimum(tops / ceiling, 1) * chart.height()
        painter.setPen(Qt.PenStyle.NoPen)
        for colour, column in reversed(list(zip(STAGES.values(), heights.T.tolist(), strict=True))):
            painter.setBrush(colour)
            bars = zip(lefts, column, strict=True)
            painter.drawRects([QRectF(left, bottom - height, width, height) for left, height in bars])
        painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
        painter.drawText(chart.adjusted(4, 1, 0, 0), Align.AlignTop, f"{ceiling * 1000:g} ms")

    def _paint_devices(self, painter: QPainter, strip: QRectF) -> None:
        width = strip.width() / SAMPLES
        left = strip.right() - width * len(self._samples)
        painter.setPen(QColor("white"))
        for device, run in groupby(sample.device for sample in self._samples):
            part = QRectF(left, strip.top(), width * len(list(run)), strip.height())
            painter.fillRect(part, DEVICE_COLOURS[device])
            if painter.fontMetrics().horizontalAdvance(DEVICE_TITLES[device]) < part.width():
                painter.drawText(part, Align.AlignCenter, DEVICE_TITLES[device])
            left = part.right()

    def _paint_legend(self, painter: QPainter, legend: QRectF) -> None:
        among = 1 if self._is_paused else TYPICAL_OF
        typical = self._history.typical(self._samples[-1].device, among) if self._samples else None
        times = (typical.decode, typical.preprocess, typical.detect) if typical else (None,) * len(STAGES)
        cell = QRectF(legend.left(), legend.top(), legend.width() / len(STAGES), legend.height())
        for (name, colour), seconds in zip(STAGES.items(), times, strict=True):
            painter.fillRect(
                QRectF(cell.topLeft() + QPointF(0, 2), cell.bottomLeft() + QPointF(3, -2)), colour
            )
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            painter.drawText(cell.translated(8, 0), Align.AlignTop, name)
            painter.setPen(self.palette().color(QPalette.ColorRole.WindowText))
            painter.drawText(
                cell.translated(8, 0), Align.AlignBottom, "" if seconds is None else milliseconds(seconds)
            )
            cell.translate(cell.width(), 0)


def _round_up(seconds: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(max(seconds, 1e-4)))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= seconds)
