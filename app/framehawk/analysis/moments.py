"""The stretches of a source that lie around its events."""

from collections.abc import Iterable
from math import inf

from framehawk.record import Event, Record

SHORTEST_GAP = 1.0  # seconds; stretches that are closer become one, so no two begin in the same second
ROUNDING = 1e-6  # seconds


class Moments:
    """Of crossings and visits or, without shapes, of appearances.

    It learns from each record, and is asked about each frame in turn some time later, as events are told
    late. What is still going on counts already, so that a long visit need not be waited for.
    """

    def __init__(self, before: float, after: float, has_shapes: bool) -> None:
        self._before, self._after, self._has_shapes = before, after, has_shapes
        self._spans: list[tuple[float, float]] = []  # in order, and apart
        self._first_seen: dict[int, float] = {}  # by track
        self._learnt = self._asked = -inf  # the latest times
        self._number = 0  # of the first span
        self._has_begun = False

    def learn(self, record: Record) -> None:
        assert record.counts
        assert record.detections.tracker_id is not None
        time = self._learnt = record.time
        if self._has_shapes:
            starts = [time - dwell for zone in record.counts.zones for dwell in zone.dwell.values()]
        else:
            tracks = record.detections.tracker_id.tolist()
            starts = [self._first_seen.setdefault(track, time) for track in tracks if track >= 0]
        if starts:
            self._add(min(starts), time)
        self.learn_events(record.counts.events)

    def learn_events(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.kind == "appearance":
                self._first_seen.pop(event.track, None)
            if event.kind == "crossing" and event.end <= self._asked:  # it stood on the line until now
                self._add(self._learnt, self._learnt)
            elif (event.kind == "appearance") != self._has_shapes:
                self._add(event.start, event.end)

    def stretch_at(self, time: float) -> int | None:
        """A number that all frames of one stretch share. One that falls between frames gets the next."""
        self._asked, spans = time, self._spans
        if spans and self._has_begun and spans[0][1] < time:
            del spans[0]
            self._number, self._has_begun = self._number + 1, False
        while len(spans) > 1 and spans[1][0] <= time:
            del spans[0]
        if not spans or time < spans[0][0]:
            return None
        self._has_begun = True
        return self._number

    def _add(self, start: float, end: float) -> None:
        start, end = start - self._before - ROUNDING, end + self._after + ROUNDING
        if end <= self._asked:
            return
        apart = []
        for first, last in self._spans:
            if last + SHORTEST_GAP <= start or end + SHORTEST_GAP <= first:
                apart.append((first, last))
            else:
                start, end = min(start, first), max(end, last)
        self._spans = sorted([*apart, (start, end)])
