"""The report's charts of one shape, side by side."""

from concurrent.futures import Future
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from framehawk.analysis.reporting.tally import Series, Tally
from framehawk.gui.results.latest import Latest
from framehawk.gui.session import Session

if TYPE_CHECKING:
    from PySide6.QtSvg import QSvgRenderer

LEAST_WIDTH = 220  # of a chart; those for which there is no room are left to the report
LEAST_HEIGHT = 90
TITLE_HEIGHT = 22


class Charts(QWidget):
    """They are made anew for each size, so that their text keeps its own."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.shown: list[tuple[str, QSvgRenderer]] = []
        self._session = session
        self._subject: tuple[Tally, Series] | None = None
        self._latest = Latest[list[tuple[str, str]]](session, self._take)
        self.setAccessibleName("Charts")

    def show_counts(self, tally: Tally, shape: Series) -> None:
        self._subject = tally, shape
        self._make()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Resize, QEvent.Type.PaletteChange):
            self._make()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        width = self.width() / max(len(self.shown), 1)
        with QPainter(self) as painter:
            for place, (title, chart) in enumerate(self.shown):
                painter.drawText(
                    QRectF(place * width, 0, width, TITLE_HEIGHT), Qt.AlignmentFlag.AlignCenter, title
                )
                chart.render(
                    painter, QRectF(place * width, TITLE_HEIGHT, width, self.height() - TITLE_HEIGHT)
                )

    def _make(self) -> None:
        if not (self._subject and self.isVisible()):
            return
        tally, shape = self._subject
        width, height = max(self.width(), LEAST_WIDTH), max(self.height() - TITLE_HEIGHT, LEAST_HEIGHT)
        is_dark = self.palette().window().color().lightnessF() < 0.5

        def make(_: object) -> list[tuple[str, str]]:
            from framehawk.outputs.reports.charts import charts_of

            charts = charts_of(tally, shape, (width, height), is_dark)
            if len(charts) > 1:
                count = min(len(charts), max(width // LEAST_WIDTH, 2))
                charts = charts_of(tally, shape, (width // count, height), is_dark)[:count]
            return [*charts]

        self._latest.run(make)

    def _take(self, done: "Future[list[tuple[str, str]]]") -> None:
        from PySide6.QtSvg import QSvgRenderer  # the window starts without it

        charts = self._session.outcome(done) or []
        self.shown = [(title, QSvgRenderer(QByteArray(svg.encode()))) for title, svg in charts]
        self.update()
