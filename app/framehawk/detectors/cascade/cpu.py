"""Scans tiles on the CPU.

A tile's integral stays in the core's cache, and a row of its windows is one 64-bit word. Each
stage covers the row's surviving windows with as few SIMD vectors as it can.
"""

from typing import Any

import numpy as np
from numba import carray, from_dtype, types
from numpy.typing import NDArray

from framehawk.detectors.cascade.arithmetic import contrast_gain, inset_sum, surely_skipped, tree_votes
from framehawk.detectors.cascade.formulas import Changeover, leading_stages, stage_formulas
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
from framehawk.devices.simd import LANES, NEARBY, WIDE_LANES, accumulate, last_lane, load_alternate
from framehawk.devices.specialised.cpu import address_of, call_at, code_file, traced
from framehawk.preprocess.sampling import resize_row

TILE = TileShape(columns=64, rows=(128, 96), row_multiple=LANES)
HALF_BITS = 32
ALL_LANES = np.uint64(2**LANES - 1)
BAND = 8  # rows that take a stage together, while its code and their integral stay in the nearest caches
KNOWN_STAGES, KNOWN_NODES = 12, 700


class CpuScanner:
    shape = TILE

    def __init__(self, cascade: Cascade) -> None:
        self._tables = build_tables(cascade, TILE, HALF_BITS)
        self._sum_type = _sum_type(cascade)
        self._known_stages = leading_stages(cascade, KNOWN_STAGES, KNOWN_NODES)
        self._file = code_file(_known_failures, self._tables, self._known_stages, self._sum_type)
        self._changeover = Changeover()
        self._known = 0, 0  # how many stages have code of their own, and its address

    def mark(self, images: NDArray[np.uint8], plan: Plan) -> Marks:
        if self._known_stages and self._changeover.is_due(plan, self._file):
            self._known = self._known_stages, address_of(self._file.read_or_build())
        count = len(plan.tiles)
        marks = Marks(np.empty((count, 2, max(TILE.rows)), np.uint64), np.zeros((count, 2), np.int32))
        share_out(
            _scan_tiles,
            count,
            images,
            plan.tiles,
            plan.taps,
            self._tables,
            self._sum_type,
            self._known,
            *marks,
        )
        return marks


def _sum_type(cascade: Cascade) -> np.dtype[Any]:
    """An integral may wrap. LBP only compares cells, so short sums do if they hold the largest cell's."""
    cells = (node.feature.rectangles[0] for node in cascade.nodes)
    is_short = cascade.is_lbp and all(255 * cell.width * cell.height < 2**15 for cell in cells)
    return np.dtype(np.int16 if is_short else np.int32)


def _known_failures(tables: Tables, stages: int, sum_type: np.dtype[Any]) -> tuple[Any, Any]:
    """A function like `_failures` for the first `stages`, and its signature."""
    is_wide = sum_type == np.int16  # twice the lanes then fit in a register
    votes = traced(stage_formulas(tables, HALF_BITS, stages), is_wide)
    all_lanes = np.uint64(2**WIDE_LANES - 1) if is_wide else ALL_LANES

    def failures(formula: int, integral: Any, gains: Any, codes: Any, threshold: int, waiting: Any) -> Any:
        row, row_gains = carray(integral, TILE.columns), carray(gains, TILE.columns)
        failed = np.uint64(0)
        while waiting:
            column = lowest_bit(waiting)
            total = votes(formula, (row[column:], load(row_gains, column), carray(codes, 1)))
            failed |= lane_bits(total < threshold) << np.uint64(column)
            waiting &= ~(all_lanes << np.uint64(column))
        return failed

    sums, floats, words = (types.CPointer(from_dtype(each)) for each in (sum_type, np.float32, np.int32))
    return failures, types.uint64(types.int64, sums, floats, words, types.int64, types.uint64)


