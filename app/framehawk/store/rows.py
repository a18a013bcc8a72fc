"""Turns rows of the database into frames, and refuses those that no run could have written."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from framehawk.detections import Detections
from framehawk.errors import SourceError
from framehawk.project.shapes import FARTHEST
from framehawk.sources.limits import MAX_SIDE
from framehawk.store.description import Traits
from framehawk.store.packing import checksum, unpack, unpack_extras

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
    ids: bytes | None  # its tracks, in the form of the description's `tracker_version`
    extras: dict[str, Any]  # further fields of its record


def frames_in(rows: Sequence[Row], traits: Sequence[Traits], path: Path) -> Iterator[Stored]:
    """Up to the first damaged one. All are checked at once, which costs little for each."""
    own = [{"class_names": each.class_names, "score_kinds": (each.score_kind,)} for each in traits]
    try:
        frames = [_unpacked(row, own) for row in rows]
        for found in zip(*(each.found for each in frames), strict=True):
            _check(found)
    except (ValueError, TypeError, struct.error):
        if len(rows) == 1:
            raise damaged(path, rows[0][0]) from None
        for row in rows:
            yield from frames_in([row], traits, path)
    else:
        yield from frames


def damaged(path: Path, frame: int) -> SourceError:
    return SourceError(f"{path} is damaged at frame {frame}. Analyse the video again.")


def _unpacked(row: Row, traits: list[dict[str, Any]]) -> Stored:
    frame, time, width, height, spin, device, too_flat, boxes, total = row[:9]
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
    found, capped = unpack(boxes, masks, traits)
    more = unpack_extras(extras) if extras else {}
    return Stored(frame, time, (width, height), spin, device, bool(too_flat), found, capped, ids, more)


def _check(found: Sequence[Detections]) -> None:
    """One search's detections in several frames."""
    xyxy = np.concatenate([each.xyxy for each in found])
    classes = np.concatenate([each.class_id for each in found])
    if len(xyxy) and not (
        are_boxes(xyxy) and 0 <= classes.min() <= classes.max() < len(found[0].class_names)
    ):
        raise ValueError


def are_boxes(xyxy: Any) -> bool:
    return bool(np.abs(xyxy).max() <= FARTHEST and (xyxy[:, :2] <= xyxy[:, 2:]).all())
