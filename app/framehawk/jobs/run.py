"""`framehawk.run`."""

import logging
import os
import warnings
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any

from framehawk.addresses import Spec
from framehawk.engine.scheduler import Scheduler
from framehawk.errors import SourceError, UsageError
from framehawk.jobs.job import Job, check_outputs, checked_jobs, files_in_the_way, plan, skipped_notes
from framehawk.jobs.runner import Runner, SharedWriters
from framehawk.project.command import project_of
from framehawk.project.kinds import Number
from framehawk.project.options import Option
from framehawk.project.project import Project
from framehawk.result import Result
from framehawk.sources import arrays
from framehawk.sources.base import USUAL_FPS

Sources = Spec | Project | Iterable[Spec] | Iterable[Any]
FPS = Option(USUAL_FPS, Number(0.001, 100_000), "Input", "The frame rate of arrays.", name="fps")


def run(source: Sources, **options: Any) -> Generator[Result, None, None]:
    """The result for each frame of a source, of several, of a project, or of an iterable of arrays.

    The keywords are the command line's options, such as `min_size=40`, `track=True` or
    `output=["a.jsonl", "a.mp4"]`. Frames are read and outputs written as the results are taken;
    leaving the loop early finishes the outputs. Damage in a file is reported as a warning. An input
    that cannot be read raises `SourceError` once the others are done.
    """
    for name in sorted(options.keys() & {"jobs", "resume"}):
        raise UsageError(
            f"run gives results one input after another; for {name}=, use framehawk.batch.run_all."
        )
    jobs = jobs_for(source, options)
    check_outputs([output for job in jobs for output in job.outputs], files_in_the_way(jobs), jobs)
    scheduler = Scheduler(jobs[0].project.run.device)
    for job in islice((job for job in jobs if job.detects), 1):
        scheduler.load(job.project.passes)
    return _results(jobs, scheduler)


def jobs_for(source: Sources, options: dict[str, Any]) -> list[Job]:
    if isinstance(source, Project) or _is_name(source):
        return _planned([source], options)
    items: Any = source
    arrays.check_several(items)
    if isinstance(items, Sequence) or arrays.is_array(items):
        head = list(islice(items, 1))
    else:
        head = list(islice(rest := iter(items), 1))
        items = chain(head, rest)
    if not head:
        raise UsageError(
            "A source is a path, a camera number, a URL or a project, or a list of them or of arrays."
        )
    if not _is_name(head[0]):
        arrays.check_image(head[0])
        fps = FPS.parse(options.pop("fps", FPS.default))
        project = project_of([], options).without_idle(refuse=True)
        return checked_jobs([Job(arrays.NAME, project, arrays=arrays.Arrays(items, fps))])
    if not all(map(_is_name, items := list(items))):
        raise UsageError("A list of sources holds only paths, camera numbers and URLs, or only arrays.")
    return _planned(items, options)


def _planned(sources: list[Any], options: dict[str, Any]) -> list[Job]:
    jobs = plan(project := project_of(sources, options))
    for note in skipped_notes(project):
        logging.getLogger("framehawk").warning(note)
    return jobs


def _is_name(source: Any) -> bool:
    return isinstance(source, str | int | os.PathLike)


def _results(jobs: Sequence[Job], scheduler: Scheduler) -> Generator[Result, None, None]:
    failures = []
    with closing(scheduler), SharedWriters(jobs) as shared:
        for runner in map(Runner, jobs):
            try:
                yield from runner.results(scheduler, shared)
            except SourceError as error:
                failures.append(str(error))
            for warning in runner.summary.warnings():
                warnings.warn(warning, stacklevel=2)
    for warning in shared.warnings:
        warnings.warn(warning, stacklevel=2)
    if failures:
        raise SourceError("\n".join(failures))
