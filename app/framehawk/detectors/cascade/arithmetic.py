"""What a cascade computes for a window, once for both devices.

`window` is the index of the window's origin in a tile's `integral`. On the CPU each function
handles a vector of neighbouring windows, and on the GPU one (see `devices.lanes`).
"""

from typing import Any

import numpy as np

from framehawk.detectors.cascade.reader import LBP_CODE_WORDS
from framehawk.detectors.cascade.tables import (
    CHILDREN,
    HAS_TREES,
    INSET_BOTTOM,
    INSET_LEFT,
    INSET_RIGHT,
    INSET_TOP,
    IS_LBP,
    LEFT_VOTE,
    RIGHT_VOTE,
    TREE_NODES,
    WINDOW_HEIGHT,
    WINDOW_WIDTH,
    unpack,
)
from framehawk.devices.cpu import inline
from framehawk.devices.lanes import (
    Values,
    lane_bits,
    load,
    look_up,
    product,
    select,
    square_root,
    to_float32,
    to_float64,
    to_int32,
    to_int64,
)

FLAT_LIMIT = np.float64(0.1)
WRAP = np.float64(2**32)
EAGER_NODES = 3  # evaluating a small tree whole is cheaper than asking which nodes are needed
ONE = np.uint64(1)
EVEN_BITS = np.uint64(0x5555555555555555)


@inline
def inset_sum(integral: Any, window: Any, layout: Any) -> Values:
    """The sum over the window less its outermost pixels."""
    top = window + layout[INSET_TOP]
    bottom = window + layout[INSET_BOTTOM]
    upper = load(integral, top + layout[INSET_RIGHT]) - load(integral, top + layout[INSET_LEFT])
    return load(integral, bottom + layout[INSET_RIGHT]) - load(integral, bottom + layout[INSET_LEFT]) - upper


@inline
def contrast_gain(total: Values, squares: Values, traits: Any) -> Values:
    """The factor that normalises a window's Haar values, or 0 if it is too flat to be scanned."""
    area = np.float64((traits[WINDOW_WIDTH] - 2) * (traits[WINDOW_HEIGHT] - 2))
    wide_total = to_float64(total)
    wide_squares = to_float64(squares) + select(squares < 0, WRAP, 0.0 * WRAP)
    spread = product(wide_squares, area) - product(wide_total, wide_total)
    gain = to_float32(1.0 / square_root(spread))
    return select((spread > 0) & (to_float64(gain) * area < FLAT_LIMIT), gain, 0.0)


@inline
def _difference(integral: Any, window: Any, pair: Any) -> Values:
    first, second = unpack(pair)
    return load(integral, window + first) - load(integral, window + second)


@inline
def _weighted_sum(integral: Any, window: Any, upper: Any, lower: Any, weight: Any) -> Values:
    total = _difference(integral, window, upper) - _difference(integral, window, lower)
    return product(to_float32(total), weight)


@inline
def _haar_goes_left(integral: Any, window: Any, gain: Values, nodes: Any, weights: Any, node: Any) -> Values:
    third_weight = weights[2, node]
    threshold = weights[3, node]
    value = _weighted_sum(integral, window, nodes[0, node], nodes[1, node], weights[0, node])
    value += _weighted_sum(integral, window, nodes[2, node], nodes[3, node], weights[1, node])
    if third_weight != 0:
        value += _weighted_sum(integral, window, nodes[4, node], nodes[5, node], third_weight)
    return value * gain < threshold


@inline
def _three_strips(integral: Any, row: Any, left_pair: Any, right_pair: Any) -> tuple[Values, Values, Values]:
    """The sums above `row` in the three columns of an LBP grid."""
    left, inner_left = unpack(left_pair)
    inner_right, right = unpack(right_pair)
    second = load(integral, row + inner_left)
    third = load(integral, row + inner_right)
    return second - load(integral, row + left), third - second, load(integral, row + right) - third


@inline
def _bit(cell: Values, centre: Values, value: Any) -> Values:
    return select(cell >= centre, np.int32(value), 0)


