"""The moments to check, worst first. Each has a box to tick."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QListView

from framehawk.analysis.review.moments import Moment
from framehawk.gui.review.overview import Overview
from framehawk.gui.review.tiles import Role
from framehawk.gui.session import Session
from framehawk.wording import counted

Index = QModelIndex | QPersistentModelIndex


class _Moments(QAbstractListModel):
    def __init__(self, overview: Overview) -> None:
        super().__init__(overview)
        self.shown: list[Moment] = []
        self._overview = overview

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.shown)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        moment = self.shown[index.row()]
        if role == Role.CheckStateRole:
            return Qt.CheckState.Checked if self._overview.is_checked(moment) else Qt.CheckState.Unchecked
        if role != Role.DisplayRole:
            return None
        reason, frames = moment.doubt.reason, counted(moment.last + 1 - moment.first, "frame")
        return f"{self._overview.clock_at(moment.first)}, {frames}\n{reason[:1].upper()}{reason[1:]}"

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        self._overview.set_checked(self.shown[index.row()], Qt.CheckState(value) == Qt.CheckState.Checked)
        return True


class Checklist(QListView):
    def __init__(self, session: Session, overview: Overview) -> None:
        super().__init__()
        self._session, self._overview = session, overview
        self._moments = _Moments(overview)
        self._next_row = 0  # where stepping goes on, if the current moment has left the list
        self.setAccessibleName("Moments to check")
        self.setModel(self._moments)
        self.setWordWrap(True)
        self.setSpacing(3)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setLayoutMode(self.LayoutMode.Batched)
        self.viewport().setBackgroundRole(QPalette.ColorRole.Window)  # against which an empty box shows
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._go_to)
        self.activated.connect(self._go_to)
        overview.changed.connect(self._fill)

    @property
    def current(self) -> Moment | None:
        return self._moments.shown[self.selectedIndexes()[0].row()] if self.selectedIndexes() else None

    def step(self, direction: int) -> None:
        """To the next one that is not ticked, from the top again after the last."""
        moments = self._moments.shown
        first = (
            moments.index(self.current) + direction if self.current else self._next_row + min(direction, 0)
        )
        rows = ((first + count * direction) % len(moments) for count in range(len(moments)))
        row = next((row for row in rows if not self._overview.is_checked(moments[row])), None)
        if row is None:
            self._session.told.emit(
                "No moment is left to check. Watch the whole video before you publish it."
            )
        else:
            self.setCurrentIndex(self._moments.index(row))
            self._go_to(self.currentIndex())

    def tick(self) -> None:
        if moment := self.current:
            self._overview.set_checked(moment, True)

    def _go_to(self, index: QModelIndex) -> None:
        moment = self._moments.shown[index.row()]
        self._session.transport.pause()
        self._session.seek(moment.frame)
        self._session.told.emit(
            "Hold B to see the original. K ticks this moment off, and J goes to the next."
        )

    def _fill(self) -> None:
        model, current, moments = self._moments, self.current, self._overview.moments
        if moments != model.shown:
            self._next_row = model.shown.index(current) if current else 0
            model.beginResetModel()
            model.shown = moments
            model.endResetModel()
            if current in moments:
                self.setCurrentIndex(model.index(moments.index(current)))
        self.viewport().update()
