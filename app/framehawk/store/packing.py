"""A frame's detections as bytes, exactly as they were found."""

import math
import struct
import zlib
from collections.abc import Callable, Sequence
from io import BytesIO
from itertools import compress, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.cuts import THUMBNAIL_BYTES
from framehawk.detections import APPEARANCE_BYTES, Detections
from framehawk.record import Record, Tracks

# Before each pass's arrays: the number of rows, whether that is the cap, whether there are polygons,
# angles and appearances, and the height and width of a mask.
HEADER = struct.Struct("<I????HH")
FLOAT, INTEGER, TRACK = np.dtype("<f4"), np.dtype("<i4"), np.dtype("<i8")
# The arrays that follow it, with the type and the shape of a row.
ARRAYS: dict[str, tuple[np.dtype[Any], tuple[int, ...]]] = {
    "xyxy": (FLOAT, (4,)),
    "confidence": (FLOAT, ()),
    "polygon": (FLOAT, (4, 2)),
    "angle": (FLOAT, ()),
    "class_id": (INTEGER, ()),
    "appearance": (np.dtype(np.uint8), (APPEARANCE_BYTES,)),
}
ENDED_COUNT = struct.Struct("<q")  # before the serials that have ended, and the table of tracks
TRACK_BYTES = 4 * TRACK.itemsize  # of a row of that
EXTRA_HEADER = struct.Struct("<BI")  # before a further value: its number and its length


class Unpacked(NamedTuple):
    """One pass in several frames."""

    found: list[Detections]
    capped: tuple[bool, ...]
    joined: dict[str, NDArray[Any]]  # the rows of all frames, by the names of `ARRAYS`


class Extra(NamedTuple):
    """A further field of a record, which is stored unless it has its default."""

    field: str
    pack: Callable[[Any], bytes]
    unpack: Callable[[bytes], Any]  # raises `ValueError` or `struct.error` for what makes no sense


# The numbers are part of the format. A reader skips those that it does not know.
EXTRAS: dict[int, Extra] = {
    1: Extra("thumbnail", bytes, lambda data: bytes(*struct.unpack(f"{THUMBNAIL_BYTES}s", data))),
}


def pack(found: Sequence[Detections], capped: Sequence[bool]) -> tuple[bytes, bytes]:
    """The boxes, and apart from them the masks, which are large and which counting does not need."""
    boxes, masks = [], []
    for each, is_capped in zip(found, capped, strict=True):
        mask_hw = (0, 0) if each.box_masks is None else each.box_masks.shape[1:]
        present = (array is not None for array in (each.polygon, each.angle, each.appearance))
        boxes.append(HEADER.pack(len(each), is_capped, *present, *mask_hw))
        boxes += [
            array.astype(dtype, copy=False).tobytes()
            for name, (dtype, _) in ARRAYS.items()
            if (array := getattr(each, name)) is not None
        ]
        if each.box_masks is not None:
            masks.append(each.box_masks.astype(FLOAT, copy=False).tobytes())
    return b"".join(boxes), b"".join(masks)


def unpack(boxes: Sequence[BytesIO], masks: Sequence[BytesIO], traits: dict[str, Any]) -> Unpacked:
    """Reads the next pass of several frames, as NumPy takes little longer for all than for one.

    `traits` are its `class_names` and `score_kinds`. Without `masks`, the detections have none.
    """
    headers = [HEADER.unpack(each.read(HEADER.size)) for each in boxes]
    counts, capped, has_polygon, has_angle, has_appearance, *mask_hw = zip(*headers, strict=True)
    optional = {"polygon": has_polygon, "angle": has_angle, "appearance": has_appearance}
    frames = [(traits.copy(), data, count) for data, count in zip(boxes, counts, strict=True)]
    joined: dict[str, NDArray[Any]] = {}
    for name, (dtype, shape) in ARRAYS.items():
        if having := list(compress(frames, optional.get(name, repeat(True)))):
            size, end = dtype.itemsize * math.prod(shape), 0
            content = bytearray().join([data.read(count * size) for _, data, count in having])
            array = joined[name] = np.frombuffer(content, dtype).reshape(-1, *shape)
            for fields, _, count in having:
                fields[name] = array[end : (end := end + count)]
            if end != len(array):
                raise ValueError
    for (fields, _, count), data, height, width in zip(frames, masks, *mask_hw, strict=False):
        if height:
            values = np.frombuffer(data.read(count * height * width * FLOAT.itemsize), FLOAT)
            fields["box_masks"] = values.reshape(count, height, width).copy()
    return Unpacked([Detections.unchecked(**fields) for fields, _, _ in frames], capped, joined)


def pack_tracks(tracks: Tracks) -> bytes:
    head = struct.pack(f"<{1 + len(tracks.ended)}q", len(tracks.ended), *tracks.ended)
    return head + tracks.table.astype(TRACK, copy=False).tobytes()


def unpack_tracks(packed: Sequence[bytes | None], classes: int) -> list[Tracks | None]:
    """Of several frames, whose detections have so many `classes`."""
    content, places = bytearray(), []
    for data in filter(None, packed):
        (count,), start = ENDED_COUNT.unpack_from(data), len(content)
        ended = struct.unpack_from(f"<{count}q", data, TRACK.itemsize) if count else ()
        content += data[(1 + count) * TRACK.itemsize :]
        if len(content) % TRACK_BYTES:
            raise ValueError
        places.append((start // TRACK_BYTES, len(content) // TRACK_BYTES, ended))
    table = np.frombuffer(content, TRACK).reshape(-1, 4)
    if len(table) and not 0 <= table[:, 2].min() <= table[:, 2].max() < classes:
        raise ValueError
    tracks = iter([Tracks(table[start:end], ended) for start, end, ended in places])
    return [next(tracks) if each else None for each in packed]


def pack_extras(record: Record) -> bytes:
    parts = []
    for number, extra in EXTRAS.items():
        if (value := getattr(record, extra.field)) is not Record._field_defaults[extra.field]:
            parts += [EXTRA_HEADER.pack(number, len(packed := extra.pack(value))), packed]
    return b"".join(parts)


def unpack_extras(data: bytes) -> dict[str, Any]:
    fields, at = {}, 0
    while at < len(data):
        number, length = EXTRA_HEADER.unpack_from(data, at)
        at += EXTRA_HEADER.size + length
        if extra := EXTRAS.get(number):
            fields[extra.field] = extra.unpack(data[at - length : at])
    return fields


def checksum(*parts: bytes) -> int:
    """SQLite notices no damage inside a value."""
    return zlib.crc32(b"".join(parts))
