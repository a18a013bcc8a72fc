"""Image files. The pages of a TIFF are its frames."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.errors import SourceError
from framehawk.frame import ArrayPicture, Frame
from framehawk.sources.base import SIZE_LIMIT, Source, check_size
from framehawk.sources.damage import CUT_SHORT

AS_STORED_BUT_UPRIGHT = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
# By signature: the formats of a directory's number of entries and of an offset, and an entry's size.
TIFF_LAYOUTS = {
    b"II*\0": ("<H", "<I", 12),
    b"MM\0*": (">H", ">I", 12),
    b"II+\0": ("<Q", "<Q", 20),
    b"MM\0+": (">Q", ">Q", 20),
}


class ImageFile(Source):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        try:
            self._bytes: NDArray[np.uint8] = np.memmap(name, np.uint8, "r")
        except OSError as error:
            raise SourceError(f"Cannot read {name}: {error.strerror}.") from None
        self._check_header()
        self._first = self._page(0)
        if self._first is None:
            raise SourceError(f"{name} is damaged, or not an image.")
        self._pages, is_whole = _count_pages(self._bytes)
        self.frame_count, self.is_still = self._pages, self._pages == 1
        self.fps = None if self.is_still else 1.0
        if not is_whole:
            self.damage.append(f"{CUT_SHORT} after page {self._pages}")

    def frames(self, start: int = 0) -> Iterator[Frame]:
        for index in range(start, self._pages):
            if picture := self._page(index) if index else self._first:
                yield Frame(self.name, index, float(index), picture)
            elif (note := f"page {index + 1} is unreadable") not in self.damage:
                self.damage.append(note)

    def close(self) -> None:
        self._bytes = self._bytes[:0].copy()  # lets go of the file

    def _check_header(self) -> None:
        """OpenCV tells an image's size only by decoding it; FFmpeg reads it from the header."""
        try:
            with av.open(f"file:{Path(self.name).absolute()}", options={"pattern_type": "none"}) as container:
                decoder = container.streams.video[0].codec_context
                codec, width, height = decoder.name, decoder.width, decoder.height
        except (av.FFmpegError, IndexError, AttributeError):
            return
        if not width and codec in ("png", "mjpeg"):
            raise SourceError(f"{self.name} is damaged, not an image, or above {SIZE_LIMIT}.")
        check_size(self.name, width, height)

    def _page(self, index: int) -> ArrayPicture | None:
        pixels: NDArray[Any] | None
        try:
            if index:
                _, pages = cv2.imdecodemulti(self._bytes, AS_STORED_BUT_UPRIGHT, range=(index, index + 1))
                pixels = pages[0] if pages else None
            else:
                pixels = cv2.imdecode(self._bytes, AS_STORED_BUT_UPRIGHT)
        except cv2.error:
            return None
        if pixels is None:
            return None
        check_size(self.name, pixels.shape[1], pixels.shape[0])
        if pixels.dtype not in (np.uint8, np.uint16):
            raise SourceError(f"{self.name} holds {pixels.dtype} pixels; save it with 8 or 16 unsigned bits.")
        return ArrayPicture(pixels)


def _count_pages(file: NDArray[np.uint8]) -> tuple[int, bool]:
    """Also whether a TIFF's chain of pages ends properly, which OpenCV does not tell."""
    if not (layout := TIFF_LAYOUTS.get(bytes(file[:4]))):
        return 1, True
    length, link, entry_size = layout
    seen: set[int] = set()
    try:
        (offset,) = struct.unpack_from(link, file.data, struct.calcsize(link))
        while offset and offset not in seen:
            (entries,) = struct.unpack_from(length, file.data, offset)
            end = offset + struct.calcsize(length) + entries * entry_size
            (following,) = struct.unpack_from(link, file.data, end)
            seen.add(offset)
            offset = following
    except (struct.error, OverflowError):
        return max(len(seen), 1), False
    return max(len(seen), 1), True
