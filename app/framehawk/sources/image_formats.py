"""Tells image files by their bytes, whatever they are called. Imports nothing heavy."""

import mmap
import os
import re
import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from framehawk.addresses import is_file
from framehawk.sources.names import IMAGE_SUFFIXES

Bytes = bytes | mmap.mmap

HEAD_BYTES = 256
SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WEBP": rb"RIFF....WEBP",
    "BMP": rb"BM....\0{4}",
    "JPEG2000": rb"\0\0\0\x0cjP  \r\n\x87\n....ftypjp[2x]",
    "AVIF": rb"....ftyp(avi[fs]|mif1(....){1,6}?avif)",
    "HEIF": rb"....ftyp(hei[cxms]|mif1)",
}
VIDEO_SIGNATURE = rb"GIF8|....(ftyp|moov|mdat|wide)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01|G.{187}G"
LEFT_TO_FFMPEG = (".mjpeg", ".mjpg", ".dng")  # they begin as a JPEG or TIFF does
# By signature: the formats of a directory's number of entries and of an offset, and an entry's size.
TIFF_LAYOUTS = {
    b"II*\0": ("<H", "<I", 12),
    b"MM\0*": (">H", ">I", 12),
    b"II+\0": ("<Q", "<Q", 20),
    b"MM\0+": (">Q", ">Q", 20),
}
JPEG_SEGMENT = re.compile(rb"\xff([\xc0-\xfe])(..)", re.DOTALL)  # its marker and length
START_OF_SCAN = 0xDA


def format_of(data: Bytes) -> str | None:
    head = data[:HEAD_BYTES]
    return next((name for name, start in SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def holds_image(data: Bytes, suffix: str) -> bool:
    """Whether it is for the image reader; all else is FFmpeg's."""
    kind = format_of(data)
    if suffix.lower() in IMAGE_SUFFIXES:
        return bool(kind) or not re.match(VIDEO_SIGNATURE, data[:HEAD_BYTES], re.DOTALL)
    return bool(kind) and suffix.lower() not in LEFT_TO_FFMPEG and not _is_followed_by_more(data, kind)


def mapped(name: str) -> mmap.mmap:
    with Path(name).open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def is_image(spec: str) -> bool:
    """A file that cannot be looked into is judged by its name."""
    data = _content(spec)
    if data is None:
        return is_file(spec) and Path(spec).suffix.lower() in IMAGE_SUFFIXES
    with data:
        return holds_image(data, Path(spec).suffix)


def is_one_picture(spec: str) -> bool:
    """An image file that has neither further pages nor an animation."""
    if not is_image(spec):
        return False
    if (data := _content(spec)) is None:
        return True
    with data:
        return not is_animated(data) and len(list(islice(tiff_links(data), 2))) < 2


def is_animated(data: Bytes) -> bool:
    match format_of(data):
        case "PNG":
            return int.from_bytes(png_chunk(data, b"acTL")[:4]) > 1
        case "WEBP":
            return data[12:16] == b"VP8X" and bool(int.from_bytes(data[20:21]) & 2)
        case "AVIF":
            return data[8:12] == b"avis"
    return False


def png_chunk(data: Bytes, name: bytes) -> bytes:
    """One of those that come before the pixels, or nothing."""
    at = 8
    while (found := data[at + 4 : at + 8]) not in (b"", b"IDAT"):
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if found == name:
            return data[at + 8 : end]
        at = end + 4
    return b""


def jpeg_segments(data: Bytes) -> Iterator[tuple[int, int, int]]:
    """The marker, start and end of each, up to and with the first scan's header."""
    at, marker = 2, 0
    while marker != START_OF_SCAN and (found := JPEG_SEGMENT.search(data, at)):
        marker, at = found[1][0], found.start(2) + int.from_bytes(found[2])
        yield marker, found.start(), at


def tiff_links(data: Bytes) -> Iterator[int]:
    """For each whole page, where the next one starts. Only a file that is cut short does not end with 0."""
    if not (layout := TIFF_LAYOUTS.get(data[:4])):
        return
    length, link, entry_size = layout
    seen: set[int] = set()
    try:
        (offset,) = struct.unpack_from(link, data, struct.calcsize(link))
        while offset:
            seen.add(offset)
            (entries,) = struct.unpack_from(length, data, offset)
            (offset,) = struct.unpack_from(
                link, data, offset + struct.calcsize(length) + entries * entry_size
            )
            yield (offset := 0 if offset in seen else offset)
    except (struct.error, OverflowError):
        return


def tiff_head(data: Bytes, first_page: int | None) -> bytes:
    """The file's header, changed to begin at another page if one is given."""
    link = TIFF_LAYOUTS[data[:4]][1]
    size = struct.calcsize(link)
    return data[:size] + (struct.pack(link, first_page) if first_page else data[size : 2 * size])


def _is_followed_by_more(data: Bytes, kind: str | None) -> bool:
    """Some cameras and recorders write a video as one JPEG or PNG after another."""
    if kind == "PNG":
        return data.find(b"IEND\xaeB`\x82\x89PNG") > 0
    if kind == "BMP":
        end = int.from_bytes(data[2:6], "little")
        return end > 0 and data[end : end + 2] == b"BM"
    segments = list(jpeg_segments(data)) if kind == "JPEG" else []
    has_attachments = any(data[start + 4 : start + 8] == b"MPF\0" for _, start, _ in segments)
    return bool(segments) and not has_attachments and data.find(b"\xff\xd8\xff", segments[-1][2]) > 0


def _content(spec: str) -> mmap.mmap | None:
    try:
        return mapped(spec) if is_file(spec) and os.path.isfile(spec) else None  # noqa: PTH113 (Path raises on long names)
    except (OSError, ValueError):
        return None
