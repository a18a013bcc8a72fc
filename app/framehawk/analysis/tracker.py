"""Gives objects ids that last.

A Kalman filter predicts each track's centre at the frame's real time, so dropped frames and
variable rates need nothing special. Distances count in the object's own size; x and y then share one
2x2 covariance, and a frame takes a few dozen array operations whatever the number of objects.
As in ByteTrack, strong detections are assigned first, and weak ones get the tracks that remain.
"""

import math

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.repeats import repeats_of
from framehawk.detections import Detections
from framehawk.errors import UsageError

NO_ID = -1
TRACKER_VERSION = 1  # raise it when ids would come out differently, and stored ones are not used
USUAL_STEP = 1 / 30  # seconds
EVIDENCE_FOR_AN_ID = 3.0  # a weak detection gives 1
STRONG_EVIDENCE = 1.5
PATIENCE = 2.0  # seconds that a track outlives its last detection
TENTATIVE_MISSES = 2  # frames that one without an id does

# Standard deviations, in object sizes and seconds.
POSITION_NOISE = 0.09
FIRST_SPEED = 3.0
ACCELERATION = 0.6  # the drift of the speed in one second
SWERVE = 1.0  # more drift, as a share of the speed
SIZE_NOISE = 0.14  # of the logarithm
SIZE_DRIFT = 0.12
SIZE_GAIN = 0.3

GATE = 20.0  # squared standard deviations
FARTHEST = 1.5  # object sizes from the prediction
MOST_VAGUENESS = 14.0  # stays under the gate, or nothing would match in a time-lapse
TENTATIVE_HANDICAP = 4.0
FORBIDDEN = 1e6

# The columns of a track's row.
CENTRE, SPEED, LOG_SIZE = slice(0, 2), slice(2, 4), slice(4, 6)
POSITION_VARIANCE, COVARIANCE, SPEED_VARIANCE, SEEN_AT, MISSES, EVIDENCE, CLASS, ID, COLUMNS = range(6, 15)

Table = NDArray[np.float64]
Rows = NDArray[np.intp]


