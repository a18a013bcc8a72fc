"""What the results dock holds, and when it is counted anew."""

import html
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from framehawk.gui.results.analyses import Analyses
from framehawk.gui.results.dock.charts import Charts
from framehawk.gui.results.dock.events import EventList
from framehawk.gui.results.dock.tables import TableView
from framehawk.gui.results.latest import Latest
from framehawk.gui.results.recount import Counted, Recounter, Wish
from framehawk.gui.results.runs import RunBar
from framehawk.gui.results.times import TimeFields
from framehawk.gui.session import Session
from framehawk.gui.words import in_users_words, settings_of, sought_by
from framehawk.outputs.reports.words import duration_text, headline, shape_title
from framehawk.playback.client import explain

HEIGHT = 250


class ResultsView(QWidget):
    """It counts also while it is hidden, as the timeline and the keys need the events."""

    def __init__(
        self, session: Session, analyses: Analyses, runs: RunBar, export: Callable[[], None]
    ) -> None:
        super().__init__()
        self.counted: Counted | None = None
        self._session, self._analyses, self._runs = session, analyses, runs
        self._wish: Wish | None = None
        self._problem: str | None = None
        self._recounter = Recounter()
        self._latest = Latest[Counted | None](session, self._take)
        self.shapes = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.shapes.setAccessibleName("Line or zone")
        self.shapes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.shapes.activated.connect(self._show_shape)
        self.times = TimeFields(session)
        self.notice = _label()
        self.headline = QLabel(textFormat=Qt.TextFormat.PlainText, margin=4)
        self.footnote = _label()
        self.footnote.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.analyse = _button("", analyses.analyse)
        self.use_offered = _button("Use the earlier analysis", analyses.take_offered)
        self.export = _button("Export…", export)
        self.intervals, self.classes = TableView("Counts by interval"), TableView("Counts by class")
        self.charts = Charts(session)
        self.events = EventList(session)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._body = QSplitter(childrenCollapsible=False)
        self._lay_out()
        session.changed.connect(self._follow)
        analyses.changed.connect(self._follow)
        session.ticked.connect(lambda: self._show_state() if self.is_counting else None)
        session.closing.connect(self._forget_tracks)
        self._follow()

    @property
    def is_counting(self) -> bool:
        return self._latest.is_busy

    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), HEIGHT)

    def _lay_out(self) -> None:
        for title, page in (("Table", self.intervals), ("Chart", self.charts), ("Classes", self.classes)):
            self.tabs.addTab(page, title)
        self.tabs.setCornerWidget(self.headline)
        self._body.addWidget(self.tabs)
        self._body.addWidget(self.events)
        self._body.setSizes([600, 400])
        top, notice = QHBoxLayout(), QHBoxLayout()
        top.addWidget(self.shapes)
        top.addStretch(1)
        top.addWidget(self.times, 4)
        top.addWidget(self.export)
        notice.addWidget(self.analyse)
        notice.addWidget(self.use_offered)
        notice.addWidget(self.notice, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 4, 8, 4)
        column.setSpacing(4)
        column.addLayout(top)
        column.addLayout(notice)
        column.addWidget(self._body, 1)
        column.addStretch()
        column.addWidget(self.footnote)

    def _follow(self) -> None:
        session, analysis, before = self._session, self._analyses.current, self._wish
        wish = None
        if analysis and session.source:
            project, devices = session.project.changed(track=True), session.player.devices
            wish = Wish(
                analysis, project, session.source, devices.scheduler(devices.resolve(project.run.device))
            )
        if (wish and wish.tracking) != (before and before.tracking):
            self._forget_tracks()
        if (wish and wish.counting) != (before and before.counting):
            self._wish, self._problem = wish, None
            if wish:
                self._latest.run(partial(self._recounter.counted, wish))
            if not (wish and before and wish.analysis is before.analysis):
                self._show(None)
        self._show_state()

    def _forget_tracks(self) -> None:
        self._latest.cancel()
        self._recounter.is_abandoned = True
        self._recounter = Recounter()

    def _take(self, done: "Future[Counted | None]") -> None:
        error = done.exception()
        self._problem = in_users_words(explain(error)) if error else None
        self._show(None if error else done.result())
        self._show_state()

    def _show(self, counted: Counted | None) -> None:
        self.counted, chosen = counted, self.shapes.currentText()
        self.shapes.clear()
        self.shapes.addItems([shape_title(shape) for shape in counted.tables] if counted else [])
        self.shapes.setCurrentIndex(max(self.shapes.findText(chosen), 0))
        self.events.show_counted(counted)
        self._show_shape()

    def _show_shape(self) -> None:
        if counted := self.counted:
            shape = list(counted.tables)[self.shapes.currentIndex()]
            self.intervals.show_table(counted.tables[shape].by_interval)
            self.classes.show_table(counted.tables[shape].by_class)
            self.charts.show_counts(counted.tally, shape)
            self._show_state()

    def _show_state(self) -> None:
        analyses, counted, source = self._analyses, self.counted, self._session.source
        for widget in (self._body, self.shapes):
            widget.setVisible(counted is not None)
        self._body.setEnabled(not self.is_counting)
        self.export.setEnabled(bool(source and not source.is_live and not self._runs.is_busy))
        self.analyse.setVisible(analyses.can_analyse)
        goes_on = analyses.current and analyses.current.can_continue
        self.analyse.setText("Analyse the rest" if goes_on else "Analyse the whole file")
        self.use_offered.setVisible(analyses.offered is not None)
        self.notice.setText(notice := self._notice())
        self.notice.setVisible(bool(notice))
        summary = footnote = ""
        if counted:
            shape = list(counted.tables)[self.shapes.currentIndex()]
            summary = ": ".join(headline(counted.tally, shape))
            footnote = " · ".join([f"Find: {sought_by(self._session.project)}", *counted.tables[shape].facts])
        self.headline.setText("Counting…" if self._wish and self.is_counting else summary)
        self.footnote.setText(footnote)
        self.footnote.setToolTip("<p>" + html.escape(footnote).replace(" · ", "<br>"))  # it may be cut off

    def _notice(self) -> str:
        session, current, offered = self._session, self._analyses.current, self._analyses.offered
        if self._problem:
            return self._problem
        if offered:
            settings = " · ".join(settings_of(offered.description.project)) or "the defaults"
            return f"{offered.path.name} was made with {settings}."
        if current and not current.is_whole and self.counted:
            (start, _), (_, end) = (self.counted.spans[place] for place in (0, -1))
            return f"Only {duration_text(start)} to {duration_text(end)} has been analysed."
        if current:
            return "" if self.counted else f"Reading the analysis: {self._recounter.share_read:.0%}"
        if self._runs.is_busy:
            return "The counts and events appear here once the file has been analysed."
        if self._analyses.can_analyse:
            return "Once that is done, every line and zone that you draw or move is counted at once."
        return "Results need a file on disk." if session.source else ""


def _label() -> QLabel:
    """Its text never widens the window."""
    label = QLabel(textFormat=Qt.TextFormat.PlainText)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def _button(title: str, run: Callable[[], None]) -> QPushButton:
    button = QPushButton(title)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(lambda: run())
    return button
