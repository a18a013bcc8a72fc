"""Turns rows of the database into frames, and refuses those that no run could have written."""

import struct
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from framehawk.detections import Detections
from framehawk.errors import SourceError
from framehawk.project.shapes import FARTHEST
from framehawk.record import Tracks
from framehawk.sources.limits import MAX_SIDE
from framehawk.store.description import Traits
from framehawk.store.packing import Unpacked, checksum, unpack, unpack_extras, unpack_tracks

NUMBERS = struct.Struct("<qdqqd")  # a frame's number, time, size and spin, for its checksum
LATEST = 1e9  # seconds

Row = tuple[Any, ...]


class Stored(NamedTuple):
    """One frame, as the stored searches found it."""

    frame: int
    time: float
    size_wh: tuple[int, int]
    spin: float
    device: str
    too_flat: bool
    found: tuple[Detections, ...]
    capped: tuple[bool, ...]
    tracks: Tracks | None  # on request
    extras: dict[str, Any]  # further fields of its record


def frames_in(rows: Sequence[Row], traits: Sequence[Traits], path: Path, classes: int) -> Iterator[Stored]:
    """Up to the first damaged one. All are checked at once, which costs little for each."""
    try:
        frames = _unpacked(rows, traits, classes)
    except (ValueError, TypeError, OverflowError, struct.error):
        if len(rows) == 1:
            raise damaged(path, rows[0][0]) from None
        for row in rows:
            yield from frames_in([row], traits, path, classes)
    else:
        yield from frames


def damaged(path: Path, frame: int) -> SourceError:
    return SourceError(f"{path} is damaged at frame {frame}. Analyse the video again.")


def _unpacked(rows: Sequence[Row], traits: Sequence[Traits], classes: int) -> list[Stored]:
    for row in rows:
        _check(row)
    frame, time, width, height, spin, device, too_flat, boxes, _, ids, _, extras, _, masks, _ = zip(
        *rows, strict=True
    )
    box_data, mask_data = ([BytesIO(data) for data in each if data is not None] for each in (boxes, masks))
    passes = [_next_pass(box_data, mask_data, each) for each in traits]
    columns = (
        frame,
        time,
        zip(width, height, strict=True),
        spin,
        device,
        map(bool, too_flat),
        zip(*(each.found for each in passes), strict=True),
        zip(*(each.capped for each in passes), strict=True),
        unpack_tracks(ids, classes) if classes else [None] * len(rows),
        [unpack_extras(each) if each else {} for each in extras],
    )
    return list(map(Stored._make, zip(*columns, strict=True)))


def _check(row: Row) -> None:
    frame, time, width, height, spin, device, _, boxes, total = row[:9]
    ids, ids_total, extras, extras_total, masks, masks_total = row[9:]
    if (
        checksum(NUMBERS.pack(frame, time, width, height, spin), boxes) != total
        or (ids is not None and checksum(ids) != ids_total)
        or (extras and checksum(extras) != extras_total)
        or (masks and checksum(masks) != masks_total)
        or not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and isinstance(device, str))
        or not (frame >= 0 and abs(time) < LATEST and abs(spin) < LATEST)
    ):
        raise ValueError


def _next_pass(boxes: Sequence[BytesIO], masks: Sequence[BytesIO], traits: Traits) -> Unpacked:
    unpacked = unpack(boxes, masks, {"class_names": traits.class_names, "score_kinds": (traits.score_kind,)})
    xyxy, classes = unpacked.joined["xyxy"], unpacked.joined["class_id"]
    if len(xyxy) and not (are_boxes(xyxy) and 0 <= classes.min() <= classes.max() < len(traits.class_names)):
        raise ValueError
    return unpacked


def are_boxes(xyxy: Any) -> bool:
    return bool(np.abs(xyxy).max() <= FARTHEST and (xyxy[:, :2] <= xyxy[:, 2:]).all())
