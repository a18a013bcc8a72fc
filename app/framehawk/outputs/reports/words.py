"""What a report says about its counts, so that it can be read without the one who made it."""

import os
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.metadata import version
from itertools import accumulate
from pathlib import PurePath

from framehawk.addresses import is_url
from framehawk.analysis.reporting.cameras import Camera
from framehawk.analysis.reporting.observation import Observation
from framehawk.analysis.reporting.tally import Series, Tally, time_at
from framehawk.project.shapes import title_of
from framehawk.project.times import DAY
from framehawk.wording import counted

HOUR = 3600
AT_THE_EDGE = 1.0  # seconds from a recording's start or end
CLOCK_ORIGINS = {
    "given": "the start that was given",
    "name": "each file's name",
    "tag": "each file's creation_time tag",
    "live": "this computer's clock",
}
UNIT_WORDS = {"day": DAY, "hour": HOUR, "minute": 60, "second": 1}
NOUNS = {"crossing": "crossing", "visit": "visit", "appearance": "object"}
METHOD = {
    "crossing": "A crossing counts in the interval in which it happened.",
    "visit": "A visit counts in the interval in which it began, with all of its dwell time. Occupancy is the "
    "number of visits in progress.",
    "appearance": "An object counts in the interval in which it was first seen. Dwell is its time in view.",
}


def camera_title(camera: Camera) -> str:
    """Its one recording, or what the names of all have in common."""
    names = [each.observation.source for each in camera.recordings]
    if len(names) == 1:
        return names[0] if is_url(names[0]) else PurePath(names[0]).name
    folder, start = os.path.split(os.path.commonprefix(names))  # noqa: RUF071 (a part of a name is wanted)
    start = re.sub(r"[\W_]*(\d{4}.*|(?<![^\W_])[^\W_]*)$", "", start)  # without a date, or half a word
    return "/".join(filter(None, [PurePath(folder).name, start])) or "All recordings"


def shape_title(shape: Series) -> str:
    if shape.kind == "appearance":
        return "Objects in view"
    noun = "line" if shape.kind == "crossing" else "zone"
    title = title_of(shape.name)
    return title.capitalize() if title != shape.name else f"{noun.capitalize()} {title}"


