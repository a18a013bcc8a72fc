"""Saving a project, and asking before one reaches out."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from framehawk.errors import FramehawkError
from framehawk.gui.workspace import Workspace
from framehawk.sources.names import stem_of


def confirm(window: Workspace, question: str, then: Callable[[], None]) -> None:
    answers = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Question, "Open the project", question, answers.Yes | answers.No, window
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(answers.No)
    box.button(answers.Yes).clicked.connect(then)
    box.finished.connect(box.deleteLater)
    box.open()


def save(window: Workspace) -> None:
    session = window.session
    dialog = QFileDialog(window, "Save the project", window.folder, "Projects (*.toml)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(".toml")
    own = session.origin.project_file
    dialog.selectFile(str(Path(own).absolute()) if own else f"{stem_of(session.path) or 'project'}.toml")
    dialog.fileSelected.connect(lambda name: save_to(window, name))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def save_to(window: Workspace, name: str) -> None:
    """The dialog has asked before replacing a file."""
    session = window.session
    try:
        variables = session.whole_project.save(name, force=True, like=session.origin.project_file)
    except FramehawkError as error:
        session.warned.emit(str(error))
        return
    session.saved_as(name)
    window.show_origin()
    secrets = f"\nIt holds no secrets. To open it, set {', '.join(variables)} in the environment."
    session.told.emit(f"Saved {name}{secrets if variables else ''}")