class Tracker:
    """Follows the objects of one source. Give it each frame's detections, in order."""

    def __init__(self) -> None:
        from scipy.optimize import linear_sum_assignment  # slow to import, and only tracking needs it

        self._assign = linear_sum_assignment
        self._tracks: Table = np.empty((0, COLUMNS))
        self._time: float | None = None
        self._class_names: tuple[str, ...] = ()
        self.distinct = 0  # ids count from 1

    def forget(self) -> None:
        """End all tracks. Their ids are not used again."""
        self._tracks = self._tracks[:0]

    def update(self, detections: Detections, time: float | None = None) -> Detections:
        """The detections with their `tracker_id`, which is -1 while an object could still be a flicker.

        `time` is in seconds, on any clock. Without it, frames are taken to come 30 a second.
        """
        if not isinstance(detections, Detections):
            raise UsageError(
                f"Tracker.update takes framehawk.Detections, not {type(detections)}. "
                "Make them with Detections(xyxy, confidence, class_id, class_names)."
            )
        if time is None:
            time = 0.0 if self._time is None else self._time + USUAL_STEP
        if not math.isfinite(time) or (self._time is not None and time < self._time):
            raise UsageError(
                f"The time {time} does not follow {self._time}. Use a new Tracker for each video."
            )
        if not np.isfinite(detections.xyxy).all():
            raise UsageError("A box that is to be tracked has a coordinate that is not a finite number.")
        return detections.changed(tracker_id=self.ids_for(detections, time))

    def ids_for(self, found: Detections, time: float) -> NDArray[np.int64]:
        """An object that several detectors found has one id."""
        if not (repeats := repeats_of(found)):
            return self._ids_for(found, time)
        distinct = [row for row in range(len(found)) if row not in repeats]
        ids = np.empty(len(found), np.int64)
        ids[distinct] = self._ids_for(found[distinct], time)
        ids[list(repeats)] = ids[list(repeats.values())]
        return ids

    def _ids_for(self, found: Detections, time: float) -> NDArray[np.int64]:
        if found.class_names != self._class_names:
            self._class_names = found.class_names
            self.forget()
        is_first = self._time is None
        self._predict(time)
        ids = np.full(len(found), NO_ID, np.int64)
        if not found:
            return ids

        boxes = found.xyxy.astype(np.float64)
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        log_sizes = np.log(np.maximum(boxes[:, 2:] - boxes[:, :2], 1))
        least = (
            found.score_kinds[0].strong
            if found.detector_id is None
            else np.array([kind.strong for kind in found.score_kinds], np.float32)[found.detector_id]
        )
        strong = ~(found.confidence < least)  # a device that gives no score counts as sure
        tracks_of = self._match(self._costs(centres, log_sizes, found.class_id, time), strong)

        new = tracks_of < 0
        self._correct(tracks_of[~new], centres[~new], log_sizes[~new])
        if new.any():
            tracks_of[new] = len(self._tracks) + np.arange(new.sum())
            born = _new_tracks(centres[new], log_sizes[new], found.class_id[new])
            self._tracks = np.concatenate([self._tracks, born])

        tracks = self._tracks
        tracks[tracks_of, SEEN_AT] = time
        tracks[tracks_of, MISSES] = 0
        # Whatever stands clearly in the first frame has had no chance to prove itself.
        tracks[tracks_of, EVIDENCE] += np.where(
            strong, EVIDENCE_FOR_AN_ID if is_first else STRONG_EVIDENCE, 1
        )
        earned = tracks_of[
            (tracks[tracks_of, ID] == NO_ID) & (tracks[tracks_of, EVIDENCE] >= EVIDENCE_FOR_AN_ID)
        ]
        tracks[earned, ID] = self.distinct + 1 + np.arange(len(earned))
        self.distinct += len(earned)
        ids[:] = tracks[tracks_of, ID]
        return ids

    def _predict(self, time: float) -> None:
        step = 0.0 if self._time is None else time - self._time
        self._time = time
        tracks = self._tracks
        if not len(tracks):
            return
        misses = tracks[:, MISSES]
        recent = (time - tracks[:, SEEN_AT] <= PATIENCE) | (misses == 0)  # frames may be further apart
        alive = recent & ((tracks[:, ID] != NO_ID) | (misses <= TENTATIVE_MISSES))
        if not alive.all():
            tracks = self._tracks = tracks[alive]
        speed_squared = (tracks[:, SPEED] ** 2).sum(axis=1) * np.exp(-tracks[:, LOG_SIZE].sum(axis=1))
        noise = (ACCELERATION**2 + SWERVE**2 * speed_squared) * step
        tracks[:, CENTRE] += tracks[:, SPEED] * step
        carried = tracks[:, SPEED_VARIANCE] * step
        tracks[:, POSITION_VARIANCE] += (2 * tracks[:, COVARIANCE] + carried + noise * step / 3) * step
        tracks[:, COVARIANCE] += carried + noise * step / 2
        tracks[:, SPEED_VARIANCE] += noise
        tracks[:, MISSES] += 1

    def _costs(self, centres: Table, log_sizes: Table, classes: NDArray[np.int32], time: float) -> Table:
        """[track, detection]: twice the negative log likelihood, or `FORBIDDEN`."""
        tracks = self._tracks
        per_size = np.exp(-tracks[:, LOG_SIZE])
        distance = np.zeros((len(tracks), len(centres)))
        misfit = np.zeros_like(distance)
        for axis in (0, 1):
            distance += ((centres[:, axis] - tracks[:, CENTRE][:, axis, None]) * per_size[:, axis, None]) ** 2
            misfit += (log_sizes[:, axis] - tracks[:, LOG_SIZE][:, axis, None]) ** 2
        spread = tracks[:, POSITION_VARIANCE, None] + POSITION_NOISE**2
        size_spread = SIZE_NOISE**2 + SIZE_DRIFT**2 * (time - tracks[:, SEEN_AT, None])
        surprise = distance / spread + misfit / size_spread
        allowed = (surprise < GATE) & (distance < FARTHEST**2) & (tracks[:, CLASS, None] == classes)
        # A vague prediction fits anything, so it pays for its vagueness.
        vagueness = np.minimum(2 * np.log(spread / POSITION_NOISE**2), MOST_VAGUENESS)
        handicap = TENTATIVE_HANDICAP * (tracks[:, ID, None] == NO_ID)
        return np.where(allowed, surprise + (vagueness + handicap), FORBIDDEN)

    def _match(self, costs: Table, strong: NDArray[np.bool_]) -> Rows:
        """Each detection's row among the tracks, or -1."""
        tracks_of = np.full(len(strong), -1, np.intp)
        for chosen in (strong, ~strong):
            columns = np.flatnonzero(chosen)
            if len(columns) and len(costs):
                # Capped, so that two poor matches cannot outbid one good one.
                rows, picks = self._assign(np.minimum(costs[:, columns], GATE))
                kept = costs[rows, columns[picks]] < GATE
                tracks_of[columns[picks[kept]]] = rows[kept]
                costs[rows[kept]] = FORBIDDEN
        return tracks_of

    def _correct(self, rows: Rows, centres: Table, log_sizes: Table) -> None:
        tracks = self._tracks[rows]
        spread = tracks[:, POSITION_VARIANCE] + POSITION_NOISE**2
        position_gain, speed_gain = tracks[:, POSITION_VARIANCE] / spread, tracks[:, COVARIANCE] / spread
        error = centres - tracks[:, CENTRE]
        tracks[:, CENTRE] += position_gain[:, None] * error
        tracks[:, SPEED] += speed_gain[:, None] * error
        tracks[:, LOG_SIZE] += np.maximum(position_gain, SIZE_GAIN)[:, None] * (
            log_sizes - tracks[:, LOG_SIZE]
        )
        tracks[:, SPEED_VARIANCE] -= speed_gain * tracks[:, COVARIANCE]
        tracks[:, POSITION_VARIANCE : COVARIANCE + 1] *= 1 - position_gain[:, None]
        self._tracks[rows] = tracks


def _new_tracks(centres: Table, log_sizes: Table, classes: NDArray[np.int32]) -> Table:
    tracks = np.zeros((len(centres), COLUMNS))
    tracks[:, CENTRE] = centres
    tracks[:, LOG_SIZE] = log_sizes
    tracks[:, POSITION_VARIANCE] = POSITION_NOISE**2
    tracks[:, SPEED_VARIANCE] = FIRST_SPEED**2
    tracks[:, CLASS] = classes
    tracks[:, ID] = NO_ID
    return tracks
