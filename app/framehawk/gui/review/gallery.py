"""A tile for each track. Only those in view are painted, and only their portraits are made."""

from collections import Counter
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QComboBox, QListView

from framehawk.analysis.review.edits import Kind
from framehawk.analysis.review.tracks import Track
from framehawk.gui.review.overview import Overview
from framehawk.gui.review.thumbnails import Thumbnails
from framehawk.gui.review.tiles import Role, Tiles, button_areas
from framehawk.gui.session import Session
from framehawk.wording import clock_text

LASTING, LONGEST, BY_TIME, IN_FRAME, DECIDED = CHOICES = (
    "Without the brief ones",
    "All, the longest first",
    "All, in order of time",
    "Those in this frame",
    "Those kept or dropped",
)
BRIEF, BRIEF_SHARE = 10, 0.25  # a subject with fewer sightings, and less than this share of the most
KEYS: dict[int, Kind] = {Qt.Key.Key_Return: "keep", Qt.Key.Key_Enter: "keep", Qt.Key.Key_Delete: "drop"}
TIP = "Keep leaves this person visible (Enter). Drop is for a false find (Delete). Press again to hide it."


class _Tracks(QAbstractListModel):
    def __init__(self, overview: Overview, thumbnails: Thumbnails) -> None:
        super().__init__(overview)
        self.shown: list[Track] = []
        self.titles: dict[Track, str] = {}
        self._overview, self._thumbnails = overview, thumbnails

    def show(self, tracks: list[Track]) -> None:
        if self.shown and tracks[: len(self.shown)] == self.shown != tracks:  # the selection stays
            self.beginInsertRows(QModelIndex(), len(self.shown), len(tracks) - 1)
            self.shown = tracks
            self.endInsertRows()
        elif tracks != self.shown:
            self.beginResetModel()
            self.shown = tracks
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex | None = None) -> int:
        return len(self.shown)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = Role.DisplayRole) -> Any:
        track = self.shown[index.row()]
        match role:
            case Role.DisplayRole:
                start, seconds = clock_text(track.start)[:-3], track.end - track.start
                return f"{self.titles[track]}\n{start}, for {seconds:.1f} s"
            case Role.DecorationRole:
                return self._thumbnails.of(track)
            case Role.UserRole:
                return self._overview.verdict_on(track)
            case Role.ToolTipRole:
                return TIP
        return None


class Gallery(QListView):
    def __init__(self, session: Session, overview: Overview) -> None:
        super().__init__()
        self._session, self._overview = session, overview
        self._thumbnails = Thumbnails(session)
        self.tracks = _Tracks(overview, self._thumbnails)
        self.choice = QComboBox()
        self.choice.setAccessibleName("Tracks to show")
        self.choice.addItems(CHOICES)
        self.setAccessibleName("Tracks")
        self.setModel(self.tracks)
        self.setItemDelegate(Tiles(self))
        self.setViewMode(self.ViewMode.IconMode)
        self.setMovement(self.Movement.Static)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setUniformItemSizes(True)
        self.verticalScrollBar().valueChanged.connect(self._ask_anew)
        self.clicked.connect(self._go_to)
        self.choice.currentIndexChanged.connect(self._fill)
        self._thumbnails.arrived.connect(self.viewport().update)
        overview.changed.connect(self.viewport().update)
        overview.replanned.connect(self._renew)
        overview.grown.connect(self._grow)
        session.ticked.connect(self._follow_frame)

    @property
    def selected(self) -> list[Track]:
        return [self.tracks.shown[index.row()] for index in self.selectedIndexes()]

    def select(self, track: Track) -> None:
        """One that the choice leaves out is added at the end."""
        self.tracks.show(list(dict.fromkeys([*self.tracks.shown, track])))
        self.setCurrentIndex(self.tracks.index(self.tracks.shown.index(track)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A button acts on the whole selection, if its tile is in that."""
        point = event.position().toPoint()
        index = self.indexAt(point)
        areas = button_areas(self.visualRect(index), self.fontMetrics()) if index.isValid() else {}
        kind = next((kind for kind, area in areas.items() if area.contains(point)), None)
        if not kind or event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
            return
        if not self.selectionModel().isSelected(index):
            self.selectionModel().setCurrentIndex(index, self.selectionModel().SelectionFlag.ClearAndSelect)
        self._switch(kind, self.tracks.shown[index.row()])
        self._go_to(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in KEYS and self.selected:
            self._switch(KEYS[event.key()], self.selected[0])
        else:
            super().keyPressEvent(event)

    def _switch(self, kind: Kind, track: Track) -> None:
        self._overview.decide(self.selected, None if self._overview.verdict_on(track) == kind else kind)

    def _go_to(self, index: QModelIndex) -> None:
        self._session.transport.pause()
        self._session.seek(self.tracks.shown[index.row()].portrait_frame)

    def _ask_anew(self) -> None:
        self._thumbnails.forget_wishes()
        self.viewport().update()

    def _renew(self) -> None:
        self._thumbnails.clear()
        self.tracks.show([])

    def _grow(self) -> None:
        """No tile moves away from under the pointer, or a click could bare the wrong person."""
        self.tracks.titles = _titles(self._overview.tracks)
        shown, chosen = self.tracks.shown, self._chosen()
        is_in_use = self.underMouse() or self.selectionModel().hasSelection()
        self.tracks.show(list(dict.fromkeys([*shown, *chosen])) if is_in_use else chosen)

    def _follow_frame(self) -> None:
        if self.choice.currentText() == IN_FRAME and self.isVisible():
            self._fill()

    def _fill(self) -> None:
        self.tracks.show(self._chosen())

    def _chosen(self) -> list[Track]:
        """A subject's parts stay together."""
        overview, choice = self._overview, self.choice.currentText()
        tracks = sorted(overview.tracks, key=lambda track: track.subject)  # they are numbered as they appear
        if choice in (LASTING, LONGEST):
            sightings = Counter[int]()
            for track in tracks:
                sightings[track.subject] += track.sightings
            least = min(BRIEF, BRIEF_SHARE * max(sightings.values(), default=0)) if choice == LASTING else 0
            tracks = [
                each for each in tracks if sightings[each.subject] >= least or each in overview.verdicts
            ]
            tracks.sort(key=lambda track: -sightings[track.subject])
        elif choice == IN_FRAME:
            tracks = overview.tracks_at(self._session.position)
        elif choice == DECIDED:
            tracks = [track for track in tracks if track in overview.verdicts]
        return tracks


def _titles(tracks: list[Track]) -> dict[Track, str]:
    """Such as "face 3", or "face 3, part 2"."""
    parts, seen = Counter(track.subject for track in tracks), Counter[int]()
    titles = {}
    for track in tracks:
        seen[track.subject] += 1
        part = f", part {seen[track.subject]}" if parts[track.subject] > 1 else ""
        titles[track] = f"{track.label} {track.subject}{part}"
    return titles
