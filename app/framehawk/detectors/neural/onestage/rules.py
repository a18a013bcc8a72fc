"""The small tables that steer the kernels. They are computed on the host."""

import math

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.neural.graph.reshape import strides_of
from framehawk.detectors.neural.onestage.contract import ON_GRID, Rows

# The entries of a layout, which says what a row's columns hold.
CLASSES, FIRST_SCORE, OBJECTNESS, LABEL, BOX, MANY_LABELS = range(6)
# The rules of a search, which may change with every frame.
LEAST_SCORE, OWN_OVERLAP, CROSS_OVERLAP, MOST_KEPT, SCALE_X, SCALE_Y = range(6)
# These too are for x and then y. The first two lead from the input to the image, and the rest are its pixels.
PADDING, ZOOM, IMAGE_SIZE, MIN_SIZE, MAX_SIZE, RULE_COUNT = range(6, 18, 2)
# The columns of an object, after its box; and what is told of each image.
SCORE, CLASS_ID, COEFFICIENTS = range(4, 7)
LENGTH, IS_CAPPED = range(2)
# The columns of the table of classes.
IS_WANTED, NAME, CROSSES = range(3)
# What can be wrong with an answer.
NOT_A_NUMBER, SCORE_ABOVE_ONE, UNNAMED_CLASS = range(3)
FAULT_COUNT = 3

NEVER = 2.0  # an overlap that no two boxes have
CROSS_OVERLAP_WITHOUT_NMS = 0.7


def triangle_filter(source: int, target: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """For each pixel of a bilinear resize as Pillow does it, its first source pixel and the weights."""
    radius = max(source / target, 1)
    centres = (np.arange(target) + 0.5) * source / target - 0.5
    taps = min(math.ceil(2 * radius), source)
    firsts = (np.floor(centres - radius) + 1).clip(0, source - taps)
    weights = (1 - np.abs(firsts[:, None] + np.arange(taps) - centres[:, None]) / radius).clip(0)
    return firsts.astype(np.int32), (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def layout_table(rows: Rows) -> NDArray[np.int32]:
    entries = rows.classes, rows.first_score, rows.objectness, rows.label, rows.box, rows.has_many_labels
    return np.array(entries, np.int32)


def cell_table(rows: Rows, count: int, input_hw: tuple[int, int]) -> NDArray[np.float32]:
    """The x, y and stride of each row's cell, for boxes that are relative to it."""
    if rows.box != ON_GRID:
        return np.zeros((1, 3), np.float32)
    levels = []
    for stride in strides_of(count, input_hw):
        y, x = np.indices([math.ceil(side / stride) for side in input_hw]).reshape(2, -1)
        levels.append(np.column_stack([x, y, np.full(len(x), stride)]))
    return np.concatenate(levels).astype(np.float32)


def class_table(
    labels: tuple[str, ...], wanted: frozenset[str] | None, crossing: frozenset[str] | None
) -> NDArray[np.int32]:
    """Classes of one name count as one. None stands for all classes."""
    first = {label: number for number, label in reversed(list(enumerate(labels)))}
    return np.array(
        [
            (wanted is None or name in wanted, first[label], crossing is None or name in crossing)
            for label in labels
            for name in [label.casefold()]
        ],
        np.int32,
    )
