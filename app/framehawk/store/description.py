"""What a stored analysis says about itself: its video, its detectors and its project."""

import hashlib
import json
import os
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from framehawk.addresses import is_file
from framehawk.analysis.review.edits import Edits
from framehawk.analysis.tracking import TRACKER_VERSION
from framehawk.errors import SourceError, UsageError
from framehawk.project.every import is_among
from framehawk.project.inputs import ClockOptions, InputOptions, ShapeOptions, SpanOptions
from framehawk.project.paths import FromFolder, ToFolder
from framehawk.project.project import Project
from framehawk.project.specs import DetectorSpec
from framehawk.project.specs.base import FetchOptions
from framehawk.record import Record
from framehawk.scores import ScoreKind
from framehawk.sources.limits import MAX_SIDE
from framehawk.sources.names import pictures_of

SAMPLE_BLOCKS, BLOCK_BYTES = 64, 2**20


class Video(NamedTuple):
    path: str
    digest: str

    @classmethod
    def all_of(cls, source: str) -> list[Self]:
        """None for a camera, a stream or a pipe, which cannot be read again."""
        return [cls(source, digest_of(source))] if is_file(source) and _is_there(source) else []


class Traits(NamedTuple):
    """What a search's model told of itself, so that the store answers without it."""

    class_names: tuple[str, ...]
    score_kind: ScoreKind
    defaults: dict[str, Any]  # for the options that were not given

    @classmethod
    def all_of(cls, record: Record) -> list[Self]:
        return [
            cls(found.class_names, found.score_kinds[0], dict(defaults))
            for found, defaults in zip(record.found, record.defaults or [{}] * len(record.found), strict=True)
        ]

    @classmethod
    def read(cls, plain: Any, search: DetectorSpec) -> Self:
        names, (kind, strong, digits, usual), defaults = plain
        search.changed(**defaults)  # checks them
        if digits not in range(10):
            raise ValueError
        return cls(
            tuple(map(str, names)), ScoreKind(str(kind), float(strong), int(digits), float(usual)), defaults
        )


