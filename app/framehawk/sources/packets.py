"""Reads a video file's packets, and notices the damage that FFmpeg passes over in silence."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import av
from av.container import InputContainer

from framehawk.sources import signatures
from framehawk.sources.container import packets_of, raise_if_out_of_memory, reason_of
from framehawk.sources.damage import CUT_SHORT, FRAMES_LOST, JOIN_UNREAD, LOST_SOMEWHERE

Packet: TypeAlias = "av.Packet[Any]"
AVI_CHUNK_HEADER = 8  # bytes
AVI_PADDING = 2**14  # bytes
PACKET_OVERHEAD = 512  # more bytes than this between two packets were skipped as unreadable
PLACEHOLDER_BYTES = 20  # a packet this small may hold no frame
UNFINISHED_AVI_COUNT = 2**30  # stands in the header until the writer knows better
SUSPECT_PACKETS = 2  # a parser may flag a packet this far ahead of the fault
TIMED_FORMATS = ("matroska", "flv")  # they declare a duration, and their readers skip what is broken
END_TOLERANCE = 0.5  # seconds
JUMP = 10  # seconds; as for FFmpeg, a shorter leap forwards is always a gap
WRAP = 2**33  # MPEG's stamps start again here
LONGEST_GAP_OVER_WRAP = 3600  # seconds


class Packets:
    """`report(what, stamp)` is called for each fault, with its place in the stream's ticks if known."""

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, report: Callable[[str, int | None], None]
    ) -> None:
        self._container = container
        self.stream = stream
        self._report = report
        self.format = container.format.name.split(",")[0]
        self._tick = stream.time_base or 1
        self.is_avi = self.format == "avi"
        self.has_stopped = False  # at an error
        self.last_due = 0  # the latest stamp read for which a frame must come
        # Copied now, as the demuxer adds to its index while it reads.
        self._positions, self._stamps = array("q"), array("q")
        if self.is_avi:
            for entry in stream.index_entries:
                if entry.size:
                    self._positions.append(entry.pos + AVI_CHUNK_HEADER)
                    self._stamps.append(entry.timestamp)

    def has_broken_index(self) -> bool:
        """Whether an AVI's index would lead FFmpeg past its frames."""
        if not self._positions:
            return False
        indexes = [self._positions]
        if self._stamps[-1] + 1 < self.stream.frames:  # the entry that went wrong may be the sound's
            if len(self._positions) == 1:
                return True
            indexes += [
                array("q", (entry.pos for entry in each.index_entries))
                for each in self._container.streams.audio
            ]
        return any(before >= after for positions in indexes for before, after in pairwise(positions))

    def restarts(self, packet: Packet, previous: int) -> bool:
        """Whether a leap forwards from that stamp is known to begin another recording."""
        stamp = packet.pts or 0
        leap = (stamp - previous) * self._tick
        if leap <= JUMP or self.format not in ("mpegts", "mpeg", "hls"):
            return False
        # FFmpeg takes any stamp well before the file's first for one that has wrapped around.
        if leap > LONGEST_GAP_OVER_WRAP and stamp // WRAP != previous // WRAP:
            return True
        return self.format == "mpegts" and signatures.starts_transport_stream(
            self._container, packet.pos or 0
        )

    def stamp_of(self, item: "Packet | av.VideoFrame") -> int | None:
        # An AVI stores no presentation times, and FFmpeg's guesses run backwards at B-frames.
        return item.dts if self.is_avi else item.pts

    def read(self, from_start: bool, sound_index: int | None = None) -> Iterator[Packet]:
        """The video's packets and those of that sound track, from wherever the container stands."""
        next_entry = 0 if from_start else None
        last: dict[int, Packet] = {}  # by stream
        self._reached_byte = self._suspicion = self._interval = self.last_due = count = 0
        try:
            for packet in packets_of(self._container):
                if not packet.size:
                    continue
                before, last[packet.stream_index] = last.get(packet.stream_index), packet
                if self.format in TIMED_FORMATS:
                    self._follow_bytes(packet)
                if packet.stream_index != self.stream.index:
                    if packet.stream_index == sound_index:
                        yield packet
                    continue
                count += 1
                if packet.size >= PLACEHOLDER_BYTES and not (packet.is_discard or packet.is_corrupt):
                    self.last_due = max(self.last_due, self.stamp_of(packet) or 0)
                if self._positions:
                    next_entry = self._follow_index(packet, next_entry)
                if before is not None and (before.is_corrupt or self._suspicion):
                    self._follow_corruption(before, packet)
                elif before is not None and self.format == "mpegts":
                    self._interval = (packet.dts or 0) - (before.dts or 0)
                # In a transport stream a corrupt packet may have a hole; elsewhere it is the stump at a cut.
                if not packet.is_corrupt or self.format == "mpegts":
                    yield packet
        except av.FFmpegError as error:
            raise_if_out_of_memory(error)
            self.has_stopped = True
            self._report(f"reading stopped, as {reason_of(error)},", None)
            return
        if (video := last.get(self.stream.index)) is None:
            return
        if self.format in TIMED_FORMATS and self._skips_header(self._container.size or 0):
            self._report(JOIN_UNREAD, video.dts)
        elif self._ends_early(last, next_entry):
            self._report(CUT_SHORT, video.dts)
        elif self.is_avi and from_start and (count > len(self._positions) or self._stops_midway(last)):
            # There was no index to follow, or it led astray.
            reached = (video.dts or 0) + max(video.duration or 0, 1)
            if reached != self.stream.frames and 0 < self.stream.frames < UNFINISHED_AVI_COUNT:
                self._report(LOST_SOMEWHERE, video.dts)

    def _follow_bytes(self, packet: Packet) -> None:
        if packet.pos is None:
            return
        skips = self._reached_byte and packet.pos - self._reached_byte > PACKET_OVERHEAD
        if skips and not self._skips_header(packet.pos):
            self._report(FRAMES_LOST, None)
        # Laced packets share one position.
        self._reached_byte = max(self._reached_byte, packet.pos) + _stored_size(packet)

    def _skips_header(self, position: int) -> bool:
        return signatures.starts_file(self._container, self.format, self._reached_byte, position)

    def _follow_corruption(self, before: Packet, packet: Packet) -> None:
        """A transport stream is also flagged where recordings were joined; a loss skips time too."""
        if self.format == "mpegts":
            self._suspicion = SUSPECT_PACKETS if before.is_corrupt else self._suspicion - 1
            if (packet.dts or 0) - (before.dts or 0) <= 1.5 * (before.duration or self._interval):
                return
            if self.restarts(packet, before.dts or 0):
                return
        self._report(FRAMES_LOST, before.dts)

    def _follow_index(self, packet: Packet, expected: int | None) -> int | None:
        """An AVI's packets are timed by counting them, so a lost one would shift all that follow."""
        entry = bisect_left(self._positions, packet.pos or 0)
        if entry == len(self._positions) or self._positions[entry] != packet.pos:
            return expected
        if expected is not None and entry > expected:
            self._report(FRAMES_LOST, self._stamps[expected])
        packet.dts = self._stamps[entry]
        return entry + 1

    def _stops_midway(self, last: dict[int, Packet]) -> bool:
        """Whether more of an AVI is unread than its index and its empty frames can account for."""
        reached = max((packet.pos or 0) + packet.size for packet in last.values())
        entries = self.stream.frames + sum(len(each.index_entries) for each in self._container.streams)
        return (self._container.size or 0) - reached > 4 * AVI_CHUNK_HEADER * entries + AVI_PADDING

    def _ends_early(self, last: dict[int, Packet], next_entry: int | None) -> bool:
        size = self._container.size
        if any(packet.is_corrupt for packet in last.values()) and self.format != "mpegts":
            return True
        if self.is_avi:
            unread = bool(next_entry) and (next_entry or 0) < len(self._positions)
            return unread or (size or 0) < signatures.declared_avi_size(self._container)
        if self.format == "mov" and size and len(entries := self.stream.index_entries):
            final = entries[len(entries) - 1]
            return final.pos + final.size > size
        if self.format == "gif":
            return not signatures.ends_gif(bytes(last[self.stream.index]))
        if self.format == "flv" and (size or 0) - self._reached_byte > PACKET_OVERHEAD:
            return True
        if self.format == "matroska" and signatures.has_unread_blocks(self._container, self._reached_byte):
            return True
        if self.format in TIMED_FORMATS and self._container.duration:
            ends = [((each.pts or 0) + (each.duration or 0)) * each.time_base for each in last.values()]
            step = max((each.duration or 0) * each.time_base for each in last.values())
            missing = self._container.duration / av.time_base - max(*ends, self.last_due * self._tick + step)
            # Writers round the duration, so a small shortfall counts only with bytes left unread.
            has_unread = (size or 0) - self._reached_byte > 4 * PACKET_OVERHEAD
            return missing > 1.5 * step + (0 if has_unread and step else END_TOLERANCE)
        return False


def _stored_size(packet: Packet) -> int:
    return packet.size + sum(extra.data_size for extra in packet.iter_sidedata())
