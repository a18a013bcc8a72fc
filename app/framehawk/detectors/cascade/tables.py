"""Turns a cascade into the arrays that the kernels of both devices read.

The kernels scan a level in tiles, each with an integral image of its own. A tile's layout depends
only on the cascade, so every feature corner is a fixed offset from a window's origin. At step 2
the even columns of a row are stored before the odd ones, so neighbouring windows always read
neighbouring elements.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.reader import LBP_CODE_WORDS, MAX_RECTANGLES
from framehawk.devices.cpu import inline

STAGE_TOLERANCE = np.float32(1e-5)
VOTE_BITS = 61

# The columns of `Tables.layouts`.
PITCH, ODD_COLUMNS, PLANE, INSET_TOP, INSET_BOTTOM, INSET_LEFT, INSET_RIGHT = range(7)
# The entries of `Tables.traits`.
WINDOW_WIDTH, WINDOW_HEIGHT, STAGE_COUNT, IS_LBP, HAS_TREES, HAS_TILTED = range(6)

# Nodes are stored in groups, field by field: GPU threads on neighbouring nodes then read together,
# and a field is a constant distance from `record(node)`.
GROUP_BITS = 5
GROUP = 1 << GROUP_BITS
FIELDS = 8
# The fields of `Tables.pairs`. TREE_NODES, a tree's first node and its end, is indexed by tree.
FIRST_TOP, FIRST_BASE, SECOND_TOP, SECOND_BASE, THIRD_TOP, THIRD_BASE, CHILDREN, TREE_NODES = range(
    0, FIELDS * GROUP, GROUP
)
LEFT_COLUMNS, RIGHT_COLUMNS, UPPER_ROWS, LOWER_ROWS = range(0, 4 * GROUP, GROUP)  # for LBP
# The fields of `Tables.weights`, and of `Tables.votes`.
FIRST_WEIGHT, SECOND_WEIGHT, THIRD_WEIGHT, NODE_THRESHOLD = range(0, 4 * GROUP, GROUP)
LEFT_VOTE, RIGHT_VOTE = range(0, 2 * GROUP, GROUP)
# The columns of `Tables.stages`.
FIRST_TREE, END_TREE, THRESHOLD = range(3)


class TileShape(NamedTuple):
    """The most windows that a tile holds across, and down at steps 1 and 2."""

    columns: int
    rows: tuple[int, int]
    row_multiple: int = 1  # lets the CPU write whole vectors


class Tables(NamedTuple):
    traits: NDArray[np.int32]
    layouts: NDArray[np.int32]  # [step - 1, column]
    pairs: NDArray[Any]  # [step - 1, field]: two offsets or indices in the halves of each element
    weights: NDArray[np.float32]
    votes: NDArray[np.int64]
    codes: NDArray[np.int32]  # eight words a node
    stages: NDArray[np.int64]  # [stage, column]


@inline
def column_offset(x: Any, step: Any, odd_columns: Any) -> Any:
    return (x >> (step - 1)) + (x & (step - 1)) * odd_columns


def tile_layout(cascade: Cascade, shape: TileShape, step: int) -> list[int]:
    """One row of `Tables.layouts`."""
    width, height = cascade.window_wh
    odd_columns = -((shape.columns + width // step) // -shape.row_multiple) * shape.row_multiple
    pitch = odd_columns * step
    if shape.row_multiple == 1:
        pitch |= 1  # spreads a column over the GPU's memory banks
    plane = pitch * ((shape.rows[step - 1] - 1) * step + height + 1)
    inset_columns = (column_offset(x, step, odd_columns) for x in (1, width - 1))
    return [pitch, odd_columns, plane, pitch, (height - 1) * pitch, *inset_columns]


def build_tables(cascade: Cascade, shape: TileShape, half_bits: int) -> Tables:
    """`half_bits` is 32, or 16 where that holds every offset and node index."""
    nodes = cascade.nodes
    rectangles = np.zeros((len(nodes), MAX_RECTANGLES, 5))
    for index, node in enumerate(nodes):
        rectangles[index, : len(node.feature.rectangles)] = node.feature.rectangles
    layouts = np.array([tile_layout(cascade, shape, step) for step in (1, 2)], np.int32)
    geometry = rectangles[..., :4].astype(np.int64).T

    tree_sizes = [len(tree) for tree in cascade.trees]
    roots = np.cumsum([0, *tree_sizes])
    stage_trees = np.cumsum([0, *(len(stage.trees) for stage in cascade.stages)])
    children, votes = np.array([(node.left, node.right) for node in nodes]).T
    votes, thresholds, _ = _fixed_point(cascade, votes, roots[stage_trees])

    if not cascade.has_trees:  # every stump votes, so its right vote can move into the threshold
        thresholds -= np.add.reduceat(votes[1], stage_trees[:-1])
        votes -= votes[1]

    halves = np.zeros((2, 2 * FIELDS, len(nodes)), np.int64)
    for step in (1, 2):
        offsets = _offsets(cascade, geometry, layouts[step - 1], step)
        halves[step - 1, : len(offsets)] = offsets
    halves[:, -4:-2] = children + np.repeat(roots[:-1], tree_sizes)
    halves[:, -2:, : len(tree_sizes)] = roots[:-1], roots[1:]
    pairs = _records(halves[:, 0::2] | halves[:, 1::2] << half_bits).astype(f"i{half_bits // 4}")
    weights = np.array([*rectangles[..., 4].T, [node.threshold for node in nodes]], np.float32)
    codes = np.array([node.codes or (0,) * LBP_CODE_WORDS for node in nodes], np.uint32)
    kind = cascade.is_lbp, cascade.has_trees, cascade.has_tilted
    return Tables(
        traits=np.array([*cascade.window_wh, len(cascade.stages), *kind], np.int32),
        layouts=layouts,
        pairs=pairs,
        weights=_records(weights),
        votes=_records(votes),
        codes=codes.view(np.int32).ravel(),
        stages=np.column_stack([stage_trees[:-1], stage_trees[1:], thresholds]),
    )


def _records(fields: NDArray[Any]) -> NDArray[Any]:
    """From [..., field, node] to the grouped order."""
    *outer, count, nodes = fields.shape
    padded = np.pad(fields, [*[(0, 0)] * len(outer), (0, FIELDS - count), (0, -nodes % GROUP)])
    return padded.reshape(*outer, FIELDS, -1, GROUP).swapaxes(-2, -3).reshape(*outer, -1)


@inline
def record(node: Any) -> Any:
    return (node >> GROUP_BITS) * (FIELDS * GROUP) + (node & (GROUP - 1))


@inline
def unpack(pair: Any, half_bits: Any) -> tuple[Any, Any]:
    return np.int32(pair) if half_bits == 32 else np.int32(pair & 0xFFFF), np.int32(pair >> half_bits)


def _offsets(cascade: Cascade, geometry: NDArray[np.int64], layout: NDArray[np.int32], step: int) -> Any:
    """[offset, node]. Haar: four corners a rectangle. LBP: the grid's four columns, then rows."""
    x, y, width, height = geometry
    if cascade.is_lbp:
        lines = np.arange(4)[:, None]
        columns = column_offset(x[0] + lines * width[0], step, layout[ODD_COLUMNS])
        return np.concatenate([columns, (y[0] + lines * height[0]) * layout[PITCH]])
    tilted = np.array([node.feature.tilted for node in cascade.nodes])
    xs = np.where(tilted, [x, x - height, x + width, x + width - height], [x, x + width, x, x + width])
    ys = np.where(tilted, [y, y + height, y + width, y + width + height], [y, y, y + height, y + height])
    offsets = tilted * layout[PLANE] + ys * layout[PITCH] + column_offset(xs, step, layout[ODD_COLUMNS])
    return offsets.swapaxes(0, 1).reshape(4 * MAX_RECTANGLES, -1)


