"""What a cascade computes for a window, once for both devices.

`window` is the index of the window's origin in a tile's `integral`. On the CPU each function
handles a vector of neighbouring windows, and on the GPU one (see `devices.lanes`).
"""

from typing import Any

import numpy as np

from framehawk.detectors.cascade.reader import LBP_CODE_WORDS
from framehawk.detectors.cascade.tables import (
    INSET_BOTTOM,
    INSET_LEFT,
    INSET_RIGHT,
    INSET_TOP,
    WINDOW_HEIGHT,
    WINDOW_WIDTH,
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
def _unpack(pair: Any) -> tuple[Any, Any]:
    return np.int32(pair), np.int32(pair >> 32)


@inline
def _difference(integral: Any, window: Any, pair: Any) -> Values:
    first, second = _unpack(pair)
    return load(integral, window + first) - load(integral, window + second)


@inline
def _weighted_sum(integral: Any, window: Any, upper: Any, lower: Any, weight: Any) -> Values:
    total = _difference(integral, window, upper) - _difference(integral, window, lower)
    return product(to_float32(total), weight)


@inline
def _haar_goes_left(
    integral: Any, window: Any, gain: Values, corners: Any, weights: Any, node: Any
) -> Values:
    third_weight = weights[2, node]
    threshold = weights[3, node]
    value = _weighted_sum(integral, window, corners[0, node], corners[1, node], weights[0, node])
    value += _weighted_sum(integral, window, corners[2, node], corners[3, node], weights[1, node])
    if third_weight != 0:
        value += _weighted_sum(integral, window, corners[4, node], corners[5, node], third_weight)
    return value * gain < threshold


@inline
def _three_strips(integral: Any, row: Any, left_pair: Any, right_pair: Any) -> tuple[Values, Values, Values]:
    """The sums above `row` in the three columns of an LBP grid."""
    left, inner_left = _unpack(left_pair)
    inner_right, right = _unpack(right_pair)
    second = load(integral, row + inner_left)
    third = load(integral, row + inner_right)
    return second - load(integral, row + left), third - second, load(integral, row + right) - third


@inline
def _bit(cell: Values, centre: Values, value: Any) -> Values:
    return select(cell >= centre, np.int32(value), 0)


@inline
def _lbp_goes_left(integral: Any, window: Any, corners: Any, codes: Any, node: Any) -> Values:
    left_pair = corners[0, node]
    right_pair = corners[1, node]
    top, upper = _unpack(corners[2, node])
    lower, bottom = _unpack(corners[3, node])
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
    return (look_up(codes, node * LBP_CODE_WORDS, word) >> bit) & 1 == 1


@inline
def _goes_left(integral: Any, window: Any, gain: Values, tests: Any, node: Any) -> Values:
    if tests[0]:
        return _lbp_goes_left(integral, window, tests[1], tests[3], node)
    return _haar_goes_left(integral, window, gain, tests[1], tests[2], node)


@inline
def tree_votes(
    integral: Any, window: Any, gain: Values, tests: Any, trees: Any, first: Any, end: Any, stride: Any
) -> Values:
    """The summed votes of the trees in `range(first, end, stride)`.

    `tests` is (is_lbp, corners, weights, codes), and `trees` (has_trees, votes, children, roots).
    """
    votes = trees[1]
    children = trees[2]
    roots = trees[3]
    total = to_int64(0)
    tree = first
    if not trees[0]:
        while tree < end:
            left = _goes_left(integral, window, gain, tests, tree)
            total += select(left, votes[0, tree], votes[1, tree])
            tree += stride
    while tree < end:
        # Links point forward, so one pass over the nodes follows every lane's path.
        root = np.uint32(roots[tree])
        reached = to_int32(root)
        for node in range(root, np.uint32(roots[np.uint32(tree + 1)])):
            here = reached == node
            if np.int32(node - root) < EAGER_NODES or lane_bits(here):
                left = _goes_left(integral, window, gain, tests, node)
                total += select(here, select(left, votes[0, node], votes[1, node]), np.int64(0))
                reached = select(here, select(left, children[0, node], children[1, node]), reached)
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
