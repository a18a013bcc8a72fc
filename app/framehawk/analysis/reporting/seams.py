"""Follows objects from one recording into the next, by where they stand, for their visits and crossings."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

from framehawk.analysis.anchors import anchor_points
from framehawk.analysis.lines import CLEARANCE, Line, Place
from framehawk.project.shapes import Shape
from framehawk.record import NO_ID, Event, Record

WINDOW = 1.0  # seconds at either end of a recording, in which an object must have been seen
REACH = 2.0  # of its sizes: how far it may have come between the two
WAY_SECONDS, WAY_STEP = 3.0, 0.1  # how much of its way is kept at either end, and how finely
LEAST_HEADWAY = 0.1  # of its extent, across a line

Step = tuple[float, ...]  # the seconds from its spot, and its `Place` in shares of the frame


class Spot(NamedTuple):
    """A track's box, in shares of the frame."""

    track: int
    time: float
    x: float  # of the centre
    y: float
    width: float
    height: float
    way: tuple[Step, ...] = ()  # from there into the recording

    @classmethod
    def from_plain(cls, plain: Sequence[Any]) -> Self:
        spot = cls(*plain)
        return spot._replace(way=tuple(map(tuple, spot.way)))

    def places(self, size_wh: tuple[int, int]) -> list[tuple[float, Place]]:
        """Its way, with the times."""
        width, height = size_wh
        return [
            (self.time + seconds, (x * width, y * height, across * width, down * height))
            for seconds, x, y, across, down in self.way
        ]

    def distance(self, other: "Spot") -> float:
        width, height = max(self.width, other.width, 1e-6), max(self.height, other.height, 1e-6)
        return math.hypot((self.x - other.x) / width, (self.y - other.y) / height)


class Passage(NamedTuple):
    """An object that goes on in the next recording."""

    label: str
    end: Spot
    start: Spot

    def count_once(
        self, shape: Shape, size_wh: tuple[int, int], earlier: Sequence[Event], later: list[Event]
    ) -> None:
        """Mends `later` where neither recording or both have its crossing of a line, which is in percent."""
        before, after = (
            [
                event
                for event in events
                if (event.kind, event.name, event.track) == ("crossing", shape.name, spot.track)
                and abs(event.start - spot.time) <= WAY_SECONDS
            ]
            for spot, events in ((self.end, earlier), (self.start, later))
        )
        if before and after and before[-1].direction == after[0].direction:
            later.remove(after[0])
            return
        crossing = self._crossing(shape, size_wh)
        if crossing and all(each.direction != crossing.direction for each in before[-1:] + after[:1]):
            later.append(crossing)

    def _crossing(self, shape: Shape, size_wh: tuple[int, int]) -> Event | None:
        """The first that its way completes after the seam."""
        ends = zip(shape.coordinates, size_wh * 2, strict=True)
        line = Line(tuple(percent * side / 100 for percent, side in ends), size_wh)
        coming, going = self.end.places(size_wh)[::-1], self.start.places(size_wh)
        for time, place in coming:
            line.step(0, place, time, True)
        for time, place in going if coming else ():
            if direction := line.step(0, place, time, True):
                corners = coming[0][1], coming[-1][1], going[0][1], going[-1][1]
                sense = (1 if direction == "in" else -1) / max(line.extent(place), 1)
                approach, leap, departure = (
                    (line.across(to) - line.across(origin)) * sense for origin, to in pairwise(corners)
                )
                # Or it may be two objects, one on either side.
                is_one = leap <= 2 * CLEARANCE or min(approach, departure) > LEAST_HEADWAY
                crossing = Event("crossing", shape.name, self.label, self.start.track, time, time, direction)
                return crossing if is_one else None
        return None


class Ends:
    """Learns from a recording's records where each track stood at its start and at its end."""

    def __init__(self, anchor: str | None) -> None:
        self._anchor = anchor or "centre"  # as for lines
        self._opening: list[Record] = []
        self._closing: deque[Record] = deque()

    def add(self, record: Record) -> None:
        if not self._opening or record.time - self._opening[0].time <= WAY_SECONDS:
            self._opening.append(record)
        self._closing.append(record)
        while record.time - self._closing[0].time > WAY_SECONDS:
            self._closing.popleft()

    def first_spots(self) -> tuple[Spot, ...]:
        return self._spots(self._opening)

    def last_spots(self) -> tuple[Spot, ...]:
        return self._spots([*reversed(self._closing)])

    def _spots(self, inwards: Sequence[Record]) -> tuple[Spot, ...]:
        spots: dict[int, Spot] = {}
        ways = defaultdict[int, list[Step]](list)
        for record in inwards:
            found = record.detections
            tracks = [] if found.tracker_id is None else found.tracker_id.tolist()
            boxes = (found.xyxy / (record.size_wh * 2)).tolist()
            points = (anchor_points(found, self._anchor) / record.size_wh).tolist()
            for track, (left, top, right, bottom), point in zip(tracks, boxes, points, strict=False):
                size = right - left, bottom - top
                if track != NO_ID and track not in spots and abs(record.time - inwards[0].time) <= WINDOW:
                    spots[track] = Spot(track, record.time, (left + right) / 2, (top + bottom) / 2, *size)
                if spot := spots.get(track):
                    way, seconds = ways[track], record.time - spot.time
                    if not way or abs(seconds - way[-1][0]) >= WAY_STEP:
                        way.append(tuple(round(number, 4) for number in (seconds, *point, *size)))
        return tuple(spot._replace(way=tuple(ways[track])) for track, spot in spots.items())


def join(
    earlier: list[Event], ends: Iterable[Spot], later: list[Event], starts: Iterable[Spot]
) -> list[Passage]:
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
    return [
        Passage(later[other].label, lasting[one], resumed[other])
        for one, other in joined.items()
        if later[other].kind == "appearance"
    ]


def _in_progress(events: list[Event], spots: Iterable[Spot]) -> dict[int, Spot]:
    """The places of the visits and appearances that last while their track is at its spot."""
    by_track = {spot.track: spot for spot in spots}
    return {
        place: spot
        for place, event in enumerate(events)
        if (spot := by_track.get(event.track)) and event.kind != "crossing"
        if event.start <= spot.time <= event.end
    }
