"""Where the source that is playing came from: a plain name, or a project with its other sources."""

from dataclasses import replace
from typing import NamedTuple

from framehawk.addresses import is_analysis, is_file, public_name
from framehawk.project.inputs import Input, InputOptions
from framehawk.project.paths import PLACEHOLDER, from_environment
from framehawk.project.project import Project

NETWORK_SHARE = ("//", "\\\\")


class Origin(NamedTuple):
    sources: tuple[Input, ...] = ()  # none for the demo clip
    position: int = 0  # of the one that is playing
    project_file: str | None = None

    @property
    def spec(self) -> str:
        """As it was given; may hold a password."""
        return self.sources[self.position].source if self.sources else ""

    @property
    def has_own_project(self) -> bool:
        return bool(self.project_file) or is_analysis(self.spec)

    def around(self, project: Project) -> Project:
        """The project of the source that is playing, with all the sources."""
        if not self.sources:
            return replace(project, sources=())
        sources = list(self.sources)
        sources[self.position] = Input(self.spec, project.input)
        return replace(project, sources=tuple(sources), input=InputOptions())

    def question(self) -> str | None:
        """What to ask before opening it, as anybody may have written a project file."""
        if not self.project_file:
            return None
        source = from_environment(self.spec)
        if is_file(source) and not source.startswith(NETWORK_SHARE):
            return None
        question = f"{self.project_file} wants to connect to {public_name(source)}."
        if variables := ", ".join(dict.fromkeys(PLACEHOLDER.findall(self.spec))):
            question += f"\nIt will use {variables} from your environment."
        return f"{question}\n\nConnect?"
