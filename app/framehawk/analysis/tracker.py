"""`framehawk.Tracker`, which gives a caller's own detections ids that last."""

import math

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.tracking.matching import Matcher
from framehawk.detections import Detections
from framehawk.errors import UsageError
from framehawk.record import NO_ID

USUAL_STEP = 1 / 30  # seconds


class Tracker:
    """Follows the objects of one source. Give it each frame's detections, in order."""

    def __init__(self) -> None:
        self._matcher = Matcher()
        self._ids: dict[int, int] = {}  # by the matcher's serial
        self.distinct = 0  # ids count from 1

    def forget(self) -> None:
        """End all tracks. Their ids are not used again."""
        self._matcher.forget()
        self._ids.clear()

    def update(self, detections: Detections, time: float | None = None) -> Detections:
        """The detections with their `tracker_id`, which is -1 while an object could still be a flicker.

        `time` is in seconds, on any clock. Without it, frames are taken to come 30 a second.
        """
        if not isinstance(detections, Detections):
            raise UsageError(
                f"Tracker.update takes framehawk.Detections, not {type(detections)}. "
                "Make them with Detections(xyxy, confidence, class_id, class_names)."
            )
        before = self._matcher.time
        if time is None:
            time = 0.0 if before is None else before + USUAL_STEP
        if not math.isfinite(time) or (before is not None and time < before):
            raise UsageError(f"The time {time} does not follow {before}. Use a new Tracker for each video.")
        if not np.isfinite(detections.xyxy).all():
            raise UsageError("A box that is to be tracked has a coordinate that is not a finite number.")
        return detections.changed(tracker_id=self.ids_for(detections, time))

    def ids_for(self, found: Detections, time: float) -> NDArray[np.int64]:
        """An object that several detectors found has one id."""
        matches, ids = self._matcher.match(found, time), self._ids
        for serial in matches.lost:
            ids.pop(serial, None)
        for serial, is_confirmed in zip(matches.serials, matches.is_confirmed, strict=True):
            if is_confirmed and serial not in ids:
                self.distinct = ids[serial] = self.distinct + 1
        return np.array([ids.get(serial, NO_ID) for serial in matches.serials], np.int64)
