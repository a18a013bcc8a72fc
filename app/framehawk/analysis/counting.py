"""Counts line crossings and zone visits, and tells each as an event."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from framehawk.analysis.anchors import depths_of
from framehawk.analysis.repeats import repeats_of
from framehawk.analysis.tracker import NO_ID, PATIENCE
from framehawk.detections import Detections
from framehawk.project.shapes import Coordinates, Layout
from framehawk.record import Counts, Crossing, Event, LineCount, ZoneCount

CLEARANCE = 0.2  # of an object's extent: how far past a line its centre must be to count as across
ZONE_GRACE = 0.5  # seconds outside after which a return is a new visit
SWEEP_FRAMES = 64  # how often the state of ended tracks is dropped

# Row, track, centre and size. A plain tuple, as an hour of video has a million of them.
_Object = tuple[int, int, float, float, float, float]


@dataclass(slots=True)
class _Approach:
    """One track, in the coordinates of one line."""

    across: float
    along: float
    side: int = 0  # where it last stood clear of the line: 1 to the right, -1 to the left
    between_ends: bool = False  # whether it last met the line between its two points


class _Line:
    def __init__(self, xyxy: Coordinates) -> None:
        self._start = xyxy[:2]
        self._length = math.dist(xyxy[:2], xyxy[2:])
        self._heading = (xyxy[2] - xyxy[0]) / self._length, (xyxy[3] - xyxy[1]) / self._length
        self.totals = {"in": 0, "out": 0}
        self.by_track: dict[int, _Approach] = {}

    def crossings(self, objects: list[_Object], number: int) -> list[Crossing]:
        (first_x, first_y), (cos, sin), by_track = self._start, self._heading, self.by_track
        crossings = []
        for row, track, x, y, width, height in objects:
            if track == NO_ID:
                continue
            across = (y - first_y) * cos - (x - first_x) * sin
            along = (x - first_x) * cos + (y - first_y) * sin
            state = by_track.get(track) or by_track.setdefault(track, _Approach(across, along))
            if (across > 0) != (state.across > 0):
                met = state.along + (along - state.along) * state.across / (state.across - across)
                state.between_ends = 0 <= met <= self._length
            state.across, state.along = across, along
            side = 1 if across > 0 else -1
            if side != state.side and abs(across) > CLEARANCE * (abs(sin) * width + abs(cos) * height):
                if state.side and state.between_ends:
                    direction: Literal["in", "out"] = "in" if side > 0 else "out"
                    self.totals[direction] += 1
                    crossings.append(Crossing(row, number, direction))
                state.side = side
        return crossings


@dataclass(slots=True)
class _Visit:
    entered: float
    last_inside: float


class _Zone:
    def __init__(self, corners: Coordinates) -> None:
        self._corners = corners
        self._outline = np.array(corners, np.float32).reshape(-1, 2)
        self._visits = 0
        self._total_dwell = self._longest_dwell = 0.0
        self.by_track: dict[int, _Visit] = {}

    def count(
        self, objects: list[_Object], time: float, name: str, ended: list[tuple[str, int, _Visit]]
    ) -> ZoneCount:
        occupancy, dwell = 0, {}
        for row, track, x, y, width, height in objects:
            depth = cv2.pointPolygonTest(self._outline, (x, y), True)
            visit = self.by_track.get(track)
            if depth < 0:
                if (
                    visit
                    and -depth > CLEARANCE * min(width, height)
                    and time - visit.last_inside > ZONE_GRACE
                ):
                    ended.append((name, track, self.by_track.pop(track)))
                continue
            occupancy += 1
            if track == NO_ID:
                continue
            if visit is None:
                visit = self.by_track[track] = _Visit(time, time)
                self._visits += 1
            self._total_dwell += time - visit.last_inside
            visit.last_inside = time
            dwell[row] = time - visit.entered
        self._longest_dwell = max([self._longest_dwell, *dwell.values()])
        return ZoneCount(
            self._corners, occupancy, self._visits, self._total_dwell, self._longest_dwell, dwell, name
        )


class Counter:
    """Needs only the detections with their ids. A shape keeps its totals while it stays in the layout."""

    def __init__(self, first_wh: tuple[int, int], anchor: str | None = None) -> None:
        self.first_wh, self.anchor = first_wh, anchor
        self._layout = Layout()
        self._lines: dict[tuple[str, Coordinates], _Line] = {}
        self._zones: dict[tuple[str, Coordinates], _Zone] = {}
        self._seen: dict[int, Event] = {}  # by track
        self._tracks = self._frames = 0

    def update(self, found: Detections, time: float, layout: Layout) -> Counts:
        if layout is not self._layout:
            self._arrange(layout)
        assert found.tracker_id is not None
        tracks = found.tracker_id.tolist()
        self._tracks = max([self._tracks, *tracks])  # ids count from 1
        classes, boxes = found.class_id.tolist(), found.xyxy.tolist()
        for track, class_id in zip(tracks, classes, strict=True):
            if track != NO_ID:
                start = self._seen[track].start if track in self._seen else time
                self._seen[track] = Event("appearance", "", found.class_names[class_id], track, start, time)
        repeats = repeats_of(found)

        def objects(anchor: str | None) -> list[_Object]:
            depths = depths_of(found.class_names, anchor)
            return [
                (
                    row,
                    tracks[row],
                    (left + right) / 2,
                    top + depths[classes[row]] * (bottom - top),
                    right - left,
                    bottom - top,
                )
                for row, (left, top, right, bottom) in enumerate(boxes)
                if row not in repeats
            ]

        crossings, lines, events = [], [], []
        for number, ((name, xyxy), line) in enumerate(self._lines.items()):
            for crossing in line.crossings(objects(self.anchor or "centre"), number):
                crossings.append(crossing)
                seen = self._seen[tracks[crossing.row]]
                events.append(Event("crossing", name, seen.label, seen.track, time, time, crossing.direction))
            lines.append(LineCount(xyxy, line.totals["in"], line.totals["out"], name))
        ended: list[tuple[str, int, _Visit]] = []
        zones = [
            zone.count(objects(self.anchor), time, name, ended) for (name, _), zone in self._zones.items()
        ]
        events += [self._visit(*each) for each in ended]
        self._frames += 1
        if self._frames % SWEEP_FRAMES == 0:
            events += self._ended([track for track, seen in self._seen.items() if time - seen.end > PATIENCE])
        return Counts(self._tracks, tuple(lines), tuple(zones), tuple(crossings), tuple(events))

    def open_events(self) -> list[Event]:
        """The visits and appearances that last until now, for when the input ends."""
        return [event for track in self._seen for event in self._open_events(track)]

    def _open_events(self, track: int) -> list[Event]:
        visits = [(name, zone.by_track.get(track)) for (name, _), zone in self._zones.items()]
        return [*(self._visit(name, track, visit) for name, visit in visits if visit), self._seen[track]]

    def _visit(self, name: str, track: int, visit: _Visit) -> Event:
        return Event("visit", name, self._seen[track].label, track, visit.entered, visit.last_inside)

    def _arrange(self, layout: Layout) -> None:
        """A shape is known by its place, as its name may shift when an earlier one is removed."""
        lines = {place: line for (_, place), line in self._lines.items()}
        zones = {place: zone for (_, place), zone in self._zones.items()}
        self._layout, layout = layout, layout.in_pixels(self.first_wh)
        self._lines = {(name, place): lines.pop(place, _Line(place)) for name, place, _ in layout.line}
        self._zones = {(name, place): zones.pop(place, _Zone(place)) for name, place, _ in layout.zone}

    def _ended(self, tracks: list[int]) -> list[Event]:
        shapes: list[_Line | _Zone] = [*self._lines.values(), *self._zones.values()]
        events = [event for track in tracks for event in self._open_events(track)]
        for track in tracks:
            del self._seen[track]
            for shape in shapes:
                shape.by_track.pop(track, None)
        return events
