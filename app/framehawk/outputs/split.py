"""Divides frames between training and validation as they come, without knowing how many there will be.

The last fifth of each stretch of time is for validation. A new frame therefore begins there, and moves
to training as its stretch grows, so that the division is right whenever the run ends. Frames just
before and after validation's look like them, and stay in neither part.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

TRAIN, VAL, BETWEEN = "train", "val", "between"
PARTS = (TRAIN, VAL, BETWEEN)
VAL_SHARE = 0.2
STRETCH_PICTURES, STRETCH_SECONDS = 100, 120.0  # a stretch ends once it has both
GAP_SECONDS = 0.5 - 1e-6
GAP_SHARE = 0.05  # of a stretch that is too short for the whole gap
FEWEST_FOR_A_GAP = 5  # pictures


class Sample(NamedTuple):
    name: str
    frame: int
    time: float


class Move(NamedTuple):
    name: str
    origin: str | None  # None for the new picture
    part: str


class Split:
    """For one source or, if not `is_timed`, for single pictures in their order."""

    def __init__(self, is_timed: bool = True) -> None:
        self._is_timed = is_timed
        self._val: deque[Sample] = deque()
        self._between: deque[Sample] = deque()
        self._count, self._start = 0, 0.0

    def add(self, sample: Sample) -> Iterator[Move]:
        if self._val and self._is_full():
            if self._is_near(self._val[-1], sample):
                yield Move(sample.name, None, BETWEEN)
                return
            self._val, self._between, self._count = deque(), deque(), 0
        self._count += 1
        if self._count == 1:
            self._start = sample.time
            yield Move(sample.name, None, TRAIN)
            return
        self._val.append(sample)
        yield Move(sample.name, None, VAL)
        if len(self._val) > max(round(self._count * VAL_SHARE), 1):
            self._between.append(oldest := self._val.popleft())
            is_near = self._is_near(oldest, self._val[0])
            yield Move(oldest.name, VAL, BETWEEN if is_near else TRAIN)
            if not is_near:
                self._between.pop()
        while self._between and not self._is_near(self._between[0], self._val[0]):
            yield Move(self._between.popleft().name, BETWEEN, TRAIN)

    @property
    def _seconds(self) -> float:
        return self._val[-1].time - self._start

    def _is_full(self) -> bool:
        return self._count >= STRETCH_PICTURES and (not self._is_timed or self._seconds >= STRETCH_SECONDS)

    def _is_near(self, earlier: Sample, later: Sample) -> bool:
        apart = later.time - earlier.time
        if not self._is_timed or self._count < FEWEST_FOR_A_GAP or not 0 <= apart < GAP_SECONDS:
            return False
        return later.frame == earlier.frame + 1 or apart < GAP_SHARE * self._seconds
