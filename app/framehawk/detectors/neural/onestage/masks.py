"""Mixes each object's mask from the prototypes of a -seg model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.neural.onestage.letterbox import Letterbox
from framehawk.devices.cpu import inline, kernel
from framehawk.masks import snapped_boxes

SIDE = 56


def box_masks(
    prototypes: NDArray[np.float32],
    coefficients: NDArray[np.float32],
    xyxy: NDArray[np.float32],
    image_wh: tuple[int, int],
    box: Letterbox,
) -> NDArray[np.float32]:
    """`xyxy` is in pixels of the image."""
    to_cells = np.tile(np.divide(prototypes.shape[:0:-1], box.input_hw[::-1]), 2)
    in_input = snapped_boxes(xyxy, SIDE) * np.tile(np.divide(box[3:], image_wh), 2) + box[1:3] * 2
    masks = np.empty((len(xyxy), SIDE, SIDE), np.float32)
    _mix(prototypes, np.ascontiguousarray(coefficients), in_input * to_cells, masks)
    np.tanh(masks, out=masks)  # a sigmoid that cannot overflow, of the halved logits
    return np.asarray(masks * 0.5 + 0.5, np.float32)


@inline
def _sample(start: float, end: float, index: int, length: int) -> tuple[int, int, float]:
    position = min(max(start + (end - start) * (index + 0.5) / SIDE - 0.5, 0.0), length - 1.0)
    return int(position), min(int(position) + 1, length - 1), position - int(position)


@kernel
def _mix(prototypes: Any, coefficients: Any, spans: Any, halved_logits: Any) -> None:
    height, width = prototypes.shape[1:]
    mixed = np.empty((height, width), np.float32)
    for number, (x1, y1, x2, y2) in enumerate(spans):
        first, end = _sample(x1, x2, 0, width)[0], _sample(x1, x2, SIDE - 1, width)[1] + 1
        for y in range(_sample(y1, y2, 0, height)[0], _sample(y1, y2, SIDE - 1, height)[1] + 1):
            row = mixed[y, first:end]
            row[:] = 0
            for plane, weight in enumerate(coefficients[number]):
                source = prototypes[plane, y, first:end]
                for x in range(len(row)):
                    row[x] += weight * source[x]
        for y in range(SIDE):
            top, bottom, down = _sample(y1, y2, y, height)
            for x in range(SIDE):
                left, right, across = _sample(x1, x2, x, width)
                upper = mixed[top, left] + (mixed[top, right] - mixed[top, left]) * across
                lower = mixed[bottom, left] + (mixed[bottom, right] - mixed[bottom, left]) * across
                halved_logits[number, y, x] = (upper + (lower - upper) * down) / 2
