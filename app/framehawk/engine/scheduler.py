"""Shares one device's engines among all sources, and the window."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from framehawk.devices.base import CORES, recording_lock
from framehawk.errors import DeviceError
from framehawk.frame import Frame
from framehawk.project.specs import Passes
from framehawk.result import Result

if TYPE_CHECKING:
    from framehawk.engine.engine import Engine

GPU_ENGINES = 3  # while one scans, another uploads and a third groups its hits
CORES_PER_ENGINE = 4  # one source at a time leaves many cores idle between its kernels
ALONE_SECONDS = 0.25  # a shorter run would not repay the start of further engines
NETWORK_ALONE_SECONDS = 8  # loading a network again takes seconds, and holds up the first engine
WARM_UP_CALLS = 2  # the first compiles, and the second records the GPU's graphs

# Quick frames go several to a batch, as handing each from thread to thread would cost more than its scan.
SINGLE_FRAMES = 32  # at the start
BATCH_SECONDS = 0.016
BATCH_FRAMES = 8
BATCH_PIXELS = 2**23


class Work(NamedTuple):
    """What requests must have in common to share a batch, or an engine's buffers."""

    passes: Passes
    size_wh: tuple[int, int]
    pixel_aspect: Any
    keep_seen: bool = False
    batch: int | None = None  # frames, if the user chose

    @classmethod
    def on(cls, frame: Frame, passes: Passes, keep_seen: bool = False, batch: int | None = None) -> Self:
        return cls(passes, frame.picture.size_wh, frame.picture.pixel_aspect, keep_seen, batch)


@dataclass(eq=False)
class Request:
    client: object  # None for one that never has several requests under way
    work: Work
    frames: Sequence[Frame]
    spins: Sequence[float]
    decode_seconds: float = 0.0  # for each frame
    usual_length: int = 1  # of its client's batches
    results: Future[list[Result]] = field(default_factory=Future)


class _Worker:
    def __init__(self, device: str) -> None:
        self.thread = ThreadPoolExecutor(1, f"framehawk-detect-{device}")
        self.engine: Engine | None = None
        self.work: Work | None = None  # that its buffers are laid out for
        self.calls = 0  # with that work's passes
        self.is_busy = False


