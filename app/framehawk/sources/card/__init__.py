"""Decoding on the GPU.

FFmpeg still reads the packets, and decodes the first frames. The card takes over at a key frame that
both decode to the same pixels, and hands back at anything unusual. So frames, times and reports of
damage are always FFmpeg's.
"""

from functools import cache
from importlib import import_module

from av import VideoFrame, VideoStream

from framehawk.frame import Picture

CODECS = ("h264", "hevc", "av1")
MOST_FAILURES = 3  # in a row, after which the card is not tried again


@cache
def is_usable() -> bool:
    try:
        import_module("framehawk.devices.nvdec")
    except (ImportError, RuntimeError):  # without the gpu extra, or the driver's video libraries
        return False
    return True


def suits(stream: VideoStream, frame: VideoFrame, picture: Picture) -> bool:
    """Whether the card can decode frames like this one, whose `picture` is given too."""
    return (
        stream.codec_context.codec.canonical_name in CODECS
        and not frame.interlaced_frame  # the card would deinterlace it
        and frame.width % 2 == frame.height % 2 == 0
        and picture.yuv420() is not None
        and is_usable()
    )
