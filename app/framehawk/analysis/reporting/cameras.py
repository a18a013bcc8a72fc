"""Sorts recordings by camera, and lays each camera's on one time line."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import tzinfo
from itertools import product
from typing import NamedTuple

from framehawk.analysis.reporting.observation import ROUNDING, Observation, Span
from framehawk.analysis.reporting.seams import Spot, join
from framehawk.project.shapes import Layout
from framehawk.record import Event

SAME_MOMENT = 1.5  # seconds; names and tags are exact only to one
USUAL_OVERLAP = 15.0  # seconds that a recorder may repeat at the start of its next file


class Recording(NamedTuple):
    observation: Observation
    offset: float  # from its own seconds to those of the time line

    @property
    def start(self) -> float:
        return self.offset + self.observation.spans[0][0]

    @property
    def end(self) -> float:
        return self.offset + self.observation.spans[-1][1]

    @property
    def spans(self) -> list[Span]:
        return [(self.offset + start, self.offset + end) for start, end in self.observation.spans]

    @property
    def events(self) -> list[Event]:
        return [
            event._replace(start=self.offset + event.start, end=self.offset + event.end)
            for event in self.observation.events
        ]

    def placed(self, spots: Iterable[Spot]) -> list[Spot]:
        return [spot._replace(time=self.offset + spot.time) for spot in spots]


class Camera(NamedTuple):
    """With a `zone`, times are Unix times. Without, they are elapsed, and one recording follows another."""

    recordings: list[Recording]  # by their start
    zone: tzinfo | None
    spans: list[Span]  # in order and apart
    events: list[Event]
    overlap: float  # seconds that two recordings both show

    @property
    def shapes(self) -> Layout:
        return self.recordings[0].observation.shapes

    def counts(self, event: Event) -> bool:
        """Appearances count only where there is no line or zone."""
        return (event.kind == "appearance") != any(self.shapes)


def cameras_of(observations: Iterable[Observation]) -> list[Camera]:
    """Recordings are of one camera if they have the same shapes, and do not mostly show the same time."""
    alike = _grouped((each for each in observations if each.spans), setup_of)
    return [_joined(recordings) for group in alike for recordings in _series(group)]


def setup_of(observation: Observation) -> Hashable:
    clock = observation.clock
    is_live = clock and clock.origin == "live"
    return observation.shapes, clock and clock.zone_name, clock is None, is_live and observation.source


def _grouped(
    observations: Iterable[Observation], key: Callable[[Observation], Hashable]
) -> list[list[Observation]]:
    groups = defaultdict(list)
    for each in observations:
        groups[key(each)].append(each)
    return list(groups.values())


def _series(group: list[Observation]) -> list[list[Recording]]:
    """Several cameras may share a folder, as in north_0800.mp4 and south_0800.mp4."""
    if not _has_doubles(recordings := _placed(group)):
        return [recordings]
    named_alike = _grouped(
        group, lambda each: re.sub(r"\d[-\d_.:T ]{3,}\d|\d{4}", _first_number, each.source)
    )
    parts = named_alike if len(named_alike) > 1 else [[each] for each in group]
    return [recordings for part in parts for recordings in _series(part)]


def _first_number(digits: re.Match[str]) -> str:
    """In cam2_20260504_0800, only the short number before the date names the camera."""
    short = re.match(r"\d{1,3}(?=\D\d{4})", digits[0])
    return short[0] if short else ""


def _placed(group: Sequence[Observation]) -> list[Recording]:
    placed: list[Recording] = []
    clocks = [(each, each.clock) for each in group if each.clock]
    if not clocks:
        for each in group:
            placed.append(Recording(each, placed[-1].end - each.spans[0][0] if placed else 0.0))
    reached = float("-inf")
    for each, clock in sorted(clocks, key=lambda pair: pair[1].timestamp):
        recording = Recording(each, clock.timestamp)
        # When clocks go back, a local time comes twice. If its first turn is taken, it is the second.
        second = Recording(each, clock._replace(start=clock.start.replace(fold=1)).timestamp)
        if second.offset > recording.offset and recording.start < reached - USUAL_OVERLAP:
            recording = second
        else:
            reached = max(reached, recording.end)
        placed.append(recording)
    return sorted(placed, key=lambda recording: recording.start)


def _has_doubles(recordings: Sequence[Recording]) -> bool:
    """Whether more than half of a recording lies within an earlier one."""
    reached = float("-inf")
    for each in recordings:
        if reached - each.start > (each.end - each.start) / 2 + ROUNDING:
            return True
        reached = max(reached, each.end)
    return False


def _joined(recordings: list[Recording]) -> Camera:
    events: list[Event] = []
    earlier: list[Event] = []  # of the recording before
    overlap = 0.0
    for before, recording in zip([None, *recordings], recordings, strict=False):
        own = recording.events
        if before and before.end - recording.start > SAME_MOMENT:
            overlap += before.end - recording.start
            _merge_repeats(earlier, own, (recording.start, before.end))
        elif before and recording.start - before.end <= SAME_MOMENT:
            ends, starts = before.observation.last_spots, recording.observation.first_spots
            passages = join(earlier, before.placed(ends), own, recording.placed(starts))
            lines, size_wh = recording.observation.shapes.line, recording.observation.size_wh
            for passage, line in product(passages, lines):
                passage.count_once(line, size_wh, earlier, own)
        events += earlier
        earlier = own
    events = sorted(events + earlier, key=lambda event: event.start)
    spans: list[Span] = []
    for start, end in sorted(span for each in recordings for span in each.spans):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    clock = recordings[0].observation.clock
    return Camera(recordings, clock.zone if clock else None, spans, events, overlap)


def _merge_repeats(earlier: list[Event], later: list[Event], overlap: Span) -> None:
    """Takes what both lists hold out of `earlier`, and lets it begin in `later` when it did there."""
    begin, end = overlap
    candidates = [event for event in earlier if event.end >= begin - SAME_MOMENT]

    def distance(one: Event, other: Event) -> float:
        is_alike = (one.kind, one.name, one.direction) == (other.kind, other.name, other.direction)
        return abs(max(one.start, begin) - other.start) if is_alike else float("inf")

    for place, event in enumerate(later):
        if event.start > end + SAME_MOMENT or not candidates:
            continue
        twin = min(candidates, key=lambda each: distance(each, event))
        if distance(twin, event) <= SAME_MOMENT:
            candidates.remove(twin)
            earlier.remove(twin)
            later[place] = twin if event.kind == "crossing" else twin._replace(end=max(twin.end, event.end))
