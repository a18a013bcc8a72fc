"""Takes one source's records through tracking, counting and the planning of covers."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from framehawk.analysis.counting import Counter
from framehawk.analysis.covers.planner import CoverPlanner
from framehawk.analysis.scaling import Scaling
from framehawk.detections import Detections
from framehawk.errors import FramehawkError
from framehawk.project.project import Project
from framehawk.project.shapes import Layout
from framehawk.project.specs import Passes
from framehawk.record import Record

if TYPE_CHECKING:
    from framehawk.analysis.tracking.identities import Identities

Size = tuple[int, int]


def analysed(
    records: Iterable[Record],
    project: Project,
    first_wh: Size,
    hindsight: bool,
    counter: Counter | None = None,
    review: Callable[[Iterable[Record]], Iterable[Record]] = iter,
) -> Iterator[Record]:
    """With `hindsight`, ids and covers also reach backwards, so records come out later.

    Counting comes last, so that the `counter` has seen just the records that were taken.
    """
    layout = project.layout.in_pixels(first_wh)
    if project.is_tracking:
        records = tracked(records, project.passes, first_wh, hindsight)
    if project.is_covering:
        records = review(planned(records, project, first_wh, hindsight))
    if project.is_tracking:
        counter = counter or Counter(first_wh, project.analysis.anchor)
        records = (counted(record, counter, layout) for record in records)
    return iter(records)


def planned(records: Iterable[Record], project: Project, first_wh: Size, hindsight: bool) -> Iterator[Record]:
    planner = CoverPlanner(project, first_wh)
    looks_back = hindsight and project.is_hiding
    return planner.plan_with_hindsight(records) if looks_back else map(planner.plan, records)


def tracked(records: Iterable[Record], passes: Passes, first_wh: Size, hindsight: bool) -> Iterator[Record]:
    """Either all records have their tracks already, from a stored analysis, or none has."""
    identities = None
    try:
        for record in records:
            if record.tracks:
                yield record
            else:
                yield from (identities := identities or new_identities(passes, first_wh, hindsight)).add(
                    record
                )
    except FramehawkError:  # the frames before it are still good
        yield from identities.finish() if identities else ()
        raise
    yield from identities.finish() if identities else ()


def new_identities(passes: Passes, first_wh: Size, hindsight: bool) -> "Identities":
    from framehawk.analysis.tracking.identities import Identities  # slow to import

    return Identities(passes, first_wh, hindsight)


def counted(record: Record, counter: Counter, layout: Layout) -> Record:
    first_wh = counter.first_wh
    assert record.tracks
    counts = counter.update(on_first_frame(record, first_wh), record.tracks, record.time, layout)
    if record.size_wh != first_wh:
        counts = Scaling.between(first_wh, record.size_wh).counts(counts)
    return record._replace(counts=counts)


def on_first_frame(record: Record, first_wh: Size) -> Detections:
    """Shapes are kept in its pixels, so that they carry on when the source changes its size."""
    found = record.detections
    if record.size_wh == first_wh:
        return found
    scaling = Scaling.between(first_wh, record.size_wh)
    return found.changed(xyxy=np.divide(found.xyxy, scaling.xyxy, dtype=np.float32))
