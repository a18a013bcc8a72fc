"""Saving a project, and the questions before work is lost or a project reaches out."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from framehawk.errors import FramehawkError
from framehawk.gui.undo import Work
from framehawk.gui.workspace import Workspace
from framehawk.project.paths import ToFolder
from framehawk.project.project import Project
from framehawk.sources.names import stem_of

Answer = QMessageBox.StandardButton
Then = Callable[[], None]


def confirm(window: Workspace, question: str, then: Then, title: str = "Open the project") -> None:
    _ask(window, title, question, {Answer.No: None, Answer.Yes: then})


def ask_to_save(window: Workspace, work: Work, then: Then) -> None:
    answers = {Answer.Save: lambda: work.save(then), Answer.Discard: then, Answer.Cancel: None}
    _ask(window, "Unsaved work", f"Save {work.unsaved()}?", answers)


def save(window: Workspace, then: Then | None = None) -> None:
    """Asks for the name if the file holds something else than was opened, as with options typed after it."""
    origin = window.session.origin
    if origin.project_file and origin.saved and _holds(origin.project_file, origin.saved):
        save_to(window, origin.project_file, then)
    else:
        save_as(window, then)


def save_as(window: Workspace, then: Then | None = None) -> None:
    session = window.session
    dialog = QFileDialog(window, "Save the project", window.folder, "Projects (*.toml)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(".toml")
    own = session.origin.project_file
    dialog.selectFile(str(Path(own).absolute()) if own else f"{stem_of(session.path) or 'project'}.toml")
    dialog.fileSelected.connect(lambda name: save_to(window, name, then))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def save_to(window: Workspace, name: str, then: Then | None = None) -> None:
    """The dialog has asked before replacing a file."""
    session = window.session
    try:
        variables = session.project_to_save.save(name, force=True, like=session.origin.project_file)
    except FramehawkError as error:
        session.warned.emit(str(error))
        return
    session.saved_as(name)
    window.show_origin()
    secrets = f"\nIt holds no secrets. To open it, set {', '.join(variables)} in the environment."
    session.told.emit(f"Saved {name}{secrets if variables else ''}")
    if then:
        then()


def _holds(path: str, project: Project) -> bool:
    from framehawk.project.tables import to_tables

    try:
        one, other = (
            to_tables(each.without_idle().parts(), ToFolder(Path(path).parent))
            for each in (Project.load(path), project)
        )
    except FramehawkError:
        return False
    return one == other


def _ask(window: Workspace, title: str, question: str, answers: dict[Answer, Then | None]) -> None:
    """The first answer is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, title, question, Answer.NoButton, window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for answer, then in answers.items():
        button = box.addButton(answer)
        if then:
            button.clicked.connect(lambda _=False, then=then: then())
    box.setDefaultButton(next(iter(answers)))
    box.finished.connect(box.deleteLater)
    box.open()
