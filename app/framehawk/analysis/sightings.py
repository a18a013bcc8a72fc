"""All tracked boxes of a file in arrays, from which a new shape's events are had without reading it again."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.anchors import depths_of
from framehawk.analysis.lines import CLEARANCE, NEAR, STRIDE, Line, Place
from framehawk.analysis.scaling import on_first_frame
from framehawk.analysis.zones import Zone
from framehawk.project.shapes import Coordinates, Shape
from framehawk.record import NO_ID, Event, Record

CHUNK_FRAMES = 128  # that are turned into arrays at a time; more would keep the garbage collector busy
MEMORY = 2  # boxes before the present one that a shape remembers of a track
SAFETY = 1.0  # pixels, against rounding
DEEP = 5  # pixels: the side of a square around a point that must lie in a zone, to be sure that it does

Step = tuple[float, Place, bool]  # a box's time, its place, and whether its track has an id by then


class Sightings:
    """It gives the events that a `Counter` would, but shows a shape only the boxes that can change them."""

    def __init__(self, records: Iterable[Record], first_wh: tuple[int, int]) -> None:
        """`records` have their tracks."""
        self._first_wh = first_wh
        self._class_names: tuple[str, ...] = ()
        self._ended: set[int] = set()
        frames: list[tuple[int, float]] = []
        chunks = [(np.zeros((0, 4), np.float32), np.zeros((0, 4), np.int32))]
        records = iter(records)
        while chunk := list(islice(records, CHUNK_FRAMES)):
            chunks.append(self._arrays(chunk, len(frames)))
            frames += [(record.frame, record.time) for record in chunk]
        self.frames = np.array([frame for frame, _ in frames], int)
        self.times = np.array([time for _, time in frames], float)
        boxes, table = map(np.concatenate, zip(*chunks, strict=True))
        # By object and then by time. Of several boxes on one object, the first counts.
        keys = np.where(table[:, 3] < 0, -1, table[:, 3].astype(np.int64) * len(frames) + table[:, 0])
        keys, rows = np.unique(keys, return_index=True)
        self._boxes, table = boxes[rows[keys >= 0]], table[rows[keys >= 0]]
        self._moments, self._ids, self._classes, self._serials = table.T
        self._edges = np.flatnonzero(np.diff(self._serials, prepend=-1, append=-1))  # of each object's rows
        self._firsts = np.repeat(self._edges[:-1], np.diff(self._edges))  # for each row, its object's first
        self._has_id = self._so_far(self._ids != NO_ID) > 0

    def appearances(self) -> list[Event]:
        return [appearance for appearance, _ in self._objects()]

    def crossings(self, shape: Shape, anchor: str | None, give_up: Callable[[], bool] = bool) -> list[Event]:
        """`shape` is in pixels."""
        places, line = self._places(anchor or "centre"), Line(shape.coordinates, self._first_wh)
        needed = self._at_changes(_sides(places, shape.coordinates)) | self._at_first_strides(places)
        events = []
        for appearance, row, steps in self._ways(places, needed, give_up):
            line.begin(0, steps[0][1], was_there=self._moments[row] == 0)
            passes = [
                (time, way) for time, place, counts in steps if (way := line.step(0, place, time, counts))
            ]
            if way := line.end(0, counts=self._serials[row] in self._ended):
                passes.append((appearance.end, way))
            crossing = appearance._replace(kind="crossing", name=shape.name)
            events += [crossing._replace(start=time, end=time, direction=way) for time, way in passes]
        return events

    def visits(self, shape: Shape, anchor: str | None, give_up: Callable[[], bool] = bool) -> list[Event]:
        """`shape` is in pixels."""
        places, zone = self._places(anchor), Zone(shape.coordinates)
        needed = self._at_changes(_regions(places, shape.coordinates, self._first_wh))
        events = []
        for appearance, _, steps in self._ways(places, needed, give_up):
            visits = [zone.step(0, place, time, counts)[1] for time, place, counts in steps]
            events += [
                appearance._replace(kind="visit", name=shape.name, start=visit.entered, end=visit.last_inside)
                for visit in filter(None, [*visits, zone.visit_of(0)])
            ]
            zone.end(0)
        return events

    def _arrays(self, records: list[Record], first: int) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
        """The boxes, and for each the place of its frame, its id, its class and its serial."""
        self._class_names = records[0].detections.class_names
        tracks = [record.tracks for record in records if record.tracks]
        self._ended.update(serial for each in tracks for serial in each.ended)
        table = np.concatenate([each.table for each in tracks]).astype(np.int32)
        table[:, 0] = np.repeat(np.arange(first, first + len(records)), [len(each.table) for each in tracks])
        boxes = [on_first_frame(each.detections, each.size_wh, self._first_wh).xyxy for each in records]
        return np.concatenate(boxes), table

    def _objects(self) -> Iterator[tuple[Event, range]]:
        """Those that got an id, with their rows."""
        for first, end in pairwise(self._edges.tolist()):
            named = first + int(self._has_id[first:end].argmax())
            if (track := int(self._ids[named])) != NO_ID:
                times = self.times[self._moments[[first, end - 1]]].tolist()
                label = self._class_names[self._classes[named]]
                yield Event("appearance", "", label, track, *times), range(first, end)

    def _ways(
        self, places: NDArray[np.float64], needed: NDArray[np.bool_], give_up: Callable[[], bool]
    ) -> Iterator[tuple[Event, int, list[Step]]]:
        """Each object's appearance, its first row, and its needed boxes."""
        for appearance, own in self._objects():
            if give_up():
                return
            rows = own.start + np.flatnonzero(needed[own.start : own.stop])
            columns = self.times[self._moments[rows]], places[:, rows].T, self._has_id[rows]
            yield appearance, own.start, list(zip(*(column.tolist() for column in columns), strict=True))

    def _places(self, anchor: str | None) -> NDArray[np.float64]:
        """[x, y, width or height; row]"""
        left, top, right, bottom = self._boxes.T.astype(float)
        y = top + np.array(depths_of(self._class_names, anchor))[self._classes] * (bottom - top)
        return np.array(
            [(left + right) / 2, np.minimum(y, self._first_wh[1] - 1), right - left, bottom - top]
        )

    def _at_changes(self, regions: NDArray[Any]) -> NDArray[np.bool_]:
        """A box is needed in region 0, and around every change of region, object or id."""
        marks = np.array([regions, self._serials, self._has_id])
        changes = np.logical_or.reduce(np.diff(marks, prepend=-2, append=-2) != 0)
        return _widened((regions == 0) | changes[:-1] | changes[1:])

    def _at_first_strides(self, places: NDArray[np.float64]) -> NDArray[np.bool_]:
        """An object's first stride tells a line where it came from."""
        has_moved = np.logical_or(*(abs(places[:2] - places[:2, self._firsts]) > STRIDE * places[2:]))
        return _widened(has_moved & (self._so_far(has_moved) == 1))

    def _so_far(self, rows: NDArray[np.bool_]) -> NDArray[np.int64]:
        """For each row, how many of its object's are among them, up to and with itself."""
        total = np.cumsum(rows)
        return np.asarray(total - total[self._firsts] + rows[self._firsts])


