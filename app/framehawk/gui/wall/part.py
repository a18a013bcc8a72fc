"""The wall in the window. One of its tiles is the session's player, so panel, keys and mouse act on that."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QPushButton

from framehawk.addresses import public_name, twin_numbers, with_twin_number
from framehawk.gui import shelf
from framehawk.gui.editing import with_shapes
from framehawk.gui.origin import Origin
from framehawk.gui.picture.overlay import MARGIN
from framehawk.gui.picture.tool import Tool
from framehawk.gui.wall.view import WallView
from framehawk.gui.workspace import Command, Workspace
from framehawk.playback.tile import Tile
from framehawk.project.inputs import Input, InputOptions
from framehawk.project.paths import from_environment
from framehawk.project.project import Project
from framehawk.sources.names import may_be_live


class _Place(NamedTuple):
    tile: Tile
    position: int  # among the project's sources
    as_opened: Project


class Wall(Tool):
    """As a layer of the canvas, it takes Esc back to the wall."""

    def __init__(self, window: Workspace) -> None:
        self._window, self._session, self._canvas = window, window.session, window.canvas
        self._places: list[_Place] = []
        self._whole = Project()  # as it was opened
        self._extended: Project | None = None  # the whole with a further camera, which is about to open
        self._shared: tuple[Project, bool] | None = None
        self.view = WallView(self._session, self._canvas)
        self.back = QPushButton("All cameras", self._canvas)
        self.back.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.back.setCursor(Qt.CursorShape.ArrowCursor)
        self.back.hide()
        self.back.clicked.connect(self.toggle)
        self.view.clicked.connect(self.enlarge)
        self.view.stepped.connect(self._select)
        self._canvas.layers.insert(0, self)
        self._canvas.resized.connect(self._fit)
        self._canvas.tool_changed.connect(self._make_room_for_tool)
        self._session.wall_wanted.connect(self._open)
        self._session.wall_left.connect(self._close)
        self._session.tile_wanted.connect(self._enlarge_source)
        self._session.changed.connect(self._share_settings)
        self._session.ticked.connect(self._share_stand_ins)
        window.add_commands(
            "url",
            Command(
                "add_camera",
                "Add a camera beside this one…",
                "",
                lambda _: self._ask_for_camera(),
                is_possible=lambda _: bool(
                    self._places or (self._session.source and self._session.source.is_live)
                ),
            ),
        )
        window.add_commands(
            "full",
            Command(
                "wall",
                "All cameras",
                "W",
                lambda _: self.toggle(),
                lambda _: not self.view.isHidden(),
                lambda _: bool(self._session.origin.cameras),
            ),
        )

    @property
    def tiles(self) -> list[Tile]:
        return [place.tile for place in self._places]

    def toggle(self) -> None:
        if self._places:
            self._show(self.view.isHidden())
        else:
            self._session.open_other_source(self._session.origin.cameras[0])

    def add(self, spec: str) -> None:
        """The tiles that there are go on counting."""
        session, whole = self._session, self._session.project_to_save
        if not may_be_live(spec):
            session.warned.emit("A camera is a number, or an address such as rtsp://camera.local/stream.")
        elif spec in (each.source for each in whole.sources):
            session.warned.emit(f"{public_name(spec)} is open already.")
        else:  # the shapes stay with the sources that have them
            whole = self._extended = replace(
                whole, sources=(*whole.inputs, Input(spec)), input=InputOptions()
            )
            session.open_project(session.origin._replace(whole=whole, position=len(whole.sources) - 1))

    def enlarge(self, place: int) -> None:
        self._select(place)
        self._show(False)

    def escape(self) -> bool:
        if is_enlarged := not self.back.isHidden():
            self._show(True)
        return is_enlarged

    def _ask_for_camera(self) -> None:
        prompt = "A camera's number, or an address such as rtsp://user:password@camera.local/stream"
        spec, accepted = QInputDialog.getText(self._window, "Add a camera", prompt)
        add = partial(self.add, spec.strip())
        if accepted and not self._places and self._session.player.is_counting_live:
            self._session.asked.emit("On a wall, this camera's counts begin again. Add the other?", add)
        elif accepted:
            add()

    def _open(self, origin: Origin, settings: Project) -> None:
        session, whole = self._session, origin.whole
        running = {}
        if whole is self._extended:
            running, self._places = {place.position: place.tile for place in self._places}, []
        session.stop()
        specs = [whole.sources[position].source for position in origin.cameras]
        addresses = list(map(from_environment, specs))
        names = map(with_twin_number, map(public_name, addresses), twin_numbers(addresses))
        for position, spec, name in zip(origin.cameras, specs, names, strict=True):
            project = as_opened = replace(settings, input=whole.inputs[position].options)
            if not (origin.has_own_project or any(project.layout)):
                project = with_shapes(project, shelf.recall(spec))
            tile = running.get(position) or Tile(spec, name, project, session.player, session.presenter)
            self._places.append(_Place(tile, position, as_opened))
        self._whole, self.view.tiles = whole, self.tiles
        self._watch(origin.cameras.index(origin.position), origin)
        self._show(True)

    def _close(self) -> None:
        for tile in self.tiles:
            tile.is_watched = False
            tile.player.close()
        self._places, self.view.tiles = [], ()
        self._show(False)

    def _enlarge_source(self, position: int) -> None:
        self.enlarge([place.position for place in self._places].index(position))

    def _select(self, place: int) -> None:
        if place != self.view.current:
            self._session.transport.play()  # a tile that nobody watches must go on counting
            self._watch(place, self._session.origin)

    def _watch(self, place: int, origin: Origin) -> None:
        """Its origin gets the shapes that the other tiles have by now."""
        chosen, whole = self._places[place], self._whole
        for each in self._places:
            each.tile.is_watched = each is chosen
            if each is not chosen:
                whole = _with_input_of(each, whole)
        self.view.current, self._shared = place, None
        origin = origin._replace(whole=whole, position=chosen.position, as_opened=chosen.as_opened)
        self._session.watch(chosen.tile.player, origin)

    def _show(self, is_wall: bool) -> None:
        if is_wall:
            self._canvas.use(None)
            self._session.transport.play()
        self._fit()
        self.view.display(is_wall)
        self.back.setVisible(bool(self._places) and not is_wall)
        (self.view if is_wall else self._canvas).setFocus()
        self._window.states_changed.emit()

    def _fit(self) -> None:
        self.view.resize(self._canvas.size())
        self.back.adjustSize()
        self.back.move(self._canvas.width() - self.back.width() - MARGIN, MARGIN)

    def _make_room_for_tool(self) -> None:
        if self._canvas.tool and not self.view.isHidden():
            self._show(False)

    def _share_settings(self) -> None:
        """Also when a problem is over, so that the other tiles try again."""
        if not self._places:
            return
        player = self._session.player
        shared = replace(player.project, input=InputOptions()), player.problem is None
        if shared != self._shared:
            self._shared = shared
            for tile in self.tiles:
                if tile.player is not player:
                    tile.share(shared[0])
            self.view.update()

    def _share_stand_ins(self) -> None:
        """A download that has failed for one tile is not tried again by each of the others."""
        lacking = {model for tile in self.tiles for model in tile.player.project.unavailable}
        if not lacking <= self._session.project.unavailable:
            self._session.player.change(lambda project: project.doing_without(lacking))


def _with_input_of(place: _Place, whole: Project) -> Project:
    origin = Origin(whole, place.position, as_opened=place.as_opened)
    opened, project = place.tile.player.playing()
    project = replace(place.as_opened, input=project.input)
    first_wh = opened and opened.source.first_wh
    return origin.around(origin.for_any_size(project, first_wh) if first_wh else project)
