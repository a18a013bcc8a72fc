"""Judges what the searches found in one frame: how much each find counts, and which belong together."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.geometry import Box, Boxes, centres_and_sizes, overlaps
from framehawk.analysis.covers.rules import BEYOND, LARGE_FRAME, VEHICLE, rule_for
from framehawk.covers import NO_SUBJECT
from framehawk.detections import Detections
from framehawk.masks import CUT
from framehawk.project.hiding import FACE, PEOPLE_PRESET, PERSON, PLATE, Hiding, class_named
from framehawk.project.specs import Passes
from framehawk.project.vocabulary import MOTOR_VEHICLES
from framehawk.record import Record

ON_VEHICLE = 0.3  # of the score that a large plate needs elsewhere
FAINT = 0.6  # of the score that a large find needs; below it, not even a track counts it
CROWD_SCORE = 0.3  # a search that is full of weaker finds has lost nobody to its limit

DUPLICATE, SAME_OBJECT = 0.7, 0.5  # IoU
FRAGMENT = 0.8  # the share of a weak find that lies inside a person's box
HALO_SCORE = 0.7
HEAD_ZONE = 0.35  # of a person's height, from the top
FACE_TO_WIDTH = (0.1, 1.3)  # a face's size, beside its person's width
RECOGNISABLE = 10  # pixels; a smaller face is not worth covering on a weak score
NEIGHBOURHOOD = 6  # face sizes, within which a sure face supports a weak one of its size


@dataclass(slots=True, eq=False)
class Sighting:
    """Positions are pixels of the source's first frame."""

    box: Box
    label: str
    kind: str  # the catalogue's name for the label, or `VEHICLE`
    rank: int  # of its model. A model's covers never depend on one that ranks after it
    is_hidden: bool  # else it is only a cue
    is_likely: bool  # else it counts only along a track
    is_sure: bool
    mask: NDArray[Any] | None
    time: float
    host: "Sighting | None" = None  # in the same frame, the object that it is a part or a double of
    subject: int = NO_SUBJECT


class _Class(NamedTuple):
    label: str
    kind: str
    rank: int
    is_hidden: bool


class _Table(NamedTuple):
    """What is known of one search's classes."""

    classes: list[_Class]
    numbers: NDArray[np.float32]  # for each class a `Rule`, and a number for its kind


class Judge:
    def __init__(self, hiding: Hiding, passes: Passes) -> None:
        self._hiding, self._passes = hiding, passes
        models = sorted(dict.fromkeys(each.search.model_name for each in passes), key=_is_added)
        self._ranks = [models.index(each.search.model_name) for each in passes]
        self._tables: dict[tuple[int, bool, bool], _Table] = {}
        self._kinds = {kind: number for number, kind in enumerate((PERSON, VEHICLE, FACE, PLATE))}

    def is_crowded(self, record: Record) -> bool:
        """Whether a search may have left out something that is to be hidden."""
        for place, (each, found, is_capped) in enumerate(zip(self._passes, record.found, record.capped)):  # noqa: B905
            if is_capped and any(self._hiding.covers(each.search, label) for label in set(found.labels)):
                most = each.search.settled(record.defaults[place]).most_detections or 0
                if (
                    self._hiding.takes_all_of(each.search)
                    or (found.confidence >= CROWD_SCORE).sum() >= 0.9 * most
                ):
                    return True
        return False

    def sightings(self, record: Record, scale: tuple[float, ...]) -> list[Sighting]:
        """Hosts come before their parts. `scale` leads from the first frame's pixels to this one's."""
        parts, classes, masks = [], [], []
        for place, found in enumerate(record.found[: len(self._passes)]):
            if found:
                table = self._table(place, found, max(record.size_wh) > LARGE_FRAME)
                numbers = table.numbers[found.class_id]
                rows = np.flatnonzero(~(found.confidence < numbers[:, 0]))
                parts.append(np.column_stack([found.xyxy, found.confidence, numbers])[rows])
                classes += [table.classes[number] for number in found.class_id[rows].tolist()]
                is_upright = found.box_masks is not None and found.polygon is None
                masks += list(found.box_masks[rows]) if is_upright else [None] * len(rows)  # type: ignore[index]
        if not classes:
            return []
        table_of_finds = np.concatenate(parts)
        scores = table_of_finds[:, 4] = np.fmin(table_of_finds[:, 4], BEYOND)  # a missing score is no low one
        order = np.lexsort([-scores, [each.rank for each in classes], table_of_finds[:, -1]])
        finds = _Finds(table_of_finds[order], scale, max(record.size_wh) / scale[0])
        classes, masks = ([each[row] for row in order.tolist()] for each in (classes, masks))
        sightings = [
            Sighting(tuple(box), label, kind, rank, is_hidden, is_likely, is_sure, mask, record.time)
            for box, (label, kind, rank, is_hidden), is_likely, is_sure, mask in zip(
                finds.boxes.tolist(),
                classes,
                finds.is_likely.tolist(),
                finds.is_sure.tolist(),
                masks,
                strict=True,
            )
        ]
        return finds.grouped(sightings)

    def _table(self, place: int, found: Detections, is_large: bool) -> _Table:
        key = place, found.box_masks is not None, is_large
        if key not in self._tables:
            own, classes, numbers = self._passes[place], [], []
            for label in found.class_names:
                name, is_hidden = class_named(label), self._hiding.covers(own.search, label)
                kind = VEHICLE if name in MOTOR_VEHICLES and not is_hidden else name
                classes.append(_Class(label, kind, self._ranks[place], is_hidden))
                rule = rule_for(self._hiding, own, found, kind, is_hidden, is_large)
                numbers.append((*rule, self._kinds.setdefault(kind, len(self._kinds))))
            self._tables[key] = _Table(classes, np.array(numbers, np.float32))
        return self._tables[key]


