"""Where the window keeps a video's analyses, and which of them serves a project."""

import glob
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import platformdirs

from framehawk.analysis.tracking import TRACKER_VERSION
from framehawk.bundled import bundled
from framehawk.errors import FramehawkError
from framehawk.jobs.job import model_digests
from framehawk.project.project import Project
from framehawk.sources.names import stem_of
from framehawk.store.database import Store
from framehawk.store.description import Description
from framehawk.store.recall import searches_lacking


class Kept(NamedTuple):
    """An analysis in its file."""

    path: Path
    description: Description

    @property
    def is_of_whole_file(self) -> bool:
        span = self.description.span
        return not (span.start or span.end or span.frames)

    @property
    def is_whole(self) -> bool:
        return self.is_of_whole_file and self.description.is_complete

    @property
    def can_continue(self) -> bool:
        stored = self.description
        return self.is_of_whole_file and not stored.is_complete and stored.tracker_version == TRACKER_VERSION

    def serves(self, project: Project) -> bool:
        """Whether it holds the frames and the searches that the project asks for."""
        span, wanted = self.description.span, project.input
        return (
            span.fps == wanted.fps
            and span.every in (1, wanted.every)
            and not searches_lacking(self.description, project.passes)
        )


def analyses_of(video: str) -> list[Kept]:
    """Those that were made from the video and its models as they are now. The best comes first."""
    pattern = f"{glob.escape(safe_stem(video))}*.hawk"
    found = []
    for kept in readable({path for folder in folders_of(video) for path in folder.glob(pattern)}):
        with suppress(FramehawkError, OSError):  # it may be another video's
            own = kept.description.find_video(str(kept.path)) or kept.path
            is_same_video = os.path.realpath(own) == os.path.realpath(video)
            if is_same_video and kept.is_of_whole_file and _has_same_models(kept.description):
                found.append(kept)
    return sorted(found, key=lambda kept: not kept.is_whole)


def readable(paths: Iterable[Path]) -> list[Kept]:
    """The one that was changed last comes first."""
    found = {}
    for path in paths:
        with suppress(FramehawkError, OSError), Store.open(path) as store:
            found[path.stat().st_mtime_ns, path] = Kept(path, store.description)
    return [found[rank] for rank in sorted(found, reverse=True)]


def new_path(video: str) -> Path:
    folder, stem = folder_for(video), safe_stem(video)
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(path for each in stems if not os.path.lexists(path := folder / f"{each}.hawk"))


def folder_for(video: str) -> Path:
    """Its own, or one among the user's videos if nothing can be written there."""
    beside, spare = folders_of(video)
    return beside if _is_writable(beside) else spare


def safe_stem(source: str) -> str:
    return stem_of(source).replace("{", "(").replace("}", ")")  # braces mean something in an output's name


def _has_same_models(stored: Description) -> bool:
    """A model that is gone takes nothing from what it found."""
    return set(model_digests(stored.project)) <= set(stored.models)


def _is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK) and folder != bundled("assets").absolute()


def folders_of(video: str) -> tuple[Path, Path]:
    return Path(video).absolute().parent, platformdirs.user_videos_path() / "Framehawk"
