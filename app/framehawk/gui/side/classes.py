"""The Find and Hide fields: classes are typed, with completion, or chosen from a list."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit

from framehawk.gui.side.editors import Commit, Field
from framehawk.gui.theme import icon
from framehawk.project.options import Option
from framehawk.project.vocabulary import ALL, CLASSES

USUAL_CLASSES = {
    "find": ("people", "vehicles", "faces", "plates", ALL),
    "hide": ("faces", "plates", "heads", "people"),
}


class ClassField(Field):
    def __init__(self, option: Option, commit: Commit) -> None:
        super().__init__(option, commit)
        self._before = ""  # the classes ahead of the one that is being completed
        self.choices = QCompleter([*USUAL_CLASSES[option.name], *sorted(CLASSES)], self)
        self.choices.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.choices.setMaxVisibleItems(14)
        self.choices.setWidget(self)
        self.choices.activated.connect(self._chosen)
        arrow = icon("list", QColor("gray"))  # which suits every theme
        self.list_all = self.addAction(arrow, QLineEdit.ActionPosition.TrailingPosition)
        self.list_all.setToolTip("Choose a class")
        self.list_all.triggered.connect(lambda: self._offer(""))
        self.textEdited.connect(self._offer)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """While the list is open, it passes its keys here first."""
        popup = self.choices.popup()
        if popup and popup.isVisible() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._chosen(popup.currentIndex().data() or self.text().rpartition(",")[2])
        else:
            super().keyPressEvent(event)

    def _offer(self, text: str) -> None:
        before, comma, last = text.rpartition(",")
        self._before = before + comma
        self.choices.setCompletionPrefix(last.strip())
        self.choices.complete()

    def _chosen(self, name: str) -> None:
        if popup := self.choices.popup():
            popup.hide()
        self.setText(self._before + name.strip())
        self.setModified(True)
        if self.typing.finish():
            self.clearFocus()
