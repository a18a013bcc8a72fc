"""The settings panel, made from the declared options: the everyday ones first, and the rest folded away."""

import html
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction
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
from framehawk.gui.picture.overlay import titles_of
from framehawk.gui.session import Session
from framehawk.gui.side.classes import USUAL_CLASSES, ClassField
from framehawk.gui.side.detectors import DetectorList
from framehawk.gui.side.editors import editor_for
from framehawk.gui.side.fold import Fold
from framehawk.gui.words import in_users_words, sought_by, title_of
from framehawk.project.inputs import ShapeOptions
from framehawk.project.kinds import Flag
from framehawk.project.project import OPTIONS, Project
from framehawk.project.sections import AnalysisOptions
from framehawk.project.specs import DetectionOptions, families_with
from framehawk.project.specs.base import FetchOptions, PreprocessOptions

SETTLING = 20  # milliseconds until the rows have been laid out anew
LABEL_SAMPLE = "Suppress across"  # the longest, so that the fields of all folds line up
EVERYDAY = ("find", "hide", "confidence", "track", "device")
TOOLS = {"line": "Line", "zone": "Zone", "cover": "Cover"}
STEPS = {"analyse": "Analyse", "results": "Results", "export": "Export…"}
BUTTONS = {"copy": "Copy as command line", "reset": "Reset"}
DETECTOR_FOLD = "Detector"


def _folded_options() -> dict[str, list[str]]:
    """An option that is not named here goes by its section, so that a new one has a place."""
    folds = {
        "Counting and hiding": [
            name for name in (*AnalysisOptions.declared, *ShapeOptions.declared) if name not in EVERYDAY
        ],
        "Speed": ["skip_still", "every", "precision", "tensorrt"],
        "Preprocessing": list(PreprocessOptions.declared),
    }
    placed = {*EVERYDAY, *FetchOptions.declared, *(name for names in folds.values() for name in names)}
    others = [name for name in DetectionOptions.declared if name not in placed]
    others.sort(key=lambda name: (OPTIONS[name].group == DETECTOR_FOLD, len(families_with(name)) or math.inf))
    return {DETECTOR_FOLD: ["detector", *others], **folds}