def duration_text(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def length_text(seconds: int) -> str:
    return next(counted(seconds // size, unit) for unit, size in UNIT_WORDS.items() if seconds % size == 0)


def span_text(start: datetime | timedelta, end: datetime | timedelta) -> str:
    if isinstance(start, timedelta) or isinstance(end, timedelta):
        return " to ".join(
            duration_text(each.total_seconds()) for each in (start, end) if isinstance(each, timedelta)
        )
    form = "%H:%M:%S" if start.second or end.second else "%H:%M"
    day = f"{end:%a %Y-%m-%d} " if end.date() != start.date() else ""
    return f"{start:%a %Y-%m-%d} {start:{form}} to {day}{end:{form}}"


def clock_words(camera: Camera) -> str:
    clocks = [each.observation.clock for each in camera.recordings if each.observation.clock]
    if not clocks and len(camera.recordings) > 1:
        return "Elapsed, with one recording after another, as their start times are not known"
    if not clocks:
        return "Elapsed from the first frame, as the start time is not known"
    ends = (datetime.fromtimestamp(time, camera.zone) for time in (camera.spans[0][0], camera.spans[-1][1]))
    offsets = ", then ".join(dict.fromkeys(f"UTC{time.isoformat(timespec='seconds')[19:]}" for time in ends))
    zone = offsets if str(camera.zone).startswith(("UTC", "Etc/UTC")) else f"{camera.zone} ({offsets})"
    origins = " and ".join(dict.fromkeys(CLOCK_ORIGINS[clock.origin] for clock in clocks))
    return f"Wall clock from {origins}, in time zone {zone}"


def camera_facts(tally: Tally) -> list[tuple[str, str]]:
    camera = tally.camera
    period = span_text(*(time_at(camera, round(time)) for time in (camera.spans[0][0], camera.spans[-1][1])))
    video = duration_text(sum(interval.video for interval in tally.intervals))
    kinds: Counter[str] = Counter(interval.coverage for interval in tally.intervals)
    lacking = [
        f"{kinds[kind]:,} {words}"
        for kind, words in (("partial", "with video for only a part"), ("no video", "without video"))
        if kinds[kind]
    ]
    intervals = f"{len(tally.intervals):,}, each {length_text(tally.length)} long"
    return [
        ("Period", period),
        ("Times", clock_words(camera)),
        ("Video", f"{video} in {counted(len(camera.recordings), 'recording')}"),
        ("Intervals", f"{intervals}; {' and '.join(lacking)}" if lacking else intervals),
    ]


def shape_facts(tally: Tally, shape: Series) -> Iterator[tuple[str, str]]:
    if shape.kind == "crossing":
        yield "Direction", _direction_words(tally.camera.recordings[0].observation, shape.name)
    if busiest := _busiest(tally, shape, 1):
        yield "Busiest interval", busiest
    if (
        tally.length < HOUR
        and HOUR % tally.length == 0
        and (hour := _busiest(tally, shape, HOUR // tally.length))
    ):
        yield "Peak hour", hour


def headline(tally: Tally, shape: Series) -> tuple[str, str]:
    """A shape's total, and a few words more."""
    total = tally.totals[shape]
    if shape.kind == "crossing":
        detail = ", ".join(
            f"{tally.totals[shape._replace(direction=way)].count:,} {way}" for way in ("in", "out")
        )
    else:
        detail = f"{total.mean_dwell or 0:,.1f} s on average, at most {total.peak_occupancy} at once"
    return _count_text(total.count, shape), detail


def counts_title(shape: Series, direction: str | None, length: int) -> str:
    nouns = f"{NOUNS[shape.kind].capitalize()}s {direction or ''}".strip()
    return f"{nouns} per {length_text(length).removeprefix('1 ')}"


def axis_form(tally: Tally) -> str | None:
    """For `strftime`: as little as tells the intervals apart. None if times are elapsed."""
    first, last = tally.intervals[0].start, tally.intervals[-1].start
    if isinstance(first, timedelta) or isinstance(last, timedelta):
        return None
    time = "%H:%M:%S" if tally.length % 60 else "%H:%M"
    return "%d %b" if tally.length == DAY else time if first.date() == last.date() else f"%d %b {time}"


def method_notes(tally: Tally) -> Iterator[str]:
    camera = tally.camera
    if cut := _cut_visits(camera):
        yield (
            f"In {camera_title(camera)}, {counted(cut, 'visit')} may have lasted longer, as a recording "
            "began or ended meanwhile."
        )
    yield from (METHOD[series.kind] for series in tally.totals)
    if any(interval.missing for interval in tally.intervals):
        yield "An interval without video has no figures. A partial one is not scaled up."


def printable(text: str) -> str:
    """A file's name may not be Unicode."""
    return text.encode(errors="backslashreplace").decode()


def settings_of(camera: Camera) -> list[tuple[str, str]]:
    settings = dict.fromkeys(setting for each in camera.recordings for setting in each.observation.settings)
    return [*settings, ("Program", f"Framehawk {version('framehawk')}")]


def _count_text(count: int, shape: Series) -> str:
    return counted(count, NOUNS[shape.kind]).replace(str(count), f"{count:,}")


def _direction_words(observation: Observation, name: str) -> str:
    left, top, right, bottom = next(line.coordinates for line in observation.shapes.line if line.name == name)
    width, height = observation.size_wh
    x, y = (top - bottom) * height, (right - left) * width
    ways = ("to the right", "to the left") if abs(x) > abs(y) else ("downward", "upward")
    inward, outward = ways if max(x, y, key=abs) > 0 else ways[::-1]
    return f"In is {inward} in the picture, and out is {outward}"


def _busiest(tally: Tally, shape: Series, intervals: int) -> str | None:
    """Of so many in a row. Several count only if each has all of its video."""
    counts = [0, *accumulate(each.count if each else 0 for each in tally.figures[shape])]
    lacking = [0, *accumulate(intervals > 1 and each.coverage != "complete" for each in tally.intervals)]
    sums = {
        first: counts[first + intervals] - counts[first]
        for first in range(len(counts) - intervals)
        if lacking[first + intervals] == lacking[first]
    }
    if len(tally.intervals) == 1 or not any(sums.values()):
        return None
    first = max(sums, key=sums.__getitem__)
    span = span_text(tally.intervals[first].start, tally.intervals[first + intervals - 1].end)
    return f"{span}, with {_count_text(sums[first], shape)}"


def _cut_visits(camera: Camera) -> int:
    spans = camera.spans if camera.zone else [(each.start, each.end) for each in camera.recordings]
    starts, ends = map(list, zip(*spans, strict=True))

    def is_near(time: float, edges: list[float]) -> bool:
        return bisect(edges, time - AT_THE_EDGE) < bisect(edges, time + AT_THE_EDGE)

    visits = (event for event in camera.events if event.kind == "visit")
    return sum(is_near(visit.start, starts) or is_near(visit.end, ends) for visit in visits)
