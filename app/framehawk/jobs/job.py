"""One input's work as a plain value, and the checks that come before any work."""

import hashlib
import os
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from framehawk.addresses import is_analysis, public_name, twin_numbers, with_twin_number
from framehawk.bundled import bundled
from framehawk.engine.supply import supplied
from framehawk.errors import ModelError, SourceError, UsageError
from framehawk.jobs.sequences import refuse_idle, sequence_note, sources_of
from framehawk.outputs import Output
from framehawk.outputs.checks import Existing, check_free, existing_files
from framehawk.outputs.formats import ANALYSIS, CLIPS
from framehawk.outputs.names import Target, check_distinct, targets_of
from framehawk.project.catalogue import CATALOGUE
from framehawk.project.inputs import Input
from framehawk.project.kinds import File
from framehawk.project.limits import check_cameras
from framehawk.project.options import Options
from framehawk.project.paths import from_environment
from framehawk.project.project import Project
from framehawk.project.times import is_pattern
from framehawk.sources.base import Source
from framehawk.sources.image_formats import is_one_picture
from framehawk.sources.names import is_recording, is_surely_live, pictures_of, skipped_in, stem_of
from framehawk.store.database import Store
from framehawk.store.description import Description
from framehawk.store.recall import Recall, searches_lacking


@dataclass(frozen=True, repr=False)
class Job:
    """`source` is one file, camera number or URL, or else names the `arrays`. The project is for it alone."""

    source: str
    project: Project
    stored: Description | None = None  # if the source is an analysis, or a video that has one
    arrays: Source | None = field(default=None, compare=False)
    error: str | None = None  # why the source cannot be read, if that is known already
    number: int = 1  # among URLs that differ only in their secrets
    is_demo: bool = False  # then the folder that it is installed in is of no interest

    def __post_init__(self) -> None:
        if self.stored and self.stored.edits.has_drawn:  # whatever else the project says
            object.__setattr__(self, "project", replace(self.project, has_drawn_covers=True))

    def __repr__(self) -> str:
        return f"Job({self.name!r})"

    @property
    def name(self) -> str:
        if self.is_demo:
            return Path(self.source).name
        return self.stored.name if self.stored else with_twin_number(public_name(self.source), self.number)

    @property
    def stem(self) -> str:
        stem = self.stored.stem if self.stored else stem_of(self.source)
        return stem if self.number == 1 else f"{stem}-{self.number}"

    def with_review(self, review: Description | None) -> "Job":
        """A video, which is detected afresh, with the edits of one of its analyses."""
        return replace(self, stored=replace(review, name=self.name, stem=self.stem)) if review else self

    def with_name(self, error: Exception) -> str:
        """Its message, which names the source."""
        return str(error) if self.name in str(error) or self.is_analysis else f"{self.name}: {error}"

    @property
    def is_analysis(self) -> bool:
        return is_analysis(self.source)

    @property
    def detects(self) -> bool:
        """Whether it is sure to need its models."""
        if self.is_analysis:
            return bool(self.stored and searches_lacking(self.stored, self.project.passes))
        return True

    @cached_property
    def targets(self) -> list[Target]:
        def is_one_frame() -> bool:
            is_still = self.stored.is_still if self.stored else is_one_picture(self.source)
            return is_still or self.project.input.frames == 1

        return targets_of(self.stem, is_one_frame, self.project.outputs)

    @property
    def has_reports(self) -> bool:
        return bool(self.project.outputs.interval) or any(target.kind.is_report for target in self.targets)

    @property
    def outputs(self) -> list[Output]:
        """A camera's earlier clips cannot be made again, so they always stay."""
        force, may_be_live = self.project.permissions.force, not is_recording(self.source)
        return [Output(each, force, continues=each.kind is CLIPS and may_be_live) for each in self.targets]

    @property
    def reads(self) -> list[str]:
        """All that no output may replace."""
        videos = [video.path for video in self.stored.videos] if self.stored else []
        pictures = [name for each in (self.source, *videos) for name in pictures_of(each)]
        return [self.source, *videos, *pictures, *files_named(self.project.input, *self.project.specs)]


def plan(project: Project) -> list[Job]:
    """A job for each input. Refuses options without effect, and outputs whose names collide."""
    if not project.sources:
        raise UsageError("The project has no source; name one.")
    project = project.without_idle(refuse=True)
    own: dict[str, Project] = {}
    for each in project.inputs:
        shared = project.for_input(each)  # by the files of a folder, which then share their passes
        for source in sources_of(from_environment(each.source), shared):
            if own.setdefault(source, shared).input != shared.input:
                raise UsageError(f"{public_name(source)} is in the project twice, with different options.")
    check_cameras(sum(map(is_surely_live, own)))
    _refuse_one_start_for_many(own)
    refuse_idle({source: its for source, its in own.items() if not is_analysis(source)})
    return checked_jobs(
        [
            _from_analysis(source, its) if is_analysis(source) else Job(source, its, number=number)
            for (source, its), number in zip(own.items(), twin_numbers(own), strict=True)
        ]
    )


def _refuse_one_start_for_many(projects: dict[str, Project]) -> None:
    """Cameras with different shapes may well have begun together."""
    for options, count in Counter(project.input for project in projects.values()).items():
        if count > 1 and options.clock and not is_pattern(options.clock):
            raise UsageError(
                f"--clock {options.clock} is the start of one recording, and there are {count}. "
                "Give a pattern that reads each file's name, such as %Y%m%d_%H%M%S."
            )


