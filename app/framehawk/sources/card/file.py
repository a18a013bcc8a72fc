"""Lets the card and the software take turns at a file."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from itertools import count
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from av import VideoFrame, VideoStream

from framehawk.frame import Picture
from framehawk.sources.card import MOST_FAILURES, suits
from framehawk.sources.card.bitstream import Bitstream, IrregularError
from framehawk.sources.card.groups import Group, groups_of
from framehawk.sources.clock import Clock, Timeline
from framehawk.sources.container import open_video
from framehawk.sources.location import Location
from framehawk.sources.packets import JUMP, Packet, Packets
from framehawk.sources.picture import DecodedPicture

if TYPE_CHECKING:
    from framehawk.sources.card.reading import CardReading

CONTAINERS = ("mov", "matroska", "mpegts", "flv")  # an AVI's packets do not say when they are shown
FEWEST_PIXELS = 800_000  # smaller frames decode as quickly in software
LEAD_FRAMES = 64  # the software begins again so much earlier, to meet a fault as it would have anyway


class Decoded(NamedTuple):
    number: int
    stamp: int
    picture: Picture
    frame: VideoFrame | None = None  # if the software decoded it


class CardFile(NamedTuple):
    """`sharing` gives the number of files that the card decodes at once, and 0 while it is not wanted."""

    name: str
    location: Location
    timeline: Timeline
    sharing: Callable[[], int]
    stream: Callable[[], VideoStream]
    is_interrupted: Callable[[], bool]

    def frames(self, first: int, in_software: Callable[[int], Iterator[Decoded]]) -> Iterator[Decoded]:
        """What `in_software(first)` would give."""
        frames, failures, fault = in_software(first), 0, -inf
        while True:
            reading: CardReading | None = None
            try:
                for decoded in frames:
                    if not (sharing := self.sharing()):
                        if reading:
                            reading.close()
                        reading = None
                    elif reading and self._may_change_at(decoded):
                        assert isinstance(decoded.picture, DecodedPicture)
                        if reading.takes_over(decoded.stamp, decoded.picture):
                            break
                        if reading.has_given_up:
                            reading.close()
                            failures, fault, reading = failures + 1, reading.furthest, None
                    elif not reading and failures < MOST_FAILURES and decoded.stamp > fault:
                        reading = self._reading_after(decoded, sharing)
                        failures += reading is None
                    yield decoded
                else:
                    return
                numbers = count(decoded.number)
                yield from (Decoded(next(numbers), *each) for each in reading.frames())
            finally:
                if reading:
                    reading.close()
            if reading.is_complete or self.is_interrupted():
                return
            following, failures, fault = next(numbers), 0, reading.furthest
            frames = _from(following, in_software(max(following - LEAD_FRAMES, 0)))

    def _may_change_at(self, decoded: Decoded) -> bool:
        return bool(decoded.frame and decoded.frame.key_frame) and not self.timeline.is_irregular

    def _reading_after(self, decoded: Decoded, sharing: int) -> "CardReading | None":
        frame, stream = decoded.frame, self.stream()
        assert frame
        is_worth = frame.width * frame.height >= FEWEST_PIXELS and not self.timeline.is_irregular
        if not (is_worth and suits(stream, frame, decoded.picture)):
            return None
        from framehawk.sources.card.reading import CardReading

        return CardReading(
            self._groups(
                decoded.stamp if decoded.number else None,
                replace(self.timeline, marks=[*self.timeline.marks]),
            ),
            stream.codec_context.codec.canonical_name,
            (frame.width, frame.height),
            decoded.stamp,
            sharing,
            self.is_interrupted,
        )

    def _groups(self, stamp: int | None, timeline: Timeline) -> Generator[Group, None, None]:
        """From near that stamp on, with a container and a timeline of their own, for another thread."""

        def on_fault(*_: object) -> None:
            raise IrregularError

        def regular(packets: Iterator[Packet]) -> Iterator[Packet]:
            for packet in packets:
                if timeline.is_irregular:
                    raise IrregularError
                yield packet

        container, stream = open_video(self.name, self.location)
        try:
            clock = Clock(container, Packets(container, stream, on_fault), timeline)
            if stamp is not None:
                clock.seek(stamp)
            yield from groups_of(regular(clock.read()), Bitstream(stream), float(JUMP / timeline.tick))
        finally:
            container.close()
            self.timeline.learn_from(timeline)


def _from(number: int, frames: Iterator[Decoded]) -> Iterator[Decoded]:
    return (each for each in frames if each.number >= number)