def _is_added(model: str) -> bool:
    return model not in (each.model_name for each in PEOPLE_PRESET)


class _Finds:
    """One frame's finds as arrays: people first, then by rank and score."""

    def __init__(self, table: NDArray[Any], scale: tuple[float, ...], long_side: float) -> None:
        self.boxes: Boxes = table[:, :4] / np.array(scale, np.float32)
        self._scores, least, small, large, small_size, large_size, sure, self._kinds = table[:, 4:].T
        self._centres, self._sizes = centres_and_sizes(self.boxes)
        self._iou, self._inside = overlaps(self.boxes, self.boxes)
        self.is_sure = self._scores >= sure
        self._people, self._vehicles, self._faces, self._plates = (
            np.flatnonzero(self._kinds == number) for number in range(4)
        )
        self._on_person = self._faces_on_people()
        is_supported = self._is_supported()
        small = np.where(is_supported, least, small)
        large[self._plates] *= np.where(is_supported[self._plates], ON_VEHICLE, 1)
        largeness = ((self._sizes / long_side - small_size) / (large_size - small_size)).clip(0, 1)
        needed = small + largeness * (large - small)
        self.is_likely = self._scores >= needed
        self.is_sure &= self.is_likely
        self._is_faint = ~self.is_likely & (self._scores < FAINT * largeness * needed)

    def _faces_on_people(self) -> NDArray[np.bool_]:
        """[face, person]: whether the face is where that person's should be, and of a fitting size."""
        left, top, right, bottom = self.boxes[self._people].T
        centres, sizes = self._centres[self._faces, None], self._sizes[self._faces, None]
        depth, share = centres.imag - top, sizes / (right - left + 1e-6)
        is_near_top = (depth >= 0) & (depth <= np.maximum(HEAD_ZONE * (bottom - top), 1.5 * sizes))
        fits = (share >= FACE_TO_WIDTH[0]) & (share <= FACE_TO_WIDTH[1])
        return np.asarray(is_near_top & fits & (centres.real >= left) & (centres.real <= right))

    def _is_supported(self) -> NDArray[np.bool_]:
        """A face on a person or in a crowd of faces, and a plate on a vehicle."""
        supported, faces = np.zeros(len(self.boxes), bool), self._faces
        if len(faces):
            sure = faces[self.is_sure[faces]]
            sizes = self._sizes[faces, None]
            is_near = np.abs(self._centres[faces, None] - self._centres[sure]) <= NEIGHBOURHOOD * sizes
            is_alike = (sizes < 2 * self._sizes[sure]) & (self._sizes[sure] < 2 * sizes)
            has_cue = (is_near & is_alike).any(axis=1) | self._on_person.any(axis=1)
            supported[faces] = has_cue & (sizes[:, 0] >= RECOGNISABLE)
        if len(self._plates):
            supported[self._plates] = (self._inside[self._plates][:, self._vehicles] >= FRAGMENT).any(axis=1)
        return supported

    def grouped(self, sightings: list[Sighting]) -> list[Sighting]:
        """Without doubles and what is too faint, and with each one's host."""
        dropped = set(np.flatnonzero(self._is_faint).tolist())
        inside, iou = self._inside, self._iou
        is_related = (iou > SAME_OBJECT) | (inside > FRAGMENT) | (inside.T > FRAGMENT)
        for row, earlier in np.argwhere(
            np.tril(is_related & (self._kinds[:, None] == self._kinds), -1)
        ).tolist():
            own, other = sightings[row], sightings[earlier]
            if row in dropped or earlier in dropped or own.is_hidden > other.is_hidden or not other.is_likely:
                continue
            is_same, is_inside = iou[row, earlier] > SAME_OBJECT, inside[row, earlier] > FRAGMENT
            is_double = iou[row, earlier] > DUPLICATE and own.is_sure <= other.is_sure
            is_outlined = (
                is_same and is_inside and own.mask is None and other.mask is not None and other.is_sure
            )
            # A poor find of a face is often a far larger box around a good one.
            is_halo = (
                own.kind == FACE and not (is_same or is_inside) and other.is_sure and own.rank == other.rank
            )
            if is_double or is_outlined or (is_halo and self._scores[row] < HALO_SCORE):
                dropped.add(row)
            elif not own.host and (is_same or (is_inside and not own.is_sure and _lies_on(own.box, other))):
                own.host = other.host or other
        self._give_faces_to_people(sightings, dropped)
        return [each for row, each in enumerate(sightings) if row not in dropped]

    def _give_faces_to_people(self, sightings: list[Sighting], dropped: set[int]) -> None:
        """A person has one face. Another in the same place is a bystander's, who must stay apart."""
        pairs = [(self._faces[face], self._people[person]) for face, person in np.argwhere(self._on_person)]
        pairs.sort(
            key=lambda pair: (-sightings[pair[0]].is_sure, -self._scores[pair[1]], -self._sizes[pair[0]])
        )
        taken = set()
        for face_row, person_row in pairs:
            face, person = sightings[face_row], sightings[person_row]
            if not (face.host or person.host or person_row in taken or {face_row, person_row} & dropped):
                face.host = person
                taken.add(person_row)


def _lies_on(box: Box, other: Sighting) -> bool:
    """Whether its centre is on the other's mask."""
    if other.mask is None:
        return False
    left, top, right, bottom = other.box
    rows, columns = other.mask.shape
    row = ((box[1] + box[3]) / 2 - top) / (bottom - top) * rows
    column = ((box[0] + box[2]) / 2 - left) / (right - left) * columns
    return 0 <= row < rows and 0 <= column < columns and bool(other.mask[int(row), int(column)] > CUT)
