"""Makes FFmpeg's video decoders report the damage that they would keep to themselves."""

from collections.abc import Iterator
from typing import cast

import av

from framehawk.sources.container import raise_if_out_of_memory
from framehawk.sources.packets import Packet

# An H.264 delimiter and nothing else. Its first four bytes serve as a start code or as a length.
EMPTY_H264 = bytes.fromhex("0000000109")


def prepare(decoder: av.VideoCodecContext) -> None:
    decoder.thread_type = "AUTO"
    if decoder.name == "mjpeg":
        # It would say nothing of a broken picture, and leave an earlier one's pixels in the gap.
        decoder.options = {"err_detect": "explode"}


def with_ending(decoder: av.VideoCodecContext, packets: Iterator[Packet]) -> "Iterator[Packet | None]":
    """The packets, and then what drains the decoder.

    H.264's would hand out its last frames before their threads have flagged them as damaged. An
    empty packet for each thread makes it wait for them.
    """
    decoder.skip_frame = "DEFAULT"  # an earlier reading may have reached its ending
    yield from packets
    header = decoder.extradata or b""
    has_short_lengths = header[:1] == b"\x01" and len(header) > 4 and header[4] & 3 != 3
    if decoder.name == "h264" and decoder.is_open and not has_short_lengths:
        decoder.skip_frame = "NONREF"  # only so is a packet without a picture no error
        for _ in range(decoder.thread_count):
            yield av.Packet(EMPTY_H264)
    yield None


def readable_part(decoder: av.VideoCodecContext, packet: "Packet | None") -> list[av.VideoFrame]:
    """Of a broken JPEG, by a decoder that has seen no other picture."""
    if decoder.name != "mjpeg":
        return []
    lenient = av.VideoCodecContext.create(decoder.name, "r")
    lenient.extradata = decoder.extradata
    try:
        return cast(av.VideoCodecContext, lenient).decode(packet)
    except av.FFmpegError as error:
        raise_if_out_of_memory(error)
        return []
