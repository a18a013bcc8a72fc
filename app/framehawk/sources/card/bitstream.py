"""Packets in the form that the card's parser takes, and what their headers say."""

import io
import re
from typing import NamedTuple

import av

from framehawk.sources.packets import Packet

START_CODE = b"\x00\x00\x00\x01"
START = rb"\x00\x00\x01"
# Where decoding can begin. FFmpeg also calls H.264's recovery points key frames.
ENTRY = {"h264": re.compile(START + rb"[\x25\x45\x65]"), "hevc": re.compile(START + rb"[\x26\x28\x2a]\x01")}
SEQUENCE_HEADER = {
    "h264": re.compile(START + rb"[\x27\x47\x67](.*?)\x00?" + START, re.DOTALL),
    "hevc": re.compile(START + rb"\x42\x01(.*?)\x00?" + START, re.DOTALL),
}
AV1_SEQUENCE_HEADER = re.compile(rb"(?:\x12\x00)?\x0a([\x01-\x7f])")  # the byte is its length


class IrregularError(Exception):
    """Only FFmpeg's decoder can tell what the frames are from here on."""


class Unit(NamedTuple):
    """One frame's bytes."""

    data: bytes
    stamp: int
    is_entry: bool = False
    header: bytes | None = None  # if it states the size, the format and the colours


class Bitstream:
    def __init__(self, stream: av.VideoStream) -> None:
        self.codec = stream.codec_context.codec.canonical_name
        self._parameters = stream.codec_context.extradata or b""
        self._has_lengths = self.codec != "av1" and self._parameters[:1] == b"\x01"  # MP4's form
        if self._has_lengths:
            self._parameters = _parameter_sets(self._parameters, self.codec)

    def unit_of(self, packet: Packet) -> Unit:
        """Raises `IrregularError` for a broken one."""
        stamp, data = packet.pts or 0, bytes(packet)
        if self._has_lengths:
            data = _with_start_codes(data)
        if not packet.is_keyframe:
            return Unit(data, stamp)
        if self.codec == "av1":
            found = AV1_SEQUENCE_HEADER.match(data)
            return Unit(data, stamp, bool(found), found and data[found.end() :][: ord(found[1])])
        if not (found := SEQUENCE_HEADER[self.codec].search(data)):  # a camera may state it only once
            found = SEQUENCE_HEADER[self.codec].search(data := self._parameters + data)
        return Unit(data, stamp, bool(found and ENTRY[self.codec].search(data)), found and found[1])


def _with_start_codes(data: bytes) -> bytes:
    """FFmpeg's filter for this would give up the GIL three times for each packet."""
    parts: list[bytes] = []
    at = 0
    while at < len(data):
        start = at + len(START_CODE)
        at = start + int.from_bytes(data[at:start])
        if not start < at <= len(data):
            raise IrregularError
        parts += START_CODE, data[start:at]
    return b"".join(parts)


def _parameter_sets(record: bytes, codec: str) -> bytes:
    """Of an avcC or hvcC box: lists of them, each after its length."""
    file, parts = io.BytesIO(record), []

    def number(size: int) -> int:
        return int.from_bytes(file.read(size))

    file.seek(5 if codec == "h264" else 22)
    for _ in range(2 if codec == "h264" else number(1)):
        count = number(1) & 0x1F if codec == "h264" else number(3) & 0xFFFF
        parts += [START_CODE + file.read(number(2)) for _ in range(count)]
    return b"".join(parts)