class Panel(QWidget):
    """Shows the options that the chosen detector uses. Every change applies at once."""

    def __init__(self, session: Session, actions: Mapping[str, QAction], shapes: QWidget) -> None:
        super().__init__()
        self._session = session
        self.editors: dict[str, Any] = {}
        self.folds: dict[str, Fold] = {}
        self.detectors = DetectorList(session)
        self._folded = _folded_options()
        self._forms: dict[str, QFormLayout] = {}
        self._in_use: set[str] = set()
        sheet = QWidget()
        column = QVBoxLayout(sheet)
        column.setContentsMargins(10, 2, 10, 0)
        column.setSpacing(0)
        column.addWidget(self._form_of(EVERYDAY, label=title_of(OPTIONS["confidence"])))
        column.addLayout(_buttons(actions, TOOLS))
        column.addSpacing(6)
        column.addWidget(shapes)
        column.addSpacing(6)
        column.addLayout(_buttons(actions, STEPS))
        column.addSpacing(8)
        for title, names in self._folded.items():
            fold = self.folds[title] = Fold(title, self._form_of(tuple(names), LABEL_SAMPLE))
            fold.clicked.connect(partial(self._scroll_to, fold))
            column.addWidget(fold)
            column.addWidget(fold.content)
        self._forms["detector"].insertRow(0, self.detectors)
        column.addStretch()

        scroller = self._scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(sheet)
        foot = _buttons(actions, BUTTONS)
        foot.setContentsMargins(10, 6, 10, 6)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.setSpacing(0)
        whole.addWidget(scroller)
        whole.addLayout(foot)
        session.changed.connect(self._show_settings)
        self._show_settings()

    def sizeHint(self) -> QSize:
        return QSize(300, 600)

    @property
    def unfolded(self) -> list[str]:
        return [title for title, fold in self.folds.items() if fold.isChecked()]

    def unfold(self, titles: list[str]) -> None:
        for title, fold in self.folds.items():
            fold.setChecked(title in titles)

    def _form_of(self, names: tuple[str, ...], label: str) -> QWidget:
        """Its labels are as wide as that one."""
        sheet = QWidget()
        form = QFormLayout(sheet)
        form.setContentsMargins(0, 4, 0, 10)
        form.setVerticalSpacing(4)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name in names:
            option, commit = OPTIONS[name], partial(self._commit, name)
            editor = ClassField(option, commit) if name in USUAL_CLASSES else editor_for(option, commit)
            title = QLabel(title_of(option))
            title.setMinimumWidth(self.fontMetrics().horizontalAdvance(label) + 4)
            usage = option.flag if isinstance(option.kind, Flag) else f"{option.flag} {option.kind.metavar}"
            for widget in (title, editor):
                widget.setToolTip(
                    f"<p>{html.escape(in_users_words(option.help))}</p><code>{html.escape(usage)}</code>"
                )
            editor.setAccessibleName(title.text())
            form.addRow(title, editor)
            self.editors[name], self._forms[name] = editor, form
        return sheet

    def _commit(self, name: str, value: Any) -> bool:
        position = None if name in ("find", "skip_still") else self._session.selected
        # Rows that appear above it must not push the control from under the user's eyes.
        QTimer.singleShot(
            SETTLING, self, partial(self._scroller.ensureWidgetVisible, self.editors[name], 0, 0)
        )
        return self._session.change(position, **{name: value})

    def _scroll_to(self, fold: Fold) -> None:
        """As much of it as fits, from its heading on."""
        if fold.isChecked():
            for widget in (fold.content, fold):
                QTimer.singleShot(SETTLING, self, partial(self._scroller.ensureWidgetVisible, widget, 0, 0))

    def _show_settings(self) -> None:
        project, position = self._session.project, self._session.selected
        specs = project.specs[position : position + 1] if len(project.detectors) > 1 else project.specs
        unused = {
            name for name in DetectionOptions.declared if not any(spec.uses(name) for spec in specs)
        } - {"find"}
        if project.find:
            unused |= {"classes"} if project.named else {"classes", "labels"}
        if self._in_use != (in_use := self.editors.keys() - unused):
            self._in_use = in_use
            for name, editor in self.editors.items():
                self._forms[name].setRowVisible(editor, name in in_use)
        for name, editor in self.editors.items():
            editor.show_value(value_of(project, name, position))
        self._show_what_runs(project)

    def _show_what_runs(self, project: Project) -> None:
        """Where a control is left to the program, and what lies in the folds."""
        kinds = " + ".join(dict.fromkeys(spec.kind for spec in project.specs))
        self.editors["detector"].setItemText(0, "automatic" if project.detectors else f"{kinds} (automatic)")
        self.editors["find"].setPlaceholderText(
            sought_by(project.changed(find=None) if project.find else project)
        )
        self.editors["hide"].setPlaceholderText("by Anonymize" if project.analysis.anonymize else "nothing")
        given = {**project.detection.given, **project.analysis.given, **project.input.given}
        given |= project.detectors[self._session.selected].given if project.detectors else {}
        for title, names in self._folded.items():
            changed = [name for name in names if name in given and name in self._in_use - TOOLS.keys()]
            self.folds[title].show_note(", ".join(title_of(OPTIONS[name]) for name in changed))
        self.folds[DETECTOR_FOLD].show_note(titles_of(project.specs))


def _buttons(actions: Mapping[str, QAction], titles: Mapping[str, str]) -> QHBoxLayout:
    row = QHBoxLayout()
    row.setSpacing(4)
    for name, title in titles.items():
        row.addWidget(_ActionButton(title, actions[name]))
    return row


class _ActionButton(QPushButton):
    def __init__(self, title: str, action: QAction) -> None:
        super().__init__(title)
        self.setCheckable(action.isCheckable())
        self.setToolTip(action.toolTip())
        self._action = action
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clicked.connect(action.trigger)
        action.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.setIcon(self._action.icon())
        self.setChecked(self._action.isChecked())
        self.setEnabled(self._action.isEnabled())
