"""Reads a video file's packets, and notices the damage that FFmpeg passes over in silence."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.container import InputContainer

from framehawk.sources.container import reason_of

Packet: TypeAlias = "av.Packet[Any]"
AVI_CHUNK_HEADER = 8  # bytes
MATROSKA_OVERHEAD = 1024  # more bytes than this between two packets were skipped as unreadable
END_TOLERANCE = 0.5  # seconds

CUT_SHORT = "the file is cut short"
FRAMES_LOST = "frames are unreadable"


class Packets:
    """`report(what, stamp)` is called for each fault, with its place in the stream's ticks if known."""

    def __init__(
        self, container: InputContainer, stream: av.VideoStream, report: Callable[[str, int | None], None]
    ) -> None:
        self._container = container
        self._stream = stream
        self._report = report
        self._format = container.format.name.split(",")[0]
        self.is_avi = self._format == "avi"
        # Copied now, as the demuxer adds to its index while it reads.
        self._positions, self._stamps = array("q"), array("q")
        if self.is_avi:
            for entry in stream.index_entries:
                if entry.size:
                    self._positions.append(entry.pos + AVI_CHUNK_HEADER)
                    self._stamps.append(entry.timestamp)

    def read(self, from_start: bool) -> Iterator[Packet]:
        """The video's packets, from wherever the container stands."""
        next_entry = 0 if from_start else None
        last: dict[int, Packet] = {}  # by stream
        reached_byte = 0
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                last[packet.stream_index] = packet
                if self._format == "matroska" and packet.pos is not None:
                    if reached_byte and packet.pos - reached_byte > MATROSKA_OVERHEAD + packet.size // 2:
                        self._report(FRAMES_LOST, None)
                    # Laced packets share one position.
                    reached_byte = max(reached_byte, packet.pos) + _stored_size(packet)
                if packet.stream_index != self._stream.index:
                    continue
                if self._positions:
                    next_entry = self._follow_index(packet, next_entry)
                if packet.is_corrupt:
                    self._report(FRAMES_LOST, packet.dts)
                    if self._format != "mpegts":  # elsewhere it is the stump at a cut
                        continue
                yield packet
        except av.FFmpegError as error:
            self._report(f"reading stopped, as {reason_of(error)},", None)
            return
        if last and self._ends_early(last, next_entry):
            video = last.get(self._stream.index)
            self._report(CUT_SHORT, video.dts if video else None)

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
        if self._format in ("matroska", "flv") and self._container.duration:
            ends = [((each.pts or 0) + (each.duration or 0)) * each.time_base for each in last.values()]
            step = max((each.duration or 0) * each.time_base for each in last.values())
            return self._container.duration / av.time_base - max(ends) > END_TOLERANCE + 4 * step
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
