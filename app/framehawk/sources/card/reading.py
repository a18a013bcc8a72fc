"""Decodes the groups of a file side by side on the card, and gives their frames in order."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial

from av import FFmpegError

from framehawk.devices import decoder_errors, nvdec
from framehawk.devices.base import GpuPlane
from framehawk.errors import DeviceError, SourceError
from framehawk.frame import Picture
from framehawk.sources.card.bitstream import IrregularError, Unit
from framehawk.sources.card.groups import Group
from framehawk.sources.card.picture import CardPicture
from framehawk.sources.clock import MOST_REORDERED
from framehawk.sources.picture import DecodedPicture

SLICE = 16  # frames that are handed over at a time
HELD_FRAMES = 2 * SLICE + MOST_REORDERED  # by a decoder, as a rule
TAG_UNIT = 2**32
FEWEST_AHEAD = 2 * HELD_FRAMES  # for each decoder, or it is not worth having
IN_USE = 64  # frames, that are being detected or written
FAILURES = (IrregularError, DeviceError, SourceError, FFmpegError, MemoryError)

Frames = list[tuple[int, GpuPlane]]


@dataclass(eq=False)
class _Work:
    group: Group
    slices: deque[Frames] = field(default_factory=deque)
    is_complete: bool = False
    has_ended: bool = False  # complete, failed or dropped


class CardReading:
    """Works ahead of whoever decodes in software, until it `takes_over`. One thread uses it.

    The software is at `stamp`. `sharing` is the number of readings that have the card at once.
    """

    def __init__(
        self,
        groups: Generator[Group, None, None],
        codec: str,
        size_wh: tuple[int, int],
        stamp: int,
        sharing: int,
        is_interrupted: Callable[[], bool],
    ) -> None:
        self.is_complete = False  # it gave the file's last frame
        self.furthest = stamp  # the stamp up to which it has worked
        self._groups, self._codec, self._size_wh = groups, codec, size_wh
        self._is_interrupted = is_interrupted
        self._works: deque[_Work] = deque()
        self._changed = threading.Condition()
        self._cutting = threading.Lock()
        self._passed = stamp  # that the software has reached
        self._has_no_more = self._reaches_end = self._is_closed = False
        self._most_works = self._most_slices = self._room = 0
        self._like: DecodedPicture | None = None
        self._threads: list[threading.Thread] = []
        self._start_thread(partial(self._begin, sharing))

    @property
    def has_given_up(self) -> bool:
        return self._has_no_more and not self._works

    def takes_over(self, stamp: int, picture: DecodedPicture) -> bool:
        """Whether it is ready to go on from this key frame of the software's. It never waits."""
        with self._changed:
            self._passed = stamp
            while self._works and self._works[0].group.stamps[0] < stamp:
                self._drop_first()
            work = self._works[0] if self._works else None
            if not (work and work.slices and work.group.stamps[0] == stamp):
                return False
        self._like = picture
        if CardPicture(work.slices[0][0][1], picture).equals_its_like():
            return True
        self.close()
        return False

    def frames(self) -> Iterator[tuple[int, Picture]]:
        """After `takes_over`. Unless it `is_complete` then, the software must go on."""
        assert self._like
        header = self._works[0].group.header
        while not self._is_interrupted():
            with self._changed:
                self._changed.wait_for(self._has_news)
                if not self._works:
                    self.is_complete = self._reaches_end
                    return
                work = self._works[0]
                if work.group.header != header or not (work.slices or work.is_complete):
                    return
                if not work.slices:
                    self._drop_first()
                    continue
                frames = work.slices.popleft()
                self._changed.notify_all()
            pictures = [CardPicture(pixels, self._like, self._room) for _, pixels in frames]
            pictures[0].join(pictures)
            yield from zip((stamp for stamp, _ in frames), pictures, strict=True)

    def close(self) -> None:
        with self._changed:
            self._is_closed = self._has_no_more = True
            while self._works:
                self._drop_first()
            self._changed.notify_all()
        if threading.current_thread() not in self._threads:  # the garbage collector may call from any
            for thread in self._threads:
                thread.join()
            self._groups.close()

    def _has_news(self) -> bool:
        return bool(self._works[0].slices or self._works[0].has_ended) if self._works else self._has_no_more

    def _drop_first(self) -> None:
        self._works.popleft().has_ended = True
        self._changed.notify_all()

    def _start_thread(self, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, name="framehawk-card", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _begin(self, sharing: int) -> None:
        try:
            engines, memory = nvdec.capacity(self._codec)
        except DeviceError:
            engines = memory = 0
        width, height = self._size_wh
        frames = memory // (width * height * 3 // 2) // sharing // 2  # the rest is for their users
        # One more than the engines keeps them busy between groups.
        count = min(-(engines + 1) // -sharing, frames // FEWEST_AHEAD)
        if not count:
            return self._stop_cutting()
        self._room = (frames - IN_USE) * width * height
        self._most_works = count + 1
        self._most_slices = (frames - count * HELD_FRAMES) // self._most_works // SLICE
        for _ in range(count - 1):
            self._start_thread(self._work)
        return self._work()

    def _work(self) -> None:
        work = self._take()
        try:
            with suppress(*FAILURES):
                if work:
                    with closing(nvdec.Decoder(self._codec, self._size_wh)) as decoder:
                        while work:
                            self._decode(decoder, work)
                            work = self._take()
        finally:
            if work:
                work.has_ended = True
                self._stop_cutting()

    def _take(self) -> _Work | None:
        with self._cutting:
            with self._changed:
                self._changed.wait_for(lambda: len(self._works) < self._most_works or self._has_no_more)
            with suppress(*FAILURES):
                while not self._has_no_more:
                    if (group := next(self._groups, None)) is None:
                        self._reaches_end = True
                        break
                    with self._changed:
                        if group.stamps[0] > self._passed and not self._is_closed:
                            self._works.append(work := _Work(group))
                            self.furthest = group.stamps[-1]
                            return work
            self._stop_cutting()
            return None

    def _stop_cutting(self) -> None:
        with self._changed:
            self._has_no_more = True
            self._changed.notify_all()

    def _decode(self, decoder: nvdec.Decoder, work: _Work) -> None:
        shown, errors = set(work.group.stamps), decoder_errors.count()
        for frames in _frames_of(decoder, work.group.units, 1 if self._codec == "av1" else SLICE):
            if decoder_errors.count() != errors:
                raise IrregularError
            if work.has_ended:
                decoder.decode(b"")
                return
            if frames := [frame for frame in frames if frame[0] in shown]:
                with self._changed:
                    self._changed.wait_for(lambda: len(work.slices) < self._most_slices or work.has_ended)
                    work.slices.append(frames)
                    self._changed.notify_all()
        with self._changed:
            work.is_complete = work.has_ended = True
            self._changed.notify_all()


def _frames_of(decoder: nvdec.Decoder, units: list[Unit], together: int) -> Iterator[Frames]:
    """In slices, which stay behind the decoder, as damage may show only after the frames that lean on it.

    Units go in `together`, to spare the GIL. The first of them is tagged with its place among the frames,
    and by coming out there it proves that none before it was lost.
    """
    stamps = sorted(unit.stamp for unit in units)
    places = {stamp: place for place, stamp in enumerate(stamps)}
    held: Frames = []
    count = proven = 0
    for first in [*range(0, len(units), together), len(units)]:
        part = units[first : first + together]
        place = places[part[0].stamp] if part else 0
        for tag, pixels in decoder.decode(b"".join(unit.data for unit in part), place * TAG_UNIT):
            if count == len(stamps):
                raise IrregularError
            proven = count if tag == count * TAG_UNIT else proven
            held.append((stamps[count], pixels))
            count += 1
        while part and min(proven, count - MOST_REORDERED) - (count - len(held)) >= SLICE:
            yield held[:SLICE]
            del held[:SLICE]
        if len(held) > 2 * HELD_FRAMES:
            raise IrregularError
    if count < len(stamps):
        raise IrregularError
    yield held
