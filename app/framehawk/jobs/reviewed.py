"""Makes the covers of a run from an analysis those that the window shows for it."""

import threading
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from framehawk.analysis.analyser import planned
from framehawk.jobs.job import Job
from framehawk.record import Record
from framehawk.store.database import Store
from framehawk.store.recall import Recall


def as_reviewed(job: Job, is_stopped: threading.Event, records: Iterable[Record]) -> Iterable[Record]:
    """`records` have their planned covers."""
    if not (stored := job.stored):
        return records
    span = job.project.input
    is_part = span.start or span.end or span.frames or span.every != stored.span.every
    if job.is_analysis and job.project.is_hiding and is_part:
        records = _with_covers_of(_whole_plan(job, is_stopped), records)
    return map(stored.edits.applied, records) if stored.edits.all else records


def _whole_plan(job: Job, is_stopped: threading.Event) -> Iterator[Record]:
    with Store.open(Path(job.source)) as store:
        records = takewhile(lambda _: not is_stopped.is_set(), Recall(store, job.project.passes).records())
        yield from planned(records, job.project, store.description.first_wh, not store.description.is_live)


def _with_covers_of(whole: Iterator[Record], part: Iterable[Record]) -> Iterator[Record]:
    """A part alone would lack the covers that reach into it from before and after."""
    known = next(whole, None)
    for record in part:
        while known and known.frame < record.frame:
            known = next(whole, None)
        yield record._replace(planned=known.planned) if known and known.frame == record.frame else record
