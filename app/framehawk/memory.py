"""Ends a program cleanly when it meets a limit on its memory, as `ulimit -v` and `ulimit -d` set.

Native libraries do not: OpenBLAS retries for ever or crashes as it loads, LLVM aborts, and codecs give
errors that look like damage. So under a limit, a step that cannot fail well starts only with room to spare.
Without a limit nothing is watched.
"""

import errno
import os
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

MB = 2**20
SPARE = 64 * MB  # enough to start a thread, to compile a kernel or to load most libraries
# These bring a copy of OpenBLAS, which claims its buffers as it loads.
SPARE_TO_IMPORT = {"numpy": 128 * MB, "cv2": 320 * MB, "scipy.linalg": 128 * MB, "scipy.special": 128 * MB}
SIGNS = re.compile("failed to map segment|bad.alloc|Insufficient memory|Cannot allocate memory")

_limits: dict[str, int] = {}  # in bytes, by the field of /proc/self/status that each bounds
_refused = False


@cache
def watch_limits() -> None:
    """Call it before anything heavy is imported."""
    if sys.platform != "linux":  # elsewhere these limits are missing or not enforced
        return
    import resource

    for field, kind in {"VmSize": resource.RLIMIT_AS, "VmData": resource.RLIMIT_DATA}.items():
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            _limits[field] = limit
    if _limits:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread has a buffer of up to 128 MB
        sys.addaudithook(_before)


def _before(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "import":
        module, extension_file = arguments[:2]
        if extension_file or module in SPARE_TO_IMPORT:
            require_room(SPARE_TO_IMPORT.get(module, SPARE))
    elif event in ("ctypes.dlopen", "_thread.start_new_thread", "_thread.start_joinable_thread"):
        require_room()


def is_limited() -> bool:
    return bool(_limits)


def require_room(size: int = SPARE) -> None:
    """Raise `MemoryError` if fewer than `size` bytes are left under a watched limit."""
    global _refused
    if _limits and _room(at_peak=False) < size:
        _refused = True
        raise MemoryError


def _room(at_peak: bool) -> int:
    lines = re.findall(rb"(Vm\w+):\s*(\d+) kB", Path("/proc/self/status").read_bytes())
    used = {field.decode(): int(kilobytes) * 1024 for field, kilobytes in lines}
    freed = used["VmPeak"] - used["VmSize"] if at_peak else 0
    return min(limit - used[field] for field, limit in _limits.items()) - freed


def ran_out(error: BaseException) -> bool:
    """Whether a lack of memory is behind `error`, whatever a library has made of it since."""
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, MemoryError) or getattr(link, "errno", None) == errno.ENOMEM:
            return True
        if _limits and (SIGNS.search(str(link)) or getattr(link, "errno", None) == errno.EAGAIN):
            return True
        link = link.__cause__ or link.__context__
    try:
        return _refused or (is_limited() and _room(at_peak=True) < SPARE)
    except MemoryError:
        return True


def raise_if_out(error: BaseException) -> None:
    """Call it before blaming a file for a library's error."""
    if ran_out(error):
        raise MemoryError from error


def shortage() -> str:
    """What to tell the user."""
    flags = {"VmSize": "-v", "VmData": "-d"}
    limits = " and ".join(f"{size // MB} MB (ulimit {flags[field]})" for field, size in _limits.items())
    if limits:
        return f"out of memory: this process is limited to {limits}. Raise the limit."
    return "out of memory. Close other programs, or work on smaller frames."
