"""The one dialog for every output: of the file that is playing, or of a folder of recordings."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QMessageBox,
    QWidget,
)
from shiboken6 import isValid

from framehawk.addresses import is_file
from framehawk.errors import FramehawkError, UsageError
from framehawk.gui.results.analyses import Analyses
from framehawk.gui.results.export.choices import Choices
from framehawk.gui.results.export.fields import ClipMargins, FolderField, RangeFields, Row
from framehawk.gui.results.export.news import FilesBar
from framehawk.gui.results.export.request import Export
from framehawk.gui.results.kept import folder_for, safe_stem
from framehawk.gui.results.runs import RunBar
from framehawk.gui.results.times import TimeFields
from framehawk.gui.session import Session
from framehawk.gui.theme import ALERT
from framehawk.gui.words import in_users_words
from framehawk.playback.client import explain
from framehawk.project.times import is_pattern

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
        self.recordings = FolderField("The folder of recordings")
        self.folder = FolderField("Where to save")
        self.choices = Choices(of_folder)
        self.range = RangeFields(session)
        self.margins = ClipMargins(session.project.outputs)
        self.times = TimeFields(session)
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
        form.addRow("Recordings", self.recordings)
        form.addRow(self.choices)
        form.addRow("Range", self.range)
        form.addRow("Clips", self.margins)
        form.addRow(self.times)
        form.addRow("Footage", Row(self.overlay, self.sound, fills=False))
        form.addRow("Save in", self.folder)
        form.addRow(self.problem)
        form.addRow(buttons)
        form.setRowVisible(self.range if of_folder else self.recordings, False)
        if of_folder:
            self._fill_recordings()
        else:
            self._suggest(session.path, session.path)
        self.choices.changed.connect(lambda: self.go.setEnabled(bool(self.choices.ticked)))
        self.choices.changed.connect(lambda: form.setRowVisible(self.margins, "Clips" in self.choices.ticked))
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
        if source and source.is_still:
            return ["Pictures"]
        if project.layout.line or project.layout.zone:
            return ["Workbook", "Report"]
        return ["Report"] if self._of_folder and not project.is_covering else ["Video"]

    def _fill_recordings(self) -> None:
        session, field = self._session, self.recordings.field
        origin, clock = session.origin, session.project.input.clock
        field.textChanged.connect(
            lambda: self._suggest(str(Path(self.recordings.name, "_")), self.recordings.name)
        )
        if len(sources := origin.whole.sources) > 1:
            field.setPlaceholderText(f"the project's {len(sources)} sources")
            self._suggest(origin.project_file or "_", origin.project_file or "")
        elif origin.spec and session.source and is_file(session.path):
            self.recordings.suggest(Path(session.path).absolute().parent)
            field.selectAll()
        else:
            self.choices.suggest_names(RESULTS_FOLDER)
        if clock and not is_pattern(clock):
            self.problem.setText(f"{clock} is the start of one file. Others need a pattern for their names.")

    def _suggest(self, beside: str, named_after: str) -> None:
        self.folder.suggest(folder_for(beside) / RESULTS_FOLDER)
        self.choices.suggest_names(safe_stem(named_after) or RESULTS_FOLDER)

    def _export(self) -> Export:
        if not all(field.typing.finish() for field in self.times.fields.values()):
            raise UsageError("Correct the field that is shown in red.")
        if self._of_folder and not (self.recordings.name or self.recordings.field.placeholderText()):
            raise UsageError("Choose the folder that holds the recordings.")
        if not self.folder.name:
            raise UsageError("Choose the folder to save in.")
        folder = Path(self.folder.name).absolute()
        recordings = self.recordings.name if self._of_folder else None
        return Export.of(self._session, self._analyses.current, folder, recordings).changed(
            **self.choices.options(folder),
            **self.margins.options(),
            **({} if self._of_folder else self.range.options()),
            overlay=self.overlay.isChecked(),
            audio=self.sound.isChecked(),
            force=None,
            resume=None,
        )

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
        self._runs.start(title, export.jobs, partial(self._files.tell, export))
        self.accept()
