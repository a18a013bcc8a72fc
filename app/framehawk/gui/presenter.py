"""Takes the player's newest frame to the screen, one picture at a time."""

from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter

from PySide6.QtCore import QObject, QTimer, Signal

from framehawk.gui.background import Background
from framehawk.gui.history import History, mark_stored
from framehawk.gui.scene import Scene, Viewport, render
from framehawk.playback.client import explain
from framehawk.playback.display import Display
from framehawk.playback.player import Player
from framehawk.project.project import Project

FAST_PICTURES = 30  # a second; at 60, painting took up to a quarter of the detected frames


class Presenter(QObject):
    """The player's client."""

    about_to_show = Signal()
    pictured = Signal()  # there is a new `scene`
    marked = Signal()  # the history has the marks of a stored analysis
    warned = Signal(str)

    def __init__(self, project: Project, background: Background, parent: QObject) -> None:
        super().__init__(parent)
        self.scene: Scene | None = None
        self.history = History()
        self.viewport = Viewport(640, 480)
        self.shows_original = False
        self._background = background
        self._newest: Display | None = None
        self._is_rendering = False
        self._next_due = 0.0  # for the next picture, when playing as fast as possible
        self.player = Player(project, self)

    def present(self, display: Display) -> None:
        if self.history.add(display) and display.reviewed:
            self._background.call_in_window(self._marking(display))
        self._newest = display
        if not self._is_rendering:  # else the end of that will look for the newest
            self._background.call_in_window(self._render_newest)

    def report(self, message: str) -> None:
        self._background.call_in_window(lambda: self.warned.emit(message))

    def watch(self, player: Player) -> None:
        """Show that player's frames from now on. Its client passes them on to `present`."""
        self.player, self.scene, self._newest = player, None, None
        self.pictured.emit()
        player.transport.again()

    def set_viewport(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self._render_newest()

    def show_original(self, wanted: bool) -> None:
        self.shows_original = wanted
        self._render_newest()

    def drop_if_bare(self) -> None:
        """Takes down a picture that shows what is to be hidden by now."""
        if self.scene and not self.player.hides_as(self.scene.display.project):
            self.scene = None
            self.pictured.emit()

    def _marking(self, display: Display) -> Callable[[], None]:
        marks = self.history.marks

        def give_up() -> bool:
            return self._background.is_closed or self.history.marks is not marks

        # Damage is reported when playback gets there.
        return lambda: self._background.run(
            lambda: mark_stored(marks, display, give_up), lambda _: self.marked.emit()
        )

    def _render_newest(self) -> None:
        display, scene, manner = self._newest, self.scene, (self.viewport, self.shows_original)
        if (
            display is None
            or self._is_rendering
            or self._background.is_closed
            or not self.player.is_current(display)
        ):
            return
        if not (scene and scene.display is display and (scene.viewport, scene.is_original) == manner):
            self._is_rendering = True
            self._next_due = perf_counter() + 1 / FAST_PICTURES
            self._background.run(lambda: render(display, *manner), self._rendered)

    def _rendered(self, done: "Future[Scene]") -> None:
        if error := done.exception():
            self._is_rendering = False
            self.warned.emit(explain(error))
            return
        if self.player.is_current((scene := done.result()).display):
            self.about_to_show.emit()
        if self.player.is_current(scene.display):  # a new source may just have brought covers
            self.scene = scene
            self.pictured.emit()
        is_rushing = self.player.fast and not scene.display.source.is_live
        rest = self._next_due - perf_counter() if is_rushing else 0
        if rest > 0:
            QTimer.singleShot(round(1000 * rest), self, self._render_again)
        else:
            self._render_again()

    def _render_again(self) -> None:
        self._is_rendering = False
        self._render_newest()
