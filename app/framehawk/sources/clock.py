"""One clock for a file's picture and sound, which runs on where recordings were joined.

The picture's packets alone decide where a part begins and what offset its stamps get, so every
reading of the file finds the same parts. A leap forwards is a real gap unless it is shown to be a
join. Single wrong stamps are left to `strays`, which sees frames in the order of display.
"""

from array import array
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, dropwhile, islice, pairwise
from statistics import median_low
from typing import NamedTuple, cast

from av.container import InputContainer
from av.format import Flags

from framehawk.sources.packets import JUMP, Packet, Packets
from framehawk.sources.strays import FAR, LAST_STRAYS

NEVER_JOINED = ("avi", "mov")  # they store durations, not stamps
SEEK_BY_BYTES = ("mpegts", "mpeg")  # a search for a stamp might end in another part
SEEK_LEAD = 2**16  # bytes, in which the parser finds its feet
REMEMBERED = 24  # stamps
LOOK_AHEAD = 48  # packets of the picture
MOST_STRAYS = 4  # in a row
MOST_REORDERED = 16  # frames that are stored before a frame and shown after it


class Mark(NamedTuple):
    """A key frame, with all that the clock needs to go on from there."""

    stamp: int
    position: int
    offset: int
    recent: Sequence[int]


class Part(NamedTuple):
    """A recording that was joined to the one before it."""

    after: int  # the position of the earlier one's last picture
    position: int  # of its own first picture
    offset: int
    start: int  # its first stamp on the clock


@dataclass
class Timeline:
    """What all readings of a file have learnt. Stamps count the picture's ticks."""

    tick: Fraction
    step: int  # between frames, at the rate that the file declares
    marks: list[Mark] = field(default_factory=list)
    has_joins: bool = False
    is_irregular: bool = False  # only decoding from the start tells which frame is which

    def learn_from(self, copy: "Timeline") -> None:
        """Take the marks of a copy that has read further."""
        if len(copy.marks) > len(self.marks) and not copy.is_irregular:
            self.marks = copy.marks
        self.has_joins |= copy.has_joins

    def mark_before(self, stamp: float) -> Mark | None:
        count = bisect_right(self.marks, stamp, key=lambda mark: mark.stamp)
        return self.marks[count - 1] if count else None


