"""The covers of a whole analysis, planned as an export plans them."""

import pickle
import tempfile
import threading
import weakref
from array import array
from bisect import bisect_left
from collections.abc import Callable

from framehawk.analysis.analyser import planned
from framehawk.analysis.review.moments import Doubts, Moment
from framehawk.analysis.review.tracks import Track, Tracks
from framehawk.claims import explained
from framehawk.covers import Covers
from framehawk.project.project import Project
from framehawk.store.recall import Recall

PATIENCE = 0.01  # seconds for which one waits for another thread's step, before looking again


class Plan:
    """Without fixed covers and edits, so that a change of those needs no new one.

    It is made by whichever threads wait for it, and kept in a temporary file, as masks are large.
    """

    def __init__(self, recall: Recall, frames: range, project: Project) -> None:
        self.is_done = False
        self._span, stored = frames, recall.store.description
        records = recall.records(frames.start, frames.stop)
        self._records = planned(records, project.changed(cover=None), stored.first_wh, hindsight=True)
        self._tracks, self._doubts = Tracks(), Doubts()
        self._frames, self._times, self._offsets = array("q"), array("d"), array("q", [0])
        self._error: Exception | None = None
        self._planning, self._seeking = threading.Lock(), threading.Lock()
        with explained("a temporary file"):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    @property
    def progress(self) -> float:
        return (self._frames[-1] - self._span.start) / len(self._span) if self._frames else 0.0

    @property
    def tracks(self) -> list[Track]:
        """Those that have ended so far."""
        return list(self._tracks.ended)

    @property
    def moments(self) -> list[Moment]:
        return list(self._doubts.moments)

    def reach(self, frame: int, give_up: Callable[[], bool]) -> bool:
        """Plans that far. False if told to `give_up` meanwhile."""
        while not (self.is_done or (self._frames and self._frames[-1] >= frame)):
            if give_up():
                return False
            if self._planning.acquire(timeout=PATIENCE):
                try:
                    self._step()
                except Exception as error:
                    self._error = error
                    raise
                finally:
                    self._planning.release()
        return True

    def covers_at(self, frame: int) -> Covers | None:
        """Of a frame that was reached. None for one that the analysis lacks."""
        place = bisect_left(self._frames, frame)
        if place == len(self._frames) or self._frames[place] != frame:
            return None
        with self._seeking:
            self._file.seek(self._offsets[place])
            covers: Covers = pickle.load(self._file)
        return covers

    def time_of(self, frame: int) -> float | None:
        place = bisect_left(self._frames, frame)
        return self._times[place] if place < len(self._frames) else None

    def _step(self) -> None:
        if self._error:  # the records have ended with it, which must not pass for the end
            raise self._error
        if self.is_done:
            return
        if (record := next(self._records, None)) is None:
            self._tracks.finish()
            self.is_done = True
            return
        self._tracks.add(record)
        self._doubts.add(record)
        with self._seeking, explained("a temporary file"):
            self._file.seek(self._offsets[-1])
            self._offsets.append(self._offsets[-1] + self._file.write(pickle.dumps(record.planned)))
        self._times.append(record.time)
        self._frames.append(record.frame)
