"""Pictures for stored records, which are decoded only if somebody asks for them."""

import threading
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from framehawk.errors import SourceError
from framehawk.frame import Brightness, Frame, Picture, Yuv420
from framehawk.record import Record
from framehawk.sources.base import Source
from framehawk.sources.cursor import Cursor


class Footage:
    """Opens the video at the first request, from any thread, and again after `close`."""

    def __init__(self, open_video: Callable[[], Source], is_in_order: bool = False) -> None:
        """If it `is_in_order`, no frame is kept for stepping back."""
        self._open_video, self._is_in_order = open_video, is_in_order
        self._opened: tuple[Source, Cursor] | None = None
        self._lock = threading.Lock()

    def frame_of(self, record: Record) -> Frame:
        return Frame(
            record.source, record.frame, record.time, _LatePicture(self, record.frame, record.size_wh)
        )

    def picture_at(self, index: int) -> Picture:
        with self._lock:
            if self._opened is None:
                self._opened = (source := self._open_video()), Cursor(source, self._is_in_order)
            source, cursor = self._opened
            frame = cursor.at(index)
            if frame is None or frame.index != index:  # another frame would not fit the record's covers
                raise SourceError(f"{source.name} has no frame {index}.")
            return frame.picture

    def close(self) -> None:
        with self._lock:
            if self._opened:
                self._opened[0].close()
            self._opened = None


class _LatePicture(Picture):
    def __init__(self, footage: Footage, index: int, size_wh: tuple[int, int]) -> None:
        self._footage, self._index, self._size_wh = footage, index, size_wh

    @property
    def size_wh(self) -> tuple[int, int]:
        return self._size_wh

    @property
    def pixel_aspect(self) -> Fraction:  # type: ignore[override]
        return self._footage.picture_at(self._index).pixel_aspect

    def bgr(self) -> NDArray[np.uint8]:
        return self._footage.picture_at(self._index).bgr()

    def yuv420(self) -> Yuv420 | None:
        return self._footage.picture_at(self._index).yuv420()

    def brightness(self, deep: bool = False) -> Brightness:
        return self._footage.picture_at(self._index).brightness(deep)
