"""Reads a video file's packets, and notices the damage that FFmpeg passes over in silence."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.container import InputContainer

from framehawk.sources.container import packets_of, reason_of
from framehawk.sources.damage import CUT_SHORT, FRAMES_LOST, LOST_SOMEWHERE

Packet: TypeAlias = "av.Packet[Any]"
AVI_CHUNK_HEADER = 8  # bytes
PACKET_OVERHEAD = 512  # more bytes than this between two packets were skipped as unreadable
PLACEHOLDER_BYTES = 20  # a packet this small may hold no frame
UNFINISHED_AVI_COUNT = 2**30  # stands in the header until the writer knows better
SUSPECT_PACKETS = 2  # a parser may flag a packet this far ahead of the fault
TIMED_FORMATS = ("matroska", "flv")  # they declare a duration, and their readers skip what is broken
END_TOLERANCE = 0.5  # seconds


class Packets:
    """`report(what, stamp)` is called for each fault, with its place in the stream's ticks if known."""

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, report: Callable[[str, int | None], None]
    ) -> None:
        self._container = container
        self._stream = stream
        self._report = report
        self._format = container.format.name.split(",")[0]
        self._tick = stream.time_base or 1
        self.is_avi = self._format == "avi"
        self.last_due = 0  # the latest stamp read for which a frame must come
        # Copied now, as the demuxer adds to its index while it reads.
        self._positions, self._stamps = array("q"), array("q")
        if self.is_avi:
            for entry in stream.index_entries:
                if entry.size:
                    self._positions.append(entry.pos + AVI_CHUNK_HEADER)
                    self._stamps.append(entry.timestamp)

    def stamp_of(self, item: "Packet | av.VideoFrame") -> int | None:
        # An AVI stores no presentation times, and FFmpeg's guesses run backwards at B-frames.
        return item.dts if self.is_avi else item.pts

    def read(self, from_start: bool) -> Iterator[Packet]:
        """The video's packets, from wherever the container stands."""
        next_entry = 0 if from_start else None
        last: dict[int, Packet] = {}  # by stream
        self._reached_byte = self._suspicion = self.last_due = count = 0
        try:
            for packet in packets_of(self._container):
                if not packet.size:
                    continue
                before, last[packet.stream_index] = last.get(packet.stream_index), packet
                if self._format in TIMED_FORMATS:
                    self._follow_bytes(packet)
                if packet.stream_index != self._stream.index:
                    continue
                count += 1
                if packet.size >= PLACEHOLDER_BYTES and not (packet.is_discard or packet.is_corrupt):
                    self.last_due = max(self.last_due, self.stamp_of(packet) or 0)
                if self._positions:
                    next_entry = self._follow_index(packet, next_entry)
                if before is not None and (before.is_corrupt or self._suspicion):
                    self._follow_corruption(before, packet)
                # In a transport stream a corrupt packet may have a hole; elsewhere it is the stump at a cut.
                if not packet.is_corrupt or self._format == "mpegts":
                    yield packet
        except av.FFmpegError as error:
            self._report(f"reading stopped, as {reason_of(error)},", None)
            return
        if (video := last.get(self._stream.index)) is None:
            return
        if self._ends_early(last, next_entry):
            self._report(CUT_SHORT, video.dts)
        elif self.is_avi and from_start and count > len(self._positions):  # there was no index to follow
            reached = (video.dts or 0) + max(video.duration or 0, 1)
            if reached != self._stream.frames and 0 < self._stream.frames < UNFINISHED_AVI_COUNT:
                self._report(LOST_SOMEWHERE, video.dts)

    def _follow_bytes(self, packet: Packet) -> None:
        if packet.pos is None:
            return
        if self._reached_byte and packet.pos - self._reached_byte > PACKET_OVERHEAD:
            self._report(FRAMES_LOST, None)
        # Laced packets share one position.
        self._reached_byte = max(self._reached_byte, packet.pos) + _stored_size(packet)

    def _follow_corruption(self, before: Packet, packet: Packet) -> None:
        """A transport stream is also flagged where recordings were joined; a loss skips time too."""
        if self._format == "mpegts":
            self._suspicion = SUSPECT_PACKETS if before.is_corrupt else self._suspicion - 1
            if (packet.dts or 0) - (before.dts or 0) <= 1.5 * (before.duration or 0):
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

    def _ends_early(self, last: dict[int, Packet], next_entry: int | None) -> bool:
        size = self._container.size
        if any(packet.is_corrupt for packet in last.values()) and self._format != "mpegts":
            return True
        if self.is_avi:
            unread = bool(next_entry) and (next_entry or 0) < len(self._positions)
            return unread or (size or 0) < self._declared_avi_size()
        if self._format == "mov" and size and len(entries := self._stream.index_entries):
            final = entries[len(entries) - 1]
            return final.pos + final.size > size
        if self._format in TIMED_FORMATS and self._container.duration:
            ends = [((each.pts or 0) + (each.duration or 0)) * each.time_base for each in last.values()]
            step = max((each.duration or 0) * each.time_base for each in last.values())
            missing = self._container.duration / av.time_base - max(*ends, self.last_due * self._tick + step)
            # Writers round the duration, so a small shortfall counts only with bytes left unread.
            has_unread = (size or 0) - self._reached_byte > 4 * PACKET_OVERHEAD
            return missing > 1.5 * step + (0 if has_unread and step else END_TOLERANCE)
        return False

    def _declared_avi_size(self) -> int:
        path = Path(self._container.name.removeprefix("file:"))
        if not self._container.name.startswith("file:") or not path.is_file():
            return 0
        with path.open("rb") as file:
            declared = int.from_bytes(file.read(8)[4:], "little")
        return 0 if declared == 0xFFFFFFFF else declared  # a writer that could not seek back


def _stored_size(packet: Packet) -> int:
    return packet.size + sum(extra.data_size for extra in packet.iter_sidedata())
