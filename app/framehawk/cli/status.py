"""Exit statuses, and the one line that explains a failure."""

import io
import os
import sys
from collections.abc import Callable
from typing import TextIO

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
    try:
        return command()
    except KeyboardInterrupt:
        return INTERRUPTED
    except FramehawkError as error:
        print(f"Error: {error}", file=sys.stderr)
        return WRONG_USAGE if isinstance(error, UsageError) else FAILED
    except Exception as error:
        if os.environ.get("FRAMEHAWK_DEBUG"):
            raise
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        print(f"Error: {cause}\nSet FRAMEHAWK_DEBUG=1 to see where it arose.", file=sys.stderr)
        return FAILED
