"""Takes one source's records through tracking, counting and the planning of covers."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from framehawk.analysis.counting import Counter
from framehawk.analysis.covers import CoverPlanner
from framehawk.analysis.scaling import Scaling
from framehawk.analysis.tracker import Tracker
from framehawk.detections import Detections
from framehawk.project.project import Project
from framehawk.project.shapes import Layout
from framehawk.record import Record

Size = tuple[int, int]


def analysed(
    records: Iterable[Record],
    project: Project,
    first_wh: Size,
    hindsight: bool,
    counter: Counter | None = None,
    review: Callable[[Iterable[Record]], Iterable[Record]] = iter,
) -> Iterator[Record]:
    """With `hindsight`, covers also reach backwards, so records come out later.

    Counting comes last, so that the `counter` has seen just the records that were taken.
    """
    layout = project.layout.in_pixels(first_wh)
    if project.is_tracking:
        records = _with_ids(records, first_wh)
    if project.is_covering:
        records = review(planned(records, project, first_wh, hindsight))
    if project.is_tracking:
        counter = counter or Counter(first_wh, project.analysis.anchor)
        records = (counted(record, counter, layout) for record in records)
    return iter(records)


def planned(records: Iterable[Record], project: Project, first_wh: Size, hindsight: bool) -> Iterator[Record]:
    planner = CoverPlanner(first_wh, project.is_hiding, project.layout.in_pixels(first_wh).cover)
    looks_back = hindsight and planner.anonymize
    return planner.plan_with_hindsight(records) if looks_back else map(planner.plan, records)


def tracked(record: Record, tracker: Tracker, first_wh: Size) -> Record:
    ids = tracker.ids_for(_on_first_frame(record, first_wh), record.time)
    return record._replace(detections=record.detections.changed(tracker_id=ids))


def counted(record: Record, counter: Counter, layout: Layout) -> Record:
    first_wh = counter.first_wh
    counts = counter.update(_on_first_frame(record, first_wh), record.time, layout)
    if record.size_wh != first_wh:
        counts = Scaling.between(first_wh, record.size_wh).counts(counts)
    return record._replace(counts=counts)


def _with_ids(records: Iterable[Record], first_wh: Size) -> Iterator[Record]:
    """Either all records have their ids already, from a stored analysis, or none has."""
    tracker = None
    for record in records:
        if record.detections.tracker_id is None:
            record = tracked(record, tracker := tracker or Tracker(), first_wh)
        yield record


def _on_first_frame(record: Record, first_wh: Size) -> Detections:
    """Tracks and shapes are kept in its pixels, so that they carry on when the source changes its size."""
    found = record.detections
    if record.size_wh == first_wh:
        return found
    scaling = Scaling.between(first_wh, record.size_wh)
    return found.changed(xyxy=np.divide(found.xyxy, scaling.xyxy, dtype=np.float32))
