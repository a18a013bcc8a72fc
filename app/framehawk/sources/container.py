"""Opens anything that FFmpeg reads, with errors in plain words."""

import errno
import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from framehawk.errors import SourceError
from framehawk.sources.limits import check_size
from framehawk.sources.location import Location

# PyAV 18 refuses a file whose tags are not UTF-8; 19 has no such option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
TEXT_AS_VIDEO = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would render these as ANSI art
SPARE_MEMORY = 2**26  # bytes


# These formats name other files or addresses. FFmpeg knows some by content, whatever the file is called.
LISTS = {"concat", "dash", "hls", "imf", "sdp"}
LIST_SUFFIXES = {
    ".m3u": "hls",
    ".m3u8": "hls",
    ".concat": "concat",
    ".ffcat": "concat",
    ".ffconcat": "concat",
}
NOT_A_PLAIN_FILE = "it is damaged, or it is not a video but a list of other files or addresses"
TIMED_OUT = "nothing arrived in time; check the address, or raise --timeout"
LARGEST_ALLOCATION = 2**31 - 1  # bytes; FFmpeg reports a larger request as a lack of memory
SELF_CONTAINED = ",".join(av.formats_available - LISTS)


def open_container(location: Location, options: dict[str, str] | None = None) -> InputContainer:
    """Raises FFmpeg's errors, less the address that they would quote; `reason_of` puts them in words."""
    options = options or {}
    with _plain_errors():
        if location.address.startswith("file:"):
            formats = f"{SELF_CONTAINED},{LIST_SUFFIXES.get(Path(location.address).suffix.lower(), '')}"
            limits = {
                "format_whitelist": formats,
                "protocol_whitelist": "file,crypto,data",
                "pattern_type": "none",
            }
            return cast(InputContainer, av.open(location.address, options=options | limits, **ANY_TAGS))
        from framehawk.sources.remote import open_remote

        return open_remote(location, options | {"format_whitelist": f"{SELF_CONTAINED},sdp"}, **ANY_TAGS)


def open_video(
    name: str, location: Location, options: dict[str, str] | None = None
) -> tuple[InputContainer, av.VideoStream]:
    """`name` is for messages."""
    try:
        container = open_container(location, options)
    except av.FFmpegError as error:
        is_list = error.errno == errno.EINVAL and location.address.startswith("file:")
        reason = NOT_A_PLAIN_FILE if is_list else reason_of(error)
    except MemoryError:
        if not _has_memory_to_spare():
            raise
        reason = "it is damaged, and declares an impossible size"
    else:
        try:
            return container, _video_stream(name, container)
        except SourceError:
            container.close()
            raise
    raise SourceError(f"Cannot read {name}: {reason}.")


def creation_time(container: InputContainer, stream: av.VideoStream) -> datetime | None:
    for tags in container.metadata, stream.metadata:
        with suppress(ValueError):
            return datetime.fromisoformat(tags.get("creation_time", ""))
    return None


def packets_of(container: InputContainer, *streams: Any) -> "Iterator[av.Packet[Any]]":
    # At the end, PyAV trips over any stream that appeared after the file was opened.
    with _plain_errors(), suppress(IndexError):
        yield from container.demux(*streams)
    # FFmpeg has skipped what could not be fetched.
    if container.io_open and container.io_open.failure:  # type: ignore[attr-defined, unused-ignore]
        raise container.io_open.failure  # type: ignore[attr-defined, unused-ignore]


def raise_if_out_of_memory(error: av.FFmpegError) -> None:
    """For whoever catches FFmpeg's errors as faults of a file, which this one is not."""
    if isinstance(error, MemoryError):
        raise MemoryError from None
    try:  # codecs also report a failed allocation as invalid data, or as an unknown error
        mmap.mmap(-1, SPARE_MEMORY).close()
    except OSError:
        raise MemoryError from None


def reason_of(error: av.FFmpegError) -> str:
    raise_if_out_of_memory(error)
    if isinstance(error, av.ExitError | av.TimeoutError):
        return TIMED_OUT
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "it is not a video, or it is damaged"
    return str(error.strerror)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise_if_out_of_memory(error)
        error.args = error.args[:2]  # then come the address and FFmpeg's log
        raise


def _has_memory_to_spare() -> bool:
    try:
        mmap.mmap(-1, LARGEST_ALLOCATION).close()  # reserved, and never touched
    except OSError:
        return False
    return True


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
