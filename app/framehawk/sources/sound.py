"""Decodes a file's sound, and places it on the picture's clock."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice, pairwise
from math import inf
from statistics import median
from typing import NamedTuple, cast

import av
from av.stream import Disposition

from framehawk.sources.base import Sound
from framehawk.sources.clock import MOST_STRAYS, Clock
from framehawk.sources.container import open_container, packets_of, raise_if_out_of_memory
from framehawk.sources.packets import JUMP, Packet, Packets
from framehawk.sources.strays import without_strays

SEEK_LEAD = 2  # seconds by which sound may be stored before its picture
LOOK_AHEAD = 128  # packets; in a transport stream a dozen share one stamp
HARMLESS_LEAP = 0.1  # seconds
BREAK = 1.0  # seconds; stamps further apart do not continue each other
MOST_WAITING = 4000  # packets
PROBED_PACKETS = 8


class Piece(NamedTuple):
    time: float  # seconds on the clock
    frame: av.AudioFrame | None  # None where the sound is unreadable
    is_first: bool = False  # with a stamp, in its part


class SoundReader:
    """Has a container of its own. Opening it raises FFmpeg's errors."""

    def __init__(self, sound: Sound) -> None:
        self._sound = sound
        self._container = open_container(sound.location, sound.options)
        tracks = sorted(
            self._container.streams.audio, key=lambda each: not each.disposition & Disposition.default
        )
        # A broadcast may announce a track that it never sends.
        tracks.sort(key=lambda each: bool(each.codec_context) and not each.codec_context.channels)
        self.track = next((each for each in tracks if each.codec_context), None)
        self.is_players_track = bool(tracks) and self.track is tracks[0]

    def close(self) -> None:
        self._container.close()

    def pieces(self, start: float) -> Iterator[Piece]:
        """From a little before that time on the clock."""
        if (track := self.track) is None:
            return
        container, timeline = self._container, self._sound.timeline
        # A copy, as the picture's reader goes on adding to its own on another thread.
        timeline = replace(timeline, marks=list(timeline.marks))
        picture = next(each for each in container.streams.video if each.index == self._sound.picture_index)
        packets = Packets(container, picture, lambda *_: None)
        clock = Clock(container, packets, timeline)
        time = self._sound.origin
        try:
            is_stamped = not packets.is_avi or self._stamps_fit_samples(track.index)
            if is_stamped and start - SEEK_LEAD > time and self._seek(clock, start - SEEK_LEAD):
                time = start - SEEK_LEAD
            for part, numbered in groupby(self._in_parts(clock, track), key=lambda each: each[0]):
                is_placed = False
                for stamp, packet in _steadied((packet for _, packet in numbered), track):
                    is_first = stamp is not None and not is_placed
                    if stamp is not None and (is_stamped or is_first):
                        time, is_placed = stamp, True
                    end = clock.parts[part].start * timeline.tick if part < len(clock.parts) else inf
                    if time >= end:  # it outlasts its picture
                        continue
                    for frame in _decoded(packet):
                        yield Piece(time, frame, is_first)
                        if frame:
                            time, is_first = time + frame.samples / frame.rate, False
        except av.FFmpegError as error:
            raise_if_out_of_memory(error)
            yield Piece(time, None)
        if packets.has_stopped:
            yield Piece(time, None)

    def _seek(self, clock: Clock, seconds: float) -> bool:
        try:
            return clock.seek(round(seconds / self._sound.timeline.tick))
        except av.FFmpegError as error:
            raise_if_out_of_memory(error)
            return False

    def _stamps_fit_samples(self, index: int) -> bool:
        """An AVI's stamps derive from its header, which writers get wrong for some codecs."""
        with open_container(self._sound.location, self._sound.options) as container:
            first = islice(packets_of(container, container.streams[index]), PROBED_PACKETS)
            frames = [each for packet in first for each in _decoded(packet) if each and each.pts is not None]
        paces = [
            ((after.time or 0) - (each.time or 0)) * each.rate / each.samples
            for each, after in pairwise(frames)
        ]
        return not paces or 0.75 < median(paces) < 1.5

    def _in_parts(self, clock: Clock, track: av.AudioStream) -> Iterator[tuple[int, Packet]]:
        """The sound's packets with their stamps on the clock, each with the count of joins before it."""
        tick, own_tick = self._sound.timeline.tick, track.time_base or 1
        packets = clock.read(track.index)
        part, shift, position = 0, round(clock.offset * tick / own_tick), 0
        previous, is_astray = None, False
        for packet in _after_their_pictures(packets, track.index):
            position = packet.pos or position
            if clock.is_broadcast and packet.pos is None:
                packet.pts = None  # FFmpeg's guess, at a sample rate that may have changed
            if packet.pts is not None:
                breaks = previous is None or not 0 <= (packet.pts - previous) * own_tick < BREAK
                previous = packet.pts
                for join in clock.parts[part:]:
                    if position > (join.after if breaks else join.position):
                        part, shift, breaks = part + 1, round(join.offset * tick / own_tick), True
                packet.pts += shift
                if breaks and clock.is_broadcast and clock.recent:  # it stores sound beside its picture
                    seconds = packet.pts * own_tick
                    is_astray = (
                        not min(clock.recent) * tick - JUMP < seconds < max(clock.recent) * tick + JUMP
                    )
                if is_astray:
                    packet.pts = None
            yield part, packet


def _after_their_pictures(packets: Iterator[Packet], index: int) -> Iterator[Packet]:
    """The sound's packets, once the clock has seen the pictures that are stored around them."""
    waiting: deque[tuple[int, Packet]] = deque()
    pictures = deque([-1], maxlen=MOST_STRAYS + 1)  # their positions
    position = 0
    for packet in packets:
        if packet.stream_index == index:
            waiting.append((position := packet.pos or position, packet))
        elif packet.pos is not None:
            pictures.append(packet.pos)
        while waiting and (waiting[0][0] < pictures[0] or len(waiting) > MOST_WAITING):
            yield waiting.popleft()[1]
    yield from (packet for _, packet in waiting)


def _steadied(packets: Iterator[Packet], track: av.AudioStream) -> Iterator[tuple[float | None, Packet]]:
    """With their seconds, or None where they can only follow the packet before."""
    tick = float(track.time_base or 1)
    stamped = ((packet.pts, packet) for packet in packets)
    for stamp, packet, is_stray in without_strays(
        stamped, 1, LOOK_AHEAD, previous=-(2**62), harmless_leap=HARMLESS_LEAP / tick
    ):
        yield None if is_stray or packet.pts is None else stamp * tick, packet


def _decoded(packet: Packet) -> list[av.AudioFrame | None]:
    try:
        frames = cast(list[av.AudioFrame], packet.decode())
        return [frame for frame in frames if frame.samples and frame.rate]
    except av.FFmpegError as error:
        raise_if_out_of_memory(error)
        return [None]
