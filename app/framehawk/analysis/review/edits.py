"""What a person has changed in the planned covers.

An edit names frames and boxes, never an id. It therefore means the same under any numbering of the
tracks, and where the plan has no such box it uncovers nothing.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.geometry import Boxes, overlaps
from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.covers import NO_SUBJECT, Cover, Covers
from framehawk.detections import area_of
from framehawk.record import Record
from framehawk.wording import counted

Kind = Literal["keep", "drop", "draw", "check"]

SAME_BOX = 0.7  # the IoU from which a planned cover is the one that an edit names
ENTANGLED = 0.15  # the IoU from which two subjects could be taken for each other
RIVAL_AREA = 0.25  # of a named cover's; what is smaller is farther away
DRAWN_MARGIN = 0.1  # of the shorter side, for the follower's lag


@dataclass(frozen=True, eq=False)
class Edit:
    """`keep` and `drop` take the covers at `boxes` away, and `draw` adds them.

    `check` changes no picture: its first and last frame are those of a moment that has been looked at.
    """

    kind: Kind
    boxes: FrameBoxes
    keys: tuple[int, ...] = ()  # the frames in which a person placed a drawn box
    set_ends: tuple[int, ...] = ()  # those at which a person made it begin or end
    loose_ends: tuple[int, ...] = ()  # those at which following it gave up
    id: str = field(default_factory=lambda: uuid4().hex)

    def __eq__(self, other: object) -> bool:
        """Also if it was read from another file."""
        return isinstance(other, Edit) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def uncovers(self) -> bool:
        return self.kind in ("keep", "drop")


@dataclass(frozen=True, eq=False)
class Edits:
    all: tuple[Edit, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # of hiding, in place of the stored project's

    def of_kind(self, kind: Kind) -> list[Edit]:
        return [edit for edit in self.all if edit.kind == kind]

    @cached_property
    def has_drawn(self) -> bool:
        return bool(self.of_kind("draw"))

    @property
    def in_words(self) -> str:
        """Empty if none changes a picture."""
        done = ("keep", "track", "kept visible"), ("drop", "track", "dropped"), ("draw", "cover", "drawn")
        counts = Counter[str](edit.kind for edit in self.all)
        return ", ".join(f"{counted(counts[kind], noun)} {verb}" for kind, noun, verb in done if counts[kind])

    def changed(self, removed: Iterable[Edit] = (), added: Iterable[Edit] = ()) -> Self:
        gone = set(removed)
        return replace(
            self, all=tuple(edit for edit in dict.fromkeys((*self.all, *added)) if edit not in gone)
        )

    def at(self, frame: int) -> list[Edit]:
        first, last = self._spans
        return [self.all[place] for place in np.flatnonzero((first <= frame) & (frame <= last))]

    def applied(self, record: Record) -> Record:
        covers = Covers.of([]) if record.planned is None else record.planned
        edits = self.at(record.frame)
        if named := [edit.boxes.at(record.frame) for edit in edits if edit.uncovers]:
            covers = _without(covers, np.concatenate(named))
        if drawn := [box for edit in edits if edit.kind == "draw" for box in edit.boxes.at(record.frame)]:
            covers += Covers.of([Cover(_with_margin(box)) for box in drawn])
        return record._replace(planned=covers)

    @cached_property
    def _spans(self) -> NDArray[np.int64]:
        return np.array([(edit.boxes.first, edit.boxes.last) for edit in self.all], np.int64).reshape(-1, 2).T


def named_rows(covers: Boxes, named: Boxes) -> NDArray[np.intp]:
    """The cover that each named box stands for, as far as there is one."""
    if not (len(covers) and len(named)):
        return np.empty(0, np.intp)
    iou, _ = overlaps(named, covers)
    return np.asarray(iou.argmax(axis=1)[iou.max(axis=1) >= SAME_BOX])


def _without(covers: Covers, named: Boxes) -> Covers:
    """A subject that is entangled with a hidden one stays hidden, as they may have changed places."""
    subjects, boxes = covers.subject, covers.xyxy
    rows = np.flatnonzero(subjects != NO_SUBJECT)
    is_named = np.zeros(len(covers), bool)
    is_named[rows[named_rows(boxes[rows], named)]] = True
    if not is_named.any():
        return covers
    is_free = np.isin(subjects, subjects[is_named])
    iou, inside = overlaps(boxes, boxes)
    # A cover that the edit does not know, such as a kept face's body, might belong to another face in it.
    is_rival = area_of(boxes) >= RIVAL_AREA * area_of(boxes[is_named]).min()
    is_entangled = (iou > ENTANGLED) | (~is_named[:, None] & is_rival & (inside.T > 0.5))
    while (is_held := is_free & is_entangled[:, ~is_free & (subjects != NO_SUBJECT)].any(axis=1)).any():
        is_free &= ~np.isin(subjects, subjects[is_held])
    doubts = tuple(doubt for doubt in covers.doubts if doubt.subject not in subjects[is_free])
    return replace(covers[~is_free], doubts=doubts)


def _with_margin(box: Boxes) -> list[float]:
    return list(box + DRAWN_MARGIN * (box[2:] - box[:2]).min() * np.array([-1, -1, 1, 1]))
