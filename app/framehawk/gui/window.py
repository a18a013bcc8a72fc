"""The main window, which puts the parts together."""

import shlex
import sys
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QEvent, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon, QKeyEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QVBoxLayout, QWidget

from framehawk.bundled import bundled
from framehawk.errors import OutputError
from framehawk.gui.banner import Banner
from framehawk.gui.canvas import Canvas
from framehawk.gui.memory import Memory
from framehawk.gui.menus import Menus, help_rows
from framehawk.gui.panel import Panel
from framehawk.gui.plot import StagePlot
from framehawk.gui.session import Session
from framehawk.gui.theme import palette_of
from framehawk.gui.transport import Transport
from framehawk.settings import Settings
from framehawk.settings.job import SourceOptions
from framehawk.settings.words import command_words
from framehawk.sources.names import is_file, public_name

LAYOUT_VERSION = 1
DROPPED_MODELS = {".xml": "cascade", ".onnx": "model"}


class Window(QMainWindow):
    def __init__(
        self, source: str | None, given: dict[str, Any], source_options: SourceOptions | None = None
    ) -> None:
        self.memory, trouble = Memory.load()
        settings = self.memory.settings_for(source or "", given)
        super().__init__()
        self._typed = Settings.from_options(**given)
        session = Session(settings, source_options or SourceOptions(), self)
        self.session: Session = session
        session.open(source)
        self.canvas: Canvas = Canvas(session)
        self.banner = Banner(self.canvas, session)
        self.side: QDockWidget = QDockWidget("Settings", self)
        self.menus = Menus(self)
        self._apply_theme()
        self.transport = Transport(session, self.menus.actions)
        actions = self.menus.actions
        self.panel = Panel(session, [("Copy as command line", actions["copy"]), ("Reset", actions["reset"])])
        self.plot = StagePlot(session)
        self._before_full_screen: tuple[QByteArray, QByteArray] | None = None
        self._lay_out()

        session.changed.connect(self.menus.refresh)
        session.opened.connect(self._opened)
        self.canvas.sketch_changed.connect(self.menus.refresh)
        self.canvas.double_clicked.connect(actions["full"].trigger)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        typed = command_words(self._typed)
        if trouble:
            self.banner.warn(trouble)
        elif (words := command_words(settings)) != typed:
            self.banner.tell(
                f"With your settings from last time: {shlex.join(words)}\nReset, in the panel, clears them."
            )
        else:
            self.banner.tell("Press H for the keys")

    def _lay_out(self) -> None:
        self.setWindowTitle("Framehawk")
        self.setWindowIcon(QIcon(str(bundled("assets") / "icon.png")))
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setCentralWidget(_stacked(self.canvas, self.transport))
        self.side.setObjectName("side")
        self.side.setWidget(_stacked(self.panel, self.plot, foot_share=2))
        self.side.setTitleBarWidget(QWidget())
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.side)
        self.resize(self.sizeHint().boundedTo(self.screen().availableSize() * 0.9))
        self.restoreGeometry(QByteArray.fromBase64(self.memory.geometry.encode(errors="replace")))
        self.restoreState(QByteArray.fromBase64(self.memory.layout.encode(errors="replace")), LAYOUT_VERSION)
        self.canvas.setFocus()

    def set_theme(self, theme: str) -> None:
        self.memory.theme = theme
        self._apply_theme()

    def toggle_help(self) -> None:
        self.canvas.help_rows = () if self.canvas.help_rows else help_rows()
        if self.canvas.help_rows and not self.session.player.problem:
            self.banner.hide()  # it would lie over the last rows
        self.canvas.update()

    def toggle_full_screen(self) -> None:
        """Full screen is the picture and its bar alone."""
        if self._before_full_screen:
            (_, layout), self._before_full_screen = self._before_full_screen, None
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
            self.restoreState(layout, LAYOUT_VERSION)
        else:
            self._before_full_screen = self.saveGeometry(), self.saveState(LAYOUT_VERSION)
            self.setWindowState(self.windowState() | Qt.WindowState.WindowFullScreen)
            self.side.hide()
        self.menuBar().setVisible(not self._before_full_screen)
        self.menus.refresh()

    def copy_command_line(self) -> None:
        settings = self.session.settings
        chosen = [name for name in ("cascade", "model") if getattr(settings, name) != getattr(Settings, name)]
        if settings.hides_people and chosen:
            self.banner.warn(
                f"Not copied: on the command line, --{chosen[0]} would hide only what that one finds. "
                f"Choose the default {chosen[0]}, or name the detector."
            )
            return
        QApplication.clipboard().setText(line := self.session.command_line())
        self.banner.tell(f"Copied: {line}")

    def run_benchmark(self) -> None:
        from framehawk.gui.benchmark import BenchmarkDialog

        BenchmarkDialog(self, self.session).open()

    def event(self, event: QEvent) -> bool:
        """Esc first ends a drawing or full screen, and only otherwise quits."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.ShortcutOverride and (
                self.canvas.sketch or self._before_full_screen
            ):
                event.accept()
                return True
            if event.type() == QEvent.Type.KeyPress and self.canvas.sketch:
                self.canvas.draw(None)
            elif event.type() == QEvent.Type.KeyPress and self._before_full_screen:
                self.toggle_full_screen()
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls():
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        """A cascade or a network becomes the detector; anything else is played."""
        for url in event.mimeData().urls()[:1]:
            spec = url.toLocalFile() or bytes(url.toEncoded().data()).decode()
            if url.isLocalFile() and (option := DROPPED_MODELS.get(Path(spec).suffix.lower())):
                self.session.change(
                    detector=Settings.from_options(**{option: spec}).detector, **{option: spec}
                )
            else:
                self.session.open(spec)

    def closeEvent(self, event: QCloseEvent) -> None:
        session, memory = self.session, self.memory
        geometry, layout = self._before_full_screen or (self.saveGeometry(), self.saveState(LAYOUT_VERSION))
        memory.geometry, memory.layout = (
            bytes(each.toBase64().data()).decode() for each in (geometry, layout)
        )
        if session.was_tuned and not session.player.problem:
            memory.keep_settings(session.settings, self._typed, "" if session.is_demo else session.spec)
        session.close()
        try:
            memory.save()
        except OutputError as error:
            print(f"Warning: the window's settings were not saved. {error}", file=sys.stderr)

    def _opened(self) -> None:
        spec = self.session.spec
        self.setWindowTitle(f"{Path(spec).name if is_file(spec) else public_name(spec)} - Framehawk")
        if not self.session.is_demo:
            self.memory.add_recent(spec)

    def _apply_theme(self) -> None:
        QApplication.setPalette(palette_of(self.memory.theme))
        self.menus.draw_icons()


def _stacked(main: QWidget, foot: QWidget, foot_share: int = 0) -> QWidget:
    both = QWidget()
    column = QVBoxLayout(both)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(0)
    column.addWidget(main, 7)
    column.addWidget(foot, foot_share)
    return both