def _widened(rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    wide = rows.copy()
    for shift in range(1, MEMORY + 1):
        wide[shift:] |= rows[:-shift]
        wide[:-shift] |= rows[shift:]
    return wide


def _sides(places: NDArray[np.float64], xyxy: Coordinates) -> NDArray[np.int8]:
    """1 and -1 far to the right and left of a line, and 0 near it."""
    x, y, width, height = places
    run, rise = xyxy[2] - xyxy[0], xyxy[3] - xyxy[1]
    across = ((y - xyxy[1]) * run - (x - xyxy[0]) * rise) / np.hypot(run, rise)
    return np.where(abs(across) > NEAR * np.maximum(width, height) + SAFETY, np.sign(across), 0).astype(
        np.int8
    )


def _regions(places: NDArray[np.float64], corners: Coordinates, size_wh: tuple[int, int]) -> NDArray[Any]:
    """1 to 4 well beyond one side of a zone, 5 well inside it, and 0 where it is to be seen."""
    x, y, width, height = places
    xs, ys, clear = corners[::2], corners[1::2], CLEARANCE * np.minimum(width, height) + SAFETY
    outline = np.array([xs, ys]).T.round().astype(np.int32)
    inside = cv2.fillPoly(np.zeros(size_wh[::-1], np.uint8), [outline], 1)
    cv2.polylines(inside, [outline], True, 0)
    deep = cv2.erode(inside, np.ones((DEEP, DEEP), np.uint8), borderValue=0)
    is_deep = deep[y.clip(0, size_wh[1] - 1).astype(int), x.clip(0, size_wh[0] - 1).astype(int)] > 0
    beyond = [x < min(xs) - clear, x > max(xs) + clear, y < min(ys) - clear, y > max(ys) + clear]
    return np.select([*beyond, is_deep], range(1, 6))