class Clock:
    """Reads one open container's packets, with the picture's stamps moved onto the clock."""

    def __init__(self, container: InputContainer, packets: Packets, timeline: Timeline) -> None:
        self._container, self._packets, self._timeline = container, packets, timeline
        self._jump = round(JUMP / timeline.tick)
        self._second = round(1 / timeline.tick)
        self.is_broadcast = bool(
            container.format.flags & cast(int, Flags.ts_discont.value)  # type: ignore[redundant-cast, unused-ignore]
        )  # its stamps may jump
        self._seeks_by_bytes = packets.format in SEEK_BY_BYTES and bool(container.size)
        self._reorders = packets.stream.codec_context.has_b_frames
        self._from_start = True
        self._mark: Mark | None = None
        self.recent: deque[int] = deque(maxlen=REMEMBERED)
        self.parts: list[Part] = []
        self.offset = 0

    def seek(self, stamp: int) -> bool:
        """To a key frame at or before it. False if the file must be read from its start instead."""
        if self._seeks_by_bytes:
            if (mark := self._timeline.mark_before(stamp)) is None:
                return False
            self._container.seek(max(mark.position - SEEK_LEAD, 0), unsupported_byte_offset=True)
            self._mark = mark
        elif self._timeline.has_joins or self._timeline.is_irregular:
            return False
        else:
            self._container.seek(stamp, stream=self._packets.stream)
        self._from_start = False
        return True

    def read(self, sound_index: int | None = None) -> Iterator[Packet]:
        """The sound's packets come as they are; `parts` says what offset they need."""
        packets = self._packets.read(self._from_start, sound_index)
        if self._packets.format in NEVER_JOINED:
            return packets
        self.parts, self.offset = [], 0
        self.recent.clear()
        if mark := self._mark:
            self.offset = mark.offset
            self.recent.extend(mark.recent)
            packets = dropwhile(lambda each: not self._is_at(mark, each), packets)
        return self._restamped(packets)

    def _is_at(self, mark: Mark, packet: Packet) -> bool:
        is_picture = packet.stream_index == self._packets.stream.index
        return is_picture and (packet.pos, packet.pts) == (mark.position, mark.stamp - mark.offset)

    def _restamped(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        recent, picture = self.recent, self._packets.stream.index
        ahead: deque[Packet] = deque()
        position = 0
        while (packet := ahead.popleft() if ahead else next(packets, None)) is not None:
            if (pts := packet.pts) is not None and packet.stream_index == picture:
                stamp = pts + self.offset
                if (
                    recent
                    and not recent[-min(len(recent), MOST_STRAYS + 1)] < stamp < recent[-1] + self._jump
                ):
                    self._follow_leap(packet, stamp, position, self._following(ahead, packets))
                    stamp = pts + self.offset
                position = packet.pos or position
                if self._seeks_by_bytes and packet.is_keyframe and packet.pos:
                    self._leave_mark(stamp, position)
                recent.append(stamp)
                if self.offset:
                    packet.pts = stamp
            yield packet

    def _following(self, ahead: deque[Packet], packets: Iterator[Packet]) -> Iterator[int]:
        """The picture's next stamps. The packets that are read for them wait in `ahead`."""
        for place in count():
            if place == len(ahead):
                ahead.extend(islice(packets, 1))
            if place == len(ahead):
                return
            packet = ahead[place]
            if packet.pts is not None and packet.stream_index == self._packets.stream.index:
                yield packet.pts + self.offset

    def _leave_mark(self, stamp: int, position: int) -> None:
        marks = self._timeline.marks
        is_steady = bool(self.recent) and stamp - self.recent[-1] < self._jump
        if is_steady and (
            not marks or (stamp >= marks[-1].stamp + self._second and position > marks[-1].position)
        ):
            marks.append(Mark(stamp, position, self.offset, array("q", self.recent)))

    def _follow_leap(self, packet: Packet, stamp: int, position: int, following: Iterator[int]) -> None:
        last, interval = self._end()
        if stamp > last:
            run = self._joined_forwards(packet, stamp, last, interval, following)
        else:
            run = self._joined_backwards(packet, stamp, last, interval, following)
        if not run:
            return
        first = min(each for each in run if each >= stamp - MOST_REORDERED * interval)
        self.offset += last + interval - first
        self._timeline.has_joins = True
        if not packet.is_keyframe or first < stamp:  # these frames lean on the part before
            self._timeline.is_irregular = True
        if self._is_near_start() and not packet.is_keyframe:  # the first stamp strayed; no sound goes with it
            self.parts.append(Part(-1, -1, self.offset, last + interval))
        else:
            self.parts.append(Part(position, packet.pos or position, self.offset, last + interval))

    def _is_near_start(self) -> bool:
        return self._from_start and len(self.recent) <= LAST_STRAYS

    def _end(self) -> tuple[int, int]:
        """The latest stamp so far, and the interval between frames there."""
        stamps = sorted(self.recent)
        intervals = [later - earlier for earlier, later in pairwise(stamps)]
        if len(intervals) <= LAST_STRAYS:
            return stamps[-1], min([self._timeline.step, *filter(None, intervals)])
        interval = median_low(intervals[-2 * MOST_STRAYS - 1 :]) or self._timeline.step
        for strays in range(min(MOST_STRAYS, len(intervals) // 2), 0, -1):
            if intervals[-strays] > max(self._jump, FAR * interval):
                return stamps[-strays - 1] + strays * interval, interval
        return stamps[-1], interval

    def _joined_forwards(
        self, packet: Packet, stamp: int, last: int, interval: int, following: Iterator[int]
    ) -> list[int]:
        """The new part's first stamps, or none if this is a gap or a stray."""
        far = last + max(self._jump, FAR * interval)
        if stamp <= far or max(self.recent) > far:
            return []
        run = [stamp, *islice(following, LOOK_AHEAD)]
        if min(opening := run[: MOST_STRAYS + 1]) <= far:
            return []
        comes_back = all(last < each <= far for each in run[-MOST_STRAYS - 1 :])
        dwarfs_the_rest = len(run) > MOST_STRAYS and stamp - last > FAR * (max(opening) - min(opening))
        first_strayed = self.is_broadcast and self._is_near_start() and dwarfs_the_rest
        restarts = self._packets.restarts(packet, last - self.offset)
        return run if comes_back or first_strayed or restarts else []

    def _joined_backwards(
        self, packet: Packet, stamp: int, last: int, interval: int, following: Iterator[int]
    ) -> list[int]:
        """The new part's first stamps, or none if this is a reordered frame or a stray."""
        later = sum(each >= stamp for each in self.recent)
        is_clear = later > (MOST_STRAYS if packet.is_keyframe else MOST_REORDERED + MOST_STRAYS)
        if not is_clear and later < len(self.recent):
            return []
        run = [stamp, *islice(following, LOOK_AHEAD)]
        may_lead = self._reorders and not is_clear and not packet.is_keyframe  # an open group of pictures
        is_near = last - stamp < 2 * MOST_REORDERED * interval or max(run[:MOST_REORDERED]) >= min(
            self.recent
        )
        if may_lead and is_near:
            return []
        comes_back = any(
            after - before > max((last - stamp) / 2, MOST_STRAYS * interval)
            and abs(after - last) <= LOOK_AHEAD * interval
            for before, after in pairwise(sorted(run))
        )
        return [] if comes_back else run
