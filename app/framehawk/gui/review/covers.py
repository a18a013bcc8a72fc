"""Lists the covers that a person has made, with the key frames of those that follow."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from framehawk.analysis.review.edits import Edit
from framehawk.gui.review.drawing import Drawing
from framehawk.gui.review.editor import Editor
from framehawk.gui.review.overview import Overview
from framehawk.gui.session import Session
from framehawk.gui.shapes.editor import Place
from framehawk.project.shapes import Span, title_of
from framehawk.sources.base import USUAL_FPS
from framehawk.wording import clock_text


class _Row(QTreeWidgetItem):
    def __init__(self, title: str, cover: Edit | Place, frame: int | None) -> None:
        super().__init__([title])
        self.cover, self.frame = cover, frame


class CoverList(QTreeWidget):
    def __init__(self, session: Session, editor: Editor, overview: Overview, drawing: Drawing) -> None:
        super().__init__()
        self._session, self._editor, self._overview, self._drawing = session, editor, overview, drawing
        self._listed: object = None
        self._rows: list[_Row] = []
        self.setAccessibleName("Covers")
        self.setHeaderHidden(True)
        self.itemClicked.connect(self._go_to)
        self.itemActivated.connect(self._go_to)
        overview.changed.connect(self._fill)
        session.changed.connect(self._fill)
        drawing.selection_changed.connect(self._follow_selection)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete:
            self._drawing.remove()
        else:
            super().keyPressEvent(event)

    def _go_to(self, row: _Row) -> None:
        self._drawing.select(row.cover)
        if row.frame is not None:
            self._session.transport.pause()
            self._session.seek(row.frame)

    def _fill(self) -> None:
        drawn = sorted(self._editor.edits.of_kind("draw"), key=lambda cover: cover.boxes.first)
        fixed, source = self._session.project.layout.cover, self._session.source
        if self._listed == (listed := (drawn, fixed, len(self._overview.tracks))):
            return
        self._listed, self._rows = listed, list(map(self._drawn_row, drawn))
        for number, (name, _, during) in enumerate(fixed):
            frame = math.ceil(during.start * ((source and source.fps) or USUAL_FPS)) if during.start else None
            self._rows.append(
                _Row(f"{title_of(name)}, fixed, {_words_for(during)}", Place("cover", number), frame)
            )
        self.clear()
        self.addTopLevelItems(self._rows)
        self._follow_selection()

    def _drawn_row(self, cover: Edit) -> _Row:
        clock_at, first, last = self._overview.clock_at, cover.boxes.first, cover.boxes.last
        row = _Row(f"Follows from {clock_at(first)} to {clock_at(last)}", cover, first)
        for title, frame in ("Start", first), *(("Key frame", key) for key in cover.keys), ("End", last):
            row.addChild(_Row(f"{title} at {clock_at(frame)}", cover, frame))
        return row

    def _follow_selection(self) -> None:
        selected, current = self._drawing.selected, self.currentItem()
        if isinstance(current, _Row) and current.cover == selected and current.isSelected():
            return
        self.clearSelection()
        for row in self._rows:
            if row.cover == selected:
                self.setCurrentItem(row)
                row.setExpanded(True)


def _words_for(during: Span) -> str:
    if during == Span():
        return "throughout"
    return f"from {clock_text(during.start)} " + (
        f"to {clock_text(during.end)}" if during.end < math.inf else "on"
    )
