"""Where the source that is playing came from: a plain name, or a project with its other sources."""

from dataclasses import replace
from typing import Any, NamedTuple

from framehawk.addresses import is_analysis, is_file, public_name
from framehawk.errors import ProjectError
from framehawk.playback.opening import with_edits
from framehawk.project.inputs import Input, InputOptions, ShapeOptions
from framehawk.project.paths import PLACEHOLDER, from_environment
from framehawk.project.project import Project
from framehawk.project.shapes import Layout
from framehawk.sources.names import may_be_live

NETWORK_SHARE = ("//", "\\\\")


class Origin(NamedTuple):
    whole: Project = Project()  # without sources for the demo clip
    position: int = 0  # of the source that is playing
    project_file: str | None = None
    as_opened: Project | None = None  # the source's own project before any edit, if it brought one
    saved: Project | None = None  # as its file or its analysis has it

    @property
    def spec(self) -> str:
        """As it was given; may hold a password."""
        return self.whole.sources[self.position].source if self.whole.sources else ""

    @property
    def has_own_project(self) -> bool:
        return bool(self.project_file) or is_analysis(self.spec)

    @property
    def cameras(self) -> list[int]:
        """The positions of the live sources, if there are several."""
        live = [position for position, each in enumerate(self.whole.sources) if _may_be_live(each.source)]
        return live if len(live) > 1 else []

    @property
    def is_on_wall(self) -> bool:
        return self.position in self.cameras

    def differs_from(self, whole: Project) -> bool:
        """Whether that has changes to save. The device and stand-ins for models do not count."""
        one, other = (
            replace(each, run=each.run.without("device"), unavailable=frozenset())
            for each in (whole, self.saved or whole)
        )
        return one != other

    def around(self, project: Project) -> Project:
        """The whole, with the edits that have made `project` of the source that is playing."""
        if self.as_opened is None or not self.whole.sources:
            return replace(project, sources=self.whole.sources)
        whole = with_edits(self.whole, self.as_opened, project)
        if project.input == self.as_opened.input:
            return whole
        wanted = project.input.changed(**_named_shapes(project, also_none=is_analysis(self.spec)))
        sources, own = list(whole.sources), _beyond(whole.input, wanted)
        if whole.input.with_own(own) != wanted:  # something that all sources had is gone from this one
            sources, own, whole = list(whole.inputs), wanted, replace(whole, input=InputOptions())
        sources[self.position] = Input(self.spec, own)
        return replace(whole, sources=tuple(sources))

    def for_any_size(self, project: Project, first_wh: tuple[int, int]) -> Project:
        """With shapes in percent, except those that are still as a project file has them."""
        written = self.as_opened.layout if self.as_opened else Layout()
        if project.layout == written:
            return project
        kept = {shape.coordinates for shapes in written for shape in shapes}
        options = project.input.with_each_shape(
            lambda shape: shape if shape.coordinates in kept else shape.in_percent(first_wh)
        )
        return replace(project, input=options)

    def question(self) -> str | None:
        """What to ask before opening it, as anybody may have written a project file."""
        if not self.project_file:
            return None
        specs = [self.whole.sources[each].source for each in self.cameras] if self.is_on_wall else [self.spec]
        sources = list(map(from_environment, specs))
        if is_file(sources[0]) and not sources[0].startswith(NETWORK_SHARE):
            return None
        question = f"{self.project_file} wants to connect to {', '.join(map(public_name, sources))}."
        if variables := ", ".join(dict.fromkeys(PLACEHOLDER.findall(" ".join(specs)))):
            question += f"\nIt will use {variables} from your environment."
        return f"{question}\n\nConnect?"


def _may_be_live(spec: str) -> bool:
    try:
        return may_be_live(from_environment(spec))
    except ProjectError:  # which is told when it is opened
        return may_be_live(spec)


def _named_shapes(project: Project, also_none: bool) -> dict[str, Any]:
    """To have none must be said to an analysis, which would otherwise bring back its own."""
    return {
        noun: shapes if shapes or also_none else None for noun, shapes in project.layout._asdict().items()
    }


def _beyond(shared: InputOptions, wanted: InputOptions) -> InputOptions:
    """What a source needs of its own, on top of what all sources have."""
    own = {name: value for name, value in wanted.given.items() if shared.given.get(name) != value}
    for noun in ShapeOptions.picked(own):
        own[noun] = tuple(shape for shape in own[noun] if shape not in getattr(shared, noun))
    return InputOptions(**own)
