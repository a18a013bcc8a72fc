"""A frame's detections as bytes, exactly as they were found."""

import math
import struct
import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from framehawk.analysis.covers.cuts import THUMBNAIL_BYTES
from framehawk.detections import APPEARANCE_BYTES, Detections
from framehawk.record import Record, Tracks

# Before each pass's arrays: the number of rows, whether that is the cap, whether there are polygons,
# angles and appearances, and the height and width of a mask.
HEADER = struct.Struct("<I????HH")
FLOAT, INTEGER, TRACK = np.dtype("<f4"), np.dtype("<i4"), np.dtype("<i8")
EXTRA_HEADER = struct.Struct("<BI")  # before a further value: its number and its length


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
            array.astype(FLOAT, copy=False).tobytes()
            for array in (each.xyxy, each.confidence, each.polygon, each.angle)
            if array is not None
        ]
        boxes.append(each.class_id.astype(INTEGER, copy=False).tobytes())
        if each.appearance is not None:
            boxes.append(each.appearance.tobytes())
        if each.box_masks is not None:
            masks.append(each.box_masks.astype(FLOAT, copy=False).tobytes())
    return b"".join(boxes), b"".join(masks)


def unpack(
    boxes: bytes, masks: bytes | None, traits: Sequence[dict[str, Any]]
) -> tuple[tuple[Detections, ...], tuple[bool, ...]]:
    """`traits` are each pass's `class_names` and `score_kinds`. Without `masks`, the detections have none."""
    data, at, mask_at = bytearray(boxes), 0, 0
    found, capped = [], []
    for own in traits:
        count, is_capped, has_polygon, has_angle, has_appearance, *mask_hw = HEADER.unpack_from(data, at)
        floats = np.frombuffer(data, FLOAT, count * (5 + 8 * has_polygon + has_angle), at + HEADER.size)
        at += HEADER.size + floats.nbytes
        fields = {
            "xyxy": floats[: 4 * count].reshape(count, 4),
            "confidence": floats[4 * count : 5 * count],
            "class_id": np.frombuffer(data, INTEGER, count, at),
            **own,
        }
        at += count * INTEGER.itemsize
        if has_appearance:
            fields["appearance"] = np.ndarray((count, APPEARANCE_BYTES), np.uint8, data, at)
            at += count * APPEARANCE_BYTES
        if has_polygon:
            fields["polygon"] = floats[5 * count : 13 * count].reshape(count, 4, 2)
        if has_angle:
            fields["angle"] = floats[len(floats) - count :]
        if masks is not None and mask_hw[0]:
            values = np.frombuffer(masks, FLOAT, count * math.prod(mask_hw), mask_at)
            fields["box_masks"] = values.reshape(count, *mask_hw).copy()
            mask_at += values.nbytes
        found.append(Detections.unchecked(**fields))
        capped.append(is_capped)
    return tuple(found), tuple(capped)


def pack_tracks(tracks: Tracks) -> bytes:
    head = struct.pack(f"<{1 + len(tracks.ended)}q", len(tracks.ended), *tracks.ended)
    return head + tracks.table.astype(TRACK, copy=False).tobytes()


def unpack_tracks(data: bytes) -> Tracks:
    numbers = np.frombuffer(bytearray(data), TRACK)
    end = 1 + int(numbers[0])
    return Tracks(numbers[end:].reshape(-1, 4), tuple(numbers[1:end].tolist()) if end > 1 else ())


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