@dataclass
class Description:
    name: str  # of the source, as its outputs give it
    stem: str
    videos: list[Video]  # where the video may be; none for a source that cannot be read again
    project: Project  # without sources or outputs
    searches: tuple[DetectorSpec, ...]  # of each pass
    traits: list[Traits] = field(default_factory=list)  # likewise, from the first frame on
    models: list[str] = field(default_factory=list)  # the digests of their files
    span: SpanOptions = field(default_factory=SpanOptions)
    first_wh: tuple[int, int] = (0, 0)
    started: str | None = None  # as the source said, in ISO 8601; empty if it did not
    is_live: bool = False
    is_still: bool = False
    tracker_version: int = 0
    damage: list[str] = field(default_factory=list)
    is_complete: bool = False
    edits: Edits = field(default_factory=Edits)  # they have a table of their own

    @property
    def reviewed_project(self) -> Project:
        """With what a person has since changed about the hiding."""
        return self.project.changed(**self.edits.options)

    @classmethod
    def of(cls, name: str, stem: str, project: Project, first_wh: tuple[int, int]) -> Self:
        """`project` is for one input."""
        project = project.changed(**dict.fromkeys(FetchOptions.declared))  # they are of this machine
        kept = project.without_idle()
        shapes = InputOptions(
            **ShapeOptions.picked(kept.input.given), **ClockOptions.picked(kept.input.given)
        )
        return cls(
            name,
            stem,
            [],
            Project(
                detectors=kept.detectors,
                input=shapes,
                detection=kept.detection,
                analysis=kept.analysis,
                unavailable=kept.unavailable,
                keeps_weak=project.is_followed,
            ),
            tuple(each.search for each in project.passes),
            span=SpanOptions(**SpanOptions.picked(project.input.given)),
            first_wh=first_wh,
            tracker_version=TRACKER_VERSION,
        )

    def to_json(self, folder: Path) -> str:
        """Paths are relative to the analysis's folder. The video's is also kept as it was."""
        from framehawk.project.tables import to_tables

        move = ToFolder(folder)
        # Every value, so that a later change of a default cannot change their meaning.
        searches = [
            spec.changed(**{name: getattr(spec, name) for name in spec.declared}) for spec in self.searches
        ]
        plain = {
            **vars(self),
            "videos": [
                (place, digest)
                for path, digest in self.videos[:1]
                for place in (move.relative(path), str(Path(path).absolute()))
            ],
            "project": to_tables(self.project.parts(), move),
            "unavailable": sorted(self.project.unavailable),
            "keeps_weak": self.project.keeps_weak,
            "searches": to_tables({"detectors": searches}, move),
            "span": dict(self.span.given),
        }
        del plain["edits"]
        return json.dumps(plain)

    @classmethod
    def from_json(cls, text: str, folder: Path) -> Self:
        from framehawk.project.tables import from_tables

        plain: dict[str, Any] = json.loads(text)
        move = FromFolder(folder)
        places = [(move.joined(place), str(digest)) for place, digest in plain["videos"]]
        places += [(move.joined(Path(place).name), digest) for place, digest in places[:1]]
        parts = from_tables(plain["project"], move)
        width, height = map(int, plain["first_wh"])
        searches = from_tables(plain["searches"], move)["detectors"]
        if not (searches and 0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
            raise ValueError
        if plain.get("started") not in (None, ""):
            datetime.fromisoformat(plain["started"])
        own = {
            "name": str(plain["name"]),
            "models": list(plain["models"]),
            "damage": list(map(str, plain["damage"])),
            "stem": Path(plain["stem"]).name,  # it becomes part of the outputs' names
            "videos": [Video(*place) for place in dict.fromkeys(places)],
            "project": Project(
                **{name: parts[name] for name in ("detectors", "input", "detection", "analysis")},
                unavailable=frozenset(map(str, plain.pop("unavailable"))),
                keeps_weak=bool(plain.pop("keeps_weak", False)),
            ),
            "searches": searches,
            "traits": [Traits.read(*each) for each in zip(plain["traits"], searches, strict=True)],
            "span": SpanOptions(**plain["span"]),
            "first_wh": (width, height),
        }
        return cls(**(plain | own))

    def settled(self, spec: DetectorSpec, place: int) -> DetectorSpec:
        """As the model of that search would run it."""
        is_known = self.traits and spec.kind == self.searches[place].kind
        return spec.settled(self.traits[place].defaults) if is_known else spec

    def project_under(self, typed: Project) -> Project:
        """The stored project, overridden. What an analysis happens to hold does not decide what is hidden."""
        stored = self.reviewed_project
        if typed.analysis.anonymize and not (stored.analysis.anonymize or typed.detectors):
            stored = Project(input=stored.input, analysis=stored.analysis)
        return self.with_span(stored.overridden(replace(typed, sources=())).checked())

    def with_span(self, project: Project) -> Project:
        """With the stored frames' rate and spacing. Refuses to give frames that were left out."""
        held, wanted = self.span, project.input
        if wanted.fps not in (None, held.fps):
            raise UsageError(f"The analysis of {self.name} has its own times, which --fps cannot change.")
        if held.every == 1:
            return project.changed(fps=held.fps)
        if not is_among(every := wanted.given.get("every", held.every), held.every):
            raise UsageError(
                f"The analysis was made with --every {held.every}, so it lacks frames of --every {every}. "
                f"Use a multiple of {held.every}, or run {self.name} again."
            )
        end = wanted.end or (held.end if wanted.start < (held.end or 0) else None)
        return project.changed(fps=held.fps, every=every, end=end)

    def is_of_same_video(self, other: "Description") -> bool:
        return bool({video.digest for video in self.videos} & {video.digest for video in other.videos})

    def find_video(self, analysis: str) -> str | None:
        """None if it is gone. Raises if only another file stands in its place."""
        present = [video for video in self.videos if _is_there(video.path)]
        for path, digest in present:
            if digest_of(path) == digest:
                return path
        if present:
            raise SourceError(
                f"{present[0].path} has changed since {analysis} was made from it, so they no longer fit. "
                "Put the original back, or analyse it again."
            )
        return None

    def missing_video(self, analysis: str) -> str:
        """The message for what needs pictures, when `find_video` gives none."""
        if not self.videos:
            return f"{analysis} holds no pictures, and was made from {self.name}, which cannot be read again."
        return (
            f"{analysis} holds no pictures, and its video {self.videos[0].path} is not there. "
            "Put it there, or beside the analysis."
        )


def _is_there(path: str) -> bool:
    return os.path.isfile(path) or bool(pictures_of(path))  # noqa: PTH113 (Path raises on long names)


def digest_of(path: str) -> str:
    """Of the size and all bytes or, in a file too large to read at every start, of evenly spread blocks."""
    if pictures := list(filter(os.path.isfile, pictures_of(path))):  # all names and sizes, and some content
        sizes = [(Path(name).name, Path(name).stat().st_size) for name in pictures]
        samples = list(map(digest_of, pictures[:: -(-len(pictures) // SAMPLE_BLOCKS)]))
        return hashlib.sha256(json.dumps([sizes, samples]).encode()).hexdigest()
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            digest = hashlib.sha256(str(size).encode())
            for number in range(SAMPLE_BLOCKS):
                file.seek(max(number * BLOCK_BYTES, number * (size - BLOCK_BYTES) // (SAMPLE_BLOCKS - 1)))
                digest.update(file.read(BLOCK_BYTES))
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from None
    return digest.hexdigest()
