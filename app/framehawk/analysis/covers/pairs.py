"""Compares each of a frame's boxes with each other one. NumPy would give up the GIL at every step of that."""

import numpy as np

from framehawk.analysis.covers.geometry import Boxes
from framehawk.analysis.covers.rules import (
    FACE_KIND,
    FRAGMENT,
    PERSON_KIND,
    PLATE_KIND,
    SAME_OBJECT,
    VEHICLE_KIND,
)
from framehawk.devices.cpu import brief_kernel, inline
from framehawk.devices.stand_in import until_compiled

# Every row begins with a box. That of a find goes on with its score, its `Rule` and its kind.
LEFT, TOP, RIGHT, BOTTOM, SCORE, LEAST, SMALL, LARGE, SMALL_SIZE, LARGE_SIZE, SURE, KIND = range(12)
# That of a track goes on with these, and that of a sighting with the first.
RANK, SPEED_X, SPEED_Y, SEEN_AT, REACH = range(4, 9)
FEW_ROWS = 200  # plain Python compares them in under a second

ON_VEHICLE = 0.3  # of the score that a large plate needs elsewhere
FAINT = 0.6  # of the score that a large find needs; below it, not even a track counts it
HEAD_ZONE = 0.35  # of a person's height, from the top
FACE_TO_WIDTH = (0.1, 1.3)  # a face's size, beside its person's width
RECOGNISABLE = 10  # pixels; a smaller face is not worth covering on a weak score
NEIGHBOURHOOD = 6  # face sizes, within which a sure face supports a weak one of its size

REACH_GROWTH = 1.5  # sizes of the object, for each second without a sighting
# A box that shrinks to a person's legs must not take the cover off their head.
HEIGHT_CHANGE = (0.7, 1.8)
EXPLAINED = (0.4, 0.9)  # the IoU with a sighting, and the share inside it, that make a guess needless
EXPLAINED_ALONE = 0.7  # the IoU that does so by itself


def _are_few(rows: Boxes, *_: object) -> bool:
    return len(rows) <= FEW_ROWS


@inline
def _area(box: Boxes) -> float:
    return float((box[RIGHT] - box[LEFT]) * (box[BOTTOM] - box[TOP]))


@inline
def _size(box: Boxes) -> float:
    """The side of a square of the same area."""
    return float(np.sqrt(_area(box)) + 1e-6)


@inline
def _centre(box: Boxes) -> complex:
    return complex(box[LEFT] + box[RIGHT], box[TOP] + box[BOTTOM]) / 2


@inline
def _overlap(box: Boxes, other: Boxes) -> tuple[float, float]:
    """As `geometry.overlaps`, for one pair."""
    width = min(box[RIGHT], other[RIGHT]) - max(box[LEFT], other[LEFT])
    height = min(box[BOTTOM], other[BOTTOM]) - max(box[TOP], other[TOP])
    if width <= 0 or height <= 0:
        return 0.0, 0.0
    shared, area = width * height, _area(box) + 1e-6
    return shared / (area + _area(other) - shared), shared / area


@inline
def _is_face_of(face: Boxes, person: Boxes) -> bool:
    """Whether it is where that person's should be, and of a fitting size."""
    if face[KIND] != FACE_KIND or person[KIND] != PERSON_KIND:
        return False
    centre, size = _centre(face), _size(face)
    return bool(
        person[LEFT] <= centre.real <= person[RIGHT]
        and 0 <= centre.imag - person[TOP] <= max(HEAD_ZONE * (person[BOTTOM] - person[TOP]), 1.5 * size)
        and FACE_TO_WIDTH[0] <= size / (person[RIGHT] - person[LEFT] + 1e-6) <= FACE_TO_WIDTH[1]
    )


