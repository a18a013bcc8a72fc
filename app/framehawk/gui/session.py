"""What is open in the window: a source, an analysis or a project, and whether it has changes to save."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from framehawk.addresses import is_analysis, is_project
from framehawk.errors import FramehawkError
from framehawk.gui.editing import for_another_source, with_shapes
from framehawk.gui.origin import Origin
from framehawk.gui.steering import Steering
from framehawk.gui.undo import Work
from framehawk.playback.opening import Opened, open_input
from framehawk.playback.player import Player
from framehawk.project.inputs import Input
from framehawk.project.limits import check_cameras
from framehawk.project.project import Project
from framehawk.project.shapes import Layout
from framehawk.sources.base import Source
from framehawk.sources.names import demo_clip


class Session(Steering):
    asked = Signal(str, object)  # a question, and what to call if the answer is yes
    asked_to_save = Signal(object, object)  # a `Work`, and what to call once it is saved or given up
    wall_wanted = Signal(object, object)  # an origin with several live sources, and the settings for all
    tile_wanted = Signal(int)  # the position of a source that is on the wall
    wall_left = Signal()

    def __init__(self, project: Project, shapes_of: Callable[[str], Layout], parent: QObject) -> None:
        super().__init__(project, parent)
        self.works: list[Work] = []
        self.project_work: Work | None = None
        self._shapes_of = shapes_of  # a source that is opened without a project
        self._for_any_source = Layout()  # of a project or a command line that named none
        self._origins: WeakKeyDictionary[Source, Origin] = WeakKeyDictionary()
        self._loose_origin = Origin()  # of a tile, or while no source is open
        self.edited.connect(self._follow_with_demo)
        self.ticked.connect(self._ask_about_download)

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
        # Hiding goes on in an analysis, as in any source.
        hiding = {name: getattr(self.project.analysis, name) or None for name in ("anonymize", "hide")}
        try:
            project = Project.load(spec) if is_project(spec) else Project.of(spec, **hiding)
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
        is_idle = self.player is self._own_player and not self.player.opened
        if not whole.sources:
            self.edit(
                lambda now: settings if any(whole.layout) else with_shapes(settings, now.layout),
                "opening the project",
            )
            if is_idle:
                self._start(origin, None)
            return
        if is_idle:  # so that the project is there, should this source not open
            self.transport.stop_opening()
            self._loose_origin = origin._replace(as_opened=settings)
            self.player.change(lambda _: settings)
            self.notice_changes()
        try:
            check_cameras(len(origin.cameras) if origin.is_on_wall else 0)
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

    def _follow_with_demo(self, before: Project, after: Project) -> None:
        if self.is_demo and not self.player.recorder and demo_clip(before) != demo_clip(after):
            self._start(self.origin, None)

    def _ask_about_download(self) -> None:
        if model := self.player.supply.unconfirmed:
            self.player.supply.unconfirmed = None
            asker = (
                self.origin.project_file or (self.origin.has_own_project and self.origin.spec) or "Framehawk"
            )
            question = f"{asker} wants to download the model {model} from Hugging Face.\n\nConnect?"
            self.asked.emit(question, partial(self._allow, model))

    def _allow(self, model: str) -> None:
        self.player.supply.allow(model)
        self.player.change(lambda project: project)  # tries again
