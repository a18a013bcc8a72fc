"""Cuts a camera's time line into intervals."""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from math import floor

from framehawk.analysis.reporting.cameras import Camera
from framehawk.analysis.reporting.observation import ROUNDING, Span
from framehawk.project.times import DAY

MOST_INTERVALS = 50_000  # of one camera
LONG_BREAK = 7 * DAY  # without video; a longer one is a single interval
ROUND_LENGTHS = (10, 60, 300, 900, 3600, 6 * 3600, DAY)
# The length of an interval, and up to how much time it serves when none is asked for.
USUAL_LENGTHS = ((10, 300), (60, 3600), (900, 2 * DAY), (3600, 14 * DAY))
CLOCK_CHANGE = 2 * 3600  # at most


def usual_length(camera: Camera) -> int:
    seconds = extent(camera)
    return next((length for length, reach in USUAL_LENGTHS if seconds < reach - ROUNDING), DAY)


def widened(length: int, camera: Camera, most: int = MOST_INTERVALS) -> int:
    """`length` or, if that makes more than `most` intervals, the next round one that does not."""
    least = extent(camera) / most
    return length if length >= least else next((each for each in ROUND_LENGTHS if each >= least), DAY)


def extent(camera: Camera) -> float:
    """Seconds from the first frame to the last, less the long breaks."""
    return sum(end - start for start, end in _stretches(camera))


def edges_of(camera: Camera, length: int) -> list[float]:
    """On the wall clock they count from each midnight. A day on which the clocks change has more or fewer."""
    edges: set[float] = set()
    for start, end in _stretches(camera):
        near = sorted(set(_multiples(start - length, end + length, length, camera.zone)))
        last_event = max((event.start for event in camera.events if event.start <= end), default=start)
        first = max(edge for edge in near if edge <= start)
        last = min(edge for edge in near if edge > max(end - ROUNDING, last_event, start))
        edges.update(edge for edge in near if first <= edge <= last)
    return sorted(edges)


def _stretches(camera: Camera) -> list[Span]:
    stretches = camera.spans[:1]
    for start, end in camera.spans[1:]:
        if start - stretches[-1][1] > LONG_BREAK:
            stretches.append((start, end))
        else:
            stretches[-1] = stretches[-1][0], end
    return stretches


def _multiples(start: float, end: float, length: int, zone: tzinfo | None) -> Iterator[float]:
    if zone is None:
        yield from range(floor(start / length) * length, floor(end) + length, length)
        return
    first, last = (
        datetime.fromtimestamp(time, zone).replace(tzinfo=None)
        for time in (start - CLOCK_CHANGE, end + CLOCK_CHANGE)
    )
    midnight = datetime.combine(first, datetime.min.time())
    skipped = (first - midnight).seconds // length * length
    while midnight <= last:
        for seconds in range(skipped, min(DAY, floor((last - midnight).total_seconds()) + 1), length):
            local = (midnight + timedelta(seconds=seconds)).replace(tzinfo=zone)
            once, again = local.timestamp(), local.replace(fold=1).timestamp()
            yield once
            if again > once and length < DAY:
                yield again
        midnight, skipped = midnight + timedelta(1), 0
