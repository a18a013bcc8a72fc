"""The fields that place counts in time. The dock and the export dialog both have them."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QLabel, QMenu, QWidget

from framehawk.gui.editing import value_of
from framehawk.gui.session import Session
from framehawk.gui.side.editors import Field
from framehawk.gui.theme import icon
from framehawk.gui.words import title_of
from framehawk.project.project import OPTIONS

# For each option, the values behind its arrow, and its share of the width.
FIELDS = {
    "interval": (("10s", "1min", "5min", "15min", "30min", "1h", "1d"), 2),
    "clock": (("%Y%m%d_%H%M%S", "%Y%m%d%H%M%S", "%Y-%m-%d_%H-%M-%S", "%Y-%m-%d %H.%M.%S"), 4),
    "timezone": (("UTC",), 3),
}
CLOCK_TIP = "Type a time, such as 2026-05-04 07:30, or choose how the file's name gives it."
LEAST_WIDTH = 45  # for each share


class TimeFields(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fields: dict[str, Field] = {}
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for name, (values, share) in FIELDS.items():
            option = OPTIONS[name]
            field = self.fields[name] = Field(option, partial(self._commit, name))
            field.setToolTip(CLOCK_TIP if name == "clock" else option.help)
            field.setAccessibleName(title_of(option))
            field.setMinimumWidth(LEAST_WIDTH * share + 16)
            menu = QMenu(field)
            for title, value in ((option.unset, None), *zip(values, values, strict=True)):
                menu.addAction(title, partial(self._commit, name, value))
            arrow = field.addAction(
                icon("list", self.palette().placeholderText().color()), Field.ActionPosition.TrailingPosition
            )
            arrow.triggered.connect(partial(_drop_down, menu, field))
            row.addWidget(QLabel(title_of(option)))
            row.addWidget(field, share)
        session.changed.connect(self._show)
        self._show()

    def finish(self) -> bool:
        """Takes what is being typed. False if a field is left to correct."""
        return all([field.typing.finish() for field in self.fields.values()])  # noqa: C419 (each must finish)

    def _commit(self, name: str, value: Any) -> bool:
        return self._session.change(**{name: value})

    def _show(self) -> None:
        for name, field in self.fields.items():
            field.show_value(value_of(self._session.project, name, 0))


def _drop_down(menu: QMenu, field: QWidget) -> None:
    menu.popup(field.mapToGlobal(field.rect().bottomLeft()))
