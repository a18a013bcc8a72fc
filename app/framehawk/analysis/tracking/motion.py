"""Moves tracks on in time, and corrects them by their boxes.

A Kalman filter for each axis predicts a track's centre at the frame's real time, so dropped frames and
variable rates need nothing special. Its noise counts in the object's own size.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.tracking.costs import LEAP_COST, centre_noise, may_leap, place_cost
from framehawk.analysis.tracking.rows import (
    CENTRE,
    COLOUR_SAMPLES,
    COLOURS,
    COVARIANCE,
    ENOUGH,
    EVIDENCE,
    HAS_MOVED,
    HITS,
    IS_CLEAR,
    IS_CUT,
    IS_MERGED,
    KIN,
    MAY_START,
    MISSES,
    NO_TRACK,
    ORIGIN,
    REPORTED_AT,
    SEEN_AT,
    SERIAL,
    SIZE,
    SPEED,
    SPEED_VARIANCE,
    TRACK_COLUMNS,
    VARIANCE,
    WEAK,
    Row,
    Table,
    area,
    reach,
    shared_area,
)
from framehawk.devices.cpu import brief_kernel, inline
from framehawk.devices.stand_in import until_compiled

PATIENCE = 2.0  # seconds that a track outlives its last reported box
TENTATIVE_MISSES = 2  # frames that it does while it could be a flicker

# Standard deviations, in object sizes and seconds.
FIRST_SPEED = 3.0
ACCELERATION = 0.4  # the drift of the speed in one second
SWERVE = 0.7  # more drift, as a share of the speed

SIZE_GAIN, COLOUR_GAIN = 0.3, 0.15
HIDDEN = 0.5  # of a track without a box, inside another's
MOVED = 0.4  # object sizes
SHORTEST_STEP = 1e-3  # seconds


@until_compiled()
@brief_kernel
def predict(tracks: Table, time: float, step: float, size_wh: Row) -> tuple[Table, NDArray[np.int64]]:
    """The tracks that live on, as they are expected at that time, and the serials of the others."""
    is_alive = np.empty(len(tracks), np.bool_)
    for row, track in enumerate(tracks):
        was_reported = not track[MISSES] and track[REPORTED_AT] == track[SEEN_AT]  # frames may be far apart
        is_alive[row] = (was_reported or time - track[REPORTED_AT] <= PATIENCE) and (
            track[EVIDENCE] >= ENOUGH or track[MISSES] <= TENTATIVE_MISSES
        )
        noise = (
            ACCELERATION**2 * area(track) + SWERVE**2 * (track[SPEED] ** 2 + track[SPEED + 1] ** 2)
        ) * step
        for axis, side in enumerate(size_wh):
            track[CENTRE + axis] += track[SPEED + axis] * step
            carried = track[SPEED_VARIANCE + axis] * step
            track[VARIANCE + axis] += (2 * track[COVARIANCE + axis] + carried + noise * step / 3) * step
            track[COVARIANCE + axis] += carried + noise * step / 2
            track[SPEED_VARIANCE + axis] += noise
            if side and track[MISSES] and min(reach(track, axis, 1), side + reach(track, axis, -1)) < 0:
                is_alive[row] = False  # it has left, and whoever comes in there is somebody else
        track[MISSES] += 1
    return tracks[is_alive], tracks[:, SERIAL][~is_alive].astype(np.int64)


@until_compiled()
@brief_kernel
def correct(
    tracks: Table,
    boxes: Table,
    colours: NDArray[np.uint8],
    row_of: NDArray[np.int64],
    time: float,
    next_serial: int,
) -> tuple[Table, NDArray[np.int64], NDArray[np.bool_]]:
    """The tracks, with new ones for the boxes that are left. Also the serials and the flags of `Matches`."""
    for row, track in enumerate(tracks):
        if track[EVIDENCE] >= ENOUGH and row not in row_of:
            _note_hidden(track, tracks, boxes, row_of)
    count = len(tracks)
    tracks = np.concatenate((tracks, np.zeros((len(boxes), TRACK_COLUMNS))))
    serials, flags = np.full(len(boxes), NO_TRACK), np.zeros((4, len(boxes)), np.bool_)
    for column, box in enumerate(boxes):
        if row_of[column] != NO_TRACK:
            track = tracks[row_of[column]]
            if may_leap(track) and place_cost(track, box) > LEAP_COST:
                _leap(track, box, time)
            else:
                _follow(track, box)
        elif box[MAY_START]:
            track = tracks[count]
            _begin(track, box, next_serial, time)
            count, next_serial = count + 1, next_serial + 1
        else:
            continue
        _note_sighting(track, box, time)
        if len(colours) and (box[IS_CLEAR] or not track[COLOUR_SAMPLES]):
            _note_colours(track, colours[column])
        serials[column] = track[SERIAL]
        flags[0, column], flags[1, column] = track[EVIDENCE] >= ENOUGH, track[HAS_MOVED] > 0
        flags[2, column], flags[3, column] = box[IS_MERGED] > 0, box[IS_CLEAR] > 0 and box[EVIDENCE] > WEAK
    return tracks[:count], serials, flags


@inline
def _note_hidden(missing: Row, tracks: Table, boxes: Table, row_of: NDArray[np.int64]) -> None:
    """Mark the boxes in which a track that got none of its own may be."""
    for column in range(len(boxes)):
        box = boxes[column]
        if (
            row_of[column] != NO_TRACK
            and missing[KIN] == box[KIN]
            and shared_area(missing, box) > HIDDEN * area(missing)
        ):
            box[IS_CLEAR], own = 0, tracks[row_of[column]]
            if own[EVIDENCE] >= ENOUGH and _misfit(box, own, missing) < _misfit(box, own, own):
                box[IS_MERGED] = 1


@inline
def _misfit(box: Row, one: Row, other: Row) -> Any:
    """How far the box's sides are from those of the least box around two tracks, in its own sizes."""
    total = 0.0
    for axis in range(2):
        for sign in (-1, 1):
            around = max(reach(one, axis, sign), reach(other, axis, sign))
            total += abs(reach(box, axis, sign) - around) / box[SIZE + axis]
    return total


