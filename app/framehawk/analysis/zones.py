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
        points = list(map(complex, xs, ys))
        self._edges = [
            (start, end - start) for start, end in zip(points, points[1:] + points[:1], strict=True)
        ]
        self.visits = 0
        self.total_dwell = self.longest_dwell = 0.0
        self._open: dict[int, Visit] = {}  # by track
        self._last: dict[int, tuple[float, float, float]] = {}  # each track's last point, and its time

    def step(self, track: int, place: Place, time: float, counts: bool) -> tuple[Visit | None, Visit | None]:
        """The track's visit if it is inside, and the one that this ends. Unless it `counts`, totals wait."""
        x, y, width, height = place
        last_x, last_y, last_time = self._last.get(track, (x, y, time))
        self._last[track] = x, y, time
        visit, (left, top, right, bottom) = self._open.get(track), self._bounds
        is_far = (x < left > last_x) or (x > right < last_x) or (y < top > last_y) or (y > bottom < last_y)
        if is_far and not visit:
            return None, None
        if is_inside := self.contains(x, y):
            visit = self._extend(track, time, time)
        elif not (is_far or visit) and (shares := self._meetings(complex(last_x, last_y), complex(x, y))):
            # It has stepped over the zone between two frames.
            visit = self._extend(
                track, *(last_time + pick(shares) * (time - last_time) for pick in (min, max))
            )
        if visit and counts:
            self._count(visit)
            if time - visit.last_inside > GRACE and self._distance(x, y) > CLEARANCE * min(width, height):
                return None, self._open.pop(track)
        return (visit if is_inside else None), None

    def contains(self, x: float, y: float) -> bool:
        """With its outline. OpenCV's test would give up the GIL for every object in every frame."""
        is_inside = False
        for corner, edge in self._edges:
            offset = complex(x, y) - corner
            turned = offset * edge.conjugate()
            if turned.imag == 0 and 0 <= turned.real <= edge.real**2 + edge.imag**2 != 0:
                return True
            if (offset.imag < 0) != (offset.imag < edge.imag) and (turned.imag > 0) == (edge.imag > 0):
                is_inside = not is_inside
        return is_inside

    def visit_of(self, track: int) -> Visit | None:
        """The one that is open, if it has been counted."""
        visit = self._open.get(track)
        return visit if visit and visit.counted is not None else None

    def end(self, track: int) -> None:
        self._open.pop(track, None)
        self._last.pop(track, None)

    def _extend(self, track: int, start: float, end: float) -> Visit:
        visit = self._open.get(track) or self._open.setdefault(track, Visit(start, end))
        visit.last_inside = end
        return visit

    def _count(self, visit: Visit) -> None:
        dwell = visit.last_inside - visit.entered
        self.visits += visit.counted is None
        self.total_dwell += dwell - (visit.counted or 0)
        self.longest_dwell = max(self.longest_dwell, dwell)
        visit.counted = dwell

    def _distance(self, x: float, y: float) -> float:
        return abs(cv2.pointPolygonTest(self._outline, (x, y), True))

    def _meetings(self, start: complex, end: complex) -> list[float]:
        """At which shares of the way between two points it meets the outline."""
        shares, way = [], (end - start).conjugate()
        for corner, edge in self._edges:
            if turn := (way * edge).imag:
                offset = (corner - start).conjugate()
                share, along_edge = (offset * edge).imag / turn, (offset * (end - start)).imag / turn
                if 0 <= share <= 1 and 0 <= along_edge <= 1:
                    shares.append(share)
        return shares
