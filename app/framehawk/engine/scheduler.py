"""Shares one device's engines among all sources, and the window."""

import math
import threading
from collections import Counter
from concurrent.futures import Future
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING

from framehawk.devices.base import CORES, recording_lock
from framehawk.engine.batching import live_length, network_length, power_of_two, scan_length
from framehawk.engine.requests import Request, Turns, Work
from framehawk.engine.worker import Worker
from framehawk.errors import DeviceError
from framehawk.project.specs import Passes
from framehawk.result import Result

if TYPE_CHECKING:
    from framehawk.engine.engine import Engine

__all__ = ["Request", "Scheduler", "Work"]

GPU_ENGINES = 3  # while one scans, another uploads and a third groups its hits
CORES_PER_ENGINE = 4  # one source at a time leaves many cores idle between its kernels
ALONE_SECONDS = 0.25  # a shorter run would not repay the start of further engines
NETWORK_ALONE_SECONDS = 2  # loading a network again takes about one, and holds up the first engine
WARM_UP_CALLS = 2  # the first compiles, and the second records the GPU's graphs
SPARE_BATCHES = 1  # decoded ahead, besides one for each engine
SINGLE_FRAMES = 32  # at the start, before the cascade and HOG take batches
GATHER_SECONDS = 0.01  # that a frame may wait for those of other cameras


