"""Judges what the searches found in one frame: how much each find counts, and which belong together."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.geometry import Box, as_array
from framehawk.analysis.covers.rules import (
    BEYOND,
    FRAGMENT,
    KINDS,
    LARGE_FRAME,
    SAME_OBJECT,
    VEHICLE,
    rule_for,
)
from framehawk.covers import NO_SUBJECT
from framehawk.detections import Detections
from framehawk.masks import CUT
from framehawk.project.hiding import FACE, PEOPLE_PRESET, PERSON, Hiding, class_named
from framehawk.project.specs import Passes
from framehawk.project.vocabulary import MOTOR_VEHICLES
from framehawk.record import Record

CROWD_SCORE = 0.3  # a search that is full of weaker finds has lost nobody to its limit

DUPLICATE = 0.7  # IoU
HALO_SCORE = 0.7
SAME_TOP = 0.05  # of a person's height

Form = tuple[int, float, NDArray[Any] | None]  # a cover's shape, margin and mask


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
    form: Form | None = None  # once it is covered; it serves again for each guess


class _Class(NamedTuple):
    label: str
    kind: str
    rank: int
    is_hidden: bool
    least: float  # score
    order: tuple[int, int]  # the number of its kind, and its rank
    numbers: tuple[float, ...]  # its `Rule`, and the number of its kind


_Find = tuple[tuple[float, ...], Box, float, _Class, NDArray[Any] | None]  # order, box, score, class, mask


class Judge:
    def __init__(self, hiding: Hiding, passes: Passes) -> None:
        self._hiding, self._passes = hiding, passes
        models = sorted(dict.fromkeys(each.search.model_name for each in passes), key=_is_added)
        self._ranks = [models.index(each.search.model_name) for each in passes]
        self._classes: dict[tuple[int, bool, bool], list[_Class]] = {}
        self._kinds = {kind: number for number, kind in enumerate(KINDS)}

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
        from framehawk.analysis.covers import pairs  # the window starts without Numba

        finds = self._finds(record, scale)
        table = as_array([(*box, score, *own.numbers) for _, box, score, own, _ in finds], pairs.KIND + 1)
        sightings, dropped, time = [], set(), record.time
        for (_, box, _, own, mask), (is_likely, is_sure, is_faint) in zip(
            finds, pairs.standings(table, max(record.size_wh) / scale[0]), strict=True
        ):
            sighting = Sighting(
                box, own.label, own.kind, own.rank, own.is_hidden, is_likely, is_sure, mask, time
            )
            sightings.append(sighting)
            if is_faint:
                dropped.add(sighting)
        scores = table[:, pairs.SCORE].tolist()
        _group(sightings, scores, pairs.related(table), dropped)
        _give_faces_to_people(sightings, scores, pairs.faces_on_people(table), dropped)
        return [each for each in sightings if each not in dropped]

    def _finds(self, record: Record, scale: tuple[float, ...]) -> list[_Find]:
        """People first, then by rank and score."""
        finds: list[_Find] = []
        is_large, divisors = max(record.size_wh) > LARGE_FRAME, np.array(scale, np.float32)
        for place, found in enumerate(record.found[: len(self._passes)]):
            if not found:
                continue
            classes = self._classes_of(place, found, is_large)
            masks = found.box_masks if found.polygon is None else None
            boxes, numbers = (found.xyxy / divisors).tolist(), found.class_id.tolist()
            for row, given in enumerate(found.confidence.tolist()):
                own, score = classes[numbers[row]], given if given < BEYOND else BEYOND  # NaN is no low score
                if score >= own.least:
                    mask = None if masks is None else masks[row]
                    finds.append(((*own.order, -score), tuple(boxes[row]), score, own, mask))
        return sorted(finds, key=itemgetter(0))

    def _classes_of(self, place: int, found: Detections, is_large: bool) -> list[_Class]:
        key = place, found.box_masks is not None, is_large
        if key not in self._classes:
            own, rank, classes = self._passes[place], self._ranks[place], []
            for label in found.class_names:
                name, is_hidden = class_named(label), self._hiding.covers(own.search, label)
                kind = VEHICLE if name in MOTOR_VEHICLES and not is_hidden else name
                rule = rule_for(self._hiding, own, found, kind, is_hidden, is_large)
                limits = np.array(rule, np.float32).tolist()  # rounded as scores are
                number = self._kinds.setdefault(kind, len(self._kinds))
                classes.append(
                    _Class(label, kind, rank, is_hidden, limits[0], (number, rank), (*limits, number))
                )
            self._classes[key] = classes
        return self._classes[key]


def _is_added(model: str) -> bool:
    return model not in (each.model_name for each in PEOPLE_PRESET)


def _group(
    sightings: list[Sighting],
    scores: list[float],
    related: list[tuple[int, int, float, float]],
    dropped: set[Sighting],
) -> None:
    """Drops doubles, and gives parts their hosts."""
    for row, earlier, iou, inside in related:
        own, other = sightings[row], sightings[earlier]
        if own in dropped or other in dropped or own.is_hidden > other.is_hidden or not other.is_likely:
            continue
        is_same, is_inside = iou > SAME_OBJECT, inside > FRAGMENT
        is_double = iou > DUPLICATE and own.is_sure <= other.is_sure
        is_outlined = is_same and own.mask is None and other.mask is not None and other.is_sure
        is_outlined = is_outlined and (is_inside or (own.kind == PERSON and _has_top_of(own.box, other.box)))
        # A poor find of a face is often a far larger box around a good one.
        is_halo = own.kind == FACE and not (is_same or is_inside) and other.is_sure and own.rank == other.rank
        if is_double or is_outlined or (is_halo and scores[row] < HALO_SCORE):
            dropped.add(own)
        elif not own.host and (is_same or (is_inside and not own.is_sure and _lies_on(own.box, other))):
            own.host = other.host or other


def _give_faces_to_people(
    sightings: list[Sighting],
    scores: list[float],
    pairs: list[tuple[int, int, float]],
    dropped: set[Sighting],
) -> None:
    """A person has one face. Another in the same place is a bystander's, who must stay apart."""
    pairs.sort(key=lambda pair: (-sightings[pair[0]].is_sure, -scores[pair[1]], -pair[2]))
    taken = set()
    for face_row, person_row, _ in pairs:
        face, person = sightings[face_row], sightings[person_row]
        if not (face.host or person.host or person in taken or face in dropped or person in dropped):
            face.host = person
            taken.add(person)


def _has_top_of(box: Box, other: Box) -> bool:
    """A person's box that reaches higher than their mask may have the head that the mask lacks."""
    return box[1] >= other[1] - SAME_TOP * (other[3] - other[1])


def _lies_on(box: Box, other: Sighting) -> bool:
    """Whether its centre is on the other's mask."""
    if other.mask is None:
        return False
    left, top, right, bottom = other.box
    rows, columns = other.mask.shape
    row = ((box[1] + box[3]) / 2 - top) / (bottom - top) * rows
    column = ((box[0] + box[2]) / 2 - left) / (right - left) * columns
    return 0 <= row < rows and 0 <= column < columns and bool(other.mask[int(row), int(column)] > CUT)