def skipped_notes(project: Project) -> list[str]:
    """What the project's folders hold besides its inputs, and which are taken as one, in words."""
    skipped = skipped_in(from_environment(each.source) for each in project.sources)
    notes = [sequence_note(from_environment(each.source), project.for_input(each)) for each in project.inputs]
    if skipped:
        notes.append(f"Skipped, as no video or image: {', '.join(skipped)}")
    return list(filter(None, notes))


def checked_jobs(jobs: list[Job]) -> list[Job]:
    for project in {id(job.project): job.project for job in jobs if not job.error}.values():
        project.checked()
    check_distinct([job.source for job in jobs], [job.targets for job in jobs])
    return _with_models(jobs)


def _with_models(jobs: list[Job]) -> list[Job]:
    """Which models run is settled once for all. An analysis that is continued keeps its own."""
    unavailable: frozenset[str] = frozenset()
    projects: dict[int, Project] = {}
    settled = []
    for job in jobs:
        if not ((job.project.find or job.project.is_hiding) and job.detects) or (
            job.stored and not job.is_analysis
        ):
            settled.append(job)
            continue
        if id(job.project) not in projects:
            project = projects[id(job.project)] = supplied(replace(job.project, unavailable=unavailable))
            unavailable = project.unavailable
        settled.append(replace(job, project=projects[id(job.project)]))
    return settled


def files_in_the_way(jobs: Sequence[Job]) -> Existing:
    return existing_files(target for job in jobs for target in job.targets)


def check_outputs(outputs: Sequence[Output], existing: Existing, jobs: Sequence[Job]) -> None:
    """Refuse if `outputs` would replace a file that `jobs` read, or one that they may not."""
    check_free(outputs, existing, (name for job in jobs for name in job.reads))


def files_named(*sections: Options) -> list[str]:
    """Those that exist."""
    names = [
        os.path.expanduser(section.given[name])  # noqa: PTH111 (Path raises on unknown users)
        for section in sections
        for name, option in section.declared.items()
        if isinstance(option.kind, File) and name in section.given
    ]
    return list(filter(os.path.isfile, names))


def fetch_models(project: Project) -> None:
    for spec in project.networks:
        from framehawk.detectors.neural.files import locate

        locate(spec)


def model_digests(project: Project) -> list[str]:
    paths = list(map(Path, files_named(*project.specs)))
    if any(spec.is_network for spec in project.specs):  # the bundled network may change with a release
        paths += sorted(bundled("models").glob("*.onnx"))
    for spec in project.networks:
        if spec.model not in CATALOGUE:  # whose files are fixed, so that a recount need not import ONNX
            from framehawk.detectors.neural.files import further_files

            paths += further_files(spec)
    try:
        return [_digest(path.absolute(), path.stat().st_mtime_ns, path.stat().st_size) for path in paths]
    except OSError as error:
        raise ModelError(f"Cannot read {error.filename}: {error.strerror}.") from error


@lru_cache(maxsize=64)
def _digest(path: Path, _modified: int, _size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _from_analysis(source: str, typed: Project) -> Job:
    """The stored project holds, under whatever was asked for now."""
    try:
        with Store.open(Path(source)) as store:
            stored = store.description
            project = Job(source, stored.project_under(typed), stored).project.without_idle(refuse=typed)
            if typed.permissions.resume and not stored.is_complete:
                return _continuation(source, stored, project)
            lacking = Recall(store, project.passes).lacking
            hides_as_stored = stored.project.is_hiding and project.hiding.words == stored.project.hiding.words
            if lacking and hides_as_stored and not _gives_pictures(Job(source, project, stored)):
                as_stored = replace(project, searches_further=False)
                project = project if searches_lacking(stored, as_stored.passes) else as_stored
    except SourceError as error:
        return Job(source, typed, error=str(error))
    if lacking and not project.is_hiding:  # what is to be hidden is sought in any case
        threshold = "another" if any(spec.tiles for spec in stored.project.networks) else "a lower"
        held = shlex.join(_words_held(stored))
        raise UsageError(
            f"{source} holds only what {held} finds. For other detectors or options, "
            f"or {threshold} threshold, run {stored.name} again."
        )
    return Job(source, project, stored)


def _gives_pictures(job: Job) -> bool:
    """Whether an analysis's frames may be seen: in an output or, without any, by a program."""
    assert job.stored
    kinds = [target.kind for target in job.targets]
    shown = any(kind.needs_pixels or kind.shows_frame or kind in (CLIPS, ANALYSIS) for kind in kinds)
    return bool((shown or not kinds) and job.stored.find_video(job.source))


def _continuation(source: str, stored: Description, project: Project) -> Job:
    if not (video := stored.find_video(source)):
        raise SourceError(f"{source} cannot be continued, as {stored.name} is not where it was.")
    project = project.changed(**stored.span.given, output=[source, *project.outputs.output])
    return Job(video, project.for_input(Input(video, project.input)), stored)


def _words_held(stored: Description) -> Iterator[str]:
    """With each model and threshold, also where they are the defaults."""
    yield from ("--find", ",".join(stored.project.find)) if stored.project.find else ()
    for place, (_, spec, is_followed) in enumerate(stored.project.passes):
        if spec:
            spec = spec.with_weak() if is_followed else spec
            settled, named = stored.settled(spec, place), (spec.model_option, *spec.filters)
            spec = spec.changed(**{name: value for name in named if (value := getattr(settled, name))})
            yield from (
                spec.without("find", "classes", "suppress_across") if stored.project.find else spec
            ).words()
