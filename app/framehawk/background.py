"""Runs slow preparation, such as compiling, in a process of its own that leaves its result on disk.

A thread would hold the GIL and the compilers' locks, and could neither be stopped nor left running at exit.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

CACHES = ("NUMBA_CACHE_DIR", "CUPY_CACHE_DIR")


class Background:
    """Calls `function(*arguments)`, which must be picklable. It is killed with this object, or at exit.

    Nobody waits for it, so a failure is silent: the caller looks for the result, and can do without.
    """

    def __init__(self, function: Callable[..., object], *arguments: Any) -> None:
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(str(Path(each).absolute()) for each in sys.path),
        }
        environment |= {
            name: str(Path(os.environ[name]).absolute()) for name in CACHES if os.environ.get(name)
        }
        with tempfile.TemporaryFile() as call:  # a pipe would block until the child has started
            pickle.dump((function, arguments), call)
            call.seek(0)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=call,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=environment,
                cwd=Path(sys.prefix),  # so that it holds on to no folder of the user's
            )
        self._kill = weakref.finalize(self, _end, self._process)

    def detached(self) -> Self:
        """Let it finish instead, even after this process has ended."""
        self._kill.detach()
        return self

    def wait(self) -> bool:
        """Whether it succeeded."""
        return self._process.wait() == 0


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    process.wait()


if __name__ == "__main__":
    function, arguments = pickle.load(sys.stdin.buffer)
    function(*arguments)
