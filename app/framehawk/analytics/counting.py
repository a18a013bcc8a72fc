"""Counts line crossings and zone visits. An object is where the centre of its box is."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from framehawk.analytics.tracker import NO_ID, Tracker
from framehawk.detections import Detections
from framehawk.result import Counts, Crossing, LineCount, ZoneCount
from framehawk.settings.analytics import AnalyticsOptions, Coordinates

CLEARANCE = 0.2  # of an object's extent: how far past a line its centre must be to count as across
ZONE_GRACE = 0.5  # seconds outside after which a return is a new visit
SWEEP_FRAMES = 64  # how often the state of ended tracks is dropped


class _Object(NamedTuple):
    track: int
    x: float
    y: float
    width: float
    height: float


@dataclass(slots=True)
class _Approach:
    """One track, in the coordinates of one line."""

    across: float
    along: float
    side: int = 0  # where it last stood clear of the line: 1 to the right, -1 to the left
    between_ends: bool = False  # whether it last met the line between its two points


class _Line:
    def __init__(self, xyxy: Coordinates) -> None:
        self._xyxy = xyxy
        self._length = math.dist(xyxy[:2], xyxy[2:])
        self._heading = (xyxy[2] - xyxy[0]) / self._length, (xyxy[3] - xyxy[1]) / self._length
        self._totals = {"in": 0, "out": 0}
        self.by_track: dict[int, _Approach] = {}

    def count(self) -> LineCount:
        return LineCount(self._xyxy, self._totals["in"], self._totals["out"])

    def crossings(self, objects: list[_Object]) -> Iterator[tuple[int, Literal["in", "out"]]]:
        (first_x, first_y), (cos, sin) = self._xyxy[:2], self._heading
        for row, (track, x, y, width, height) in enumerate(objects):
            if track == NO_ID:
                continue
            across = (y - first_y) * cos - (x - first_x) * sin
            along = (x - first_x) * cos + (y - first_y) * sin
            state = self.by_track.get(track) or self.by_track.setdefault(track, _Approach(across, along))
            if (across > 0) != (state.across > 0):
                met = state.along + (along - state.along) * state.across / (state.across - across)
                state.between_ends = 0 <= met <= self._length
            state.across, state.along = across, along
            if abs(across) > CLEARANCE * (abs(sin) * width + abs(cos) * height):
                side = 1 if across > 0 else -1
                if state.side == -side and state.between_ends:
                    direction: Literal["in", "out"] = "in" if side > 0 else "out"
                    self._totals[direction] += 1
                    yield row, direction
                state.side = side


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

    def count(self, objects: list[_Object], time: float) -> ZoneCount:
        occupancy, dwell = 0, {}
        for row, (track, x, y, width, height) in enumerate(objects):
            depth = cv2.pointPolygonTest(self._outline, (x, y), measureDist=True)
            visit = self.by_track.get(track)
            if depth < 0:
                is_clear = -depth > CLEARANCE * min(width, height)
                if visit and is_clear and time - visit.last_inside > ZONE_GRACE:
                    del self.by_track[track]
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
            self._corners, occupancy, self._visits, self._total_dwell, self._longest_dwell, dwell
        )


class Counter:
    """A line or zone keeps its totals for as long as it stays among the options."""

    def __init__(self) -> None:
        self._lines: dict[Coordinates, _Line] = {}
        self._zones: dict[Coordinates, _Zone] = {}
        self._frames = 0

    def update(self, found: Detections, time: float, tracker: Tracker, options: AnalyticsOptions) -> Counts:
        self._lines = {shape: self._lines.get(shape) or _Line(shape) for shape in options.line}
        self._zones = {shape: self._zones.get(shape) or _Zone(shape) for shape in options.zone}
        if not self._lines and not self._zones:
            return Counts(tracker.distinct)
        assert found.tracker_id is not None
        objects = [
            _Object(track, (left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
            for track, (left, top, right, bottom) in zip(
                found.tracker_id.tolist(), found.xyxy.tolist(), strict=True
            )
        ]
        crossings = tuple(
            Crossing(row, number, direction)
            for number, shape in enumerate(options.line)
            for row, direction in self._lines[shape].crossings(objects)
        )
        lines = tuple(self._lines[shape].count() for shape in options.line)
        zones = tuple(self._zones[shape].count(objects, time) for shape in options.zone)
        self._frames += 1
        if self._frames % SWEEP_FRAMES == 0:
            self._drop_ended(tracker.living_ids())
        return Counts(tracker.distinct, lines, zones, crossings)

    def _drop_ended(self, living: set[int]) -> None:
        shapes: list[_Line | _Zone] = [*self._lines.values(), *self._zones.values()]
        for shape in shapes:
            for track in shape.by_track.keys() - living:
                del shape.by_track[track]
