"""The list of events, its filters, and the way from one event to the next."""

from bisect import bisect_left, bisect_right

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLabel, QVBoxLayout, QWidget

from framehawk.gui.results.dock.tables import TableView
from framehawk.gui.results.recount import Counted, Moment
from framehawk.gui.session import Session
from framehawk.outputs.reports.tables import Table
from framehawk.sources.base import USUAL_FPS
from framehawk.wording import counted

FILTERS = {"name": "All shapes", "label": "All classes", "direction": "In and out"}  # by field of an event
LINGER = 2.0  # seconds of playing after which the event that was jumped to lies behind


class EventList(QWidget):
    filtered = Signal(list)  # the `Moment`s that are listed

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.moments: list[Moment] = []  # by their first frame
        self._session = session
        self._counted: Counted | None = None
        self.view = TableView("Events")
        self.view.clicked.connect(self._jump_to)
        self.view.activated.connect(self._jump_to)
        self.heading = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.filters: dict[str, QComboBox] = {}
        row = QHBoxLayout()
        row.addWidget(self.heading, 1)
        for field, everything in FILTERS.items():
            box = self.filters[field] = QComboBox(
                sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents
            )
            box.setAccessibleName(everything)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            box.activated.connect(self._filter)
            row.addWidget(box)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(row)
        column.addWidget(self.view)

    def show_counted(self, whole: Counted | None) -> None:
        """A filter stays for as long as some event has its value."""
        self._counted = whole
        for field, box in self.filters.items():
            chosen = box.currentData()
            values = sorted(
                filter(None, {getattr(each.event, field) for each in whole.moments} if whole else ())
            )
            box.clear()
            for title, value in ((FILTERS[field], None), *zip(values, values, strict=True)):
                box.addItem(title, value)
            box.setCurrentIndex(max(box.findData(chosen), 0))
            box.setVisible(bool(values))
        self._filter()

    def step(self, forward: bool) -> None:
        """From the chosen event if the picture is there, as several may share a frame."""
        session, row = self._session, self.view.currentIndex().row()
        position, firsts = session.position, [each.first for each in self.moments]
        reach = (
            0 if session.transport.paused else LINGER * ((session.source and session.source.fps) or USUAL_FPS)
        )
        if row >= 0 and 0 <= position - firsts[row] <= reach:
            row += 1 if forward else -1
        elif forward:
            row = (bisect_right if row >= 0 else bisect_left)(firsts, position)
        else:
            row = bisect_left(firsts, position) - 1
        if row in range(len(firsts)):
            self._jump_to(self.view.model().index(row, 0))
        else:
            session.told.emit(f"There is no {'later' if forward else 'earlier'} event")

    def _jump_to(self, index: QModelIndex) -> None:
        self.view.setCurrentIndex(index.siblingAtColumn(0))
        self._session.seek(self.moments[index.row()].first)

    def _filter(self) -> None:
        whole = self._counted
        every = whole.moments if whole else []
        wanted = [(field, value) for field, box in self.filters.items() if (value := box.currentData())]
        self.moments = [
            each for each in every if all(getattr(each.event, field) == value for field, value in wanted)
        ]
        self.view.show_table(
            Table("", whole.event_columns if whole else [], [each.row for each in self.moments])
        )
        self.heading.setText((f"{len(self.moments)} of " if wanted else "") + counted(len(every), "event"))
        self.filtered.emit(self.moments)