class Scheduler:
    """Any thread may use it. It starts with one engine, and adds more while requests have to wait."""

    def __init__(self, device: str) -> None:
        self._device = device  # `auto` is settled by the first engine, as a stored analysis needs none
        self._lock = threading.RLock()  # the garbage collector may close a feed in the middle of a call
        self._workers = [_Worker(device)]
        self._pending: list[Request] = []
        self._clients: dict[object, Work] = {}  # what each one last asked for
        self._quickest: dict[Work, float] = {}  # seconds for a frame
        self._calls = 0
        self._worked = 0.0  # seconds
        self._may_grow = True

    def __len__(self) -> int:
        return len(self._workers)

    @property
    def device(self) -> str:
        return self._device

    @property
    def most_engines(self) -> int:
        """At least one for each kind of work, as laying out buffers anew takes longer than a frame."""
        with self._lock:
            overlapping = min(len(self._clients), CORES // CORES_PER_ENGINE)
            if self._device == "gpu":
                overlapping = GPU_ENGINES
                if any(map(_has_network, self._clients.values())):  # it groups no hits on the host
                    overlapping = 1 if self._worked < NETWORK_ALONE_SECONDS else GPU_ENGINES - 1
            return max(overlapping, len(set(self._clients.values())), 1)

    def load(self, passes: Passes) -> None:
        """Before any request: read the models on this thread, which then gets the errors."""
        self._engine_of(self._workers[0]).load(passes)

    def batch_length(self, work: Work) -> int:
        """A network's scores shift with the length of its batch, so that never goes by the clock."""
        if _has_network(work):
            fitting = min(2 * BATCH_PIXELS / math.prod(work.size_wh), BATCH_FRAMES)
            return work.batch or _power_of_two(min(fitting, CORES) if self._device == "cpu" else fitting)
        if self._calls < SINGLE_FRAMES:
            return work.batch or 1
        seconds = self._quickest.get(work, math.inf)
        fitting = min(BATCH_SECONDS / seconds, BATCH_PIXELS / math.prod(work.size_wh), BATCH_FRAMES)
        return max(_power_of_two(fitting), work.batch or 1)

    def submit(self, request: Request) -> Future[list[Result]]:
        with self._lock:
            if request.client is not None:
                self._clients[request.client] = request.work
            self._pending.append(request)
            self._dispatch()
            if (
                self._pending
                and self._may_grow
                and self._worked > ALONE_SECONDS
                and len(self) < self.most_engines
            ):
                self._may_grow = False  # one at a time, or each would compile the same kernels
                worker = _Worker(self._device)
                worker.is_busy = True
                self._workers.append(worker)
                worker.thread.submit(self._warm_up, worker, self._pending[-1])
        return request.results

    def leave(self, client: object) -> None:
        """Drops the client's requests that have not begun."""
        with self._lock:
            self._clients.pop(client, None)
            for request in [each for each in self._pending if each.client is client]:
                self._pending.remove(request)
                request.results.cancel()

    def shrink(self) -> None:
        """Back to one engine, to free the memory of the others. They finish what they have begun."""
        with self._lock:
            for worker in self._workers[1:]:
                worker.thread.shutdown(wait=False)
            del self._workers[1:]
            self._dispatch()

    def close(self, wait: bool = True) -> None:
        """Once every client has left."""
        # The garbage collector may close an abandoned run from any thread, these included.
        wait &= not threading.current_thread().name.startswith("framehawk-detect")
        for worker in list(self._workers):
            worker.thread.shutdown(wait)

    def _dispatch(self, asking: _Worker | None = None) -> list[Request]:
        """Start the idle workers. One that is `asking` from its own thread gets its batch returned."""
        own = []
        for request in list(self._pending):
            if request in self._pending and (worker := self._worker_for(request.work, asking)):
                batch = self._batch_around(request)
                if worker.work is None or worker.work.passes != request.work.passes:
                    worker.calls = 0
                worker.work, worker.is_busy = request.work, True
                if worker is asking:
                    own = batch
                else:
                    worker.thread.submit(self._serve, worker, batch)
        return own

    def _worker_for(self, work: Work, asking: _Worker | None) -> _Worker | None:
        """An idle one that is laid out for it, or for nothing that is still wanted; else any, if none is."""
        idle = sorted(
            (each for each in self._workers if not each.is_busy), key=lambda each: each is not asking
        )
        if not idle:
            return None
        wanted = self._clients.values()
        fitting = [each for each in idle if each.work == work] or [
            each for each in idle if each.work not in wanted
        ]
        if fitting or any(each.work == work for each in self._workers):
            return next(iter(fitting), None)
        return idle[0]

    def _batch_around(self, first: Request) -> list[Request]:
        """Lone frames of other sources join it, in a number that leaves few different layouts."""
        batch = {first.client: first}
        if first.usual_length == len(first.frames) == 1 and len(self._clients) > 1:
            for other in self._pending:
                if other.work == first.work and other.usual_length == len(other.frames) == 1:
                    batch.setdefault(other.client, other)
        chosen = list(batch.values())
        if len(chosen) > 1:
            del chosen[_power_of_two(min(len(chosen), self.batch_length(first.work))) :]
        for request in chosen:
            self._pending.remove(request)
        return chosen

    def _serve(self, worker: _Worker, batch: list[Request]) -> None:
        while batch:
            outcomes = self._outcomes(worker, batch)
            with self._lock:  # first, so that a client's next request finds this worker idle
                worker.is_busy = False
                following = self._dispatch(worker) if self._pending else []
            for request, outcome in zip(batch, outcomes, strict=True):
                if isinstance(outcome, Exception):
                    request.results.set_exception(outcome)
                else:
                    request.results.set_result(outcome)
            batch = following

    def _outcomes(self, worker: _Worker, batch: list[Request]) -> list[list[Result] | Exception]:
        started = perf_counter()
        try:
            results = self._process(worker, batch)
        except Exception as error:
            if isinstance(error, DeviceError):
                worker.engine = None  # frees its memory, and the next try starts afresh
            elif len(batch) > 1:  # a picture that cannot be read must fail alone
                return [self._outcomes(worker, [request])[0] for request in batch]
            return [error] * len(batch)
        seconds, work = perf_counter() - started, batch[0].work
        with self._lock:
            self._calls += 1
            worker.calls += 1
            if worker.calls > WARM_UP_CALLS:
                self._worked += seconds
                self._quickest[work] = min(seconds / len(results), self._quickest.pop(work, math.inf))
                if len(self._quickest) > len(self._clients) + 1:
                    del self._quickest[next(iter(self._quickest))]
        return [results] if len(batch) == 1 else [[result] for result in results]

    def _process(self, worker: _Worker, batch: list[Request]) -> list[Result]:
        work = batch[0].work
        frames = [frame for request in batch for frame in request.frames]
        spins = [spin for request in batch for spin in request.spins]
        # A short batch is filled up, so that a frame's scores are the same wherever a run starts or ends.
        spare = batch[0].usual_length - len(frames) if self._device != "cpu" and _has_network(work) else 0
        return self._engine_of(worker).process(
            frames + frames[-1:] * spare,
            work.passes,
            spins + spins[-1:] * spare,
            work.keep_seen,
            batch[0].decode_seconds,
            len(batch) - 1,
        )[: len(frames)]

    def _warm_up(self, worker: _Worker, sample: Request) -> None:
        """The others work meanwhile. Loading a network would break a graph that they are recording."""
        try:
            with recording_lock():
                for _ in range(WARM_UP_CALLS):
                    self._process(worker, [sample])
        except Exception:  # such as no room on the card; a fault of the work is met by the others too
            with self._lock:
                self._workers.remove(worker)
            worker.thread.shutdown(wait=False)
            return
        with self._lock:
            worker.work, worker.calls, worker.is_busy = sample.work, WARM_UP_CALLS, False
            self._may_grow = True
            batch = self._dispatch(worker)
        self._serve(worker, batch)

    def _engine_of(self, worker: _Worker) -> "Engine":
        worker.engine = worker.engine or open_engine(self._device)
        self._device = worker.engine.device
        return worker.engine


def open_engine(device: str) -> "Engine":
    from framehawk.engine.engine import Engine  # slow to import, so the window leaves it to a worker

    return Engine(device)


def _has_network(work: Work) -> bool:
    return any(each.search.is_network for each in work.passes)


def _power_of_two(most: float) -> int:
    return 1 << int(math.log2(max(most, 1)))