@kernel
def _scan_tiles(
    ticket: Any,
    images: Any,
    tiles: Any,
    taps: Any,
    tables: Tables,
    sum_type: Any,
    known: Any,
    bits: Any,
    counts: Any,
) -> None:
    traits = tables.traits
    plane = tables.layouts[:, PLANE].max() + WIDE_LANES
    longest = tables.layouts[:, PITCH].max() + 2 * LANES
    integral = np.zeros(2 * plane, sum_type)
    squares = np.zeros(plane, np.int32)
    blended = np.zeros(images.shape[2] + NEARBY, np.uint16)
    padded = np.zeros(longest, np.int32)
    pixels = padded[1:]  # a triangle's apex is the pixel left of its point
    addends = np.zeros(longest, np.int32)
    diagonals = np.zeros((2, longest + 2 * max(TILE.rows) + traits[WINDOW_HEIGHT]), np.int32)
    gains = np.ones((BAND, TILE.columns + LANES), np.float32)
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
        for top in range(0, tile[ROWS], BAND):
            rows = range(top, min(top + BAND, tile[ROWS]))
            _open_windows(integral, squares, gains, tile, rows, tables, bits[index], counts[index])
            _run_stages(integral, gains, tile, rows, tables, known, bits[index], counts[index])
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
def _open_windows(
    integral: Any, squares: Any, gains: Any, tile: Any, rows: Any, tables: Tables, bits: Any, counts: Any
) -> None:
    """Accept every window for now, but for those that are too flat."""
    layout = tables.layouts[tile[STEP] - 1]
    every_window = ~np.uint64(0) >> np.uint64(64 - tile[COLUMNS])
    for row in rows:
        alive = every_window
        if not tables.traits[IS_LBP]:
            for column in range(0, tile[COLUMNS], LANES):
                window = row * tile[STEP] * layout[PITCH] + column
                gain = contrast_gain(
                    inset_sum(integral, window, layout), inset_sum(squares, window, layout), tables.traits
                )
                store(gains[row % BAND], column, gain)
                alive &= ~(lane_bits(gain == 0) << np.uint64(column))
            counts[FLAT] += count_bits(every_window & ~alive)
        bits[ACCEPTED, row], bits[FAILED, row] = alive, 0


@inline
def _run_stages(
    integral: Any, gains: Any, tile: Any, rows: Any, tables: Tables, known: Any, bits: Any, counts: Any
) -> None:
    known_stages, address = known
    step = tile[STEP]
    row_pitch = step * tables.layouts[step - 1, PITCH]
    for stage in range(tables.traits[STAGE_COUNT]):
        threshold, passed = tables.stages[stage, THRESHOLD], 0
        for row in rows:
            alive = bits[ACCEPTED, row]
            if not alive:
                continue
            windows, row_gains = integral[row * row_pitch :], gains[row % BAND]
            if stage < known_stages:
                formula = 2 * stage + step - 1
                failed = alive & call_at(
                    address, (formula, windows, row_gains, tables.codes, threshold, alive)
                )
            else:
                failed = alive & _failures(stage, step, windows, row_gains, tables, alive)
            alive &= ~failed
            if stage == 0:
                bits[FAILED, row] = failed
                alive &= ~surely_skipped(failed)
            bits[ACCEPTED, row] = alive
            passed += count_bits(alive)
        if not passed:
            return
    counts[PASSED] += passed


@inline
def _failures(stage: Any, step: Any, integral: Any, gains: Any, tables: Tables, waiting: Any) -> Any:
    """Which of a row's `waiting` windows fail, and some of their neighbours."""
    pairs, limits = tables.pairs[step - 1], tables.stages[stage]
    failed = np.uint64(0)
    while waiting:
        column = lowest_bit(waiting)
        total = tree_votes(
            integral, column, load(gains, column),
            tables.traits, pairs, HALF_BITS, tables.weights, tables.votes, tables.codes,
            limits[FIRST_TREE], limits[END_TREE], 1,
        )  # fmt: skip
        failed |= lane_bits(total < limits[THRESHOLD]) << np.uint64(column)
        waiting &= ~(ALL_LANES << np.uint64(column))
    return failed
