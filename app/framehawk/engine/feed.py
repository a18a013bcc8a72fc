"""Takes one source's frames through a scheduler, and hands out their results in order.

For a file, a thread decodes ahead and requests batches, while the caller writes. A live source drops
old frames, and any queue would only add lag, so its frames go one by one.
"""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, Queue
from time import perf_counter

from framehawk.engine.scheduler import Request, Scheduler, Work
from framehawk.engine.stillness import Stillness
from framehawk.frame import Frame
from framehawk.project.specs import Passes
from framehawk.record import Record
from framehawk.result import Result
from framehawk.sources.base import Source
from framehawk.view import spin_of

STOP_POLL = 0.1  # seconds
STALL_PATIENCE = 0.5  # seconds to wait at the end for a read from a silent server or pipe

Pending = Future[list[Result]]


class Feed:
    """`known(index, spin)` gives the record of a frame that need not be detected."""

    def __init__(
        self,
        scheduler: Scheduler,
        source: Source,
        passes: Passes,
        batch: int | None = None,
        known: Callable[[int, float], Record | None] | None = None,
    ) -> None:
        self._scheduler, self._source, self._passes = scheduler, source, passes
        self._batch, self._known = batch, known
        self._reads_ahead = not (source.is_live or source.is_still or source.is_on_demand)
        self._stillness = Stillness(passes) if Stillness.applies_to(passes) else None
        self._closed = False

    def results(
        self, frames: Iterator[Frame], stop: threading.Event, done: int = 0
    ) -> Generator[Result, None, None]:
        """After the run's first `done` frames. Ends early once `stop` is set and the source interrupted."""
        requests = self._requests(frames, done)
        try:
            if self._reads_ahead:
                yield from self._overlapped(requests, stop)
                return
            for pending in requests:
                if stop.is_set():
                    return
                yield from self._results_of(pending)
        finally:
            self._scheduler.leave(self)

    def _results_of(self, pending: Pending) -> list[Result]:
        if not self._stillness:
            return pending.result()
        # The caller may change the detections, which later frames are yet to repeat.
        return [
            each._replace(record=each.record._replace(detections=each.detections.copy()))
            if each.detections
            else each
            for each in pending.result()
        ]

    def _overlapped(self, requests: Iterator[Pending], stop: threading.Event) -> Iterator[Result]:
        queue: Queue[Pending | None] = Queue(self._scheduler.batches_ahead)
        # A daemon, so that a program can end while it holds a half-read generator.
        reader = threading.Thread(
            target=self._read, args=[requests, queue], name="framehawk-decode", daemon=True
        )
        reader.start()
        try:
            while not stop.is_set():
                try:
                    pending = queue.get(timeout=STOP_POLL)
                except Empty:
                    continue
                if pending is None:
                    return
                yield from self._results_of(pending)
        finally:
            self._closed = True
            self._source.interrupt()
            with suppress(Empty):
                while True:  # makes room for what the reader still has to put
                    queue.get_nowait()
            # The garbage collector may close an abandoned generator from any thread, these included.
            if not threading.current_thread().name.startswith(("framehawk-decode", "framehawk-detect")):
                is_on_disk = os.path.isfile(self._source.name)  # noqa: PTH113 (Path raises on long URLs)
                reader.join(None if is_on_disk else STALL_PATIENCE)

    def _read(self, requests: Iterator[Pending], queue: "Queue[Pending | None]") -> None:
        last: Pending | None = None
        try:
            for pending in requests:
                if self._closed:
                    return
                queue.put(pending)
        except Exception as error:
            last = Future()
            last.set_exception(error)
        if not self._closed:
            queue.put(last)

    def _requests(self, frames: Iterator[Frame], done: int) -> Iterator[Pending]:
        held: list[Frame] = []
        spins: list[float] = []
        known: list[Result] = []  # they too go on in batches, or the two threads would move in lockstep
        work, length, started = None, 1, perf_counter()
        stillness = self._stillness

        def submitted() -> Iterator[Pending]:
            nonlocal held, spins, known, started
            if known:
                yield _finished(known)
            if work and held and not self._closed:
                decoding = (perf_counter() - started) / len(held)
                pending = self._scheduler.submit(Request(self, work, held, spins, decoding, length))
                if stillness:
                    stillness.expect(pending)
                yield pending
            held, spins, known, started = [], [], [], perf_counter()

        try:
            while not self._closed and (frame := next(frames, None)):
                spin = spin_of(self._passes, done)
                done += 1
                record = self._known and self._known(frame.index, spin)
                if stillness and not record and stillness.is_still(frame):
                    if held:
                        yield from submitted()
                    record = stillness.repeated(frame)
                if held and (record or not frame.picture.is_shaped_like(held[0].picture)):
                    yield from submitted()
                if record:
                    known.append(Result(frame, record))
                    if len(known) >= length:
                        yield from submitted()
                    continue
                if known:
                    yield from submitted()
                if stillness:
                    stillness.will_detect()
                if not held:
                    work = Work.on(frame, self._passes, batch=self._batch, is_live=self._source.is_live)
                    length = self._batch_length(work)
                held.append(frame)
                spins.append(spin)
                if len(held) >= length:
                    yield from submitted()
        except Exception:  # the frames before it are still good
            yield from submitted()
            raise
        yield from submitted()

    def _batch_length(self, work: Work) -> int:
        if self._source.is_live:
            return 1
        # A source of no known length may be a pipe, whose frames must not wait for later ones.
        return self._scheduler.batch_length(work) if self._source.duration else work.batch or 1


def _finished(results: list[Result]) -> Pending:
    pending: Pending = Future()
    pending.set_result(results)
    return pending
