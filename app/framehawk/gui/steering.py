"""The player as the window sees it: its news arrive as signals, on the window's thread."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from framehawk.errors import FramehawkError
from framehawk.gui.background import Background
from framehawk.gui.editing import edited, with_defaults, with_difference
from framehawk.gui.presenter import Presenter
from framehawk.gui.scene import Scene
from framehawk.gui.theme import DEVICE_TITLES
from framehawk.gui.undo import Step, Steps
from framehawk.gui.words import title_of
from framehawk.playback.client import explain
from framehawk.playback.player import Player
from framehawk.playback.transport import Transport
from framehawk.process import return_free_memory
from framehawk.project.project import OPTIONS, Project
from framehawk.sources.base import Source

Value = TypeVar("Value")

TICK = 100  # milliseconds
TIDY_DELAY = 2000  # milliseconds from a change until the old buffers have been freed


class Steering(QObject):
    pictured = Signal()  # there is a new `scene`
    changed = Signal()  # the project, or the state of playback
    ticked = Signal()
    opened = Signal()
    closing = Signal()
    told = Signal(str)
    warned = Signal(str)
    edited = Signal(object, object)  # the project before and after a change that the user made or undid

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.source: Source | None = None
        self.path = ""  # from which `source` is read; may hold a password
        self.was_tuned = False
        self.warming_for = 0.0  # seconds
        self.undo = Steps(self)  # of the video that is playing
        self._selected = 0
        self._seek_target: int | None = None
        self._sought = -1  # the generation that the last seek began
        self._damage_told = 0
        self._state: object = None
        self.background = Background(self)
        self.presenter = presenter = Presenter(replace(project, sources=()), self.background, self)
        self.history = presenter.history
        self._own_player = presenter.player
        presenter.about_to_show.connect(self.notice_changes)
        presenter.pictured.connect(self.pictured)
        presenter.pictured.connect(self._seek_if_settled)
        presenter.marked.connect(self.changed)
        presenter.warned.connect(self.warned)
        self._timer = QTimer(self, interval=TICK)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._tidy = QTimer(self, interval=TIDY_DELAY, singleShot=True)
        self._tidy.timeout.connect(lambda: self.background.run(return_free_memory, self.outcome))

    @property
    def player(self) -> Player:
        """Its own, or that of one tile of the wall."""
        return self.presenter.player

    @property
    def transport(self) -> Transport:
        return self.player.transport

    @property
    def project(self) -> Project:
        """For the source that is playing."""
        return self.player.project

    @property
    def scene(self) -> Scene | None:
        return self.presenter.scene

    @property
    def selected(self) -> int:
        """Among several detectors, the one that the panel shows."""
        return max(min(self._selected, len(self.project.detectors) - 1), 0)

    @property
    def position(self) -> int:
        return self.transport.position if self._seek_target is None else self._seek_target

    @property
    def frame_total(self) -> int | None:
        if self.transport.last_index is not None:
            return self.transport.last_index + 1
        return self.source.expected_frames if self.source else None

    def change(self, position: int | None = None, /, **options: Any) -> bool:
        """Apply options, to the detector at `position` or to all, or say why not."""
        if options.keys() & {"find", "model"}:
            self.player.supply.allow(options.get("model") or "")
        fields = ", ".join(title_of(OPTIONS[name]) for name in options if name != "device")
        first_wh = self.source.first_wh if self.source else None
        if is_changed := self.edit(
            lambda project: edited(project, options, position, first_wh), fields and f"changing {fields}"
        ):
            if options.get("spin") and self.source and self.source.is_still:
                self.transport.play()
            self.notice_changes()
        return is_changed

    def edit(
        self, change: Callable[[Project], Project], title: str = "the change", even_if_idle: bool = False
    ) -> bool:
        """One step to undo, unless it has no `title`. False if it is refused, and the user told why."""
        self.notice_changes()  # the step belongs to the source that plays by now
        if (applied := self._apply(change)) is None:
            return False
        before, after = applied
        if title and (before != after or even_if_idle):
            redo = partial(self._apply, lambda now: with_difference(now, before, after))
            undo = partial(self._apply, lambda now: with_difference(now, after, before))
            self.undo.push(Step(title, redo, undo, is_done=True))
        return True

    def _apply(self, change: Callable[[Project], Project]) -> tuple[Project, Project] | None:
        """Gives the project before and after."""
        before = after = self.project

        def noted_change(project: Project) -> Project:
            nonlocal before, after
            before, after = project, change(project)
            return after

        try:
            self.player.change(noted_change)
        except FramehawkError as error:
            self.warned.emit(str(error))
            self.changed.emit()  # puts an editor's value back
            return None
        self.was_tuned = True
        self.edited.emit(before, after)
        self.notice_changes()
        return before, after

    def select(self, position: int) -> None:
        self._selected = position
        self.changed.emit()

    def reset_settings(self) -> None:
        self.edit(with_defaults, "the reset", even_if_idle=True)
        self.player.unspin()

    def switch_device(self) -> None:
        try:
            device = self.player.devices.other(self.project.run.device)
        except FramehawkError as error:
            self.told.emit(str(error))
        else:
            self.change(device=device)
            self.told.emit(f"Switching to the {DEVICE_TITLES[device]}")

    def seek(self, index: int) -> None:
        """While one seek is under way, only the latest wish waits, so dragging keeps showing frames."""
        last = self.transport.last_index
        self._seek_target = max(index if last is None else min(index, last), 0)
        self._seek_if_settled()
        self.notice_changes()

    def step(self, frames: int) -> None:
        if self.source and (frames > 0 or not self.source.is_live):
            self.transport.pause()
            self.seek(self.position + frames)

    def stop_recording(self) -> None:
        if recorder := self.player.stop_recording():
            news = f"Saved {recorder.path}"
            self.background.run(
                recorder.join,
                lambda _: None if recorder.has_failed else self.tell_written(news, recorder.warnings),
            )

    def tell_written(self, news: str, warnings: list[str]) -> None:
        (self.warned if warnings else self.told).emit("\n".join([news, *warnings]))

    def outcome(self, done: "Future[Value]") -> Value | None:
        """What background work gave; its error goes to the user."""
        if error := done.exception():
            self.warned.emit(explain(error))
            return None
        return done.result()

    def notice_changes(self) -> None:
        """The player's state also changes by itself, so it is compared rather than announced."""
        player, transport = self.player, self.transport
        self.presenter.drop_if_bare()
        if (opened := player.opened) and opened.source is not self.source:
            if opened.project:
                self.undo.clear()
            self.source, self.path = opened.source, opened.path
            self._seek_target, self._damage_told = None, 0
            self.opened.emit()
        state = (
            (self.source, transport.is_opening, transport.paused, transport.loop),
            (player.project, player.problem, player.fast, player.keep_seen, player.recorder),
        )
        if state != self._state:
            self._state = state
            if not self._tidy.isActive() and not self.background.is_closed:
                self._tidy.start()
            self.changed.emit()

    def close(self) -> None:
        self.closing.emit()
        self.undo.blockSignals(True)  # it speaks up when it is deleted
        self._timer.stop()
        self._tidy.stop()
        self._own_player.close()
        self.background.close()

    def join(self, timeout: float) -> bool:
        """After `close`: wait for files being written, and tell whether all threads ended in time."""
        self.background.finish_writing()
        return self._own_player.join(timeout) and self.background.join(timeout)

    def _tick(self) -> None:
        self.notice_changes()
        if self.source and len(damage := self.source.damage) > self._damage_told:
            self._damage_told = len(damage)
            self.warned.emit(f"{self.source.name}: {damage[-1]}.")
        self.warming_for = self.warming_for + TICK / 1000 if self.player.devices.warming else 0.0
        self.ticked.emit()

    def _seek_if_settled(self) -> None:
        is_under_way = self._sought == self.transport.generation and not (
            self.scene and self.scene.display.generation == self._sought
        )
        if self._seek_target is not None and not is_under_way:
            target, self._seek_target = self._seek_target, None
            self.transport.seek(target)
            self._sought = self.transport.generation
