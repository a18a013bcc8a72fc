"""The player as the window sees it: its news arrive as signals, on the window's thread."""

import shlex
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict, replace
from time import perf_counter
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from framehawk.errors import FramehawkError
from framehawk.gui.history import History
from framehawk.gui.scene import Scene, Viewport, render
from framehawk.gui.theme import DEVICE_TITLES
from framehawk.pipeline.live import Player, Shown, explain
from framehawk.process import return_free_memory
from framehawk.settings import Settings
from framehawk.settings.job import SourceOptions
from framehawk.settings.words import command_words
from framehawk.sources import demo_clip, open_source, public_name
from framehawk.sources.base import Source
from framehawk.sources.names import is_url

Value = TypeVar("Value")

MAY_MISS_PEOPLE = ("detector", "cascade", "model", "labels", "classes")  # as they were chosen earlier
TICK = 100  # milliseconds
TIDY_DELAY = 2000  # milliseconds from a change until the old buffers have been freed
BACKGROUND_THREADS = 6  # a picture, a snapshot, an export, a benchmark and the camera list never queue


class Session(QObject):
    pictured = Signal()  # `scene` is another
    changed = Signal()  # settings, or the state of playback
    ticked = Signal()
    opened = Signal()
    closing = Signal()
    told = Signal(str)
    warned = Signal(str)
    _called = Signal(object)

    def __init__(self, settings: Settings, source_options: SourceOptions, parent: QObject) -> None:
        super().__init__(parent)
        self.scene: Scene | None = None
        self.history = History()
        self.source: Source | None = None
        self.spec = ""  # of `source`; may hold a password
        self.source_options = source_options
        self.was_tuned = False
        self.warming_for = 0.0  # seconds
        self.is_demo = False
        self._specs: WeakKeyDictionary[Source, tuple[str, bool]] = WeakKeyDictionary()
        self.viewport = Viewport(640, 480)
        self._newest: Shown | None = None
        self._is_rendering = False
        self._refreshed_at = 0.0  # when the screen can show the next picture
        self._is_closed = False
        self._seek_target: int | None = None
        self._sought = -1  # the generation that the last seek began
        self._damage_told = 0
        self._state: object = None
        self._jobs: dict[Future[Any], bool] = {}
        self._pool = ThreadPoolExecutor(BACKGROUND_THREADS, thread_name_prefix="framehawk-window")
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self.player = Player(settings, self)
        self.playback = self.player.playback
        self._timer = QTimer(self, interval=TICK)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._tidy = QTimer(self, interval=TIDY_DELAY, singleShot=True)
        self._tidy.timeout.connect(lambda: self.in_background(return_free_memory, self.outcome))

    @property
    def settings(self) -> Settings:
        return self.player.settings

    @property
    def position(self) -> int:
        return self.playback.position if self._seek_target is None else self._seek_target

    @property
    def frame_total(self) -> int | None:
        if self.playback.last_index is not None:
            return self.playback.last_index + 1
        return self.source.expected_frames if self.source else None

    def open(self, spec: str | None) -> None:
        """None is the demo clip, which from then on changes with the detector."""
        chosen = spec or str(demo_clip(self.settings))

        def opener(give_up: threading.Event) -> Source:
            source = open_source(chosen, self.source_options, give_up)
            self._specs[source] = chosen, spec is None
            return source

        self.stop_recording()
        self.playback.open(opener, repeat_still=self.settings.spin)
        self.notice_changes()

    def change(self, **options: Any) -> bool:
        """Apply settings, or say why not."""
        demo = demo_clip(self.settings)
        if options.get("anonymize") and not self.settings.anonymize:
            options = dict.fromkeys(MAY_MISS_PEOPLE) | options
        try:
            self.player.change(**options)
        except FramehawkError as error:
            self.warned.emit(str(error))
            self.changed.emit()  # puts an editor's text back
            return False
        self.was_tuned = True
        if self.scene and not self.player.hides_as(self.scene.shown.settings):
            self._show(None)
        if self.is_demo and not self.player.recorder and demo != demo_clip(self.settings):
            self.open(None)
        elif options.get("spin") and self.source and self.source.is_still:
            self.playback.play()
        self.notice_changes()
        return True

    def reset_settings(self) -> None:
        self.change(**asdict(Settings()))
        self.player.unspin()

    def switch_device(self) -> None:
        try:
            device = self.player.devices.other(self.settings.device)
        except FramehawkError as error:
            self.told.emit(str(error))
        else:
            self.change(device=device)
            self.told.emit(f"Switching to the {DEVICE_TITLES[device]}")

    def seek(self, index: int) -> None:
        """While one seek is under way, only the latest wish waits, so dragging keeps showing frames."""
        last = self.playback.last_index
        self._seek_target = max(index if last is None else min(index, last), 0)
        self._seek_if_settled()
        self.notice_changes()

    def step(self, frames: int) -> None:
        if self.source and (frames > 0 or not self.source.is_live):
            self.playback.pause()
            self.seek(self.position + frames)

    def stop_recording(self) -> None:
        if recorder := self.player.stop_recording():
            news = f"Saved {recorder.path}"
            self.in_background(recorder.join, lambda _: None if recorder.has_failed else self.told.emit(news))

    def set_viewport(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self._render_newest()

    def command_line(self) -> str:
        source = public_name(self.spec) if is_url(self.spec) else self.spec
        named = [] if self.is_demo or not source else ["./" * source.startswith("-") + source]
        in_effect = replace(
            self.settings, **{name: getattr(Settings, name) for name in self.settings.idle_options()}
        )
        words = ["framehawk", *named, *command_words(in_effect), *command_words(self.source_options)]
        return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)

    def in_background(
        self, work: Callable[[], Value], then: Callable[["Future[Value]"], object], writes: bool = False
    ) -> None:
        """`then` is called on the window's thread. Quitting waits for work that `writes` a file."""
        job = self._pool.submit(work)
        self._jobs = {other: its for other, its in self._jobs.items() if not other.done()} | {job: writes}
        job.add_done_callback(lambda done: self._called.emit(lambda: then(done)))

    def outcome(self, done: "Future[Value]") -> Value | None:
        """What background work gave; its error goes to the user."""
        if error := done.exception():
            self.warned.emit(explain(error))
            return None
        return done.result()

    def notice_changes(self) -> None:
        """The player's state also changes by itself, so it is compared rather than announced."""
        player, playback = self.player, self.playback
        if (source := playback.source) and source is not self.source:
            self.source, self._seek_target, self._damage_told = source, None, 0
            self.spec, self.is_demo = self._specs[source]
            self.opened.emit()
        state = (
            (self.source, playback.is_opening, playback.paused, playback.loop),
            (player.settings, player.problem, player.fast, player.keep_seen, player.recorder),
        )
        if state != self._state:
            self._state = state
            if not self._tidy.isActive() and not self._is_closed:
                self._tidy.start()
            self.changed.emit()

    def close(self) -> None:
        self._is_closed = True
        self.closing.emit()
        self._timer.stop()
        self._tidy.stop()
        self.player.close()
        self._pool.shutdown(wait=False)

    def join(self, timeout: float) -> bool:
        """After `close`: wait for files being written, and tell whether all threads ended in time."""
        wait([job for job, writes in self._jobs.items() if writes])
        if not self.player.join(timeout) or wait(self._jobs, timeout).not_done:
            return False
        self._pool.shutdown()
        return True

    def present(self, shown: Shown) -> None:
        self.history.add(shown)
        self._newest = shown
        if not self._is_rendering:  # else the end of that will look for the newest
            self._called.emit(self._render_newest)

    def report(self, message: str) -> None:
        self._called.emit(lambda: self.warned.emit(message))

    def _call(self, function: Callable[[], object]) -> None:
        if not self._is_closed:
            function()

    def _tick(self) -> None:
        self.notice_changes()
        if self.source and len(damage := self.source.damage) > self._damage_told:
            self._damage_told = len(damage)
            self.warned.emit(f"{self.source.name}: {damage[-1]}.")
        self.warming_for = self.warming_for + TICK / 1000 if self.player.devices.warming else 0.0
        self.ticked.emit()

    def _render_newest(self) -> None:
        shown, viewport, scene = self._newest, self.viewport, self.scene
        if shown is None or self._is_rendering or self._is_closed or not self.player.is_current(shown):
            return
        if not (scene and scene.shown is shown and scene.viewport == viewport):
            self._is_rendering = True
            self._refreshed_at = perf_counter() + 1 / viewport.refresh_rate
            self.in_background(lambda: render(shown, viewport), self._rendered)

    def _rendered(self, done: "Future[Scene]") -> None:
        if not (scene := self.outcome(done)):
            self._is_rendering = False
            return
        if self.player.is_current(scene.shown):
            self.notice_changes()
            self._show(scene)
            self._seek_if_settled()
        # Pictures that the screen cannot show would only take time from the detector.
        rest = self._refreshed_at - perf_counter() if self.player.fast else 0
        if rest > 0:
            QTimer.singleShot(round(1000 * rest), self, self._render_again)
        else:
            self._render_again()

    def _render_again(self) -> None:
        self._is_rendering = False
        self._render_newest()

    def _show(self, scene: Scene | None) -> None:
        self.scene = scene
        self.pictured.emit()

    def _seek_if_settled(self) -> None:
        is_under_way = self._sought == self.playback.generation and not (
            self.scene and self.scene.shown.generation == self._sought
        )
        if self._seek_target is not None and not is_under_way:
            target, self._seek_target = self._seek_target, None
            self.playback.seek(target)
            self._sought = self.playback.generation
