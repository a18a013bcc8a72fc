"""Packets in the form that the card's parser takes, and what their headers say."""

import re
from typing import NamedTuple

import av
from av.bitstream import BitStreamFilterContext

from framehawk.sources.packets import Packet

START = rb"\x00\x00\x01"
# Where decoding can begin. FFmpeg also calls H.264's recovery points key frames.
ENTRY = {"h264": re.compile(START + rb"[\x25\x45\x65]"), "hevc": re.compile(START + rb"[\x26\x28\x2a]\x01")}
SEQUENCE_HEADER = {
    "h264": re.compile(START + rb"[\x27\x47\x67](.*?)\x00?" + START, re.DOTALL),
    "hevc": re.compile(START + rb"\x42\x01(.*?)\x00?" + START, re.DOTALL),
}
AV1_SEQUENCE_HEADER = re.compile(rb"(?:\x12\x00)?\x0a([\x01-\x7f])")  # the byte is its length


class Unit(NamedTuple):
    """One frame's bytes."""

    data: bytes
    stamp: int
    is_entry: bool = False
    header: bytes | None = None  # if it states the size, the format and the colours


class Bitstream:
    def __init__(self, stream: av.VideoStream) -> None:
        self.codec = stream.codec_context.codec.canonical_name
        self._filter = None
        self._parameters = b""
        if self.codec != "av1":
            stated = stream.codec_context.extradata or b""
            if stated[:1] == b"\x01":  # MP4's form, with lengths for start codes
                self._filter = BitStreamFilterContext(f"{self.codec}_mp4toannexb", stream)
            else:
                self._parameters = stated

    def unit_of(self, packet: Packet) -> Unit:
        """Raises FFmpeg's errors for a broken one."""
        stamp, data = packet.pts or 0, bytes(packet)
        if self._filter:  # it empties the packet that it is given
            data = b"".join(map(bytes, self._filter.filter(av.Packet(data))))
        if not packet.is_keyframe:
            return Unit(data, stamp)
        if self.codec == "av1":
            found = AV1_SEQUENCE_HEADER.match(data)
            return Unit(data, stamp, bool(found), found and data[found.end() :][: ord(found[1])])
        if not (found := SEQUENCE_HEADER[self.codec].search(data)):  # a camera may state it only once
            found = SEQUENCE_HEADER[self.codec].search(data := self._parameters + data)
        return Unit(data, stamp, bool(found and ENTRY[self.codec].search(data)), found and found[1])
