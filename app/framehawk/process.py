"""Tunes the process of our own programs. A program that imports the package is left alone."""

import ctypes
import gc
import os
import platform
import signal
import sys
import threading
from contextlib import suppress
from functools import cache

START_SECONDS = 3.0
OBJECTS_PER_COLLECTION = 50_000
LATER_OBJECTS_PER_COLLECTION = 5_000  # at the usual 700, collecting slows the planning of covers by a tenth
M_ARENA_MAX = -8  # from malloc.h

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@cache
def tune_process() -> None:
    """Call it before any thread is started."""
    # Each of three copies of OpenBLAS would start a thread for every core, and our matrices are tiny.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]  # its converters are large
    if _glibc:  # with a heap for each thread, every one of them grows to its own peak and stays there
        _glibc.mallopt(M_ARENA_MAX, 1)
    # Loading Numba makes a great many objects that all stay, and the collector would sift them often.
    restore = threading.Timer(START_SECONDS, _collect_sooner)
    restore.daemon = True
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    with suppress(RuntimeError):  # with no thread to be had, the work itself fails and says why
        restore.start()


def _collect_sooner() -> None:
    gc.freeze()  # or each full pass over the libraries' objects would stop all cameras for 0.1 s
    gc.set_threshold(LATER_OBJECTS_PER_COLLECTION)


def stop_signals() -> list[signal.Signals]:
    """Ctrl-C, `kill`, and a terminal that closes, unless `nohup` has asked to ignore that."""
    hang_up = getattr(signal, "SIGHUP", None)  # Windows has none
    heeded = [hang_up] if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN else []
    return [signal.SIGINT, signal.SIGTERM, *heeded]


def return_free_memory() -> None:
    """glibc keeps what was freed between buffers that are still in use."""
    if _glibc:
        _glibc.malloc_trim(0)
