"""Reads a file's frames by number, in any order."""

from collections import deque
from collections.abc import Iterator

from framehawk.frame import Frame
from framehawk.sources.base import Source

KEPT_PIXELS = 12 * 1920 * 1080
KEPT_FRAMES = 120
NEAR_FRAMES = 30  # are decoded sooner than a seek is done


class Cursor:
    """Keeps the latest frames, so that pausing and stepping back rarely need a seek."""

    def __init__(self, source: Source, only_forwards: bool = False) -> None:
        self._source, self._most_frames = source, 1 if only_forwards else KEPT_FRAMES
        self._frames: Iterator[Frame] = iter(())
        self._kept: deque[Frame] = deque()

    def at(self, index: int) -> Frame | None:
        """That frame, or after damage the next readable one; None past the end."""
        kept = self._kept
        if not kept or not kept[0].index <= index <= kept[-1].index + NEAR_FRAMES:
            kept.clear()
            self._frames = self._source.frames(index)
        elif index <= kept[-1].index:
            return next(frame for frame in kept if frame.index >= index)
        while (frame := self._read()) and frame.index < index:
            pass
        return frame

    def use_card(self, wanted: bool) -> None:
        """Once it is not wanted, no frame comes from the GPU, which may have failed, and it is left free."""
        was_wanted, self._source.card_sharing = self._source.card_sharing, int(wanted)
        if wanted or not was_wanted:
            return
        if any(frame.picture.yuv420_on_gpu() for frame in self._kept):
            self._frames = iter(())
            self._kept.clear()
        else:
            self._read()  # which stops decoders that were about to take over

    def last_before(self, index: int) -> Frame | None:
        """The file's last frame, given a number past it. Headers can promise too many."""
        reach = 1
        while index > 0 and not self._kept:
            index, reach = max(index - reach, 0), reach * 2
            self.at(index)
        while self._read():
            pass
        return self._kept[-1] if self._kept else None

    def _read(self) -> Frame | None:
        frame = next(self._frames, None)
        if frame:
            self._kept.append(frame)
            width, height = frame.picture.size_wh
            while len(self._kept) > min(max(KEPT_PIXELS // (width * height), 4), self._most_frames):
                self._kept.popleft()
        return frame
