"""Counts the visits to one zone, and how long they last."""

from dataclasses import dataclass

import cv2
import numpy as np

from framehawk.analysis.lines import CLEARANCE, Place
from framehawk.project.shapes import Coordinates

GRACE = 0.5  # seconds outside after which a return is a new visit


@dataclass(slots=True)
class Visit:
    entered: float
    last_inside: float
    counted: float | None = None  # the seconds of it that are in the totals; None until its track has an id


class Zone:
    def __init__(self, corners: Coordinates) -> None:
        self._outline = np.array(corners, np.float32).reshape(-1, 2)
        xs, ys = corners[::2], corners[1::2]
        self._bounds = min(xs), min(ys), max(xs), max(ys)
        points = list(zip(ys, xs, strict=True))
        ends = map(sorted, zip(points, points[1:] + points[:1], strict=True))
        self._edges = [(x, top, to_x, bottom) for (top, x), (bottom, to_x) in ends]  # each runs downward
        self.visits = 0
        self.total_dwell = self.longest_dwell = 0.0
        self._open: dict[int, Visit] = {}  # by track
        self._last: dict[int, tuple[float, float, float]] = {}  # each track's last point, and its time

    def step(self, track: int, place: Place, time: float, counts: bool) -> tuple[Visit | None, Visit | None]:
        """The track's visit if it is inside, and the one that this ends. Unless it `counts`, totals wait."""
        x, y, width, height = place
        last_x, last_y, last_time = self._last.get(track) or (x, y, time)
        self._last[track] = x, y, time
        visit, (left, top, right, bottom) = self._open.get(track), self._bounds
        is_far = (x < left > last_x) or (x > right < last_x) or (y < top > last_y) or (y > bottom < last_y)
        if not is_far and self.contains(x, y):
            visit = visit or self._open.setdefault(track, Visit(time, time))
            visit.last_inside = time
            if counts:
                self._count(visit)
            return visit, None
        if not (is_far or visit) and (shares := self._meetings(complex(last_x, last_y), complex(x, y))):
            # It has stepped over the zone between two frames.
            times = (last_time + share * (time - last_time) for share in (min(shares), max(shares)))
            visit = self._open[track] = Visit(*times)
        if visit and counts:
            self._count(visit)
            if time - visit.last_inside > GRACE and self._distance(x, y) > CLEARANCE * min(width, height):
                return None, self._open.pop(track)
        return None, None

    def contains(self, x: float, y: float) -> bool:
        """With its outline. OpenCV's test would give up the GIL for every object in every frame."""
        is_inside = False
        for from_x, top, to_x, bottom in self._edges:
            if top <= y <= bottom:
                turn = (x - from_x) * (bottom - top) - (y - top) * (to_x - from_x)
                if turn == 0 and (top < bottom or from_x <= x <= to_x):
                    return True
                if turn < 0 and y < bottom:
                    is_inside = not is_inside
        return is_inside

    def visit_of(self, track: int) -> Visit | None:
        """The one that is open, if it has been counted."""
        visit = self._open.get(track)
        return visit if visit and visit.counted is not None else None

    def end(self, track: int) -> None:
        self._open.pop(track, None)
        self._last.pop(track, None)

    def _count(self, visit: Visit) -> None:
        dwell = visit.last_inside - visit.entered
        if visit.counted is None:
            self.visits, visit.counted = self.visits + 1, 0.0
        self.total_dwell += dwell - visit.counted
        if dwell > self.longest_dwell:
            self.longest_dwell = dwell
        visit.counted = dwell

    def _distance(self, x: float, y: float) -> float:
        return abs(cv2.pointPolygonTest(self._outline, (x, y), True))

    def _meetings(self, start: complex, end: complex) -> list[float]:
        """At which shares of the way between two points it meets the outline."""
        shares, way = [], (end - start).conjugate()
        for from_x, top, to_x, bottom in self._edges:
            corner, edge = complex(from_x, top), complex(to_x - from_x, bottom - top)
            if turn := (way * edge).imag:
                offset = (corner - start).conjugate()
                share, along_edge = (offset * edge).imag / turn, (offset * (end - start)).imag / turn
                if 0 <= share <= 1 and 0 <= along_edge <= 1:
                    shares.append(share)
        return shares
