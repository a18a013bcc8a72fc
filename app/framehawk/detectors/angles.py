"""Takes what was found at each angle back to the source frame, and reports each object once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.project.specs import DetectorSpec
from framehawk.view import View

SAME_OBJECT = 0.35  # of the larger one's size, between centres


def in_source(per_angle: list[Detections], view: View, spec: DetectorSpec) -> Detections:
    """One frame's result, from the detections in each of its images."""
    if spec.angles:
        found = Detections.concatenated(
            [
                view.to_source(part, index).changed(angle=np.full(len(part), view.angles[index], np.float32))
                for index, part in enumerate(per_angle)
                if part or index == 0
            ]
        )
        if spec.filter:
            found = strongest_of_each(found, class_groups(found.class_names, spec))
    else:
        found = view.to_source(per_angle[0])
    if view.is_turned and found:  # what is centred in the black fill is the fill's edge, not an object
        centres = found.corners.mean(axis=1)
        found = found[np.minimum(centres, view.source_wh - centres).min(axis=1) >= 0]
    return found


def class_groups(class_names: Sequence[str], spec: DetectorSpec) -> NDArray[np.intp]:
    """For each class, a number that it shares with those that may name the same object."""
    rivals = spec.rivals
    return np.array([-1 if name.casefold() in rivals else class_names.index(name) for name in class_names])


def strongest_of_each(found: Detections, groups: NDArray[np.intp]) -> Detections:
    """Keep the best of the turned boxes that share a group of classes, a centre and roughly a size."""
    centres = found.corners.mean(axis=1)
    sizes = np.sqrt(found.areas)
    waiting = np.argsort(-found.confidence, kind="stable")
    group, kept = groups[found.class_id], []
    while len(waiting):
        best, others = waiting[0], waiting[1:]
        kept.append(int(best))
        larger, smaller = np.maximum(sizes[others], sizes[best]), np.minimum(sizes[others], sizes[best])
        near = np.linalg.norm(centres[others] - centres[best], axis=1) <= SAME_OBJECT * larger
        same = near & (2 * smaller >= larger) & (group[others] == group[best])
        waiting = others[~same]
    return found[kept]
