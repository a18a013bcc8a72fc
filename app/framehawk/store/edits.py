"""A person's edits as rows of the table `edits`."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import numpy as np

from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.analysis.review.edits import Edit, Edits, Kind
from framehawk.errors import SourceError
from framehawk.project.project import OPTIONS, Project
from framehawk.store.packing import checksum

COLUMNS = "id TEXT PRIMARY KEY, json TEXT NOT NULL, boxes BLOB NOT NULL, checksum INTEGER NOT NULL"
BOX = np.dtype([("frame", "<i8"), ("xyxy", "<f4", 4)])
FRAME_LISTS = ("keys", "set_ends", "loose_ends")
OPTIONS_ID = "options"
MOST_EDITS = 100_000
HIDING_OPTIONS = ("hide", "anonymize", "cover_style", "cover")

Row = tuple[str, str, bytes, int]


def edit_row(edit: Edit) -> Row:
    boxes = np.empty(len(edit.boxes.frames), BOX)
    boxes["frame"], boxes["xyxy"] = edit.boxes
    plain = {"kind": edit.kind} | {name: getattr(edit, name) for name in FRAME_LISTS}
    return _row(edit.id, plain, boxes.tobytes())


def options_row(options: Mapping[str, Any]) -> Row:
    plain = {name: OPTIONS[name].kind.stored(value) if value else None for name, value in options.items()}
    return _row(OPTIONS_ID, plain, b"")


def edits_in(rows: Iterable[Row], path: Path) -> Edits:
    """Raises if one is damaged: to go on without it could leave somebody uncovered."""
    edits, options = [], {}
    try:
        for name, text, boxes, total in rows:
            if checksum(text.encode(), boxes) != total:
                raise ValueError
            if name == OPTIONS_ID:
                options = _options(json.loads(text))
            else:
                edits.append(_edit(name, json.loads(text), np.frombuffer(boxes, BOX)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise SourceError(f"{path} is damaged: its edits cannot be read. Analyse the video again.") from None
    return Edits(tuple(edits), options)


def hiding_options(project: Project, with_objects: bool = True) -> dict[str, Any]:
    """Those that a review keeps. That hiding was switched off is not kept, as it may have been for a look."""
    given = {**project.analysis.given, **project.input.given}
    names = HIDING_OPTIONS if project.is_hiding and with_objects else ("cover_style", "cover")
    return {name: given.get(name) or None for name in names}


def _row(name: str, plain: Mapping[str, Any], boxes: bytes) -> Row:
    text = json.dumps(plain)
    return name, text, boxes, checksum(text.encode(), boxes)


def _options(plain: dict[str, Any]) -> dict[str, Any]:
    return {
        name: plain[name] and OPTIONS[name].parse(plain[name]) for name in HIDING_OPTIONS if name in plain
    }


def _edit(name: str, plain: dict[str, Any], rows: Any) -> Edit:
    boxes = FrameBoxes(rows["frame"].copy(), rows["xyxy"].copy())
    is_sound = boxes.first >= 0 and (np.diff(boxes.frames) >= 0).all() and np.isfinite(boxes.xyxy).all()
    if plain["kind"] not in get_args(Kind) or not is_sound:
        raise ValueError
    keys, set_ends, loose_ends = (tuple(map(int, plain[each])) for each in FRAME_LISTS)
    return Edit(plain["kind"], boxes, keys, set_ends, loose_ends, name)
