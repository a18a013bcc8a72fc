"""Counts a camera's events by shape, class, direction and interval."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.reporting.cameras import Camera
from framehawk.analysis.reporting.intervals import edges_of, usual_length, widened
from framehawk.analysis.reporting.observation import ROUNDING
from framehawk.record import Event

Time = datetime | timedelta  # on the wall clock, or elapsed

MOST_MISSING = 2.0  # seconds of a complete interval, as names and tags give only whole ones
MOST_MISSING_SHARE = 0.02


class Interval(NamedTuple):
    start: Time
    end: Time
    video: float  # seconds
    coverage: Literal["complete", "partial", "no video"]
    missing: float  # the share of it that has no video; 0 if it is complete


class Series(NamedTuple):
    """What is counted."""

    kind: str  # of the events
    name: str  # of the line or zone
    label: str | None  # None for all classes
    direction: str | None = None  # None for both


class Figures(NamedTuple):
    """An event counts in the interval in which it begins, with all of its dwell time.

    Occupancy is the number of visits in progress. Crossings have only a `count`.
    """

    count: int  # type: ignore[assignment]
    mean_dwell: float | None = None  # seconds
    longest_dwell: float | None = None
    mean_occupancy: float | None = None  # over the time with video
    peak_occupancy: int | None = None


class Tally(NamedTuple):
    camera: Camera
    length: int  # of an interval, in seconds
    intervals: list[Interval]
    figures: dict[Series, list[Figures | None]]  # for each interval; None without video
    totals: dict[Series, Figures]


def tally(camera: Camera, length: int | None = None) -> Tally:
    """Without a `length`, one is chosen. One that would make too many intervals is widened."""
    length = widened(length or usual_length(camera), camera)
    edges = np.array(edges_of(camera, length), float)
    starts, ends = np.transpose(camera.spans)
    video = _seconds_within(edges, starts, ends)
    events = _by_series(camera)
    figures = {series: _figures(series, own, edges, video) for series, own in events.items()}
    times = [time_at(camera, edge) for edge in edges.tolist()]
    intervals = [
        _interval(
            times[place],
            times[place + 1],
            seconds,
            whole,
            any(each[place].count for each in figures.values()),
        )
        for place, (seconds, whole) in enumerate(zip(video.tolist(), np.diff(edges).tolist(), strict=True))
    ]
    is_seen = [interval.coverage != "no video" for interval in intervals]
    return Tally(
        camera,
        length,
        intervals,
        {
            series: [each if seen else None for each, seen in zip(own, is_seen, strict=True)]
            for series, own in figures.items()
        },
        {
            series: _figures(series, own, edges[[0, -1]], video.sum(keepdims=True))[0]
            for series, own in events.items()
        },
    )


def time_at(camera: Camera, seconds: float) -> Time:
    return datetime.fromtimestamp(seconds, camera.zone) if camera.zone else timedelta(seconds=seconds)


def series_of(event: Event) -> Iterator[Series]:
    """All that it counts in."""
    for label in (event.label, None):
        for direction in dict.fromkeys((event.direction, None)):
            yield Series(event.kind, event.name, label, direction)


def most_at_once(visits: Sequence[Event]) -> int:
    starts, ends = np.array([visit.start for visit in visits]), np.array([visit.end for visit in visits])
    return int(_present(starts, starts, ends).max(initial=0))


def _by_series(camera: Camera) -> dict[Series, list[Event]]:
    """Every shape has a series for every class that any shape saw, the most frequent first."""
    shapes = camera.shapes
    counted: list[tuple[str, str, tuple[str | None, ...]]] = []
    counted += [("crossing", line.name, ("in", "out", None)) for line in shapes.line]
    counted += [("visit", zone.name, (None,)) for zone in shapes.zone]
    events = [event for event in camera.events if camera.counts(event)]
    found = defaultdict(list)
    for event in events:
        for series in series_of(event):
            found[series].append(event)
    labels = [label for label, _ in Counter(event.label for event in events).most_common()]
    return {
        (series := Series(kind, name, label, direction)): found[series]
        for kind, name, directions in counted or [("appearance", "", (None,))]
        for direction in directions
        for label in (*labels, None)
    }


def _interval(start: Time, end: Time, video: float, whole: float, has_events: bool) -> Interval:
    if video < ROUNDING and not has_events:  # a single picture takes no time
        return Interval(start, end, 0.0, "no video", 1.0)
    if whole - video <= max(min(MOST_MISSING, MOST_MISSING_SHARE * whole), ROUNDING):
        return Interval(start, end, round(video, 3), "complete", 0.0)
    return Interval(start, end, round(video, 3), "partial", round(1 - video / whole, 4))


def _figures(
    series: Series, events: Sequence[Event], edges: NDArray[Any], video: NDArray[Any]
) -> list[Figures]:
    starts, ends = np.array([event.start for event in events]), np.array([event.end for event in events])
    places = np.clip(np.searchsorted(edges, starts, "right") - 1, 0, len(video) - 1)
    counts = np.bincount(places, minlength=len(video)).tolist()
    if series.kind == "crossing":
        return list(map(Figures, counts))
    dwell = np.bincount(places, ends - starts, len(video))
    longest = np.zeros(len(video))
    np.maximum.at(longest, places, ends - starts)
    occupancy = _seconds_within(edges, starts, ends) / np.maximum(video, ROUNDING)
    # The most at once are there as one arrives, or as the interval begins.
    peaks = _present(edges[:-1], starts, ends)
    np.maximum.at(peaks, places, _present(starts, starts, ends))
    return [
        Figures(
            count, round(total / count, 3) if count else None, round(most, 3) if count else None, *present
        )
        for count, total, most, *present in zip(
            counts, dwell.tolist(), longest.tolist(), occupancy.round(3).tolist(), peaks.tolist(), strict=True
        )
    ]


def _present(times: NDArray[Any], starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    return np.searchsorted(np.sort(starts), times, "right") - np.searchsorted(np.sort(ends), times, "left")


def _seconds_within(edges: NDArray[Any], starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    """How much of these spans lies in each interval."""

    def seconds_since(times: NDArray[Any]) -> NDArray[Any]:
        times = np.sort(times - edges[0])  # small numbers keep their precision in a sum
        passed = np.searchsorted(times, edges - edges[0])
        return np.asarray(passed * (edges - edges[0]) - np.append(0, np.cumsum(times))[passed])

    return np.asarray(np.diff(seconds_since(starts) - seconds_since(ends)).clip(0))
