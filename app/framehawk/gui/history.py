"""What has been seen so far: times for the overlay and the plot, and marks for the timeline."""

import math
from collections import deque
from collections.abc import Callable
from itertools import takewhile
from statistics import median
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.playback.display import Display
from framehawk.record import Timings

SAMPLES = 120
TYPICAL_OF = 15  # samples
MARKS = 2048
RATE_SECONDS = 1.5
PATIENCE = 2.0  # seconds of video without a find, after which a hint is due


class Sample(NamedTuple):
    device: str
    stages: Timings


class History:
    """One thread adds; any may read."""

    def __init__(self) -> None:
        self.marks = np.zeros(0, bool)  # for equal parts of the source: whether anything was found
        self._before: Display | None = None
        self._samples: deque[Sample] = deque(maxlen=SAMPLES)
        self._added = 0
        self.has_found = False  # anything, with these settings in this source
        self._empty: tuple[float, float] | None = None  # the times from and up to which nothing was found
        self._painted: deque[tuple[float, int]] = deque(maxlen=500)  # when, and how many had been added

    @property
    def samples(self) -> tuple[Sample, ...]:
        return tuple(self._samples)

    def add(self, display: Display) -> bool:
        """Whether the marks have started afresh."""
        before, self._before = self._before, display
        self._added += not display.is_repeat
        is_afresh = before is None or not _finds_the_same(before, display)
        if is_afresh:
            self.marks = np.zeros(min(display.source.expected_frames or 0, MARKS), bool)
            self._empty, self.has_found = None, False
        if result := display.result:
            time = display.frame.time
            self.has_found |= bool(result.detections)
            self._empty = None if result.detections else (self._empty[0] if self._empty else time, time)
        if result and not display.is_recalled and not (before and before.result is result):
            if not result.record.by_opencv:
                self._samples.append(Sample(result.record.device, result.record.timings))
            if result.record.detections:
                self._mark(display, None if is_afresh else before)
        return is_afresh

    def _mark(self, display: Display, before: Display | None) -> None:
        first = last = display.frame.index
        if before and before.generation == display.generation and before.result and before.result.detections:
            first = min(before.frame.index, last)  # bridges the frames that were skipped in between
        if last < (total := display.source.expected_frames or 0):
            parts = len(self.marks)
            for part in range(first * parts // total, last * parts // total + 1):
                self.marks[part] = True

    def finds_nothing(self, is_paused: bool) -> bool:
        """For long enough to say so."""
        empty = self._empty
        return empty is not None and (is_paused or abs(empty[1] - empty[0]) >= PATIENCE)

    def typical(self, device: str, among: int = TYPICAL_OF) -> Timings | None:
        """Medians over the latest frames, since that device took over."""
        latest = takewhile(lambda each: each.device == device, self.samples[::-1][:among])
        rows = [each.stages for each in latest]
        return Timings(*map(median, zip(*rows, strict=True))) if rows else None

    def count_shown(self) -> None:
        """From the window's thread, for each new frame that it paints."""
        self._painted.append((perf_counter(), self._added))

    def frames_per_second(self, also_unpainted: bool) -> float:
        now = perf_counter()
        recent = [each for each in self._painted if now - each[0] < RATE_SECONDS]
        if len(recent) < 2:  # a detector may take longer than that for one frame
            recent = [*list(self._painted)[-2:-1], (now, self._added)]
        (start, before), (end, after) = recent[0], recent[-1]
        frames = after - before if also_unpainted else len(recent) - 1
        return frames / (end - start) if end > start else 0.0


def mark_stored(marks: NDArray[np.bool_], display: Display, give_up: Callable[[], bool]) -> None:
    """Marks the parts in which the analysis under review holds something."""
    assert display.reviewed
    total, parts = display.source.expected_frames or 0, len(marks)
    for part in takewhile(lambda _: not give_up(), range(parts)):
        first, end = (math.ceil(edge * total / parts) for edge in (part, part + 1))
        if any(record.detections for record in display.reviewed.records(first, end, masks=False)):
            marks[part] = True


def _finds_the_same(one: Display, other: Display) -> bool:
    is_same_place = one.source is other.source and one.reviewed is other.reviewed
    return is_same_place and (one.project is other.project or one.project.passes == other.project.passes)
