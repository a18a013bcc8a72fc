"""Tracks and boxes as rows of numbers, which kernels can work on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import APPEARANCE_BYTES
from framehawk.devices.cpu import brief_kernel, inline
from framehawk.devices.stand_in import until_compiled

Table = NDArray[np.float64]
Row = NDArray[np.float64]

# What a detection tells of an object being there. A weak one is not reported unless it continues a track.
WEAK, FAIR, STRONG, ENOUGH = 0.5, 1.0, 1.5, 3.0
NO_TRACK = -1

# The columns that tracks and boxes share. A column for x is followed by one for y.
CENTRE, SIZE, IS_CUT = 0, 2, 4
KIN, EVIDENCE = 6, 7
# A box's own.
IS_CLEAR, IS_MERGED, MAY_START, BOX_COLUMNS = range(8, 12)
# A track's own.
SPEED, VARIANCE, COVARIANCE, SPEED_VARIANCE, ORIGIN = range(8, 18, 2)
SERIAL, SEEN_AT, REPORTED_AT, MISSES, HITS, HAS_MOVED, COLOUR_SAMPLES, COLOURS = range(18, 26)
TRACK_COLUMNS = COLOURS + APPEARANCE_BYTES

EDGE = 0.02  # of a box's size: this near the frame's edge, it is cut
OBSCURED = 0.25  # of a box, inside another
SAME_BOX = 0.6  # intersection over union
PART = 0.6  # of the smaller of two boxes, inside the other


@until_compiled()
@brief_kernel
def boxes_of(
    xyxy: NDArray[np.float32],
    scores: NDArray[np.float32],
    kins: NDArray[np.int64],
    evidence: Row,
    size_wh: Row,
) -> Table:
    """A second box on an object, or a weak one on a part of it, may continue a track but not start one."""
    boxes = np.zeros((len(xyxy), BOX_COLUMNS))
    for row, box in enumerate(boxes):
        for axis, side in enumerate(size_wh):
            low, high = np.float64(xyxy[row, axis]), np.float64(xyxy[row, axis + 2])
            box[CENTRE + axis], box[SIZE + axis] = (low + high) / 2, max(high - low, 1)
            box[IS_CUT + axis] = side > 0 and min(low, side - high) < max(EDGE * (high - low), 1)
        box[KIN], box[EVIDENCE], box[IS_CLEAR], box[MAY_START] = kins[row], evidence[row], 1, 1
    for row, box in enumerate(boxes):
        for number, other in enumerate(boxes):
            shared = shared_area(box, other)
            if number == row or other[KIN] != box[KIN] or shared == 0:
                continue
            if other[EVIDENCE] > WEAK and shared > OBSCURED * area(box):
                box[IS_CLEAR] = 0
            is_same = shared > SAME_BOX * (area(box) + area(other) - shared)
            is_part = box[EVIDENCE] == WEAK and shared > PART * min(area(box), area(other))
            if (is_same or is_part) and (scores[number], row) > (scores[row], number):
                box[MAY_START] = 0
    return boxes


@inline
def area(box: Row) -> Any:
    return box[SIZE] * box[SIZE + 1]


@inline
def reach(box: Row, axis: int, sign: int) -> Any:
    """How far its side lies in that direction."""
    return sign * box[CENTRE + axis] + box[SIZE + axis] / 2


@inline
def shared_area(one: Row, other: Row) -> Any:
    shared = 1.0
    for axis in range(2):
        forward = min(reach(one, axis, 1), reach(other, axis, 1))
        shared *= max(forward + min(reach(one, axis, -1), reach(other, axis, -1)), 0)
    return shared
