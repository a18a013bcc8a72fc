"""Tells where several detectors found one object, which must be tracked and counted once."""

import numpy as np

from framehawk.analysis.covers.geometry import overlaps
from framehawk.detections import Detections

SAME_OBJECT = 0.3  # intersection over union; detectors frame an object differently


def repeats_of(found: Detections) -> dict[int, int]:
    """For each row that repeats an earlier detector's object of the same class, that object's row."""
    if found.detector_id is None or len(found) < 2:
        return {}
    overlap, _ = overlaps(found.xyxy, found.xyxy)
    may_repeat = (found.class_id[:, None] == found.class_id) & (
        found.detector_id[:, None] > found.detector_id
    )
    pairs = np.argwhere(may_repeat & (overlap > SAME_OBJECT)).tolist()
    detectors = found.detector_id.tolist()
    repeats: dict[int, int] = {}
    taken = set()  # a detector finds an object once
    for row, earlier in sorted(pairs, key=lambda pair: (detectors[pair[0]], -overlap[pair[0], pair[1]])):
        if row not in repeats and earlier not in repeats and (detectors[row], earlier) not in taken:
            repeats[row] = earlier
            taken.add((detectors[row], earlier))
    return repeats
