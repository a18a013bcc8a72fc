"""The main window, which puts the parts together."""

import shlex
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon, QKeyEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from framehawk.bundled import bundled
from framehawk.errors import OutputError
from framehawk.gui.bar.controls import Controls
from framehawk.gui.bar.download import DownloadBar
from framehawk.gui.dialogs.projects import confirm
from framehawk.gui.memory import Memory
from framehawk.gui.menus.actions import Menus
from framehawk.gui.origin import Origin
from framehawk.gui.results.part import Results
from framehawk.gui.side.panel import Panel
from framehawk.gui.side.plot import StagePlot
from framehawk.gui.workspace import LAYOUT_VERSION, Workspace
from framehawk.project.kinds import Model
from framehawk.project.project import OPTIONS, Project
from framehawk.project.specs import BY_MODEL_OPTION


class Window(Workspace):
    def __init__(self, typed: Project, project_file: str | None = None) -> None:
        memory, trouble = Memory.load()
        origin = Origin(typed, 0, project_file)
        project = typed if origin.has_own_project else memory.project_for(typed)
        super().__init__(project.for_input(project.inputs[0]) if project.sources else project, memory)
        session = self.session
        if not origin.has_own_project:
            session.player.supply.allow(*(spec.model for spec in typed.networks))
        self._typed = typed
        self._tuned: tuple[Project, str] | None = None  # the settings to remember, and their source
        # Parts with a folder of their own come here, and add their commands, docks and layers.
        self.results = Results(self)
        self.menus = Menus(self)
        self.help_rows = self.menus.help_rows()
        self.set_theme(memory.theme)
        self.controls = Controls(session, self.menus.actions)
        actions = self.menus.actions
        self.panel = Panel(session, [("Copy as command line", actions["copy"]), ("Reset", actions["reset"])])
        self.download = DownloadBar(session)
        self.plot = StagePlot(session)
        self._lay_out()

        session.changed.connect(self.menus.refresh)
        session.changed.connect(self._note_settings)
        session.opened.connect(self.show_origin)
        session.asked.connect(partial(confirm, self), Qt.ConnectionType.QueuedConnection)
        self.canvas.tool_changed.connect(self.menus.refresh)
        self.states_changed.connect(self.menus.refresh)
        session.undo.indexChanged.connect(self.menus.refresh)
        self.canvas.double_clicked.connect(actions["full"].trigger)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        if trouble:
            self.banner.warn(trouble)
        elif project != typed:
            words = shlex.join(memory.words_of(project))
            self.banner.tell(f"With your settings from last time: {words}\nReset, in the panel, clears them.")
        else:
            self.banner.tell("Press H for the keys")
        if origin.has_own_project and project.sources:
            session.open_project(project, project_file)
        else:
            session.open(origin.spec or None)

    def _lay_out(self) -> None:
        self.setWindowTitle("Framehawk")
        self.setWindowIcon(QIcon(str(bundled("assets") / "icon.png")))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        picture = _stacked(_stacked(self.canvas, self.download), self.results.runs)
        self.setCentralWidget(_stacked(picture, self.controls))
        self.side.setObjectName("side")
        self.side.setWidget(_stacked(self.panel, self.plot, foot_share=2))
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

    def event(self, event: QEvent) -> bool:
        """Esc first ends a drawing or full screen, and only otherwise quits."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.ShortcutOverride and (self.canvas.tool or self.before_full_screen):
                event.accept()
                return True
            if event.type() == QEvent.Type.KeyPress and self.canvas.tool:
                self.canvas.escape()
            elif event.type() == QEvent.Type.KeyPress and self.before_full_screen:
                self.toggle_full_screen()
        return super().event(event)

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
        session, memory = self.session, self.memory
        geometry, layout = self.before_full_screen or (self.saveGeometry(), self.saveState(LAYOUT_VERSION))
        memory.geometry, memory.layout = (
            bytes(each.toBase64().data()).decode() for each in (geometry, layout)
        )
        self._note_settings()
        if self._tuned:
            memory.keep_settings(self._tuned[0], self._typed, self._tuned[1])
        session.close()
        try:
            memory.save()
        except OutputError as error:
            print(f"Warning: the window's settings were not saved. {error}", file=sys.stderr)

    def _note_settings(self) -> None:
        """A project's or an analysis's are its own, also when they pass on to the next source."""
        session = self.session
        if session.origin.has_own_project:
            session.was_tuned = False
        elif session.was_tuned:
            self._tuned = None if session.player.problem else (session.project, session.origin.spec)

    def _follow_system_theme(self) -> None:
        self.set_theme(self.memory.theme)


def _model_option_for(suffix: str) -> str | None:
    kinds = {name: OPTIONS[name].kind for name in BY_MODEL_OPTION}
    return next(
        (name for name, kind in kinds.items() if isinstance(kind, Model) and suffix == kind.suffix != ""),
        None,
    )


def _stacked(main: QWidget, foot: QWidget, foot_share: int = 0) -> QWidget:
    both = QWidget()
    column = QVBoxLayout(both)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(0)
    column.addWidget(main, 7)
    column.addWidget(foot, foot_share)
    return both
