"""The settings panel, made from the declared options."""

import html
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from framehawk.gui.editing import value_of
from framehawk.gui.picture.overlay import sized
from framehawk.gui.session import Session
from framehawk.gui.side.detectors import DetectorList
from framehawk.gui.side.editors import editor_for
from framehawk.gui.side.find import FindField
from framehawk.gui.words import title_of
from framehawk.project.inputs import ShapeOptions
from framehawk.project.kinds import Flag
from framehawk.project.options import Option
from framehawk.project.project import OPTIONS
from framehawk.project.sections import AnalysisOptions
from framehawk.project.specs import DetectionOptions, families_with
from framehawk.project.specs.base import FetchOptions

SETTLING = 20  # milliseconds until the rows have been laid out anew
EDITED = tuple(
    name
    for name in (
        "detector",
        "device",
        *DetectionOptions.declared,
        *AnalysisOptions.declared,
        *ShapeOptions.declared,
        "every",
    )
    if name not in ("find", *FetchOptions.declared)
)


class Panel(QWidget):
    """Shows the options that the chosen detector uses. Every change applies at once."""

    def __init__(self, session: Session, buttons: Sequence[tuple[str, QAction]]) -> None:
        super().__init__()
        self._session = session
        self.editors: dict[str, Any] = {}
        self._rows: list[tuple[QWidget, set[str]]] = []  # each shows while one of its options is in use
        self._in_use: set[str] = set()
        top = QFormLayout()
        top.setContentsMargins(10, 8, 10, 0)
        top.setHorizontalSpacing(10)
        top.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._add_row(
            top, OPTIONS["find"], FindField(OPTIONS["find"], lambda words: session.change(find=words))
        )
        sheet = QWidget()
        self._form = QFormLayout(sheet)
        self._form.setContentsMargins(10, 0, 10, 8)
        self._form.setVerticalSpacing(4)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.detectors = DetectorList(session)
        options = [OPTIONS[name] for name in EDITED]
        titles = dict.fromkeys(each.group for each in options)
        groups = [[each for each in options if each.group == title] for title in titles]
        for group in (
            groups[0],
            *sorted(groups[1:], key=lambda group: len(families_with(group[0].name)) or math.inf),
        ):
            self._add_group(group)

        scroller = self._scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(sheet)
        row = QHBoxLayout()
        row.setContentsMargins(10, 6, 10, 6)
        for text, action in buttons:
            button = QPushButton(text)
            button.setToolTip(action.toolTip())
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(action.trigger)
            row.addWidget(button, len(text))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(top)
        column.addWidget(self.detectors)
        column.addWidget(scroller)
        column.addLayout(row)
        session.changed.connect(self._show_settings)
        self._show_settings()

    def sizeHint(self) -> QSize:
        return QSize(300, 600)

    def _add_group(self, options: list[Option]) -> None:
        heading = QLabel(options[0].group.upper())
        heading.setFont(sized(self.font(), 0.82, bold=True))
        heading.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        heading.setContentsMargins(0, 9, 0, 1)
        self._form.addRow(heading)
        self._rows.append((heading, {option.name for option in options}))
        for option in options:
            editor = editor_for(option, partial(self._commit, option.name))
            self._add_row(self._form, option, editor)
            self._rows.append((editor, {option.name}))

    def _add_row(self, form: QFormLayout, option: Option, editor: QWidget) -> None:
        self.editors[option.name] = editor
        title = title_of(option)
        label = QLabel(title)
        usage = option.flag if isinstance(option.kind, Flag) else f"{option.flag} {option.kind.metavar}"
        for widget in (label, editor):
            widget.setToolTip(f"<p>{html.escape(option.help)}</p><code>{html.escape(usage)}</code>")
        editor.setAccessibleName(title)
        form.addRow(label, editor)

    def _commit(self, name: str, value: Any) -> None:
        self._session.change(self._session.selected, **{name: value})
        # Rows that appear above it must not push the control from under the user's eyes.
        QTimer.singleShot(
            SETTLING, self, partial(self._scroller.ensureWidgetVisible, self.editors[name], 0, 0)
        )

    def _show_settings(self) -> None:
        project, position = self._session.project, self._session.selected
        specs = project.specs[position : position + 1] if len(project.detectors) > 1 else project.specs
        unused = {name for name in DetectionOptions.declared if not any(spec.uses(name) for spec in specs)}
        if project.find:
            unused |= {"classes"} if project.named else {"classes", "labels"}
        if self._in_use != (in_use := self.editors.keys() - unused):
            self._in_use = in_use
            for widget, names in self._rows:
                self._form.setRowVisible(widget, not names.isdisjoint(in_use))
        for name, editor in self.editors.items():
            editor.show_value(value_of(project, name, position))
