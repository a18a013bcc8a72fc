"""Opens anything that FFmpeg reads, with errors in plain words."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from framehawk.errors import SourceError
from framehawk.sources.base import check_size
from framehawk.sources.location import Location

# PyAV 18, the last for Python 3.11, refuses a file whose tags are not UTF-8; 19 has no such option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
TEXT_AS_VIDEO = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would render these as ANSI art


def open_container(location: Location, options: dict[str, str] | None = None) -> InputContainer:
    """Raises FFmpeg's errors; `reason_of` puts them in words."""
    return av.open(location.address, options=options, timeout=location.timeout, **ANY_TAGS)


def open_video(
    name: str, location: Location, options: dict[str, str] | None = None
) -> tuple[InputContainer, av.VideoStream]:
    """`name` is for messages; `location` may hold a password, which FFmpeg's own errors repeat."""
    try:
        container = open_container(location, options)
    except av.FFmpegError as error:
        reason = reason_of(error)
    else:
        try:
            return container, _video_stream(name, container)
        except SourceError:
            container.close()
            raise
    raise SourceError(f"Cannot read {name}: {reason}.")


def packets_of(container: InputContainer, *streams: Any) -> "Iterator[av.Packet[Any]]":
    # At the end, PyAV trips over any stream that appeared after the file was opened.
    with suppress(IndexError):
        yield from container.demux(*streams)


def reason_of(error: av.FFmpegError) -> str:
    if isinstance(error, av.ExitError | av.TimeoutError):
        return "nothing arrived in time; check the address, or raise --timeout"
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "it is not a video, or it is damaged"
    return str(error.strerror)


def _video_stream(name: str, container: InputContainer) -> av.VideoStream:
    moving = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
    if not moving or container.format.name in TEXT_AS_VIDEO:
        raise SourceError(f"{name} holds no video{', only sound' if container.streams.audio else ''}.")
    best = container.streams.best("video")
    stream = next((each for each in moving if each is best), moving[0])
    if stream.codec_context is None:
        raise SourceError(f"{name} uses a video codec that FFmpeg cannot decode; convert it to H.264.")
    check_size(name, stream.codec_context.width, stream.codec_context.height)
    return stream
