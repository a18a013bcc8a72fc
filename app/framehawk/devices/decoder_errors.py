"""Counts the pictures that the GPU's decoders found damaged.

PyNvVideoCodec tells of them only by a `printf`, which would also land among the results on stdout. So
while a decoder is open, the C library's `stdout` leads into a pipe. Python's own is not affected.
"""

import ctypes
import os
import re
import threading
from contextlib import suppress
from functools import cache

MESSAGE = re.compile(rb"Decode Error occurred for picture -?\d+\n")
UNBUFFERED = 2  # _IONBF
PIPE_BYTES = 2**16

_lock = threading.Lock()
_count = 0


class _Pipe:
    def __init__(self) -> None:
        library = ctypes.CDLL(None)
        library.fdopen.restype = ctypes.c_void_p
        self.outlet, inlet = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self.file = library.fdopen(inlet, b"w")
        library.setvbuf(ctypes.c_void_p(self.file), None, UNBUFFERED, 0)
        self.stdout = ctypes.c_void_p.in_dll(library, "stdout")
        self.original = self.stdout.value


_pipe = cache(_Pipe)


def listen() -> None:
    _pipe().stdout.value = _pipe().file


def stop_listening() -> None:
    _pipe().stdout.value = _pipe().original
    count()


def count() -> int:
    """So far, by all decoders of the process. What other libraries printed is passed on."""
    global _count
    with _lock, suppress(OSError):
        others, errors = MESSAGE.subn(b"", os.read(_pipe().outlet, PIPE_BYTES))
        _count += errors
        os.write(1, others)
    return _count
