"""Counts line crossings and zone visits, and tells each as an event.

What one object adds depends only on its own boxes, its class and when it ends.
"""

from dataclasses import dataclass

from framehawk.analysis.anchors import depths_of
from framehawk.analysis.lines import Direction, Line, Place
from framehawk.analysis.zones import Visit, Zone
from framehawk.detections import Detections
from framehawk.project.shapes import Coordinates, Layout
from framehawk.record import NO_ID, Counts, Crossing, Event, LineCount, Tracks, ZoneCount


@dataclass(slots=True)
class _Object:
    start: float
    end: float
    id: int = NO_ID
    label: str = ""

    def crossing(self, name: str, direction: Direction) -> Event:
        return Event("crossing", name, self.label, self.id, self.end, self.end, direction)

    def visit(self, name: str, visit: Visit) -> Event:
        return Event("visit", name, self.label, self.id, visit.entered, visit.last_inside)


# Each object in a frame, by its serial: its row, itself, and whether this is its first sighting.
_Present = dict[int, tuple[int, _Object, bool]]


class Counter:
    """Needs only the detections and their tracks. A shape keeps its totals while it stays in the layout."""

    def __init__(self, first_wh: tuple[int, int], anchor: str | None = None) -> None:
        self.first_wh, self.anchor = first_wh, anchor
        self._layout = Layout()
        self._lines: dict[tuple[str, Coordinates], Line] = {}
        self._zones: dict[tuple[str, Coordinates], Zone] = {}
        self._objects: dict[int, _Object] = {}  # by serial
        self._ids = 0
        self._is_first_frame = True

    def update(self, found: Detections, tracks: Tracks, time: float, layout: Layout) -> Counts:
        """`found` is in pixels of the first frame."""
        if layout is not self._layout:
            self._arrange(layout)
        present = self._present(found, tracks, time)
        ended = tracks.ended and tuple(filter(self._objects.__contains__, tracks.ended))
        events: list[Event] = []
        lines, crossings = self._count_lines(found, present, ended, events) if self._lines else ((), ())
        zones = self._count_zones(found, present, time, events) if self._zones else ()
        for serial in ended:
            events += self._open_events(serial)
            del self._objects[serial]
            for zone in self._zones.values():
                zone.end(serial)
        self._is_first_frame = False
        return Counts(self._ids, lines, zones, crossings, tuple(events))

    def open_events(self) -> list[Event]:
        """The visits and appearances that last until now, for when the input ends."""
        return [event for serial in self._objects for event in self._open_events(serial)]

    def _open_events(self, serial: int) -> list[Event]:
        if (own := self._objects[serial]).id == NO_ID:
            return []
        visits = [
            own.visit(name, visit)
            for (name, _), zone in self._zones.items()
            if (visit := zone.visit_of(serial))
        ]
        return [*visits, Event("appearance", "", own.label, own.id, own.start, own.end)]

    def _present(self, found: Detections, tracks: Tracks, time: float) -> _Present:
        """Of several boxes on one object, the first counts."""
        present: _Present = {}
        objects = self._objects
        for row, (_, track_id, class_id, serial) in enumerate(tracks.table.tolist()):
            if serial < 0 or serial in present:
                continue
            if is_new := serial not in objects:
                objects[serial] = _Object(time, time)
            own = objects[serial]
            own.end = time
            present[serial] = row, own, is_new
            if own.id == NO_ID != track_id:
                own.id, own.label = track_id, found.class_names[class_id]
                self._ids = max(self._ids, track_id)  # they count from 1
        return present

    def _places(self, found: Detections, anchor: str | None) -> list[Place]:
        boxes = found.xyxy.tolist()
        if anchor == "centre":
            return [
                ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
                for left, top, right, bottom in boxes
            ]
        depths, lowest = depths_of(found.class_names, anchor), self.first_wh[1] - 1
        places = []
        for (left, top, right, bottom), class_id in zip(boxes, found.class_id.tolist(), strict=True):
            y = top + depths[class_id] * (bottom - top)
            places.append(((left + right) / 2, y if y < lowest else lowest, right - left, bottom - top))
        return places

    def _count_lines(
        self, found: Detections, present: _Present, ended: tuple[int, ...], events: list[Event]
    ) -> tuple[tuple[LineCount, ...], tuple[Crossing, ...]]:
        places, lines, crossings = self._places(found, self.anchor or "centre"), [], []
        for number, ((name, xyxy), line) in enumerate(self._lines.items()):
            for serial, (row, own, is_new) in present.items():
                if is_new:
                    line.begin(serial, places[row], self._is_first_frame)
                if direction := line.step(serial, places[row], own.end, own.id != NO_ID):
                    crossings.append(Crossing(row, number, direction, own.id))
                    events.append(own.crossing(name, direction))
            for serial in ended:
                own = self._objects[serial]
                if direction := line.end(serial, own.id != NO_ID):
                    events.append(own.crossing(name, direction))
                    if serial in present:
                        crossings.append(Crossing(present[serial][0], number, direction, own.id))
            lines.append(LineCount(xyxy, line.totals["in"], line.totals["out"], name))
        return tuple(lines), tuple(crossings)

    def _count_zones(
        self, found: Detections, present: _Present, time: float, events: list[Event]
    ) -> tuple[ZoneCount, ...]:
        places, zones = self._places(found, self.anchor), []
        for (name, corners), zone in self._zones.items():
            occupancy, dwell = 0, {}
            for serial, (row, own, _) in present.items():
                inside, ended = zone.step(serial, places[row], time, own.id != NO_ID)
                if ended:
                    events.append(own.visit(name, ended))
                if inside:
                    occupancy += 1
                    if inside.counted is not None:
                        dwell[row] = inside.counted
            zones.append(
                ZoneCount(corners, occupancy, zone.visits, zone.total_dwell, zone.longest_dwell, dwell, name)
            )
        return tuple(zones)

    def _arrange(self, layout: Layout) -> None:
        """A shape is known by its place, as its name may shift when an earlier one is removed."""
        lines = {place: line for (_, place), line in self._lines.items()}
        zones = {place: zone for (_, place), zone in self._zones.items()}
        self._layout, layout = layout, layout.in_pixels(self.first_wh)
        self._lines = {
            (name, place): lines.pop(place, Line(place, self.first_wh)) for name, place, _ in layout.line
        }
        self._zones = {(name, place): zones.pop(place, Zone(place)) for name, place, _ in layout.zone}
