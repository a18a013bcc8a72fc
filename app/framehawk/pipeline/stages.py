"""Takes a source's frames through the engines, and hands out the results in order.

For a file, one thread decodes and deals batches to the engines in turn, each on its own thread,
while the caller writes. A live source has its own thread already, and any queue would only add lag.
"""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile
from queue import Empty, Queue
from time import perf_counter
from typing import NamedTuple

from framehawk.frame import Frame
from framehawk.pipeline.engines import Engines
from framehawk.result import Result, Timings
from framehawk.settings.job import SpanOptions
from framehawk.sources.base import Source

SPARE_BATCHES = 1  # decoded ahead, besides one for each engine
STOP_POLL = 0.1  # seconds
STALL_PATIENCE = 0.5  # seconds to wait at the end for a read from a silent server or pipe


class _Batch(NamedTuple):
    frames: list[Frame]
    spins: list[float]
    decode_seconds: float


def detect_source(
    source: Source, engines: Engines, span: SpanOptions, stop: threading.Event
) -> Generator[Result, None, None]:
    """Ends early once `stop` is set and the source interrupted. Closing it joins its threads."""
    if source.is_live or source.is_still:
        for batch in _batches(source, span, lambda _: 1, engines.settings.spin):
            if stop.is_set():
                return
            yield from _detect(engines, 0, batch)
        return
    overlap = _Overlap(source, engines, span)
    try:
        while not stop.is_set():
            try:
                pending = overlap.queue.get(timeout=STOP_POLL)
            except Empty:
                continue
            if pending is None:
                return
            yield from pending.result()
    finally:
        overlap.close()


class _Overlap:
    def __init__(self, source: Source, engines: Engines, span: SpanOptions) -> None:
        self.queue: Queue[Future[list[Result]] | None] = Queue(engines.most + SPARE_BATCHES)
        self._source = source
        self._closed = False
        self._workers = [ThreadPoolExecutor(1, "framehawk-detect") for _ in range(engines.most)]
        # A daemon, so that a program can end while it holds a half-read generator.
        self._reader = threading.Thread(
            target=self._read, args=[engines, span], name="framehawk-decode", daemon=True
        )
        self._reader.start()

    def close(self) -> None:
        self._closed = True
        self._source.interrupt()
        with suppress(Empty):
            while True:  # makes room for the reader's last words
                self.queue.get_nowait()
        # The garbage collector may close an abandoned generator from any thread, these included.
        may_wait = not threading.current_thread().name.startswith(("framehawk-decode", "framehawk-detect"))
        if may_wait:
            is_on_disk = os.path.isfile(self._source.name)  # noqa: PTH113 (Path raises on long URLs)
            self._reader.join(None if is_on_disk else STALL_PATIENCE)
        for worker in self._workers:
            worker.shutdown(wait=may_wait, cancel_futures=True)

    def _read(self, engines: Engines, span: SpanOptions) -> None:
        last: Future[list[Result]] | None = None
        try:
            settings, adding = engines.settings, None
            # A file of no known length may be a pipe, whose frames must not wait for later ones.
            size_for = engines.frames_per_pass if self._source.duration else lambda _: settings.batch
            for turn, batch in enumerate(_batches(self._source, span, size_for, settings.spin)):
                if self._closed:
                    return
                number = turn % len(engines)
                self.queue.put(self._workers[number].submit(_detect, engines, number, batch))
                if (adding is None or adding.done()) and engines.wants_another and not self._closed:
                    adding = self._workers[-1].submit(engines.add, batch.frames, batch.spins)
        except Exception as error:
            last = Future()
            last.set_exception(error)
        self.queue.put(last)


def _batches(
    source: Source, span: SpanOptions, size_for: Callable[[tuple[int, int]], int], spin: bool
) -> Iterator[_Batch]:
    """Frames of one width and height each, as many as `size_for` those says."""
    frames = source.frames_from_time(span.start) if span.start else source.frames()
    if (end := span.end) is not None:
        frames = takewhile(lambda frame: frame.time < end, frames)
    held: list[Frame] = []
    spins: list[float] = []
    failure = None
    started = perf_counter()
    try:
        for count, frame in enumerate(islice(frames, span.frames)):
            if held and not frame.picture.is_shaped_like(held[0].picture):
                yield _Batch(held, spins, perf_counter() - started)
                held, spins, started = [], [], perf_counter()
            held.append(frame)
            spins.append(count % 360 if spin else 0)
            if len(held) >= size_for(frame.picture.size_wh):
                yield _Batch(held, spins, perf_counter() - started)
                held, spins, started = [], [], perf_counter()
    except Exception as error:  # the frames before it are still good
        failure = error
    if held:
        yield _Batch(held, spins, perf_counter() - started)
    if failure:
        raise failure


def _detect(engines: Engines, number: int, batch: _Batch) -> list[Result]:
    decode = batch.decode_seconds / len(batch.frames)
    return [
        replace(result, timings=Timings(decode, result.timings.preprocess, result.timings.detect))
        for result in engines.detect(number, batch.frames, batch.spins)
    ]
