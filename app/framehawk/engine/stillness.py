"""Chooses the frames of `--skip-still` that need no detector, and gives them the last detected record.

A frame is compared with the last one that was detected, so that slow motion adds up. The choice goes by
the source's times and never by the clock, so a file gives the same results on every run.
"""

from collections import deque
from concurrent.futures import Future
from math import inf

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.engine.motion import Cells
from framehawk.frame import Frame
from framehawk.project.specs import Passes
from framehawk.record import Record, Timings
from framehawk.result import Result

# All in seconds of the source.
LONGEST_EMPTY = 5.0  # for which a frame without objects stands in
LONGEST_OCCUPIED = 2.0  # and one with objects
SETTLING = 1.0  # detection goes on after the number of objects has changed, as a miss must not be repeated
RESTLESS_AFTER = 5.0  # of change in one place with nothing found there, as in a burnt-in clock
RESTLESS_PAUSE = 2.5  # without change ends that

RESTLESS_SHARE, RESTLESS_BLOCKS = 0.01, 12  # the larger of the two may be ignored at once
RECENT_FRAMES = 4  # if two of them moved, a still one between is not worth breaking up a batch for
FLAT = 32  # grey levels; below that, --normalize may bring out what 8 bits do not show


class Stillness:
    """For one source. Ask `is_still` of each frame in turn; then take its `repeated` record, or detect it."""

    def __init__(self, passes: Passes) -> None:
        self._least_contrast = FLAT if any(each.search.normalize for each in passes) else 0
        self._pending: deque[Future[list[Result]]] = deque()
        self._reference: Cells | None = None
        self._last: Record | None = None
        self._objects = 0  # in the last record
        self._time = self._unsettled_until = self._number_changed_at = -inf
        self._moved: deque[bool] = deque(maxlen=RECENT_FRAMES)
        # For each block: since when it keeps changing, when it last did, and when an object last lay on it.
        self._changing_since = self._changed_at = self._occupied_at = np.zeros((0, 0))

    @staticmethod
    def applies_to(passes: Passes) -> bool:
        return all(each.search.skip_still and not each.search.spin for each in passes)

    def is_still(self, frame: Frame) -> bool:
        cells = self._cells = Cells(frame.picture)
        if not self._reference or cells.size_wh != self._reference.size_wh or frame.time <= self._time:
            self._start_anew(frame)
            return False
        self._time, self._changes = frame.time, cells.changes_since(self._reference)
        has_moved = self._changes is not None and not self._is_restless(self._changes)
        self._moved.append(has_moved)
        is_calm = not has_moved and sum(self._moved) < 2 and frame.time >= self._unsettled_until
        return is_calm and cells.contrast >= self._least_contrast

    def repeated(self, frame: Frame) -> Record | None:
        """For a still frame, unless it must be detected all the same. It waits for what is expected."""
        while self._pending:
            self._note_oldest()
        last, time = self._last, frame.time
        if last is None or time - last.time >= (LONGEST_OCCUPIED if self._objects else LONGEST_EMPTY):
            return None
        self._unsettled_until = self._number_changed_at + SETTLING
        if self._changes is not None and time - self._occupied_at[self._changes].max() < RESTLESS_AFTER:
            self._unsettled_until = time + SETTLING
        if time < self._unsettled_until:
            return None
        return last._replace(frame=frame.index, time=time, timings=Timings(), is_spared=True)

    def will_detect(self) -> None:
        """The frame that was last asked about."""
        self._reference = self._cells

    def expect(self, pending: Future[list[Result]]) -> None:
        """The results of the frames that are detected, in their order."""
        while self._pending and self._pending[0].done():
            self._note_oldest()
        self._pending.append(pending)

    def note(self, record: Record) -> None:
        """In place of `expect`, for a result that is there already."""
        time, occupied_at, objects = record.time, self._occupied_at, len(record.detections)
        for left, top, right, bottom in self._blocks_of(record.detections):
            occupied_at[top : bottom + 1, left : right + 1] = time
        # A weak box counts where an object just was, as it keeps that one's track alive.
        for found in record.found:
            for left, top, right, bottom in self._blocks_of(found):
                row, column = (top + bottom) // 2, (left + right) // 2
                if 0 < time - occupied_at[row, column] <= 2 * LONGEST_OCCUPIED:
                    occupied_at[top : bottom + 1, left : right + 1] = time
                    objects += 1
        if self._last and objects != self._objects:
            self._number_changed_at = time
        self._last, self._objects = record, objects

    def _blocks_of(self, found: Detections) -> list[list[int]]:
        last_row, last_column = np.subtract(self._occupied_at.shape, 1)
        blocks = (found.xyxy // self._cells.block_pixels).clip(0, (last_column, last_row) * 2)
        return list(blocks.astype(int).tolist())

    def _start_anew(self, frame: Frame) -> None:
        self._time, self._reference = frame.time, None
        self._moved.clear()
        self._unsettled_until = self._number_changed_at = frame.time
        self._changing_since, self._changed_at, self._occupied_at = np.full(
            (3, *self._cells.blocks_shape), -inf
        )

    def _is_restless(self, changes: NDArray[np.bool_]) -> bool:
        """Whether the changes are few, and all where they have been going on for a while."""
        is_new = changes & (self._changed_at < self._time - RESTLESS_PAUSE)
        if np.count_nonzero(changes) > max(RESTLESS_SHARE * changes.size, RESTLESS_BLOCKS):
            self._changed_at[changes & ~is_new] = self._time  # a clock goes on while somebody passes
            return False
        self._changing_since[is_new] = self._time
        self._changed_at[changes] = self._time
        return bool(self._changing_since[changes].max() <= self._time - RESTLESS_AFTER)

    def _note_oldest(self) -> None:
        for result in self._pending.popleft().result():
            self.note(result.record)
