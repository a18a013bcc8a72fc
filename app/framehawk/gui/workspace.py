"""The window without its menus: all that a command may act on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, Signal
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QWidget

from framehawk.addresses import is_analysis, is_file
from framehawk.errors import UsageError
from framehawk.gui import shelf
from framehawk.gui.memory import Memory
from framehawk.gui.picture.banner import Banner
from framehawk.gui.picture.canvas import Canvas
from framehawk.gui.session import Session
from framehawk.gui.theme import palette_of
from framehawk.gui.words import short_title
from framehawk.project.command import command_line
from framehawk.project.project import Project

LAYOUT_VERSION = 1


@dataclass(frozen=True)
class Command:
    name: str  # and its icon's, if it has one
    title: str
    keys: str  # alternatives are separated by spaces
    run: Callable[["Workspace"], object]
    is_on: Callable[["Workspace"], bool] | None = None
    is_possible: Callable[["Workspace"], bool] | None = None
    repeats: bool = False  # while its key is held
    tip: str = ""
    is_held: bool = False  # a switch that is run again, if it is on, when its key is let go


class Workspace(QMainWindow):
    states_changed = Signal()  # commands may have become possible or switched, other than by the session

    def __init__(self, project: Project, memory: Memory) -> None:
        super().__init__()
        self.memory = memory
        self.session: Session = Session(project, shelf.recall, self)
        self.canvas: Canvas = Canvas(self.session)
        self.banner = Banner(self.canvas, self.session)
        self.side: QDockWidget = QDockWidget("Settings", self)
        self.added_commands: dict[str, list[Command | None]] = {}  # by the menu or command that they follow
        self.before_full_screen: tuple[QByteArray, QByteArray] | None = None

    def add_commands(self, place: str, *commands: Command | None) -> None:
        """At the end of the menu of that title, or after the command of that name. None is a separator.

        They get their keys, and their rows in the key help.
        """
        self.added_commands.setdefault(place, []).extend(commands)

    def add_dock(self, title: str, keys: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        """It starts hidden, has a switch in the View menu, and is remembered."""
        dock = QDockWidget(title, self)
        dock.setObjectName(name := title.lower())
        dock.setWidget(content)
        dock.setFeatures(dock.DockWidgetFeature.DockWidgetClosable | dock.DockWidgetFeature.DockWidgetMovable)
        self.addDockWidget(area, dock)
        dock.hide()
        dock.visibilityChanged.connect(self.states_changed)
        switch = Command(
            name, title, keys, lambda _: dock.setVisible(dock.isHidden()), lambda _: not dock.isHidden()
        )
        self.add_commands("panel", switch)
        return dock

    @property
    def folder(self) -> str:
        """Where file dialogs start."""
        recent = next(filter(is_file, self.memory.recent), None)
        return str(Path(recent).parent if recent else Path.cwd())

    def show_origin(self) -> None:
        """In the title, and among the recent files."""
        origin = self.session.origin
        names = filter(None, [origin.spec or self.session.path, origin.project_file])
        self.setWindowTitle(" - ".join(map(short_title, names)).replace("[*]", "[*][*]") + "[*] - Framehawk")
        if spec := origin.project_file or origin.spec:
            self.memory.add_recent(spec)

    def set_theme(self, theme: str) -> None:
        self.memory.theme = theme
        QApplication.setPalette(palette_of(theme))

    def toggle_full_screen(self) -> None:
        """Full screen is the picture and its bar alone."""
        if self.before_full_screen:
            (_, layout), self.before_full_screen = self.before_full_screen, None
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
            self.restoreState(layout, LAYOUT_VERSION)
        else:
            self.before_full_screen = self.saveGeometry(), self.saveState(LAYOUT_VERSION)
            self.setWindowState(self.windowState() | Qt.WindowState.WindowFullScreen)
            for dock in self.findChildren(QDockWidget):
                dock.hide()
        self.menuBar().setVisible(not self.before_full_screen)

    def copy_command_line(self) -> None:
        try:
            line = command_line(self.session.whole_project)
        except UsageError as error:
            self.banner.warn(f"Not copied. {error}")
        else:
            QApplication.clipboard().setText(line)
            analysis = opened.reviewed if (opened := self.session.player.opened) else None
            if analysis and analysis.description.edits.in_words and not is_analysis(self.session.origin.spec):
                self.banner.warn(f"Copied: {line}\nIt lacks your review. For that, run {analysis.path}.")
            else:
                self.banner.tell(f"Copied: {line}")