@inline
def _lbp_goes_left(integral: Any, window: Any, nodes: Any, codes: Any, node: Any) -> Values:
    left_pair = nodes[0, node]
    right_pair = nodes[1, node]
    top, upper = unpack(nodes[2, node])
    lower, bottom = unpack(nodes[3, node])
    top_west, top_middle, top_east = _three_strips(integral, window + top, left_pair, right_pair)
    upper_west, upper_middle, upper_east = _three_strips(integral, window + upper, left_pair, right_pair)
    lower_west, lower_middle, lower_east = _three_strips(integral, window + lower, left_pair, right_pair)
    base_west, base_middle, base_east = _three_strips(integral, window + bottom, left_pair, right_pair)
    centre = lower_middle - upper_middle
    # The code's bits run clockwise from the top left: three choose a word, five a bit in it.
    word = (
        _bit(upper_west - top_west, centre, 4)
        | _bit(upper_middle - top_middle, centre, 2)
        | _bit(upper_east - top_east, centre, 1)
    )
    bit = (
        _bit(lower_east - upper_east, centre, 16)
        | _bit(base_east - lower_east, centre, 8)
        | _bit(base_middle - lower_middle, centre, 4)
        | _bit(base_west - lower_west, centre, 2)
        | _bit(lower_west - upper_west, centre, 1)
    )
    return (look_up(codes, np.int32(node) * LBP_CODE_WORDS, word) >> bit) & 1 == 1


@inline
def _goes_left(
    integral: Any, window: Any, gain: Values, is_lbp: Any, nodes: Any, weights: Any, codes: Any, node: Any
) -> Values:
    if is_lbp:
        return _lbp_goes_left(integral, window, nodes, codes, node)
    return _haar_goes_left(integral, window, gain, nodes, weights, node)


@inline
def tree_votes(
    integral: Any, window: Any, gain: Values,
    traits: Any, nodes: Any, weights: Any, codes: Any,
    first: Any, end: Any, stride: Any,
) -> Values:  # fmt: skip
    """The summed votes of the trees in `range(first, end, stride)`."""
    is_lbp = traits[IS_LBP]
    total = to_int64(0)
    tree = first
    if not traits[HAS_TREES]:
        while tree < end:
            left = _goes_left(integral, window, gain, is_lbp, nodes, weights, codes, tree)
            total += select(left, nodes[LEFT_VOTE, tree], nodes[RIGHT_VOTE, tree])
            tree += stride
    while tree < end:
        # Links point forward, so one pass over the nodes follows every lane's path.
        root, next_root = unpack(nodes[TREE_NODES, tree])
        reached = to_int32(root)
        for node in range(np.uint32(root), np.uint32(next_root)):
            here = reached == np.int32(node)
            if np.int32(node) < root + EAGER_NODES or lane_bits(here):
                left = _goes_left(integral, window, gain, is_lbp, nodes, weights, codes, node)
                total += select(
                    here, select(left, nodes[LEFT_VOTE, node], nodes[RIGHT_VOTE, node]), np.int64(0)
                )
                left_child, right_child = unpack(nodes[CHILDREN, node])
                reached = select(here, select(left, left_child, right_child), reached)
        tree += stride
    return total


@inline
def skippers(failed: Any) -> Any:
    """The windows of a row, as bits, that make OpenCV skip their right neighbour.

    A window that fails the first stage does so, unless it was itself skipped. That makes it the
    first, third, fifth and so on of each run of failures.
    """
    run_starts = failed & ~(failed << ONE)
    runs_from_even = failed & ~(failed + (run_starts & EVEN_BITS))  # the carry clears the run
    return (runs_from_even & EVEN_BITS) | (failed & ~runs_from_even & ~EVEN_BITS)


@inline
def surely_skipped(failed: Any) -> Any:
    """The windows of a tile's row that are skipped whatever the tile to its left holds."""
    return (skippers(failed) & skippers(failed & ~ONE)) << ONE
