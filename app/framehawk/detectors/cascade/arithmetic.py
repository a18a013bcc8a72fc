"""What a cascade computes for a window, once for both devices.

`window` is the index of the window's origin in a tile's `integral`. On the CPU each function
handles a vector of neighbouring windows, and on the GPU one (see `devices.lanes`).
"""

from typing import Any

import numpy as np

from framehawk.detectors.cascade.reader import LBP_CODE_WORDS
from framehawk.detectors.cascade.tables import (
    CHILDREN,
    FIRST_BASE,
    FIRST_TOP,
    FIRST_WEIGHT,
    HAS_TREES,
    INSET_BOTTOM,
    INSET_LEFT,
    INSET_RIGHT,
    INSET_TOP,
    IS_LBP,
    LEFT_COLUMNS,
    LEFT_VOTE,
    LOWER_ROWS,
    NODE_THRESHOLD,
    RIGHT_COLUMNS,
    RIGHT_VOTE,
    SECOND_BASE,
    SECOND_TOP,
    SECOND_WEIGHT,
    THIRD_BASE,
    THIRD_TOP,
    THIRD_WEIGHT,
    TREE_NODES,
    UPPER_ROWS,
    WINDOW_HEIGHT,
    WINDOW_WIDTH,
    record,
    unpack,
)
from framehawk.devices.cpu import inline
from framehawk.devices.lanes import (
    Values,
    element,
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
def _rectangle_sum(integral: Any, window: Any, top: Any, base: Any, half_bits: Any) -> Values:
    top_left, top_right = unpack(top, half_bits)
    base_left, base_right = unpack(base, half_bits)
    upper = load(integral, window + top_right) - load(integral, window + top_left)
    return to_float32(load(integral, window + base_right) - load(integral, window + base_left) - upper)


@inline
def _haar_goes_left(
    integral: Any, window: Any, gain: Values, pairs: Any, half_bits: Any, weights: Any, at: Any
) -> Values:
    third_weight = element(weights, at + THIRD_WEIGHT)
    threshold = element(weights, at + NODE_THRESHOLD)
    first = _rectangle_sum(
        integral, window, element(pairs, at + FIRST_TOP), element(pairs, at + FIRST_BASE), half_bits
    )
    second = _rectangle_sum(
        integral, window, element(pairs, at + SECOND_TOP), element(pairs, at + SECOND_BASE), half_bits
    )
    value = product(first, element(weights, at + FIRST_WEIGHT)) + product(
        second, element(weights, at + SECOND_WEIGHT)
    )
    if third_weight != 0:
        third = _rectangle_sum(
            integral, window, element(pairs, at + THIRD_TOP), element(pairs, at + THIRD_BASE), half_bits
        )
        value += product(third, third_weight)
    return value * gain < threshold


@inline
def _three_strips(
    integral: Any, row: Any, left_pair: Any, right_pair: Any, half_bits: Any
) -> tuple[Values, Values, Values]:
    """The sums above `row` in the three columns of an LBP grid."""
    left, inner_left = unpack(left_pair, half_bits)
    inner_right, right = unpack(right_pair, half_bits)
    second = load(integral, row + inner_left)
    third = load(integral, row + inner_right)
    return second - load(integral, row + left), third - second, load(integral, row + right) - third


@inline
def _bit(cell: Values, centre: Values, value: Any) -> Values:
    return select(cell >= centre, 0 * cell + value, 0)  # in the cells' own type, which may be short


@inline
def _lbp_goes_left(integral: Any, window: Any, pairs: Any, half_bits: Any, codes: Any, node: Any) -> Values:
    at = record(node)
    left = element(pairs, at + LEFT_COLUMNS)
    right = element(pairs, at + RIGHT_COLUMNS)
    top, upper = unpack(element(pairs, at + UPPER_ROWS), half_bits)
    lower, base = unpack(element(pairs, at + LOWER_ROWS), half_bits)
    top_west, top_middle, top_east = _three_strips(integral, window + top, left, right, half_bits)
    upper_west, upper_middle, upper_east = _three_strips(integral, window + upper, left, right, half_bits)
    lower_west, lower_middle, lower_east = _three_strips(integral, window + lower, left, right, half_bits)
    base_west, base_middle, base_east = _three_strips(integral, window + base, left, right, half_bits)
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
    return (look_up(codes, node * LBP_CODE_WORDS, to_int32(word)) >> bit) & 1 == 1


@inline
def tree_votes(
    integral: Any, window: Any, gain: Values,
    traits: Any, pairs: Any, half_bits: Any, weights: Any, votes: Any, codes: Any,
    first: Any, end: Any, stride: Any,
) -> Values:  # fmt: skip
    """The summed votes of the trees in `range(first, end, stride)`."""
    is_lbp = traits[IS_LBP]
    total = to_int64(0)
    tree = first
    if not traits[HAS_TREES]:
        while tree < end:
            vote = element(votes, record(tree) + LEFT_VOTE)
            if is_lbp:
                left = _lbp_goes_left(integral, window, pairs, half_bits, codes, tree)
            else:
                left = _haar_goes_left(integral, window, gain, pairs, half_bits, weights, record(tree))
            total += select(left, vote, np.int64(0))
            tree += stride
    while tree < end:
        # Links point forward, so one pass over the nodes follows every lane's path.
        root, next_root = unpack(element(pairs, record(tree) + TREE_NODES), half_bits)
        reached = to_int32(root)
        for node in range(root, next_root):
            here = reached == node
            if node < root + EAGER_NODES or lane_bits(here):
                at = record(node)
                if is_lbp:
                    left = _lbp_goes_left(integral, window, pairs, half_bits, codes, node)
                else:
                    left = _haar_goes_left(integral, window, gain, pairs, half_bits, weights, at)
                chosen = select(left, element(votes, at + LEFT_VOTE), element(votes, at + RIGHT_VOTE))
                total += select(here, chosen, np.int64(0))
                left_child, right_child = unpack(element(pairs, at + CHILDREN), half_bits)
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
