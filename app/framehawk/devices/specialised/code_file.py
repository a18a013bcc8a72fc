"""Keeps specialised machine code on disk, and has another process compile it."""

import hashlib
import os
import pickle
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path

from framehawk import memory
from framehawk.background import Background

CHECKSUM_BYTES = hashlib.sha256().digest_size

_compiling: dict[Path, Background] = {}


def cache_folder() -> Path:
    return Path(numba.config.CACHE_DIR or user_cache_path("framehawk"), "kernels").absolute()


class CodeFile:
    """What `build(*arguments)` returns. All is picklable; `versions` is what else it depends on."""

    def __init__(self, versions: object, build: Callable[..., bytes], *arguments: Any) -> None:
        self._build, self._arguments = build, arguments
        name = hashlib.sha256(pickle.dumps((versions, build, arguments))).hexdigest()[:32]
        self._path = cache_folder() / name

    def read(self) -> bytes | None:
        """None if it is missing or damaged."""
        with suppress(OSError):
            content = self._path.read_bytes()
            checksum, code = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if hashlib.sha256(code).digest() == checksum:
                return code
        return None

    def read_or_build(self) -> bytes:
        if (code := self.read()) is None:
            code = self._build(*self._arguments)
            with suppress(OSError):  # the next run compiles it again
                self._write(code)
        return code

    def build_in_background(self) -> None:
        """At most once. It outlasts a short run, so that the next one gains."""
        if self._path not in _compiling and not memory.is_limited():
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                _compiling[self._path] = process = Background(self._build_alone).detached()
                threading.Thread(target=process.wait, daemon=True).start()  # or it would stay a zombie

    def _build_alone(self) -> None:
        from filelock import FileLock

        if hasattr(os, "nice"):
            os.nice(5)
        with FileLock(self._path.with_suffix(".lock"), timeout=0):  # many runs may start at once
            self.read_or_build()

    def _write(self, code: bytes) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as draft:
            draft.write(hashlib.sha256(code).digest() + code)
        Path(draft.name).replace(self._path)


def wait_for_background() -> None:
    """For timing: until the code that has been asked for is on disk."""
    for process in list(_compiling.values()):
        process.wait()
