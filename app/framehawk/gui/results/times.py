"""The fields that place counts in time. The dock and the export dialog both have them."""

from functools import partial
from typing import Any

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QLabel, QMenu, QWidget

from framehawk.gui.editing import value_of
from framehawk.gui.session import Session
from framehawk.gui.side.editors import Field
from framehawk.gui.theme import icon
from framehawk.gui.words import title_of
from framehawk.project.project import OPTIONS
from framehawk.project.times import time_in

WIDTHS = {"interval": 105, "clock": 195, "timezone": 150}
INTERVALS = "10s", "1min", "5min", "15min", "30min", "1h", "1d"
# As recorders put the time into a file's name.
PATTERNS = [
    f"%Y{dash}%m{dash}%d{between}%H{colon}%M{colon}%S"
    for dash, colon in (("", ""), ("-", "-"), ("-", "."), ("-", ""), ("_", "_"), ("-", "_"))
    for between in ("_", "", "-", "T", " ")
]
CLOCK_TIP = "Type a time, such as 2026-05-04 07:30, or choose how the file's name gives it."


class TimeFields(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fields: dict[str, Field] = {}
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for name, width in WIDTHS.items():
            option = OPTIONS[name]
            field = self.fields[name] = Field(option, partial(self._commit, name))
            field.setToolTip(CLOCK_TIP if name == "clock" else option.help)
            field.setAccessibleName(title_of(option))
            field.setMinimumWidth(width)
            arrow = field.addAction(icon("list", QColor("gray")), Field.ActionPosition.TrailingPosition)
            arrow.triggered.connect(partial(self._drop_down, name))
            row.addWidget(QLabel(title_of(option)))
            row.addWidget(field, width)
        session.changed.connect(self._show)
        self._show()

    def _commit(self, name: str, value: Any) -> bool:
        return self._session.change(**{name: value})

    def _show(self) -> None:
        for name, field in self.fields.items():
            field.show_value(value_of(self._session.project, name, 0))

    def _drop_down(self, name: str) -> None:
        field = self.fields[name]
        menu = QMenu(field)
        for title, value in {OPTIONS[name].unset: None, **self._choices(name)}.items():
            menu.addAction(title, partial(self._commit, name, value))
        menu.aboutToHide.connect(menu.deleteLater)
        field.clearFocus()  # gives the keys back to the window
        menu.popup(field.mapToGlobal(field.rect().bottomLeft()))

    def _choices(self, name: str) -> dict[str, str]:
        if name != "clock":
            return {value: value for value in (INTERVALS if name == "interval" else ["UTC"])}
        times = {pattern: time_in(self._session.path, pattern) for pattern in PATTERNS}
        fitting = {f"From the file's name: {time}": pattern for pattern, time in times.items() if time}
        return fitting or {"From names such as 20260504_073000": PATTERNS[0]}
