"""Tracks and counts at any frame, from all known frames before it."""

import pickle
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from framehawk.analysis.analyser import counted, new_identities, tracked
from framehawk.analysis.counting import Counter
from framehawk.project.shapes import Layout
from framehawk.record import Record
from framehawk.store.database import LAST
from framehawk.store.recall import Recall

if TYPE_CHECKING:
    from framehawk.analysis.tracking.identities import Identities

State = TypeVar("State")

CHECKPOINT_FRAMES = 64


class _Progress(Generic[State]):
    """A state that takes frames in order, with checkpoints from which any frame is soon reached."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.next = 0  # the state has taken every known frame before this one
        self._frames, self._checkpoints = [0], [pickle.dumps(state)]

    def approach(self, frame: int) -> None:
        """Go to the latest point at or before that frame."""
        place = bisect_right(self._frames, frame) - 1
        if not self._frames[place] <= self.next <= frame:
            self.state, self.next = pickle.loads(self._checkpoints[place]), self._frames[place]

    def passed(self, frame: int) -> None:
        self.next = frame + 1
        if self.next >= self._frames[-1] + CHECKPOINT_FRAMES:
            self._frames.append(self.next)
            self._checkpoints.append(pickle.dumps(self.state))

    def forget_from(self, frame: int) -> None:
        kept = bisect_right(self._frames, frame)
        del self._frames[kept:], self._checkpoints[kept:]
        self.approach(frame)


@dataclass
class _Counting:
    counter: Counter
    frames: int = 0


class Replay:
    """For one thread. It keeps the ids in the store, so that a new shape needs no tracking.

    With `hindsight`, the ids are those of a headless run, until a frame is added.
    """

    def __init__(self, recall: Recall, hindsight: bool = False) -> None:
        self.hindsight = hindsight
        self._ahead: Iterator[Record] | None = None  # with hindsight, the records that have no ids yet
        self.recall, self._first_wh = recall, recall.store.description.first_wh
        self._tracking: _Progress[Identities] | None = None
        self._counting = _Progress(_Counting(Counter(self._first_wh)))
        self._layout = Layout()
        self._ids_end = LAST  # no frame from this one on has ids in the store

    @property
    def frames_counted(self) -> int:
        return self._counting.state.frames

    def add(self, record: Record) -> None:
        """If the frame was unknown, or has other detections now, all that followed from it is forgotten."""
        if not self.recall.store.add(record):
            return
        first, self.hindsight = 0 if self.hindsight else record.frame, False
        if first < self._ids_end:
            self.recall.store.drop_ids(first)
            self._ids_end = first
        self._counting.forget_from(first)
        if self._tracking:
            self._tracking.forget_from(record.frame)

    def counted(
        self, record: Record, layout: Layout, give_up: Callable[[], bool] = bool, anchor: str | None = None
    ) -> Record | None:
        """A stored frame with its ids and counts. None if told to `give_up` meanwhile; progress is kept."""
        if layout[:2] != self._layout[:2] or anchor != self._counting.state.counter.anchor:
            self._counting, self._layout = _Progress(_Counting(Counter(self._first_wh, anchor))), layout
        if self.hindsight and not record.tracks:
            if not (known := self._with_hindsight(record.frame, give_up)):
                return None
            record = known
        self._counting.approach(record.frame)
        if self._counting.next < record.frame:
            for earlier in self.recall.records(self._counting.next, record.frame, masks=False, ids=True):
                if give_up() or not self._count(earlier, give_up):
                    return None
        return self._count(record, give_up)

    def _count(self, record: Record, give_up: Callable[[], bool]) -> Record | None:
        with_ids = record if record.tracks else self._with_ids(record, give_up)
        if with_ids is None:
            return None
        state = self._counting.state
        record = counted(with_ids, state.counter, self._layout)
        state.frames += 1
        self._counting.passed(record.frame)
        return record

    def _with_hindsight(self, frame: int, give_up: Callable[[], bool]) -> Record | None:
        recall = self.recall
        self._ahead = self._ahead or tracked(recall.records(masks=False), recall.passes, self._first_wh, True)
        if (known := recall.known(frame, ids=True)) and known.tracks:
            return known
        for record in self._ahead:
            recall.store.add_ids(record)
            if record.frame >= frame:
                break
            if give_up():
                return None
        return recall.known(frame, ids=True)

    def _with_ids(self, record: Record, give_up: Callable[[], bool]) -> Record | None:
        tracking = self._tracking = self._tracking or _Progress(
            new_identities(self.recall.passes, self._first_wh, False)
        )
        tracking.approach(record.frame)
        if tracking.next < record.frame:
            for earlier in self.recall.records(tracking.next, record.frame, masks=False):
                if give_up():
                    return None
                self._track(tracking, earlier)
        return self._track(tracking, record)

    def _track(self, tracking: "_Progress[Identities]", record: Record) -> Record:
        [record] = tracking.state.add(record)
        tracking.passed(record.frame)
        self.recall.store.add_ids(record)
        self._ids_end = max(self._ids_end, record.frame + 1)
        return record