@inline
def _is_supported(find: Boxes, finds: Boxes) -> bool:
    """A face on a person or in a crowd of faces, and a plate on a vehicle."""
    size = _size(find)
    if find[KIND] == PLATE_KIND:
        for other in finds:
            if other[KIND] == VEHICLE_KIND and _overlap(find, other)[1] >= FRAGMENT:
                return True
    elif find[KIND] == FACE_KIND and size >= RECOGNISABLE:
        for other in finds:
            if _is_face_of(find, other) or (
                other[KIND] == FACE_KIND
                and other[SCORE] >= other[SURE]
                and size / 2 < _size(other) < 2 * size
                and abs(_centre(find) - _centre(other)) <= NEIGHBOURHOOD * size
            ):
                return True
    return False


@until_compiled(is_quick=_are_few)
@brief_kernel
def standings(finds: Boxes, long_side: float) -> list[tuple[bool, bool, bool]]:
    """Whether each is likely, is sure, and is too faint to count at all."""
    judged = []
    for find in finds:
        score, small, large = find[SCORE], find[SMALL], find[LARGE]
        if _is_supported(find, finds):
            small, large = find[LEAST], large * (ON_VEHICLE if find[KIND] == PLATE_KIND else 1.0)
        largeness = (_size(find) / long_side - find[SMALL_SIZE]) / (find[LARGE_SIZE] - find[SMALL_SIZE])
        largeness = min(max(largeness, 0.0), 1.0)
        needed = small + largeness * (large - small)
        is_likely = bool(score >= needed)
        is_faint = not is_likely and bool(score < FAINT * largeness * needed)
        judged.append((is_likely, is_likely and bool(score >= find[SURE]), is_faint))
    return judged


@until_compiled(is_quick=_are_few)
@brief_kernel
def related(finds: Boxes) -> list[tuple[int, int, float, float]]:
    """Rows and earlier ones of their kind that are much on each other, with the two values of `_overlap`."""
    pairs = []
    for row, find in enumerate(finds):
        for earlier, other in enumerate(finds[:row]):
            if find[KIND] == other[KIND]:
                iou, inside = _overlap(find, other)
                if (
                    iou > SAME_OBJECT
                    or inside > FRAGMENT
                    or (iou > 0 and _overlap(other, find)[1] > FRAGMENT)
                ):
                    pairs.append((row, earlier, float(iou), float(inside)))
    return pairs


@until_compiled(is_quick=_are_few)
@brief_kernel
def faces_on_people(finds: Boxes) -> list[tuple[int, int, float]]:
    """The rows of a face and of a person whose it may be, and the face's size."""
    pairs = []
    for face_row, face in enumerate(finds):
        for person_row, person in enumerate(finds):
            if _is_face_of(face, person):
                pairs.append((face_row, person_row, _size(face)))
    return pairs


@until_compiled(is_quick=_are_few)
@brief_kernel
def within_reach(boxes: Boxes, tracks: Boxes, time: float, foresight: float) -> list[tuple[float, int, int]]:
    """A box's distance from where a track is expected, in the track's sizes, and the rows of the two."""
    pairs = []
    for column, track in enumerate(tracks):
        elapsed, size, height = time - track[SEEN_AT], _size(track), track[BOTTOM] - track[TOP] + 1e-6
        expected = _centre(track) + complex(track[SPEED_X], track[SPEED_Y]) * min(elapsed, foresight)
        for row, box in enumerate(boxes):
            growth = (box[BOTTOM] - box[TOP] + 1e-6) / height
            if box[RANK] == track[RANK] and HEIGHT_CHANGE[0] <= growth <= HEIGHT_CHANGE[1]:
                distance = abs(_centre(box) - expected) / size
                if distance <= track[REACH] + REACH_GROWTH * elapsed:
                    pairs.append((distance, row, column))
    return pairs


@until_compiled(is_quick=_are_few)
@brief_kernel
def explaining(guesses: Boxes, seen: Boxes) -> list[tuple[int, int]]:
    """The rows of a guess and of a sighting in its place."""
    pairs = []
    for row, guess in enumerate(guesses):
        for column, box in enumerate(seen):
            iou, inside = _overlap(guess, box)
            if (iou >= EXPLAINED[0] and inside >= EXPLAINED[1]) or iou >= EXPLAINED_ALONE:
                pairs.append((row, column))
    return pairs