@inline
def _begin(track: Row, box: Row, serial: int, time: float) -> None:
    for axis in range(2):
        track[CENTRE + axis] = track[ORIGIN + axis] = box[CENTRE + axis]
        track[SIZE + axis] = box[SIZE + axis]
        track[VARIANCE + axis] = centre_noise(track, box, axis)
        track[SPEED_VARIANCE + axis] = FIRST_SPEED**2 * area(box)
    track[SERIAL], track[REPORTED_AT] = serial, time
    track[EVIDENCE] = box[EVIDENCE] if box[EVIDENCE] > WEAK else 0


@inline
def _leap(track: Row, box: Row, time: float) -> None:
    """As if any speed had been thought possible. Two flickers could do that too, so it is no evidence."""
    step = max(time - track[SEEN_AT], SHORTEST_STEP)
    for axis in range(2):
        noise = centre_noise(track, box, axis)
        track[SPEED + axis] = (box[CENTRE + axis] - track[CENTRE + axis]) / step
        track[CENTRE + axis], track[SIZE + axis] = box[CENTRE + axis], box[SIZE + axis]
        track[VARIANCE + axis], track[COVARIANCE + axis] = noise, noise / step
        track[SPEED_VARIANCE + axis] = 2 * noise / step**2


@inline
def _follow(track: Row, box: Row) -> None:
    for axis in range(2):
        spread = track[VARIANCE + axis] + centre_noise(track, box, axis)
        gain, speed_gain = track[VARIANCE + axis] / spread, track[COVARIANCE + axis] / spread
        error = box[CENTRE + axis] - track[CENTRE + axis]
        track[CENTRE + axis] += gain * error
        track[SPEED + axis] += speed_gain * error
        size_gain = 1 if track[IS_CUT + axis] else max(gain, SIZE_GAIN)
        track[SIZE + axis] *= math.pow(box[SIZE + axis] / track[SIZE + axis], size_gain)
        track[SPEED_VARIANCE + axis] -= speed_gain * track[COVARIANCE + axis]
        track[VARIANCE + axis] *= 1 - gain
        track[COVARIANCE + axis] *= 1 - gain
    if box[EVIDENCE] > WEAK or track[EVIDENCE]:  # weak boxes alone prove nothing
        track[EVIDENCE] += box[EVIDENCE]


@inline
def _note_sighting(track: Row, box: Row, time: float) -> None:
    track[SEEN_AT], track[MISSES], track[KIN] = time, 0, box[KIN]
    track[HITS] += 1
    if box[EVIDENCE] > WEAK:
        track[REPORTED_AT] = time
    for axis in range(2):
        track[IS_CUT + axis] = box[IS_CUT + axis]
        if abs(track[CENTRE + axis] - track[ORIGIN + axis]) > MOVED * track[SIZE + axis]:
            track[HAS_MOVED] = 1


@inline
def _note_colours(track: Row, colours: NDArray[np.uint8]) -> None:
    track[COLOUR_SAMPLES] += 1
    gain = max(1 / track[COLOUR_SAMPLES], COLOUR_GAIN)
    for place in range(len(colours)):
        track[COLOURS + place] += gain * (colours[place] - track[COLOURS + place])
