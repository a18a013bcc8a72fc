"""A JSON file with two lists that both grow, and which is valid after every step.

The first list grows into a gap of spaces, and the second at the end. When the gap is used up, the file
is copied with a larger one, as large as that list so far, so that copying stays a fixed share of the work.
"""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from framehawk.claims import rewritten

FIRST_GAP = 2**12  # bytes
BLOCK = 2**20


class TwoLists:
    """The file is `head`, the first items, `middle`, the second items, and a tail that may change."""

    def __init__(self, location: Path, head: bytes, middle: bytes, tail: bytes) -> None:
        self._location, self._tail = location, tail
        self._is_stream = not location.is_file()  # it gets all at the end
        self._file = tempfile.TemporaryFile(buffering=0) if self._is_stream else location.open("r+b", 0)  # noqa: SIM115
        self._gap = range(len(head), len(head) + FIRST_GAP)
        self._end = self._gap.stop + len(middle)  # where the tail begins
        self._write_at(0, head + b" " * FIRST_GAP + middle + tail)

    def add(self, first: bytes, second: bytes, tail: bytes) -> None:
        if len(first) > len(self._gap):
            self._copy_with_gap(len(first) + self._gap.start)
        self._write_at(self._gap.start, first)
        self._gap = self._gap[len(first) :]
        if second or tail != self._tail:
            try:
                self._write_at(self._end, second + tail)
            except OSError:
                with suppress(OSError):  # a full disk may have taken half of it
                    self._write_at(self._end, self._tail)
                    self._file.truncate()
                raise
            self._end, self._tail = self._end + len(second), tail

    def close(self) -> None:
        try:
            if self._is_stream:
                with self._location.open("wb") as stream:
                    self._copy_to(stream, 0)
            else:
                with suppress(OSError):  # without room for a copy, the spaces stay
                    self._copy_with_gap(0)
        finally:
            self._file.close()

    def _write_at(self, position: int, data: bytes) -> None:
        self._file.seek(position)
        while data:
            data = data[self._file.write(data) :]

    def _copy_with_gap(self, size: int) -> None:
        if self._is_stream:
            self._copy_to(copy := tempfile.TemporaryFile(buffering=0), size)  # noqa: SIM115
            self._file.close()
            self._file = copy
        else:
            with rewritten(self._location) as path, path.open("wb") as copy_file:
                self._copy_to(copy_file, size)
                self._file.close()  # Windows replaces no open file
            self._file = self._location.open("r+b", 0)
        self._end += size - len(self._gap)
        self._gap = range(self._gap.start, self._gap.start + size)

    def _copy_to(self, target: BinaryIO, gap: int) -> None:
        self._file.seek(0)
        for start in range(0, self._gap.start, BLOCK):
            target.write(self._file.read(min(BLOCK, self._gap.start - start)))
        for start in range(0, gap, BLOCK):
            target.write(b" " * min(BLOCK, gap - start))
        self._file.seek(self._gap.stop)
        shutil.copyfileobj(self._file, target, BLOCK)
