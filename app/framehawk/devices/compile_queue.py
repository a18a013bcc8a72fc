"""Has kernels compiled into the cache on disk by another process, which a short run leaves to finish.

That process has none of this one's files, pipes or folders open, and Ctrl-C ends both.
"""

import atexit
import faulthandler
import os
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from framehawk.background import Background

GATHER_SECONDS = 0.5  # a first frame asks for several kernels, and needs the cores itself
MOST_SECONDS = 300


class _Job(NamedTuple):
    work: Callable[[], object]
    cache_folder: str
    done: threading.Event


_lock = threading.Lock()
_waiting: list[_Job] = []
_running: list[_Job] = []


def submit(work: Callable[[], object], cache_folder: str) -> threading.Event:
    """`work` must be picklable. The event is set when it has ended, whether or not it succeeded."""
    job = _Job(work, cache_folder, threading.Event())
    with _lock:
        if not (_waiting or _running):
            threading.Thread(target=_serve, name="framehawk-compile", daemon=True).start()
        _waiting.append(job)
    return job.done


def _serve() -> None:
    while True:
        time.sleep(GATHER_SECONDS)
        if process := _start_waiting():
            process.wait()
        with _lock:
            _end(_running)
            if not _waiting:
                return


@atexit.register
def _start_waiting() -> Background | None:
    with _lock, suppress(OSError):  # without a process, whoever needs a kernel compiles it
        jobs = _waiting[:]
        _running.extend(jobs)
        _waiting.clear()
        if jobs:
            calls = [(pickle.dumps(job.work), str(Path(job.cache_folder).absolute())) for job in jobs]
            return Background(_run_in_turn, calls).detached()
    return None


def _run_in_turn(calls: list[tuple[bytes, str]]) -> None:
    """Of many runs that start at once, one compiles. The others wait before they import Numba."""
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
    for work, cache_folder in calls:
        with FileLock(Path(cache_folder, "compiling.lock")), suppress(Exception):
            pickle.loads(work)()


def _end(jobs: list[_Job]) -> None:
    while jobs:
        jobs.pop().done.set()


def _forget_all() -> None:
    """The thread that would end the jobs does not survive a fork."""
    global _lock
    _lock = threading.Lock()
    _end(_waiting)
    _end(_running)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
