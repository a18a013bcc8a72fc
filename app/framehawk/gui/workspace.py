"""The window without its menus: all that a command may act on."""

from pathlib import Path

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow

from framehawk.addresses import is_file, public_name
from framehawk.errors import UsageError
from framehawk.gui.memory import Memory
from framehawk.gui.picture.banner import Banner
from framehawk.gui.picture.canvas import Canvas
from framehawk.gui.session import Session
from framehawk.gui.theme import palette_of
from framehawk.project.command import command_line
from framehawk.project.project import Project

LAYOUT_VERSION = 1


class Workspace(QMainWindow):
    def __init__(self, project: Project, memory: Memory) -> None:
        super().__init__()
        self.memory = memory
        self.session: Session = Session(project, self)
        self.canvas: Canvas = Canvas(self.session)
        self.banner = Banner(self.canvas, self.session)
        self.side: QDockWidget = QDockWidget("Settings", self)
        self.help_rows: list[tuple[str, str]] = []
        self.before_full_screen: tuple[QByteArray, QByteArray] | None = None

    @property
    def folder(self) -> str:
        """Where file dialogs start."""
        recent = next(filter(is_file, self.memory.recent), None)
        return str(Path(recent).parent if recent else Path.cwd())

    def show_origin(self) -> None:
        """In the title, and among the recent files."""
        origin = self.session.origin
        names = filter(None, [origin.spec or self.session.path, origin.project_file])
        titles = [Path(name).name if is_file(name) else public_name(name) for name in names]
        self.setWindowTitle(" - ".join([*titles, "Framehawk"]))
        if spec := origin.project_file or origin.spec:
            self.memory.add_recent(spec)

    def set_theme(self, theme: str) -> None:
        self.memory.theme = theme
        QApplication.setPalette(palette_of(theme))

    def toggle_help(self) -> None:
        self.canvas.help_rows = () if self.canvas.help_rows else self.help_rows
        if self.canvas.help_rows and not self.session.player.problem:
            self.banner.hide()  # it would lie over the last rows
        self.canvas.update()

    def toggle_full_screen(self) -> None:
        """Full screen is the picture and its bar alone."""
        if self.before_full_screen:
            (_, layout), self.before_full_screen = self.before_full_screen, None
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
            self.restoreState(layout, LAYOUT_VERSION)
        else:
            self.before_full_screen = self.saveGeometry(), self.saveState(LAYOUT_VERSION)
            self.setWindowState(self.windowState() | Qt.WindowState.WindowFullScreen)
            self.side.hide()
        self.menuBar().setVisible(not self.before_full_screen)

    def copy_command_line(self) -> None:
        try:
            line = command_line(self.session.whole_project)
        except UsageError as error:
            self.banner.warn(f"Not copied. {error}")
        else:
            QApplication.clipboard().setText(line)
            self.banner.tell(f"Copied: {line}")
