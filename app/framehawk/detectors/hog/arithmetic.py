"""What HOG computes for a pixel, a block and a window, once for both devices (see `devices.lanes`)."""

import math
from typing import Any

import numpy as np

from framehawk.detectors.hog.plan import BLOCK_COLUMNS, START
from framehawk.detectors.hog.tables import (
    BLOCK_LENGTH,
    BLOCK_STEP_X,
    BLOCK_STEP_Y,
    BLOCKS_ACROSS,
    BLOCKS_DOWN,
    SPACING_X,
    TILE_COLUMNS,
    WINDOW_STEP_Y,
)
from framehawk.devices.cpu import inline
from framehawk.devices.lanes import (
    Values,
    element,
    load_wide,
    select,
    square_root,
    store,
    to_float32,
    to_int32,
    to_wide,
)

# OpenCV's odd polynomial for the arc tangent on [0, 1].
ATAN_1, ATAN_3, ATAN_5, ATAN_7 = (
    0.9997878412794807,
    -0.3258083974640975,
    0.1555786518463281,
    -0.04432655554792128,
)
TINY = 1e-16


@inline
def border_tap(taps: Any, first_tap: Any, position: Any, length: Any) -> Any:
    """The tap of a level's pixel, reflected just outside the level. Farther ones are never used."""
    mirrored = 2 * (length - 1) - min(position, length)
    return taps[first_tap + max(min(max(position, -position), mirrored), 0)]


@inline
def intensity(pixel: Values, gamma: Any) -> Values:
    if gamma:
        return square_root(to_float32(pixel))
    return to_float32(pixel)


@inline
def gradient_votes(
    dx: Values, dy: Values, bins: Any, bins_per_radian: Any
) -> tuple[Values, Values, Values, Values]:
    """The two bins on either side of a gradient's direction, and each one's share of its size."""
    across = select(dx < 0, 0 - dx, dx)
    down = select(dy < 0, 0 - dy, dy)
    steep = across < down
    slope = select(steep, across, down) / (select(steep, down, across) + TINY)
    square = slope * slope
    angle = (((ATAN_7 * square + ATAN_5) * square + ATAN_3) * square + ATAN_1) * slope
    angle = select(steep, math.pi / 2 - angle, angle)
    angle = select(dx < 0, math.pi - angle, angle)
    angle = select(dy < 0, 2 * math.pi - angle, angle)
    # Bin k is centred on k + 0.5, so this position's whole part is the bin above.
    position = angle * bins_per_radian + 0.5
    upper = to_int32(position)
    size = square_root(dx * dx + dy * dy)
    upper_share = size * (position - to_float32(upper))
    upper = select(upper >= bins, upper - bins, upper)
    upper = select(upper >= bins, upper - bins, upper)
    return select(upper == 0, upper + bins, upper) - 1, upper, size - upper_share, upper_share


@inline
def block_feature(
    sums: Any, column: Any, feature: Any, cell: Any, traits: Any, spans: Any, shares: Any, sum_offsets: Any
) -> Values:
    """One bin of one cell: the column sums, ordered by cell down, bin and phase, added across.

    `cell` counts across the block, and `feature` within that column of cells.
    """
    start = feature * traits[SPACING_X] * traits[TILE_COLUMNS] + column
    total = to_wide(0)
    for x in range(np.uint32(spans[cell, 0]), np.uint32(spans[cell, 1])):
        total += load_wide(sums, start + sum_offsets[x]) * shares[cell, x]
    return total


@inline
def _clipped(value: Values, clip: Any) -> Values:
    return select(value < clip, value, clip)


@inline
def normalise(features: Any, first: Any, pitch: Any, length: Any, clip: Any) -> None:
    """L2-Hys in place: scale a block to unit length, clip its features, and scale it again."""
    energy = to_wide(0)
    for index in range(length):
        value = load_wide(features, first + index * pitch)
        energy += value * value
    gain = 1.0 / (square_root(energy) + 0.1 * length)
    energy = to_wide(0)
    for index in range(length):
        value = _clipped(load_wide(features, first + index * pitch) * gain, clip)
        energy += value * value
    final_gain = 1.0 / (square_root(energy) + 1e-3)
    for index in range(length):
        at = first + index * pitch
        store(features, at, _clipped(load_wide(features, at) * gain, clip) * final_gain)


@inline
def block_start(layer: Any, row: Any, column: Any, traits: Any) -> Any:
    """Where a block's first feature lies. The next is `layer[BLOCK_COLUMNS]` further."""
    return layer[START] + row * traits[BLOCK_LENGTH] * layer[BLOCK_COLUMNS] + column


@inline
def window_scores(
    features: Any, layer: Any, row: Any, column: Any, traits: Any, svm: Any,
    first_across: Any, columns: Any, first_feature: Any, count: Any,
) -> tuple[Values, Values, Values, Values]:  # fmt: skip
    """The SVM's sums over `count` features of some `columns` of blocks, for four windows in a column.

    Four at a time share each weight, and keep four additions in flight.
    """
    length = traits[BLOCK_LENGTH]
    pitch = layer[BLOCK_COLUMNS]
    below = traits[WINDOW_STEP_Y] * length * pitch
    one = to_wide(0)
    two = one
    three = one
    four = one
    for down in range(traits[BLOCKS_DOWN]):
        block_row = row * traits[WINDOW_STEP_Y] + down * traits[BLOCK_STEP_Y]
        for further in range(columns):
            across = first_across + further
            start = block_start(layer, block_row, column + across * traits[BLOCK_STEP_X], traits)
            weights = (down * traits[BLOCKS_ACROSS] + across) * length + first_feature
            for index in range(count):
                weight = element(svm, weights + index)
                at = start + (first_feature + index) * pitch
                one += load_wide(features, at) * weight
                two += load_wide(features, at + below) * weight
                three += load_wide(features, at + 2 * below) * weight
                four += load_wide(features, at + 3 * below) * weight
    return one, two, three, four
