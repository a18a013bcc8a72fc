"""How well each box fits each track.

A cost is twice a negative log likelihood: of the box's place, its size, its colours and its class.
As in ByteTrack, strong boxes are served first, and the others get the tracks that remain.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.tracking.appearance import colour_cost
from framehawk.analysis.tracking.rows import (
    CENTRE,
    COLOUR_SAMPLES,
    COLOURS,
    ENOUGH,
    EVIDENCE,
    FAIR,
    HITS,
    IS_CUT,
    KIN,
    MISSES,
    REPORTED_AT,
    SEEN_AT,
    SIZE,
    VARIANCE,
    WEAK,
    Row,
    Table,
)
from framehawk.devices.cpu import brief_kernel, inline
from framehawk.devices.stand_in import until_compiled

# Standard deviations.
POSITION_NOISE = 0.07  # object sizes
SIZE_NOISE, SIZE_DRIFT = 0.14, 0.12  # of the logarithm; and more in one second
CUT_NOISE = 0.5  # more, for a side that the frame's edge cuts
SIZE_TAILS = 4.0  # degrees of freedom: a half-hidden object's box has quite another size

GATE = 20.0  # the most that a match may cost
FARTHEST = 1.5  # object sizes from the prediction
FARTHEST_LEAP = 2.2  # from a first sighting to the next frame's
LEAP_COST = 10.0
MOST_VAGUENESS = 12.0  # stays under the gate, or nothing would match in a time-lapse
TENTATIVE_COST = 4.0
OTHER_KIN_COST = 10.0
WEAK_PATIENCE = 1.0  # seconds for which weak boxes alone continue a track
LESSER_SHARE = 0.3  # of its gain that a match is worth, unless its box is strong


@until_compiled()
@brief_kernel
def gains_of(tracks: Table, boxes: Table, colours: NDArray[np.uint8], time: float) -> Table:
    """[track, box]: what a match is worth. No match is worth 0, so two poor ones cannot outbid a good one."""
    gains = np.zeros((len(tracks), len(boxes)))
    for row, track in enumerate(tracks):
        farthest = FARTHEST_LEAP if may_leap(track) else FARTHEST
        for column, box in enumerate(boxes):
            apart = 0.0
            for axis in range(2):
                apart += ((box[CENTRE + axis] - track[CENTRE + axis]) / _unit(track, box, axis)) ** 2
            if apart > farthest**2 or (box[EVIDENCE] == WEAK and time - track[REPORTED_AT] > WEAK_PATIENCE):
                continue
            cost = place_cost(track, box)
            if may_leap(track) and box[EVIDENCE] > WEAK:
                cost = min(cost, LEAP_COST + apart)
            cost += _size_cost(track, box, time)
            if len(colours) and track[COLOUR_SAMPLES]:
                cost += colour_cost(track[COLOURS:], colours[column])
            if track[EVIDENCE] < ENOUGH:
                cost += TENTATIVE_COST
            if track[KIN] != box[KIN]:
                cost += OTHER_KIN_COST
            gains[row, column] = max(GATE - cost, 0) * (1 if box[EVIDENCE] > FAIR else LESSER_SHARE)
    return gains


@inline
def may_leap(track: Row) -> Any:
    """It was reported in the last frame for the first time, so it may have any speed."""
    return track[HITS] == 1 and track[MISSES] == 1 and track[EVIDENCE] > WEAK


@inline
def centre_noise(track: Row, box: Row, axis: int) -> Any:
    """As a variance. The centre of a box that has lost or gained a part is off by half of that."""
    return (POSITION_NOISE * _unit(track, box, axis)) ** 2 + (
        (box[SIZE + axis] - track[SIZE + axis]) / 2
    ) ** 2


@inline
def place_cost(track: Row, box: Row) -> Any:
    """A vague prediction fits anything, so it pays for its vagueness."""
    surprise = vagueness = 0.0
    for axis in range(2):
        spread = track[VARIANCE + axis] + centre_noise(track, box, axis)
        surprise += (box[CENTRE + axis] - track[CENTRE + axis]) ** 2 / spread
        vagueness += math.log(spread / (POSITION_NOISE * _unit(track, box, axis)) ** 2)
    return surprise + min(vagueness, MOST_VAGUENESS)


@inline
def _unit(track: Row, box: Row, axis: int) -> Any:
    return max(track[SIZE + axis], box[SIZE + axis])


@inline
def _size_cost(track: Row, box: Row, time: float) -> Any:
    cost = 0.0
    for axis in range(2):
        spread = SIZE_NOISE**2 + SIZE_DRIFT**2 * (time - track[SEEN_AT])
        if track[IS_CUT + axis] or box[IS_CUT + axis]:
            spread += CUT_NOISE**2
        cost += SIZE_TAILS * math.log1p(
            math.log(box[SIZE + axis] / track[SIZE + axis]) ** 2 / spread / SIZE_TAILS
        )
    return cost
