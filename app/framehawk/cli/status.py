"""Exit statuses, and the one line that explains a failure."""

import io
import os
import sys
from collections.abc import Callable
from typing import TextIO

from framehawk import memory
from framehawk.errors import FramehawkError, UsageError

DONE = 0
FAILED = 1
WRONG_USAGE = 2
INCOMPLETE = 3  # an input was damaged, or some inputs failed
INTERRUPTED = 130


def silence(stream: TextIO) -> None:
    """For a pipe whose reader has gone: later writes, and the flush at exit, go nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def status_of(command: Callable[[], int]) -> int:
    """Run it, and turn whatever it raises into a message and a status."""
    sys.stderr = sys.stderr or io.StringIO()  # None if it was closed
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # we report bad files ourselves
    memory.watch_limits()
    try:
        return command()
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("FRAMEHAWK_DEBUG") and not isinstance(error, FramehawkError):
            raise
        print(f"Error: {_explanation(error)}", file=sys.stderr)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED


def _explanation(error: Exception) -> str:
    if not isinstance(error, UsageError) and memory.ran_out(error):
        return memory.shortage()
    if isinstance(error, FramehawkError):
        return str(error)
    if "can't start new thread" in str(error):
        return "out of memory or of threads. See the limit on processes (ulimit -u)."
    cause = f"{type(error).__name__}: {error}".splitlines()[0]
    return f"{cause}\nSet FRAMEHAWK_DEBUG=1 to see where it arose."
