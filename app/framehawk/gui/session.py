"""The player as the window sees it: its news arrive as signals, on the window's thread."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoStack

from framehawk.addresses import is_analysis, is_project
from framehawk.errors import FramehawkError
from framehawk.gui.background import Background
from framehawk.gui.editing import edited, for_another_source, with_defaults, with_difference, with_shapes
from framehawk.gui.origin import Origin
from framehawk.gui.presenter import Presenter
from framehawk.gui.scene import Scene
from framehawk.gui.theme import DEVICE_TITLES
from framehawk.gui.undo import Step, Work
from framehawk.gui.words import title_of
from framehawk.playback.client import explain
from framehawk.playback.opening import Opened, open_input
from framehawk.playback.player import Player
from framehawk.playback.transport import Transport
from framehawk.process import return_free_memory
from framehawk.project.inputs import Input
from framehawk.project.project import OPTIONS, Project
from framehawk.project.shapes import Layout
from framehawk.sources.base import Source
from framehawk.sources.names import demo_clip

Value = TypeVar("Value")

TICK = 100  # milliseconds
TIDY_DELAY = 2000  # milliseconds from a change until the old buffers have been freed


class Session(QObject):
    pictured = Signal()  # there is a new `scene`
    changed = Signal()  # the project, or the state of playback
    ticked = Signal()
    opened = Signal()
    closing = Signal()
    told = Signal(str)
    warned = Signal(str)
    asked = Signal(str, object)  # a question, and what to call if the answer is yes
    asked_to_save = Signal(object, object)  # a `Work`, and what to call once it is saved or given up
    edited = Signal(object, object)  # the project before and after a change that the user made or undid
    wall_wanted = Signal(object, object)  # an origin with several live sources, and the settings for all
    tile_wanted = Signal(int)  # the position of a source that is on the wall
    wall_left = Signal()

    def __init__(self, project: Project, shapes_of: Callable[[str], Layout], parent: QObject) -> None:
        super().__init__(parent)
        self.source: Source | None = None
        self.path = ""  # from which `source` is read; may hold a password
        self.was_tuned = False
        self.warming_for = 0.0  # seconds
        self.undo = QUndoStack(self)  # of the video that is playing
        self.works: list[Work] = []
        self.project_work: Work | None = None
        self._shapes_of = shapes_of  # a source that is opened without a project
        self._for_any_source = Layout()  # of a project or a command line that named none
        self._selected = 0
        self._origins: WeakKeyDictionary[Source, Origin] = WeakKeyDictionary()
        self._loose_origin = Origin()  # of a tile, or while no source is open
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
    def origin(self) -> Origin:
        return self._origin_of(self.player.opened)

    @property
    def whole_project(self) -> Project:
        opened, project = self.player.playing()
        return self._origin_of(opened).around(project)

    @property
    def project_to_save(self) -> Project:
        """The whole, in which the shapes that were drawn fit the same scene at any size."""
        opened, project = self.player.playing()
        origin, first_wh = self._origin_of(opened), opened and opened.source.first_wh
        return origin.around(origin.for_any_size(project, first_wh) if first_wh else project)

    @property
    def is_modified(self) -> bool:
        return self.origin.has_own_project and self.origin.differs_from(self.project_to_save)

    @property
    def is_demo(self) -> bool:
        return self.source is not None and not self.origin.spec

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

    def begin(self, spec: str | None, typed: Layout) -> None:
        """The first source, for which the project was made."""
        self._for_any_source = Layout() if spec else typed
        self._start(Origin(Project.of(spec) if spec else Project()), None)

    def open(self, spec: str | None) -> None:
        """A source, an analysis or a project. None is the demo clip, which then changes with the detector."""
        self.leave(partial(self._open, spec))

    def leave(self, then: Callable[[], None], works: Sequence[Work | None] | None = None) -> None:
        """Calls `then`, once the user has saved or given up whatever is unsaved."""
        works = [*self.works, self.project_work] if works is None else works
        if unsaved := [work for work in works if work and work.unsaved()]:
            self.asked_to_save.emit(unsaved[0], partial(self.leave, then, unsaved[1:]))
        else:
            then()

    def _open(self, spec: str | None) -> None:
        if not spec or not (is_project(spec) or is_analysis(spec)):
            own = self._shapes_of(spec or "")
            project = for_another_source(self.project, own if any(own) else self._for_any_source)
            self._start(Origin(Project.of(spec) if spec else Project()), project)
            return
        anonymize = self.project.analysis.anonymize or None  # goes on in an analysis, as in any source
        try:
            project = Project.load(spec) if is_project(spec) else Project.of(spec, anonymize=anonymize)
        except FramehawkError as error:
            self.warned.emit(str(error))
        else:
            self.open_project(Origin(project, 0, spec if is_project(spec) else None, saved=project))

    def open_project(self, origin: Origin) -> None:
        """One of its sources. Without any, it applies to the source that is playing."""
        whole = origin.whole
        project = whole.for_input(whole.inputs[origin.position]) if whole.sources else whole
        if "device" not in project.run.given:
            project = project.changed(device=self.project.run.given.get("device"))
        project = project.changed(**self.project.fetching)  # --offline stays
        settings = replace(project, sources=())
        self._for_any_source = Layout() if whole.sources else whole.layout
        if not whole.sources:
            self.edit(
                lambda now: settings if any(whole.layout) else with_shapes(settings, now.layout),
                "opening the project",
            )
            if self.player is self._own_player and not self.player.opened:
                self._start(origin, None)
            return
        if (
            self.player is self._own_player and not self.player.opened
        ):  # so that the project is there, should this source not open
            self.transport.stop_opening()
            self._loose_origin = origin._replace(as_opened=settings)
            self.player.change(lambda _: settings)
            self.notice_changes()
        try:
            question = origin.question()
        except FramehawkError as error:
            self.warned.emit(str(error))
            return
        start: Callable[[], None] = partial(self._start, origin, project)
        if origin.is_on_wall:
            start = partial(self.wall_wanted.emit, origin, settings)
        if question:
            self.asked.emit(question, start)
        else:
            start()

    def watch(self, player: Player, origin: Origin) -> None:
        """From now on the window shows and steers that player."""
        self.stop_recording()
        self.undo.clear()
        self._loose_origin, self.source, self.path = origin, None, ""
        self.presenter.watch(player)
        if not player.opened:
            self.opened.emit()
        self.notice_changes()
        self._damage_told = len(self.source.damage) if self.source else 0

    def stop(self) -> None:
        """Let go of the source, or of the wall. The settings stay."""
        project, origin = self.project, self.origin
        self.stop_recording()
        self.wall_left.emit()
        self._own_player.stop()
        self._own_player.change(lambda _: project)
        self.watch(self._own_player, origin)

    def open_other_source(self, position: int) -> None:
        """The project keeps its changes."""
        if self.player is not self._own_player and position in self.origin.cameras:
            self.tile_wanted.emit(position)
            return
        self.leave(
            lambda: self.open_project(self.origin._replace(whole=self.project_to_save, position=position)),
            self.works,
        )

    def saved_as(self, project_file: str) -> None:
        origin = self.origin._replace(project_file=project_file, saved=self.project_to_save)
        if (opened := self.player.opened) and opened.source in self._origins:
            self._origins[opened.source] = origin
        else:
            self._loose_origin = origin
        self.changed.emit()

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
        if self.is_demo and not self.player.recorder and demo_clip(before) != demo_clip(after):
            self._start(self.origin, None)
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

    def _origin_of(self, opened: Opened | None) -> Origin:
        return (opened and self._origins.get(opened.source)) or self._loose_origin

    def _start(self, origin: Origin, project: Project | None) -> None:
        """Without a `project` of its own, the source gets the present one."""
        wanted = replace(
            project or self.project, sources=(Input(origin.spec or str(demo_clip(self.project))),)
        )

        def opener(give_up: threading.Event) -> Opened:
            opened = open_input(wanted, give_up)
            self._origins[opened.source] = origin._replace(as_opened=opened.project if origin.saved else None)
            return opened if project else opened._replace(project=None)

        if self.player is not self._own_player:
            self.stop()
        self.stop_recording()
        self.player.open(opener, repeat_still=any(spec.spin for spec in wanted.specs))
        self.notice_changes()

    def _tick(self) -> None:
        self.notice_changes()
        if self.source and len(damage := self.source.damage) > self._damage_told:
            self._damage_told = len(damage)
            self.warned.emit(f"{self.source.name}: {damage[-1]}.")
        if model := self.player.supply.unconfirmed:
            self.player.supply.unconfirmed = None
            asker = (
                self.origin.project_file or (self.origin.has_own_project and self.origin.spec) or "Framehawk"
            )
            question = f"{asker} wants to download the model {model} from Hugging Face.\n\nConnect?"
            self.asked.emit(question, partial(self._allow, model))
        self.warming_for = self.warming_for + TICK / 1000 if self.player.devices.warming else 0.0
        self.ticked.emit()

    def _allow(self, model: str) -> None:
        self.player.supply.allow(model)
        self.player.change(lambda project: project)  # tries again

    def _seek_if_settled(self) -> None:
        is_under_way = self._sought == self.transport.generation and not (
            self.scene and self.scene.display.generation == self._sought
        )
        if self._seek_target is not None and not is_under_way:
            target, self._seek_target = self._seek_target, None
            self.transport.seek(target)
            self._sought = self.transport.generation
