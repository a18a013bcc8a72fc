"""The frames that the transport has read, and the player has not taken yet."""

from collections import deque
from typing import NamedTuple

from framehawk.frame import Frame
from framehawk.playback.batches import Batches, Promise
from framehawk.playback.opening import Opened
from framehawk.sources.base import Source


class DueFrame(NamedTuple):
    """A frame whose time has come."""

    frame: Frame
    opened: Opened
    generation: int  # a pause, seek or new source makes all earlier frames stale
    segment: int  # the same for frames that follow each other, with no jump or loop between
    decode: float  # seconds
    promise: Promise | None = None  # if its detection has been asked for

    @property
    def source(self) -> Source:
        return self.opened.source


class Backlog:
    """For use under the transport's lock."""

    def __init__(self) -> None:
        self.ready: deque[DueFrame] = deque()
        self.gathered: list[DueFrame] = []  # for the next batch
        self.batches: Batches | None = None

    def gather(self, due: DueFrame) -> bool:
        """Whether frames have become ready."""
        assert self.batches
        before = len(self.ready)
        if self.gathered and not due.frame.picture.is_shaped_like(self.gathered[0].frame.picture):
            self.end_batch()
        if not self.gathered:
            self.batches.begin(due.frame)
        self.gathered.append(due)
        if len(self.gathered) >= self.batches.length:
            self.end_batch()
        return len(self.ready) > before

    def end_batch(self) -> None:
        gathered, self.gathered = self.gathered, []
        if gathered and self.batches:
            decode = sum(each.decode for each in gathered) / len(gathered)
            promises = self.batches.submit([each.frame for each in gathered], decode)
            gathered = [each._replace(promise=its) for each, its in zip(gathered, promises, strict=True)]
        self.ready += gathered

    def stop_batches(self) -> None:
        """The frames that have been read stay, to be detected one by one."""
        if self.batches:
            self.batches.cancel()
        self.batches = None
        self.end_batch()

    def clear(self) -> None:
        self.ready, self.gathered = deque(), []
        if self.batches:
            self.batches.cancel()
