"""From a network's rows to boxes, once for both devices.

A *key* holds a candidate's score and, beneath it, its row and class.
"""

from typing import Any

import numpy as np

from framehawk.detectors.neural.keys import index_of, key_of, score_of
from framehawk.detectors.neural.onestage.contract import CORNERS, ON_GRID
from framehawk.detectors.neural.onestage.rules import (
    BOX,
    CLASS_ID,
    CLASSES,
    CROSS_OVERLAP,
    CROSSES,
    FIRST_SCORE,
    IMAGE_SIZE,
    IS_WANTED,
    LABEL,
    LEAST_SCORE,
    MANY_LABELS,
    MAX_SIZE,
    MIN_SIZE,
    NAME,
    NOT_A_NUMBER,
    OBJECTNESS,
    OWN_OVERLAP,
    PADDING,
    SCALE_X,
    SCORE,
    SCORE_ABOVE_ONE,
    UNNAMED_CLASS,
    ZOOM,
)
from framehawk.devices.cpu import inline

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
HIGHEST_SCORE = np.float32(1.01)  # rounding may pass 1 by a little
LARGEST = np.float32(1e38)


@inline
def filtered(line: Any, first: Any, weights: Any) -> Any:
    """One pixel of a resize along one axis."""
    total = HALF
    for tap in range(len(weights)):
        total += weights[tap] * np.float32(line[first + tap])
    return np.uint8(total)


@inline
def _objectness(row: Any, layout: Any) -> Any:
    return row[layout[OBJECTNESS]] if layout[OBJECTNESS] >= 0 else ONE


@inline
def worth_trying(row: Any, layout: Any, rules: Any, faults: Any) -> tuple[Any, Any]:
    """The span of a row's scores that may give an object: none, the best one, or all."""
    total = row[0] + row[3] + row[layout[FIRST_SCORE]] + _objectness(row, layout)
    if not (total >= -LARGEST and total <= LARGEST):
        faults[NOT_A_NUMBER] = 1
    first, end = np.int32(0), np.int32(0)
    if _objectness(row, layout) >= rules[LEAST_SCORE]:
        best = row[layout[FIRST_SCORE]]
        for column in range(1, layout[CLASSES]):
            score = row[layout[FIRST_SCORE] + column]
            if score > best:
                first, best = np.int32(column), score
        if best > HIGHEST_SCORE:
            faults[SCORE_ABOVE_ONE] = 1
        if best * _objectness(row, layout) >= rules[LEAST_SCORE]:
            end = np.int32(first + 1)
            if layout[MANY_LABELS] != 0:
                first, end = np.int32(0), layout[CLASSES]
    return first, end


@inline
def candidate(row: Any, number: Any, column: Any, layout: Any, rules: Any, classes: Any, faults: Any) -> Any:
    """The key of one of a row's scores; 0 if it is too low, or its class is not wanted."""
    label = np.int32(row[layout[LABEL]]) if layout[LABEL] >= 0 else np.int32(column)
    if label < 0 or label >= len(classes):
        faults[UNNAMED_CLASS] = 1
        return np.int64(0)
    if classes[label, IS_WANTED] == 0:
        return np.int64(0)
    score = row[layout[FIRST_SCORE] + column] * _objectness(row, layout)
    return key_of(score, rules[LEAST_SCORE], np.int64(number) * len(classes) + classes[label, NAME])


@inline
def decode_box(row: Any, number: Any, layout: Any, rules: Any, cells: Any, xyxy: Any) -> None:
    """To pixels of the input."""
    for axis in range(2):
        first, second = row[axis], row[2 + axis]
        if layout[BOX] == ON_GRID:
            first = (first + cells[number, axis]) * cells[number, 2]
            second = np.exp(second) * cells[number, 2]
        if layout[BOX] != CORNERS:
            centre = first
            first = centre - HALF * second
            second = centre + HALF * second
        xyxy[axis] = first * rules[SCALE_X + axis]
        xyxy[2 + axis] = second * rules[SCALE_X + axis]


@inline
def suppresses(key: Any, other: Any, boxes: Any, rules: Any, classes: Any) -> Any:
    """Whether the candidate `key` rules out a weaker one."""
    count = np.int64(len(classes))
    label, other_label = index_of(key) % count, index_of(other) % count
    if label != other_label and (classes[label, CROSSES] & classes[other_label, CROSSES]) == 0:
        return False
    most = rules[OWN_OVERLAP] if label == other_label else rules[CROSS_OVERLAP]
    box, weaker = boxes[index_of(key) // count], boxes[index_of(other) // count]
    width = max(min(box[2], weaker[2]) - max(box[0], weaker[0]), ZERO)
    height = max(min(box[3], weaker[3]) - max(box[1], weaker[1]), ZERO)
    areas = (box[2] - box[0]) * (box[3] - box[1]) + (weaker[2] - weaker[0]) * (weaker[3] - weaker[1])
    return width * height > most * (areas - width * height)


@inline
def _edge(box: Any, column: Any, rules: Any) -> Any:
    """In pixels of the image."""
    axis = column & 1
    return min(
        max((box[column] - rules[PADDING + axis]) * rules[ZOOM + axis], ZERO), rules[IMAGE_SIZE + axis]
    )


@inline
def fits(key: Any, boxes: Any, rules: Any, classes: Any) -> Any:
    """Whether some of it lies in the image, and its size is within the limits."""
    box = boxes[index_of(key) // len(classes)]
    for axis in range(2):
        size = _edge(box, 2 + axis, rules) - _edge(box, axis, rules)
        if not (size > ZERO and size >= rules[MIN_SIZE + axis] and size <= rules[MAX_SIZE + axis]):
            return False
    return True


@inline
def kept_value(key: Any, column: Any, rows: Any, boxes: Any, rules: Any, classes: Any, width: Any) -> Any:
    """What is reported of an object: its box, score and class, then its row's columns that mix its mask."""
    number = index_of(key) // len(classes)
    if column < SCORE:
        return np.float32(_edge(boxes[number], column, rules))
    if column == SCORE:
        return np.float32(score_of(key))
    if column == CLASS_ID:
        return np.float32(index_of(key) % len(classes))
    return np.float32(rows[number, rows.shape[1] - width + column])
