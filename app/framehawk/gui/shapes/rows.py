"""The panel's list of shapes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QLabel, QToolButton, QVBoxLayout, QWidget

from framehawk.gui.scene import qcolour
from framehawk.gui.session import Session
from framehawk.gui.shapes.editor import Place, ShapeEditor
from framehawk.gui.side.editors import Field
from framehawk.gui.theme import faded, icon
from framehawk.project.kinds import Kind
from framehawk.project.options import Option
from framehawk.render.marks import SHAPE_COLOURS

NAME = Option(None, Kind(), "", "", unset="a name")
ICON_SIZE = QSize(16, 16)


class ShapeRows(QWidget):
    def __init__(self, editor: ShapeEditor, session: Session) -> None:
        super().__init__()
        self.rows: dict[Place, _Row] = {}
        self._editor = editor
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(0)
        session.changed.connect(self._show)
        editor.selection_changed.connect(self._show)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:  # the icons are drawn to suit it
            self._fill([])
            self._show()

    def _show(self) -> None:
        if (places := list(self._editor.places())) != list(self.rows):
            self._fill(places)
        for place, row in self.rows.items():
            row.name.show_value(self._editor.title(place))
            row.setAutoFillBackground(place == self._editor.selected)

    def _fill(self, places: list[Place]) -> None:
        for row in self.rows.values():
            row.name.setModified(False)  # what was being typed is for no other shape
            row.hide()
            row.deleteLater()
        self.rows = {place: _Row(self._editor, place) for place in places}
        for row in self.rows.values():
            self._column.addWidget(row)


class _Row(QWidget):
    def __init__(self, editor: ShapeEditor, place: Place) -> None:
        super().__init__()
        self._select = partial(editor.select, place)
        palette = self.palette()
        is_dark = palette.window().color().lightness() < 128
        colour = qcolour(SHAPE_COLOURS[place.noun]).darker(100 if is_dark else 140)
        palette.setColor(QPalette.ColorRole.Window, faded(palette.highlight().color(), 70))
        self.setPalette(palette)
        kind = QLabel()
        kind.setPixmap(icon(place.noun, None if place.noun == "cover" else colour).pixmap(ICON_SIZE))
        self.name = Field(NAME, lambda name: editor.rename(place, name or ""))
        self.name.setAccessibleName(f"Name of the {place.noun}")
        self.name.setToolTip("Its name, which the results use")
        self.name.entered.connect(self._select)
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 2, 0, 2)
        row.setSpacing(2)
        row.addWidget(kind)
        row.addSpacing(4)
        row.addWidget(self.name, 1)
        self.flip = _button("flip", "Flip in and out", partial(editor.flip, place))
        self.delete = _button("delete", f"Delete this {place.noun}", partial(editor.delete, place))
        row.addWidget(self.flip)
        row.addWidget(self.delete)
        self.flip.setVisible(place.noun == "line")

    def mousePressEvent(self, event: QEvent) -> None:
        self._select()


def _button(name: str, tip: str, run: Callable[[], None]) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setIcon(icon(name))
    button.setIconSize(ICON_SIZE)
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(lambda: run())
    return button
