"""The one dialog for every output: of the file that is playing, or of a folder of recordings."""

import os
from concurrent.futures import Future
from functools import partial
from math import floor
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QWidget,
)
from shiboken6 import isValid

from framehawk.addresses import is_file
from framehawk.errors import FramehawkError, UsageError
from framehawk.gui.results.analyses import Analyses
from framehawk.gui.results.export.choices import Choices
from framehawk.gui.results.export.news import FilesBar
from framehawk.gui.results.export.request import Export
from framehawk.gui.results.kept import folder_for, safe_stem
from framehawk.gui.results.runs import RunBar
from framehawk.gui.results.times import TimeFields
from framehawk.gui.session import Session
from framehawk.gui.theme import ALERT
from framehawk.gui.words import in_users_words
from framehawk.playback.client import explain
from framehawk.project.kinds import Number
from framehawk.project.project import OPTIONS
from framehawk.project.times import is_pattern
from framehawk.wording import clock_text

RESULTS_FOLDER = "results"  # apart from the recordings, or a run over their folder would take exports in


class ExportDialog(QDialog):
    """The window stays usable beside it. It closes once the export can begin, and else says why not."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        analyses: Analyses,
        runs: RunBar,
        files: FilesBar,
        of_folder: bool,
    ) -> None:
        super().__init__(parent)
        self._session, self._analyses, self._runs, self._of_folder = session, analyses, runs, of_folder
        self._files = files
        self.setWindowTitle("Run over a folder" if of_folder else "Export")
        self.setMinimumWidth(560)
        self.recordings = QLineEdit()
        self.folder = QLineEdit()
        self.choices = Choices(of_folder)
        self.times = TimeFields(session)
        self.start = QLineEdit(placeholderText="the start")
        self.end = QLineEdit(placeholderText="the end")
        self.margins: dict[str, QDoubleSpinBox] = {}
        self.overlay = QCheckBox("Draw boxes, captions and shapes")
        self.sound = QCheckBox("Keep the sound")
        self._is_hiding: bool | None = None
        self._follow_hiding()
        self.problem = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.problem.setStyleSheet(f"color: {ALERT.name()}")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.go = buttons.addButton("Run" if of_folder else "Export", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._check)
        buttons.rejected.connect(self.reject)

        form = QFormLayout(self)
        if of_folder:
            form.addRow("Recordings", self._with_chooser(self.recordings, "The folder of recordings"))
            self.recordings.textChanged.connect(self._suggest_for_recordings)
            self._fill_recordings()
            if (clock := session.project.input.clock) and not is_pattern(clock):
                self.problem.setText(
                    f"{clock} is the start of one file. The others need a pattern for their names."
                )
        else:
            self._suggest(folder_for(session.path), safe_stem(session.path))
        form.addRow(self.choices)
        if not of_folder:
            form.addRow("Range", self._range())
        form.addRow("Clips", margins := self._clip_margins())
        form.addRow(self.times)
        form.addRow("Footage", _side_by_side(self.overlay, self.sound, is_wide=False))
        form.addRow("Save in", self._with_chooser(self.folder, "Where to save"))
        form.addRow(self.problem)
        form.addRow(buttons)
        self.choices.changed.connect(lambda: self.go.setEnabled(bool(self.choices.ticked)))
        self.choices.changed.connect(lambda: form.setRowVisible(margins, "Clips" in self.choices.ticked))
        self.choices.tick(self._usual_choices())
        self.finished.connect(parent.activateWindow)
        self.finished.connect(self.deleteLater)
        session.opened.connect(self.reject)  # its names and range were for another source
        session.changed.connect(self._follow_hiding)

    def _follow_hiding(self) -> None:
        """Boxes and voices could give away who is hidden, so they must then be asked for."""
        project = self._session.project
        if self._is_hiding != project.is_hiding:
            self._is_hiding = project.is_hiding
            self.overlay.setChecked(project.draws_overlay)
            self.sound.setChecked(project.keeps_sound)

    def _usual_choices(self) -> list[str]:
        project, source = self._session.project, self._session.source
        if source and source.is_still and not self._of_folder:
            return ["Pictures"]
        if project.layout.line or project.layout.zone:
            return ["Workbook", "Report"]
        return ["Report"] if self._of_folder and not project.is_covering else ["Video"]

    def _fill_recordings(self) -> None:
        origin = self._session.origin
        if len(sources := origin.whole.sources) > 1:
            self.recordings.setPlaceholderText(f"the project's {len(sources)} sources")
            self._suggest(folder_for(origin.project_file or ""), safe_stem(origin.project_file or "results"))
        elif origin.spec and self._session.source and is_file(self._session.path):
            self.recordings.setText(str(Path(self._session.path).absolute().parent))
            self.recordings.selectAll()
        else:
            self.choices.suggest_names(RESULTS_FOLDER)

    def _suggest_for_recordings(self, name: str) -> None:
        self._suggest(folder_for(os.path.join(name, "_")), safe_stem(name) or "results")  # noqa: PTH118

    def _suggest(self, home: Path, stem: str) -> None:
        if not self.folder.isModified():
            self.folder.setText(str(home / RESULTS_FOLDER))
        self.choices.suggest_names(stem)

    def _with_chooser(self, field: QLineEdit, title: str) -> QWidget:
        def take(name: str) -> None:
            field.setText(name)
            field.setModified(True)

        def choose() -> None:
            near = Path(field.text() or self._session.path).absolute()
            start = next(filter(os.path.isdir, (near, *near.parents)))
            chooser = QFileDialog(self, title, str(start), fileMode=QFileDialog.FileMode.Directory)
            chooser.fileSelected.connect(take)
            chooser.finished.connect(chooser.deleteLater)
            chooser.open()

        button = QPushButton("Choose…", autoDefault=False)
        button.clicked.connect(choose)
        return _side_by_side(field, button)

    def _range(self) -> QWidget:
        span = self._session.project.input
        parts: list[QWidget] = []
        for title, field, seconds in (("From", self.start, span.start), ("to", self.end, span.end)):
            field.setText(clock_text(seconds) if seconds else "")
            field.setAccessibleName(title)
            here = QPushButton("Here", autoDefault=False)
            here.setToolTip("The time of the frame on show")
            here.clicked.connect(partial(self._take_time, field))
            parts += [QLabel(title), field, here]
        return _side_by_side(*parts)

    def _clip_margins(self) -> QWidget:
        parts: list[QWidget] = []
        for name, words in (("clip_before", "seconds before each event, and"), ("clip_after", "after it")):
            kind = OPTIONS[name].kind
            assert isinstance(kind, Number)
            box = self.margins[name] = QDoubleSpinBox(decimals=1, minimum=kind.low, maximum=kind.high)
            box.setValue(getattr(self._session.project.outputs, name))
            parts += [box, QLabel(words)]
        return _side_by_side(*parts, is_wide=False)

    def _take_time(self, field: QLineEdit) -> None:
        if scene := self._session.scene:  # rounded down, so that this frame is the first at or after it
            field.setText(clock_text(floor(100 * scene.display.frame.time) / 100))

    def _span(self) -> dict[str, Any]:
        span = {}
        for name, title, field in (("start", "From", self.start), ("end", "To", self.end)):
            try:
                span[name] = OPTIONS[name].kind.parse(text) if (text := field.text().strip()) else None
            except ValueError as expected:
                raise UsageError(f"{title} takes {expected}, not {text!r}.") from None
        if span["end"] is not None and span["end"] <= (span["start"] or 0):
            raise UsageError("The range must end after it begins.")
        return span | {"frames": None}

    def _export(self) -> Export:
        recordings = os.path.expanduser(self.recordings.text().strip())  # noqa: PTH111
        if not all(field.typing.finish() for field in self.times.fields.values()):
            raise UsageError("Correct the field that is shown in red.")
        if self._of_folder and not (recordings or self.recordings.placeholderText()):
            raise UsageError("Choose the folder that holds the recordings.")
        if not self.folder.text().strip():
            raise UsageError("Choose the folder to save in.")
        export = Export.of(self._session, self._analyses.current, recordings if self._of_folder else None)
        return export.changed(
            **self.choices.options(self._output_folder),
            **({} if self._of_folder else self._span()),
            **{
                name: box.value() if "Clips" in self.choices.ticked else None
                for name, box in self.margins.items()
            },
            overlay=self.overlay.isChecked(),
            audio=self.sound.isChecked(),
            force=None,
            resume=None,
        )

    @property
    def _output_folder(self) -> Path:
        return Path(os.path.expanduser(self.folder.text().strip())).absolute()  # noqa: PTH111

    def _check(self) -> None:
        try:
            export = self._export()
        except FramehawkError as error:
            self.problem.setText(in_users_words(str(error)))
            return
        self.problem.clear()
        self.setEnabled(False)
        self._session.background.run(export.in_the_way, partial(self._checked, export))

    def _checked(self, export: Export, done: "Future[list[Path]]") -> None:
        if not isValid(self) or not self.isVisible():  # closed meanwhile
            return
        self.setEnabled(True)
        if error := done.exception():
            self.problem.setText(in_users_words(explain(error)))
        elif existing := done.result():
            others = f" and {len(existing) - 1} more" if len(existing) > 1 else ""
            answers = QMessageBox.StandardButton
            question = f"Replace {existing[0].name}{others}?"
            box = QMessageBox(QMessageBox.Icon.Question, "Export", question, answers.Yes | answers.No, self)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setDefaultButton(answers.No)
            box.button(answers.Yes).clicked.connect(partial(self._begin, export.changed(force=True)))
            box.open()
        else:
            self._begin(export)

    def _begin(self, export: Export) -> None:
        if self._runs.is_busy:
            self.problem.setText("Another run is under way. Wait for it, or cancel it.")
            return
        title = "Running over the recordings" if self._of_folder else "Exporting"
        self._runs.start(title, export.jobs, partial(self._files.tell, export, self._output_folder))
        self.accept()


def _side_by_side(*widgets: QWidget, is_wide: bool = True) -> QWidget:
    together = QWidget()
    row = QHBoxLayout(together)
    row.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        row.addWidget(widget)
    if not is_wide:
        row.addStretch()
    return together
