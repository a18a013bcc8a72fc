"""Opens a project's one source for playing. A stored analysis brings its video and its own project."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from framehawk.addresses import is_analysis, spec_text
from framehawk.errors import SourceError
from framehawk.project.paths import from_environment
from framehawk.project.project import Project
from framehawk.sources import open_source
from framehawk.sources.base import Source
from framehawk.sources.names import one_or_all
from framehawk.store.database import Store


class Opened(NamedTuple):
    source: Source
    path: str  # of the file, camera or stream; may hold a password
    project: Project | None = None  # if the source brings its own
    reviewed: Store | None = None  # a copy of the analysis
    first_frame: int = 0  # where playing begins
    copy_error: str | None = None  # why `reviewed` is the analysis itself, which must not be written


def open_input(project: Project, give_up: threading.Event | None = None) -> Opened:
    """Of a folder or pattern, the first file, unless it is a sequence."""
    path = one_or_all(from_environment(project.sources[0].source), project.inputs[0].options)[0]
    if not is_analysis(path):
        return Opened(open_source(path, project.input, give_up), path, replace(project, sources=()))
    with Store.open(Path(path)) as store:
        stored = store.description
        video = stored.find_video(path)
        if video is None:
            raise SourceError(f"{stored.missing_video(path)} Without it, -o can still write tables.")
        own = stored.reviewed_project.overridden(replace(project, sources=())).checked()
        own = own.changed(
            fps=stored.span.fps, every=own.input.given.get("every", stored.span.given.get("every"))
        )
    video = spec_text(Path(video))  # never a camera's number
    reviewed, copy_error = _copy_of(Path(path))
    source = open_source(video, own.input)
    source.name = stored.name
    return Opened(source, video, own, reviewed, reviewed.bounds().start, copy_error)


def with_analysis(opened: Opened, analysis: Path) -> Opened:
    """The same source, to be played from that analysis of it."""
    reviewed, copy_error = _copy_of(analysis)
    return opened._replace(reviewed=reviewed, copy_error=copy_error)


def _copy_of(analysis: Path) -> tuple[Store, str | None]:
    """Failing that, the analysis itself and the reason."""
    store = Store.open(analysis)
    try:
        copy = store.temporary_copy()
    except SourceError as error:  # such as a full temporary disk
        store.has_gaps = True
        return store, f"Cannot copy {analysis}: {error.__cause__}."
    store.close()
    return copy, None


def with_edits(project: Project, before: Project, after: Project) -> Project:
    """With the parts that were changed between `before` and `after`, except those that belong to a source."""
    if (before.detectors, before.detection) != (after.detectors, after.detection):
        project = replace(project, detectors=after.detectors, detection=after.detection)
    for section in ("analysis", "outputs", "run", "unavailable"):
        if getattr(before, section) != getattr(after, section):
            project = replace(project, **{section: getattr(after, section)})
    return project
