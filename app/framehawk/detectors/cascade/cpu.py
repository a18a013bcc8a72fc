"""Scans tiles on the CPU.

A tile's integral stays in the core's cache, and a row of its windows is one 64-bit word. Each
stage covers the row's surviving windows with as few SIMD vectors as it can.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.arithmetic import contrast_gain, inset_sum, surely_skipped, tree_votes
from framehawk.detectors.cascade.marks import ACCEPTED, FAILED, FLAT, PASSED, Marks
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.plan import COLUMNS, IMAGE, ROWS, STEP, X_TAP, Y_TAP, Plan
from framehawk.detectors.cascade.tables import (
    END_TREE,
    FIRST_TREE,
    HAS_TILTED,
    IS_LBP,
    ODD_COLUMNS,
    PITCH,
    PLANE,
    STAGE_COUNT,
    THRESHOLD,
    WINDOW_HEIGHT,
    WINDOW_WIDTH,
    Tables,
    TileShape,
    build_tables,
)
from framehawk.devices.cpu import count_bits, inline, kernel, lowest_bit, next_job, share_out
from framehawk.devices.lanes import lane_bits, load, store, to_int32
from framehawk.devices.simd import LANES, accumulate, last_lane, load_alternate
from framehawk.preprocess.sampling import resize_row

TILE = TileShape(columns=64, rows=(128, 96), row_multiple=LANES)
HALF_BITS = 32
ALL_LANES = np.uint64(2**LANES - 1)


class CpuScanner:
    shape = TILE

    def __init__(self, cascade: Cascade) -> None:
        self._tables = build_tables(cascade, TILE, HALF_BITS)

    def mark(self, images: NDArray[np.uint8], plan: Plan) -> Marks:
        count = len(plan.tiles)
        marks = Marks(np.empty((count, 2, max(TILE.rows)), np.uint64), np.zeros((count, 2), np.int32))
        share_out(_scan_tiles, count, images, plan.tiles, plan.taps, self._tables, *marks)
        return marks


@kernel
def _scan_tiles(
    ticket: Any, images: Any, tiles: Any, taps: Any, tables: Tables, bits: Any, counts: Any
) -> None:
    traits = tables.traits
    plane = tables.layouts[:, PLANE].max() + LANES
    longest = tables.layouts[:, PITCH].max() + 2 * LANES
    integral = np.zeros(2 * plane, np.int32)
    squares = np.zeros(plane, np.int32)
    blended = np.zeros(images.shape[2] + 1, np.uint16)
    padded = np.zeros(longest, np.int32)
    pixels = padded[1:]  # a triangle's apex is the pixel left of its point
    addends = np.zeros(longest, np.int32)
    diagonals = np.zeros((2, longest + 2 * max(TILE.rows) + traits[WINDOW_HEIGHT]), np.int32)
    gains = np.ones(TILE.columns + LANES, np.float32)
    index = next_job(ticket)
    while index < len(tiles):
        tile = tiles[index]
        step = tile[STEP]
        layout = tables.layouts[step - 1]
        pitch = layout[PITCH]
        width = (tile[COLUMNS] - 1) * step + traits[WINDOW_WIDTH]
        height = (tile[ROWS] - 1) * step + traits[WINDOW_HEIGHT]
        image = images[tile[IMAGE]]
        x_taps = taps[tile[X_TAP] : tile[X_TAP] + width]
        integral[layout[PLANE] : layout[PLANE] + pitch] = 0
        diagonals[:] = 0
        for y in range(1, height + 1):
            resize_row(image, x_taps, taps[tile[Y_TAP] + y - 1], blended, pixels)
            _running_sums(pixels, width, False, addends)
            _add_row(integral, y * pitch, addends, width, step, layout)
            if traits[HAS_TILTED]:
                _tilted_growth(padded, width, diagonals[0, y:], diagonals[1, height - y :], addends)
                _add_row(integral, layout[PLANE] + y * pitch, addends, width, step, layout)
            if not traits[IS_LBP]:
                _running_sums(pixels, width, True, addends)
                _add_row(squares, y * pitch, addends, width, step, layout)
        _scan_rows(
            integral,
            squares,
            gains,
            tile,
            layout,
            tables.pairs[step - 1],
            tables,
            bits[index],
            counts[index],
        )
        index = next_job(ticket)


@inline
def _running_sums(pixels: Any, width: Any, squared: bool, prefix: Any) -> None:
    """`prefix[x]` becomes the sum of the pixels, or their squares, left of x."""
    carried = to_int32(0)
    prefix[0] = 0
    for x in range(0, width, LANES):
        values = load(pixels, x)
        sums = accumulate(values * values if squared else values)
        store(prefix, x + 1, sums + carried)
        carried += last_lane(sums)


@inline
def _tilted_growth(pixels: Any, width: Any, rising: Any, falling: Any, growth: Any) -> None:
    """What each column of the tilted integral gains over the row above.

    The triangle above a point outgrows the one a row higher by its two edges. `rising` and
    `falling` hold the sums along the diagonals, and arrive shifted to this row.
    """
    for x in range(0, width + 1, LANES):
        apex = load(pixels, x)
        rises, falls = load(rising, x), load(falling, x)
        store(growth, x, rises + falls + apex)
        store(rising, x, rises + apex)
        store(falling, x, falls + apex)


@inline
def _add_row(integral: Any, row: Any, addends: Any, width: Any, step: Any, layout: Any) -> None:
    """Write an integral's row as the row above plus `addends`, in the tile's column order."""
    above = row - layout[PITCH]
    if step == 1:
        for x in range(0, width + 1, LANES):
            store(integral, row + x, load(integral, above + x) + load(addends, x))
        return
    for odd in range(2):
        start = odd * layout[ODD_COLUMNS]
        for x in range(0, width // 2 + 1, LANES):
            column = start + x
            store(
                integral, row + column, load(integral, above + column) + load_alternate(addends, 2 * x + odd)
            )


@inline
def _scan_rows(
    integral: Any,
    squares: Any,
    gains: Any,
    tile: Any,
    layout: Any,
    pairs: Any,
    tables: Tables,
    bits: Any,
    counts: Any,
) -> None:
    traits = tables.traits
    weights, votes, codes = tables.weights, tables.votes, tables.codes
    every_window = ~np.uint64(0) >> np.uint64(64 - tile[COLUMNS])
    for row in range(tile[ROWS]):
        origin = row * tile[STEP] * layout[PITCH]
        alive = every_window
        if not traits[IS_LBP]:
            for column in range(0, tile[COLUMNS], LANES):
                window = origin + column
                gain = contrast_gain(
                    inset_sum(integral, window, layout), inset_sum(squares, window, layout), traits
                )
                store(gains, column, gain)
                alive &= ~(lane_bits(gain == 0) << np.uint64(column))
            counts[FLAT] += count_bits(every_window & ~alive)
        bits[FAILED, row] = 0
        stage = 0
        while alive and stage < traits[STAGE_COUNT]:
            first, end = (
                tables.stages[stage, FIRST_TREE],
                tables.stages[stage, END_TREE],
            )
            waiting, failed = alive, np.uint64(0)
            while waiting:
                column = lowest_bit(waiting)
                total = tree_votes(
                    integral,
                    origin + column,
                    load(gains, column),
                    traits,
                    pairs,
                    HALF_BITS,
                    weights,
                    votes,
                    codes,
                    first,
                    end,
                    1,
                )
                failed |= lane_bits(total < tables.stages[stage, THRESHOLD]) << np.uint64(column)
                waiting &= ~(ALL_LANES << np.uint64(column))
            failed &= alive
            alive &= ~failed
            if stage == 0:
                bits[FAILED, row] = failed
                alive &= ~surely_skipped(failed)
            stage += 1
        bits[ACCEPTED, row] = alive
        counts[PASSED] += count_bits(alive)
