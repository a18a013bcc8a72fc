"""Reports an object once when it was found at several angles."""

import numpy as np

from framehawk.detections import Detections

SAME_OBJECT = 0.35  # of the larger one's size, between centres


def strongest_of_each(found: Detections) -> Detections:
    """Keep the best of the turned boxes that share a class, a centre and roughly a size."""
    centres = found.corners.mean(axis=1)
    sizes = np.sqrt(found.areas)
    waiting = np.argsort(-found.confidence, kind="stable")
    kept = []
    while len(waiting):
        best, others = waiting[0], waiting[1:]
        kept.append(int(best))
        larger, smaller = np.maximum(sizes[others], sizes[best]), np.minimum(sizes[others], sizes[best])
        near = np.linalg.norm(centres[others] - centres[best], axis=1) <= SAME_OBJECT * larger
        same = near & (2 * smaller >= larger) & (found.class_id[others] == found.class_id[best])
        waiting = others[~same]
    return found[kept]