class Scheduler:
    """Any thread may use it. It starts with one engine, and adds more while requests have to wait."""

    def __init__(self, device: str) -> None:
        self._device = device  # `auto` is settled by the first engine, as a stored analysis needs none
        self._lock = threading.RLock()  # the garbage collector may close a feed in the middle of a call
        self._workers = [Worker(device)]
        self._pending = Turns()
        self._gathered = threading.Condition(self._lock)
        self._awaited = 0  # waiting clients that would end the gathering of a batch
        self._clients: dict[object, Work] = {}  # what each one last asked for
        self._sharing: Counter[Work] = Counter()  # how many clients that is
        self._cameras = 0  # that are expected
        self._live_lengths: dict[Work, int] = {}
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
        """Each one loads the models anew, which cameras cannot wait for."""
        with self._lock:
            networks = [work for work in self._sharing if work.has_network]
            if any(work.is_live for work in networks):
                return 1
            if self._device != "gpu":
                return max(min(len(self._clients), CORES // CORES_PER_ENGINE), 1)
            if networks:  # they group no hits on the host
                return 1 if self._worked < NETWORK_ALONE_SECONDS else GPU_ENGINES - 1
            return GPU_ENGINES

    @property
    def batches_ahead(self) -> int:
        return self.most_engines + SPARE_BATCHES

    def load(self, passes: Passes) -> None:
        """Before any request: read the models on this thread, which then gets the errors."""
        self._engine_of(self._workers[0]).load(passes)

    def expect_cameras(self, more: int) -> None:
        """Before their first frames, so that a batch has its final length from the start."""
        with self._lock:
            self._cameras += more

    def batch_length(self, work: Work) -> int:
        if work.has_network:
            return network_length(work, self._device)
        return scan_length(
            work, self._quickest.get(work, math.inf) if self._calls >= SINGLE_FRAMES else math.inf
        )

    def submit(self, request: Request) -> Future[list[Result]]:
        if request.client is not None and self._clients.get(request.client) != request.work:
            self._admit(request)
        with self._lock:
            self._pending.add(request)
            self._dispatch()
            if 0 < self._awaited <= len(self._pending):
                self._gathered.notify_all()
            if (
                self._pending
                and self._may_grow
                and self._worked > ALONE_SECONDS
                and len(self) < self.most_engines
            ):
                self._may_grow = False  # one at a time, or each would compile the same kernels
                worker = Worker(self._device)
                worker.is_busy = True
                self._workers.append(worker)
                worker.thread.submit(self._warm_up, worker, request)
        return request.results

    def leave(self, client: object) -> None:
        """Drops the client's requests that have not begun."""
        with self._lock:
            self._forget(client)
            self._pending.cancel(client)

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

    def _admit(self, request: Request) -> None:
        """A camera with a new size of frame compiles for it on its own thread, while the others go on."""
        work, engine = request.work, self._workers[0].engine
        has_others = len(self._clients) > (request.client in self._clients)
        if engine and self._calls and has_others and _gathers(work) and work not in self._sharing:
            with suppress(Exception):  # the engine meets it again, and tells it
                engine.prepare(request.frames[0].picture, work.passes, self._padded_length(request) or 1)
        with self._lock:
            self._forget(request.client)
            self._clients[request.client] = work
            self._sharing[work] += 1

    def _forget(self, client: object) -> None:
        if work := self._clients.pop(client, None):
            self._sharing -= Counter([work])
            if work not in self._sharing:
                self._live_lengths.pop(work, None)

    def _dispatch(self, asking: Worker | None = None) -> list[Request]:
        """Start the idle workers. One that is `asking` from its own thread gets its batch returned."""
        own = []
        while self._pending and (idle := [each for each in self._workers if not each.is_busy]):
            first = self._pending.take_next()
            worker = max(
                idle, key=lambda each: (any(its.work == first.work for its in each.places), each is asking)
            )
            worker.is_busy = True
            batch = [first] if _gathers(first.work) else self._batch_around(first)
            if worker is asking:
                own = batch
            else:
                worker.thread.submit(self._serve, worker, batch)
        return own

    def _batch_around(self, first: Request) -> list[Request]:
        """Lone frames of other sources join it, in a number that leaves few different layouts."""
        if not first.is_lone or len(self._clients) < 2:
            return [first]
        padded = self._padded_length(first)
        others = self._pending.companions(first, (padded or self.batch_length(first.work)) - 1)
        if not padded:
            del others[power_of_two(len(others) + 1) - 1 :]
        return [first, *map(self._pending.take, others)]

    def _live_length(self, work: Work) -> int:
        """It stays as cameras come and go. All count as of this size, unless they have shown another."""
        with self._lock:
            if work not in self._live_lengths:
                others = sum(its.is_live and its.size_wh != work.size_wh for its in self._clients.values())
                self._live_lengths[work] = live_length(work, self._device, self._cameras - others)
            return self._live_lengths[work]

    def _padded_length(self, first: Request) -> int | None:
        """A GPU fills up a network's batch: each length costs a compiled graph, and shifts the scores."""
        if self._device == "cpu" or not first.work.has_network:
            return None
        if first.work.is_live:
            return self._live_length(first.work)
        return None if first.is_lone else first.usual_length

    def _gather(self, first: Request) -> list[Request]:
        """Cameras send out of step, and a batch costs little more than one frame."""
        with self._lock:
            awaited = self._awaited = self._live_length(first.work) - 1
            patience = first.made_at + GATHER_SECONDS - perf_counter()
            self._gathered.wait_for(lambda: len(self._pending) >= awaited, patience)
            self._awaited = 0
            return self._batch_around(first)

    def _serve(self, worker: Worker, batch: list[Request]) -> None:
        while batch:
            if _gathers(batch[0].work):
                batch = self._gather(batch[0])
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

    def _outcomes(self, worker: Worker, batch: list[Request]) -> list[list[Result] | Exception]:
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
            if worker.places[worker.place_for(work, self._sharing)].calls > WARM_UP_CALLS:
                self._worked += seconds
                self._quickest[work] = min(seconds / len(results), self._quickest.pop(work, math.inf))
                if len(self._quickest) > len(self._clients) + 1:
                    del self._quickest[next(iter(self._quickest))]
        return [results] if len(batch) == 1 else [[result] for result in results]

    def _process(self, worker: Worker, batch: list[Request]) -> list[Result]:
        work = batch[0].work
        frames = [frame for request in batch for frame in request.frames]
        spins = [spin for request in batch for spin in request.spins]
        with self._lock:
            length = max(self._padded_length(batch[0]) or 0, len(frames))
            place = worker.place_for(work, self._sharing)
            worker.places[place].calls += 1
        spare = length - len(frames)
        return self._engine_of(worker).process(
            frames + frames[-1:] * spare,
            work.passes,
            spins + spins[-1:] * spare,
            work.keep_seen,
            batch[0].decode_seconds,
            (place, length if batch[0].is_lone else 1),
        )[: len(frames)]

    def _warm_up(self, worker: Worker, sample: Request) -> None:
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
            worker.is_busy = False
            self._may_grow = True
            batch = self._dispatch(worker)
        self._serve(worker, batch)

    def _engine_of(self, worker: Worker) -> "Engine":
        worker.engine = worker.engine or open_engine(self._device)
        self._device = worker.engine.device
        return worker.engine


def open_engine(device: str) -> "Engine":
    from framehawk.engine.engine import Engine  # slow to import, so the window leaves it to a worker

    return Engine(device)


def _gathers(work: Work) -> bool:
    return work.is_live and work.has_network
