"""Decodes the groups of a file side by side on the card, and gives their frames in order."""

import atexit
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial

from av import FFmpegError

from framehawk.devices import decoder_errors, nvdec
from framehawk.devices.base import Array
from framehawk.errors import DeviceError, SourceError
from framehawk.frame import Picture
from framehawk.sources.card.groups import Group, IrregularError
from framehawk.sources.card.picture import CardPicture
from framehawk.sources.clock import MOST_REORDERED
from framehawk.sources.picture import DecodedPicture

SLICE = 16  # frames that are handed over at a time
HELD_FRAMES = SLICE + MOST_REORDERED  # damage may come to light only after the frames that lean on it
FEWEST_AHEAD = 3 * HELD_FRAMES  # for each decoder, or it is not worth having
FAILURES = (IrregularError, DeviceError, SourceError, FFmpegError, MemoryError)

Frames = list[tuple[int, Array]]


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
        self._most_works = self._most_slices = 0
        self._like: DecodedPicture | None = None
        self._threads: list[threading.Thread] = []
        atexit.register(self.close)  # a thread that is inside the decoder then would crash the process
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
            for stamp, pixels in frames:
                yield stamp, CardPicture(pixels, self._like)

    def close(self) -> None:
        atexit.unregister(self.close)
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
        errors, shown, done = decoder_errors.count(), set(work.group.stamps), 0
        held: Frames = []

        def hand_over(count: int) -> None:
            nonlocal done
            decoder.wait()
            is_as_stated = [stamp for stamp, _ in held] == work.group.stamps[done : done + len(held)]
            if decoder_errors.count() != errors or not is_as_stated:
                raise IrregularError
            with self._changed:
                self._changed.wait_for(lambda: len(work.slices) < self._most_slices or work.has_ended)
                work.slices.append(held[:count])
                self._changed.notify_all()
            del held[:count]
            done += count

        for data, stamp, *_ in work.group.units:
            if work.has_ended:
                decoder.decode(b"")
                return
            held += [frame for frame in decoder.decode(data, stamp) if frame[0] in shown]
            if len(held) >= HELD_FRAMES:
                hand_over(SLICE)
        held += [frame for frame in decoder.decode(b"") if frame[0] in shown]
        if done + len(held) != len(shown):
            raise IrregularError
        hand_over(len(held))
        with self._changed:
            work.is_complete = work.has_ended = True
            self._changed.notify_all()
