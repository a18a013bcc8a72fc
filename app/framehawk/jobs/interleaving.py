"""The results of a pool's threads, as one iterator."""

import threading
from collections.abc import Callable, Generator
from queue import Empty, SimpleQueue

from framehawk.jobs.pool import JobPool
from framehawk.result import Result

POLL = 0.05  # seconds

_unfinished: set[Callable[[], None]] = set()


def interleaved(pool: JobPool) -> Generator[Result, None, None]:
    """Runs the pool, and leaves it when closed."""
    handover = _Handover()

    def finish() -> None:
        if finish in _unfinished:
            _unfinished.remove(finish)
            with pool:
                pool.stop()
                handover.close()

    _unfinished.add(finish)
    try:
        pool.start(handover.put, masks=True)
        while (result := handover.get()) or not pool.wait(0):
            if result:
                yield result
        yield from iter(handover.get, None)
    finally:
        finish()


class _Handover:
    """Holds one result of each thread, so a slow caller makes cameras drop frames, and builds no backlog."""

    def __init__(self) -> None:
        self._results: SimpleQueue[tuple[Result, SimpleQueue[None]]] = SimpleQueue()
        self._taken: dict[threading.Thread, SimpleQueue[None]] = {}
        self._is_closed = False

    def put(self, result: Result) -> None:
        if (thread := threading.current_thread()) not in self._taken:
            self._taken[thread] = SimpleQueue()
        elif not self._is_closed:
            self._taken[thread].get()
        self._results.put((result, self._taken[thread]))

    def get(self) -> Result | None:
        try:
            result, taken = self._results.get(timeout=POLL)
        except Empty:
            return None
        taken.put(None)
        return result

    def close(self) -> None:
        self._is_closed = True
        for taken in list(self._taken.values()):
            taken.put(None)


def _finish_all() -> None:
    for finish in list(_unfinished):
        finish()


# A program may end while it holds a half-read run. `atexit` would come after the wait for its threads.
threading._register_atexit(_finish_all)  # type: ignore[attr-defined]