def _fixed_point(cascade: Cascade, votes: Any, stage_nodes: Any) -> tuple[Any, Any, list[int]]:
    """Votes and stage thresholds as integers, and each stage's shift, which makes them fill 64 bits.

    OpenCV adds float32 votes in float64. These sums are at least as exact, do not depend on the
    order of addition, and are fast on cards with weak float64.
    """
    votes = votes.astype(np.float32).astype(np.float64)
    thresholds, shifts = [], []
    for stage, first, end in zip(cascade.stages, stage_nodes, stage_nodes[1:], strict=False):
        threshold = float(np.float32(stage.threshold) - STAGE_TOLERANCE)
        shift = VOTE_BITS - math.frexp(np.abs(votes[:, first:end]).sum() + abs(threshold))[1]
        votes[:, first:end] = np.ldexp(votes[:, first:end], shift)
        thresholds.append(math.ceil(math.ldexp(threshold, shift)))
        shifts.append(shift)
    return np.rint(votes).astype(np.int64), np.array(thresholds, np.int64), shifts


def real_sums(cascade: Cascade, totals: NDArray[np.int64]) -> NDArray[np.float64]:
    """For a cascade of one stage, what the kernels' totals stand for."""
    votes = np.array([(node.left.vote, node.right.vote) for node in cascade.nodes]).T
    (_, right_votes), _, (shift,) = _fixed_point(cascade, votes, [0, len(cascade.nodes)])
    in_threshold = 0 if cascade.has_trees else right_votes.sum()
    return np.ldexp((totals + in_threshold).astype(np.float64), -shift)
