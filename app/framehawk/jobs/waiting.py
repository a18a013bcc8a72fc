"""Keeps frames while their records wait for later ones, without keeping the pixels of them all."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf, prod

from framehawk.frame import Frame
from framehawk.jobs.footage import Footage
from framehawk.record import Record
from framehawk.result import Result

KEPT_PIXELS = 32 * 1920 * 1080  # of the frames that wait; beyond it, decoding twice is the lesser cost


class WaitingFrames:
    """Pictures that are let go come from the `footage`. Without one, all are kept.

    If they are `needed`, they are decoded again in order; otherwise only when somebody asks for one.
    None is kept if the `expected_pixels` that will wait at once leave no doubt that the room runs out.
    """

    def __init__(
        self, footage: Footage | None, needed: bool, likely: bool, expected_pixels: float = 0
    ) -> None:
        self._footage, self._needed = footage, needed
        self._least_pixels = expected_pixels if needed or likely else inf
        self._outgrown: set[int] = set()  # the host's room, and a GPU's
        self._frames: deque[Frame | None] = deque()

    def records(self, results: Iterable[Result]) -> Iterator[Record]:
        for frame, record, _ in results:
            room = frame.picture.room_on_gpu or KEPT_PIXELS
            pixels = max((len(self._frames) + 1) * prod(record.size_wh), self._least_pixels)
            if self._frames and self._footage and (pixels > room or room in self._outgrown):
                self._outgrown.add(room)  # the second decoder has to pass every frame from now on anyway
                self._frames.append(None)
            else:
                self._frames.append(frame)
            yield record

    def result_of(self, record: Record) -> Result:
        """For the records in the same order."""
        if frame := self._frames.popleft():
            return Result(frame, record)
        assert self._footage
        frame = self._footage.frame_of(record)
        if self._needed:
            frame = replace(frame, picture=self._footage.picture_at(record.frame))
        return Result(frame, record)
