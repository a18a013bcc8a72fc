"""What has been seen so far: times for the overlay and the plot, and marks for the timeline."""

from collections import deque
from itertools import takewhile
from statistics import median
from time import perf_counter
from typing import NamedTuple

import numpy as np

from framehawk.playback.display import Display
from framehawk.record import Timings

SAMPLES = 120
TYPICAL_OF = 15  # samples
MARKS = 2048
RATE_SECONDS = 1.5


class Sample(NamedTuple):
    device: str
    stages: tuple[float, float, float]  # seconds to decode, preprocess and detect


class History:
    """One thread adds; any may read."""

    def __init__(self) -> None:
        self.samples: tuple[Sample, ...] = ()
        self.marks = np.zeros(0, bool)  # for equal parts of the source: whether anything was found
        self._before: Display | None = None
        self._added = 0
        self._painted: deque[tuple[float, int]] = deque(maxlen=500)  # when, and how many had been added

    def add(self, display: Display) -> None:
        before, self._before = self._before, display
        self._added += not display.is_repeat
        total = display.source.expected_frames or 0
        if before is None or before.source is not display.source or not _finds_the_same(before, display):
            self.marks = np.zeros(min(total, MARKS), bool)
        if display.result is None or (before and before.result is display.result):
            return
        timings = display.result.timings
        if not display.is_recalled:
            sample = Sample(display.result.device, (timings.decode, timings.preprocess, timings.detect))
            self.samples = (*self.samples[1 - SAMPLES :], sample)
        if display.result.detections and display.frame.index < total:
            first = last = display.frame.index
            if (
                before
                and before.result
                and before.result.detections
                and before.generation == display.generation
            ):
                first = min(before.frame.index, last)  # bridges the frames that were skipped in between
            self.marks[first * len(self.marks) // total : last * len(self.marks) // total + 1] = True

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


def _finds_the_same(one: Display, other: Display) -> bool:
    return one.project is other.project or one.project.passes == other.project.passes
