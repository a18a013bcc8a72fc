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
from framehawk.jobs.interleaving import interleaved
from framehawk.jobs.job import Job, check_outputs, checked_jobs, files_in_the_way, plan, skipped_notes
from framehawk.jobs.pool import JobPool
from framehawk.jobs.runner import Runner
from framehawk.jobs.shared import SharedWriters
from framehawk.project.command import project_of
from framehawk.project.kinds import Number
from framehawk.project.options import Option
from framehawk.project.project import Project
from framehawk.result import Result
from framehawk.sources import arrays
from framehawk.sources.base import USUAL_FPS
from framehawk.sources.names import may_be_live

Sources = Spec | Project | Iterable[Spec] | Iterable[Any]
FPS = Option(USUAL_FPS, Number(0.001, 100_000), "Input", "The frame rate of arrays.", name="fps")


def run(source: Sources, **options: Any) -> Generator[Result, None, None]:
    """The result for each frame of a source, of several, of a project, or of an iterable of arrays.

    The keywords are the command line's options, such as `min_size=40`, `track=True` or
    `output=["a.jsonl", "a.mp4"]`. Frames are read and outputs written as the results are taken;
    leaving the loop early finishes the outputs. Damage in a file is reported as a warning. An input
    that cannot be read raises `SourceError` once the others are done.

    Files come one after another. Several live sources run at once, and their results are interleaved.
    """
    for name in sorted(options.keys() & {"cluster", "jobs", "resume"}):
        raise UsageError(f"run reads files one after another; for {name}=, use framehawk.batch.run_all.")
    jobs = jobs_for(source, options)
    scheduler = Scheduler(jobs[0].project.run.device)
    if sum(may_be_live(job.source) for job in jobs) > 1:
        results = _results_together(JobPool(jobs, scheduler), scheduler)  # which checks the outputs
    else:
        check_outputs([output for job in jobs for output in job.outputs], files_in_the_way(jobs), jobs)
        results = _results(jobs, scheduler)
    for job in islice((job for job in jobs if job.detects), 1):
        scheduler.load(job.project.passes)
    return results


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
    _conclude(shared.warnings, failures)


def _results_together(pool: JobPool, scheduler: Scheduler) -> Generator[Result, None, None]:
    with closing(scheduler):
        yield from interleaved(pool)
    notes = [warning for summary in pool.summaries for warning in summary.warnings()]
    _conclude([*notes, *pool.warnings], [summary.error for summary in pool.summaries if summary.error])


def _conclude(notes: list[str], failures: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)
    if failures:
        raise SourceError("\n".join(failures))
