"""Detection ahead of the frame on show, in the batches of a headless run, for "as fast as possible"."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple

from framehawk.engine.scheduler import Request, Scheduler, Work
from framehawk.frame import Frame
from framehawk.project.specs import Passes
from framehawk.result import Result


class Settings(NamedTuple):
    passes: Passes
    device: str  # never `auto`
    batch: int | None  # frames, if the user chose


class Promise(NamedTuple):
    """A frame's place in a batch."""

    settings: Settings
    results: Future[list[Result]]
    place: int


class Batches:
    """For as long as the settings stay."""

    def __init__(self, scheduler: Scheduler, settings: Settings) -> None:
        self.settings = settings
        self.length = 1  # of the batch that is being read
        self.room = 0  # frames that may be waiting when the next one is begun
        self._scheduler = scheduler
        self._work: Work | None = None
        self._under_way: set[Future[list[Result]]] = set()

    def begin(self, first: Frame) -> None:
        self._work = Work.on(first, self.settings.passes, batch=self.settings.batch)
        self.length = self._scheduler.batch_length(self._work)
        self.room = self.length * self._scheduler.batches_ahead

    def submit(self, frames: Sequence[Frame], decode_seconds: float) -> list[Promise]:
        assert self._work
        request = Request(self, self._work, frames, [0.0] * len(frames), decode_seconds, self.length)
        self._under_way.add(results := self._scheduler.submit(request))
        results.add_done_callback(self._under_way.discard)
        return [Promise(self.settings, results, place) for place in range(len(frames))]

    def cancel(self) -> None:
        """Those that have not begun."""
        self._scheduler.leave(self)

    @property
    def unfinished(self) -> list[Future[list[Result]]]:
        return list(self._under_way)
