"""Joins the visits that go on from one recording into the next, by where their objects stand."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from framehawk.record import NO_ID, Event, Record

WINDOW = 1.0  # seconds at either end of a recording, in which an object must have been seen
REACH = 2.0  # of its sizes: how far it may have come between the two


class Spot(NamedTuple):
    """A track's box, in shares of the frame."""

    track: int
    time: float
    x: float  # of the centre
    y: float
    width: float
    height: float

    def distance(self, other: "Spot") -> float:
        width, height = max(self.width, other.width, 1e-6), max(self.height, other.height, 1e-6)
        return math.hypot((self.x - other.x) / width, (self.y - other.y) / height)


class Ends:
    """Learns from a recording's records where each track stood at its start and at its end."""

    def __init__(self) -> None:
        self._opening: list[Record] = []
        self._closing: deque[Record] = deque()

    def add(self, record: Record) -> None:
        if not self._opening or record.time - self._opening[0].time <= WINDOW:
            self._opening.append(record)
        self._closing.append(record)
        while record.time - self._closing[0].time > WINDOW:
            self._closing.popleft()

    def first_spots(self) -> tuple[Spot, ...]:
        return _last_spots(reversed(self._opening))

    def last_spots(self) -> tuple[Spot, ...]:
        return _last_spots(self._closing)


def _last_spots(records: Iterable[Record]) -> tuple[Spot, ...]:
    spots = {}
    for record in records:
        found = record.detections
        tracks = [] if found.tracker_id is None else found.tracker_id.tolist()
        boxes = (found.xyxy / (record.size_wh * 2)).tolist()
        for track, (left, top, right, bottom) in zip(tracks, boxes, strict=False):
            place = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
            spots[track] = Spot(track, record.time, *place)
    return tuple(spot for spot in spots.values() if spot.track != NO_ID)


def join(earlier: list[Event], ends: Iterable[Spot], later: list[Event], starts: Iterable[Spot]) -> None:
    """Takes what goes on out of `earlier`, and lets it begin in `later` when it did there."""
    lasting, resumed = _in_progress(earlier, ends), _in_progress(later, starts)
    pairs = sorted(
        (earlier[one].label != later[other].label, distance, one, other)
        for one, end in lasting.items()
        for other, start in resumed.items()
        if (earlier[one].kind, earlier[one].name) == (later[other].kind, later[other].name)
        and (distance := end.distance(start)) <= REACH
    )
    joined: dict[int, int] = {}
    for *_, one, other in pairs:
        if one not in joined and other not in joined.values():
            joined[one] = other
            start, end = min(earlier[one].start, later[other].start), max(earlier[one].end, later[other].end)
            later[other] = later[other]._replace(label=earlier[one].label, start=start, end=end)
    earlier[:] = [event for place, event in enumerate(earlier) if place not in joined]


def _in_progress(events: list[Event], spots: Iterable[Spot]) -> dict[int, Spot]:
    """The places of the visits and appearances that last while their track is at its spot."""
    by_track = {spot.track: spot for spot in spots}
    return {
        place: spot
        for place, event in enumerate(events)
        if (spot := by_track.get(event.track)) and event.kind != "crossing"
        if event.start <= spot.time <= event.end
    }
