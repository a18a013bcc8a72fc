"""Takes one source's records through tracking, counting and the planning of covers."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from framehawk.analysis.counting import Counter
from framehawk.analysis.covers.planner import CoverPlanner
from framehawk.analysis.scaling import Scaling, on_first_frame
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
                identities = identities or new_identities(passes, first_wh, hindsight)
                yield from identities.add(record)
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
    found = on_first_frame(record.detections, record.size_wh, first_wh)
    counts = counter.update(found, record.tracks, record.time, layout)
    if record.size_wh != first_wh:
        counts = Scaling.between(first_wh, record.size_wh).counts(counts)
    return record.with_counts(counts)
