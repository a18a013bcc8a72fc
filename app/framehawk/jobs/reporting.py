"""Takes what one job observes to its reports."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from framehawk.addresses import is_url
from framehawk.analysis.reporting.intervals import MOST_INTERVALS
from framehawk.analysis.reporting.observation import Observation
from framehawk.errors import SourceError, UsageError
from framehawk.jobs.job import Job
from framehawk.jobs.reading import Reading
from framehawk.jobs.shared import SharedWriters
from framehawk.outputs.base import Context, Writer
from framehawk.outputs.reports.observer import Observer
from framehawk.project.times import period_seconds
from framehawk.record import Event
from framehawk.result import Result
from framehawk.sources.base import Source


class Reporting:
    def __init__(
        self, job: Job, context: Context, own: Sequence[Writer], shared: SharedWriters | None
    ) -> None:
        self._job, self._context, self._own, self._shared = job, context, own, shared
        self._observer = Observer(job.project, context, [target.kind for target in job.targets])

    def add(self, result: Result) -> None:
        if self._observer.add(result):
            self._hand_over(self._observer.observation(()))

    def finish(self, still_open: Sequence[Event], reading: Reading) -> Observation:
        """However the job ends. An error that is being raised becomes a note."""
        job, error = self._job, sys.exception()
        notes = [f"{job.name}: {note}." for note in reading.damage]
        is_cut_short = error or reading.is_stopped.is_set()
        if job.is_analysis and job.stored and not job.stored.is_complete:
            is_cut_short = True
        if isinstance(error, SourceError):
            notes.append(job.with_name(error))
        elif is_cut_short and not self._context.is_endless:
            notes.append(f"{job.name} was not analysed to its end.")
        self._hand_over(observation := self._observer.observation(still_open, notes))
        return observation

    def _hand_over(self, observation: Observation) -> None:
        for writer in self._own:
            writer.take(observation, 0)
        if self._shared:
            self._shared.take(self._job, observation, self._context)


def started_of(job: Job, reading: Reading) -> datetime | None:
    """When the source says that it began. An analysis of format 1 leaves that to its video."""
    if job.stored and job.stored.started is not None:
        return datetime.fromisoformat(job.stored.started) if job.stored.started else None
    if not reading.source and reading.open_again and job.has_reports:
        with suppress(SourceError), reading.open_again() as source:
            return source.started
    return reading.source.started if reading.source else None


def is_endless(job: Job, source: Source | None) -> bool:
    """A live source, or a pipe or a generator. A file ends, even if it does not say when."""
    if source is None or source.is_live:
        return source is not None
    return not (source.expected_frames or is_url(job.source) or Path(job.source).is_file())


def check_interval(job: Job, source: Source | None) -> None:
    interval, span = job.project.outputs.interval, job.project.input
    if interval and source and source.duration and not span.frames:
        count = (min(source.duration, span.end or source.duration) - span.start) / period_seconds(interval)
        if count > MOST_INTERVALS:
            raise UsageError(
                f"--interval {interval} cuts {job.name} into {count:,.0f} intervals, "
                f"and a report holds at most {MOST_INTERVALS:,}."
            )
