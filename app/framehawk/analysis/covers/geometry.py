"""Boxes, as x1, y1, x2, y2."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import area_of

Box = tuple[float, float, float, float]
Boxes = NDArray[Any]


def overlaps(boxes: Boxes, others: Boxes) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each pair, their IoU, and the share of the first that lies inside the second."""
    left, top, right, bottom = boxes.T[:, :, None]
    width = np.minimum(right, others[:, 2]) - np.maximum(left, others[:, 0])
    height = np.minimum(bottom, others[:, 3]) - np.maximum(top, others[:, 1])
    shared = np.maximum(width, 0) * np.maximum(height, 0)
    areas = area_of(boxes)[:, None] + 1e-6
    return shared / (areas + area_of(others) - shared), shared / areas


def as_array(rows: Iterable[Iterable[float]], columns: int = 4) -> Boxes:
    """Twice as fast as `np.array`."""
    return np.fromiter(chain.from_iterable(rows), float).reshape(-1, columns)


def moved(box: Box, shift: complex) -> Box:
    left, top, right, bottom = box
    return left + shift.real, top + shift.imag, right + shift.real, bottom + shift.imag


def between(first: Box, last: Box, share: float) -> Box:
    left, top, right, bottom = first
    return (
        left + share * (last[0] - left),
        top + share * (last[1] - top),
        right + share * (last[2] - right),
        bottom + share * (last[3] - bottom),
    )


def centre_of(box: Box) -> complex:
    return complex(box[0] + box[2], box[1] + box[3]) / 2
