"""The main window, which puts the parts together."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QVBoxLayout, QWidget

from framehawk.bundled import bundled
from framehawk.gui import shelf
from framehawk.gui.bar.controls import Controls
from framehawk.gui.bar.download import DownloadBar
from framehawk.gui.dialogs.projects import ask_to_save, confirm
from framehawk.gui.editing import with_shapes
from framehawk.gui.help.part import Help
from framehawk.gui.keeping import Keeper, shelve_old_shapes
from framehawk.gui.memory import Memory
from framehawk.gui.menus.actions import Menus
from framehawk.gui.origin import Origin
from framehawk.gui.results.part import Results
from framehawk.gui.review.part import Review
from framehawk.gui.shapes.part import Shapes
from framehawk.gui.side.panel import Panel
from framehawk.gui.side.plot import StagePlot
from framehawk.gui.wall.part import Wall
from framehawk.gui.words import settings_of
from framehawk.gui.workspace import LAYOUT_VERSION, Workspace
from framehawk.project.kinds import Model
from framehawk.project.project import OPTIONS, Project
from framehawk.project.shapes import Layout
from framehawk.project.specs import BY_MODEL_OPTION

ROOM_FOR_PLOT = 560  # the least height of the side, in pixels


class Window(Workspace):
    def __init__(self, typed: Project, project_file: str | None = None) -> None:
        memory, trouble = Memory.load()
        shelve_old_shapes(memory)
        origin = Origin(typed, 0, project_file)
        project = typed if origin.has_own_project else memory.project_for(typed)
        first = project.for_input(project.inputs[0]) if project.sources else project
        recalled = Layout() if origin.has_own_project or any(first.layout) else shelf.recall(origin.spec)
        super().__init__(with_shapes(first, recalled) if any(recalled) else first, memory)
        session = self.session
        if not origin.has_own_project:
            session.player.supply.allow(*(spec.model for spec in typed.networks))
        self._is_shut_down = False
        self._keeper = session.project_work = Keeper(self, typed)
        self.shapes = Shapes(self)
        self.help = Help(self)
        # Parts with a folder of their own come here, and add their commands, docks and layers.
        self.results = Results(self)
        self.wall = Wall(self)
        self.review = Review(self, self.results.analyses, self.shapes.editor)
        self.menus = Menus(self)
        self.help.keys.rows = self.menus.help_rows()
        self.set_theme(memory.theme)
        self.controls = Controls(session, self.menus.actions)
        actions = self.menus.actions
        self.panel = Panel(session, actions, self.shapes.rows)
        self.panel.unfold(memory.unfolded)
        self.download = DownloadBar(session)
        self.plot = StagePlot(session)
        self._lay_out()

        session.changed.connect(self.menus.refresh)
        session.changed.connect(lambda: self.setWindowModified(session.is_modified))
        session.asked_to_save.connect(partial(ask_to_save, self))
        session.opened.connect(self.show_origin)
        session.asked.connect(partial(confirm, self), Qt.ConnectionType.QueuedConnection)
        self.canvas.tool_changed.connect(self.menus.refresh)
        self.states_changed.connect(self.menus.refresh)
        self.results.view.events.filtered.connect(self.controls.timeline.show_events)
        session.undo.indexChanged.connect(self.menus.refresh)
        self.canvas.double_clicked.connect(actions["full"].trigger)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        self._greet(trouble, settings_of(project) if project != typed else [], any(recalled))
        if origin.has_own_project and project.sources:
            session.open_project(origin._replace(saved=typed))
        elif origin.is_on_wall:
            session.open_project(Origin(project))
        else:
            session.begin(origin.spec or None, typed.layout)

    def _greet(self, trouble: str | None, settings: list[str], has_old_shapes: bool) -> None:
        if trouble:
            self.banner.warn(trouble)
        elif settings:
            heading = "Your settings from last time are in use. Reset, in the panel, clears them."
            self.banner.tell(f"{heading}\n{' · '.join(settings)}")
        else:
            self.banner.tell(
                "With the shapes that you drew here" if has_old_shapes else "Press H for the keys"
            )

    def _lay_out(self) -> None:
        self.setWindowTitle("Framehawk[*]")
        self.setWindowIcon(QIcon(str(bundled("assets") / "icon.png")))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        rows = self.download, self.results.runs, self.results.files, self.controls
        self.setCentralWidget(_Stack(self.canvas, *rows))
        self.side.setObjectName("side")
        self.side.setWidget(_Side(self.panel, self.plot))
        self.side.setTitleBarWidget(QWidget())
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.side)
        self.resize(self.sizeHint().boundedTo(self.screen().availableSize() * 0.9))
        self.restoreGeometry(QByteArray.fromBase64(self.memory.geometry.encode(errors="replace")))
        self.restoreState(QByteArray.fromBase64(self.memory.layout.encode(errors="replace")), LAYOUT_VERSION)
        self.canvas.setFocus()

    def set_theme(self, theme: str) -> None:
        super().set_theme(theme)
        self.menus.draw_icons()

    def toggle_full_screen(self) -> None:
        super().toggle_full_screen()
        self.menus.refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Esc first dismisses what is on top, and only otherwise quits."""
        if event.key() != Qt.Key.Key_Escape or event.isAutoRepeat():
            super().keyPressEvent(event)
        elif self.help.keys.isVisible():
            self.help.keys.hide()
        elif self.canvas.tool:
            self.canvas.use(None)
        elif any([self.canvas.escape(), self.banner.isVisible()]):
            self.banner.hide()
        elif self.before_full_screen:
            self.toggle_full_screen()
        else:
            self.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        """A cascade or a network becomes the detector; anything else is opened."""
        for url in event.mimeData().urls()[:1]:
            spec = url.toLocalFile() or bytes(url.toEncoded().data()).decode()
            if url.isLocalFile() and (option := _model_option_for(Path(spec).suffix.lower())):
                self.session.change(
                    self.session.selected, detector=BY_MODEL_OPTION[option].kind, **{option: spec}
                )
            else:
                self.session.open(spec)

    def closeEvent(self, event: QCloseEvent) -> None:
        leave = partial(self.session.leave, self.shut_down)
        if self._is_shut_down:
            return
        players = [tile.player for tile in self.wall.tiles] or [self.session.player]
        if self.results.runs.is_busy:
            confirm(self, "A run is under way. Stop it and quit?", leave, "Quit")
        elif any(player.is_counting_live for player in players):
            confirm(self, "The counts of a camera are kept nowhere else. Quit and lose them?", leave, "Quit")
        else:
            leave()
        event.setAccepted(self._is_shut_down)

    def shut_down(self) -> None:
        """Closes without a question."""
        if self._is_shut_down:
            return
        self._is_shut_down, memory = True, self.memory
        geometry, layout = self.before_full_screen or (self.saveGeometry(), self.saveState(LAYOUT_VERSION))
        memory.geometry, memory.layout = (
            bytes(each.toBase64().data()).decode() for each in (geometry, layout)
        )
        memory.unfolded = self.panel.unfolded
        self._keeper.remember()
        self.session.close()
        self.close()

    def _follow_system_theme(self) -> None:
        self.set_theme(self.memory.theme)


def _model_option_for(suffix: str) -> str | None:
    kinds = {name: OPTIONS[name].kind for name in BY_MODEL_OPTION}
    return next(
        (name for name, kind in kinds.items() if isinstance(kind, Model) and suffix == kind.suffix != ""),
        None,
    )


class _Stack(QWidget):
    def __init__(self, main: QWidget, *feet: QWidget, foot_share: int = 0) -> None:
        super().__init__()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(main, 7)
        for foot in feet:
            column.addWidget(foot, foot_share)


class _Side(_Stack):
    """Where it is short, as above the results, the plot gives way to the controls."""

    def __init__(self, panel: Panel, plot: StagePlot) -> None:
        super().__init__(panel, plot, foot_share=2)
        self._plot = plot

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._plot.setVisible(self.height() >= ROOM_FOR_PLOT)
