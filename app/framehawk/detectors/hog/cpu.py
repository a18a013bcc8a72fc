"""HOG on the CPU: jobs of blocks, then jobs of windows, with SIMD lanes on neighbouring ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.hog.arithmetic import (
    block_feature,
    block_start,
    border_tap,
    gradient_votes,
    intensity,
    normalise,
    window_scores,
)
from framehawk.detectors.hog.model import HogModel
from framehawk.detectors.hog.plan import (
    BLOCK_COLUMNS,
    BLOCK_ROWS,
    COLUMN,
    HEIGHT,
    IMAGE,
    LAYER,
    ROW,
    SCORE_COLUMNS,
    SCORE_ROWS,
    WIDTH,
    WINDOW_COLUMNS,
    X_TAP,
    Y_TAP,
    Plan,
)
from framehawk.detectors.hog.tables import (
    BIAS,
    BINS,
    BINS_PER_RADIAN,
    BLOCK_HEIGHT,
    BLOCK_LENGTH,
    BLOCKS_ACROSS,
    CELLS_ACROSS,
    CELLS_DOWN,
    CLIP,
    GAMMA,
    PIXEL_PITCH,
    SPACING_X,
    SPACING_Y,
    TILE_BLOCKS,
    TILE_COLUMNS,
    Tables,
    block_columns,
    build_tables,
)
from framehawk.devices.cpu import inline, kernel, next_job, share_out
from framehawk.devices.lanes import element, load_wide, select, store, to_wide
from framehawk.devices.simd import WIDE_LANES
from framehawk.preprocess.sampling import blend_rows, sample_row

TILE_ROWS = 12


class CpuScorer:
    def __init__(self, model: HogModel, stride: int) -> None:
        self._tables = build_tables(model, stride, 32 * (block_columns(model, stride) // 16 + 1))
        self.tile_wh = int(self._tables.traits[TILE_BLOCKS]), TILE_ROWS
        self.features = np.zeros(0, np.float32)

    def score(self, images: NDArray[np.uint8], plan: Plan) -> NDArray[np.float32]:
        if len(self.features) != plan.features:
            self.features = np.zeros(plan.features, np.float32)
        scores = np.full((len(plan.score_jobs), SCORE_ROWS, SCORE_COLUMNS), -np.inf, np.float32)
        share_out(
            _describe,
            len(plan.block_jobs),
            images,
            plan.block_jobs,
            plan.layers,
            plan.taps,
            self._tables,
            self.features,
        )
        share_out(
            _score, len(plan.score_jobs), plan.score_jobs, plan.layers, self._tables, self.features, scores
        )
        return scores


@kernel
def _describe(
    ticket: Any, images: Any, jobs: Any, layers: Any, taps: Any, tables: Tables, features: Any
) -> None:
    traits = tables.traits
    pitch, spacing = traits[PIXEL_PITCH], traits[SPACING_Y]
    most_rows = (TILE_ROWS - 1) * spacing + traits[BLOCK_HEIGHT]
    x_taps = np.empty(pitch + WIDE_LANES, np.int32)
    blended = np.zeros(images.shape[2] + 1, np.uint16)
    pixels = np.zeros((most_rows + 2) * pitch + WIDE_LANES, np.float32)
    votes = _aligned(most_rows * traits[BINS] * WIDE_LANES)
    row_of_sums = traits[CELLS_DOWN] * traits[BINS] * traits[SPACING_X] * traits[TILE_COLUMNS] + WIDE_LANES
    sums = _aligned(TILE_ROWS * row_of_sums).reshape(TILE_ROWS, row_of_sums)
    blocks = _aligned(traits[BLOCK_LENGTH] * WIDE_LANES)
    index = next_job(ticket)
    while index < len(jobs):
        job = jobs[index]
        layer = layers[job[LAYER]]
        rows = min(TILE_ROWS, layer[BLOCK_ROWS] - job[ROW])
        columns = min(traits[TILE_BLOCKS], layer[BLOCK_COLUMNS] - job[COLUMN])
        height = (rows - 1) * spacing + traits[BLOCK_HEIGHT]

        # Taps in the tile's own order make the resize deliver its pixels by phase.
        left = job[COLUMN] * traits[SPACING_X] - 1
        x_taps[:] = border_tap(taps, layer[X_TAP], left, layer[WIDTH])
        for x, offset in enumerate(tables.pixel_offsets):
            x_taps[offset] = border_tap(taps, layer[X_TAP], left + x, layer[WIDTH])
        first_tap, last_tap = x_taps.min(), x_taps.max()
        for y in range(height + 2):
            y_tap = border_tap(taps, layer[Y_TAP], job[ROW] * spacing + y - 1, layer[HEIGHT])
            blend_rows(images[layer[IMAGE]], first_tap, last_tap, y_tap, blended)
            for x in range(0, pitch, WIDE_LANES):
                resized = sample_row(blended, load_wide(x_taps, x))
                store(pixels, y * pitch + x, intensity(resized, traits[GAMMA]))

        for phase in range(traits[SPACING_X]):
            for column in range(0, columns + traits[TILE_COLUMNS] - traits[TILE_BLOCKS], WIDE_LANES):
                voted = 0
                for block_row in range(rows):  # a few rows at a time, whose votes stay in the nearest cache
                    top = block_row * spacing
                    _vote(pixels, phase, column, max(voted, top), top + traits[BLOCK_HEIGHT], tables, votes)
                    _sum_down(votes, top, phase * traits[TILE_COLUMNS] + column, tables, sums[block_row])
                    voted = top + traits[BLOCK_HEIGHT]
        for block_row in range(rows):
            for column in range(0, columns, WIDE_LANES):
                _sum_across(sums[block_row], column, tables, blocks)
                start = block_start(layer, job[ROW] + block_row, job[COLUMN] + column, traits)
                _keep(blocks, min(WIDE_LANES, columns - column), features, start, layer[BLOCK_COLUMNS])
        index = next_job(ticket)


@kernel
def _aligned(length: int) -> Any:
    """Zeros in which no vector straddles two cache lines."""
    room = np.zeros(length + WIDE_LANES, np.float32)
    start = -np.int64(room.ctypes.data // room.itemsize) % WIDE_LANES
    return room[start : start + length]


@inline
def _vote(pixels: Any, phase: Any, column: Any, first: Any, end: Any, tables: Tables, votes: Any) -> None:
    """Every bin's vote from each pixel down one strip of lanes. Most are zero, but none scatter."""
    pitch, bins, offsets = tables.traits[PIXEL_PITCH], tables.traits[BINS], tables.pixel_offsets
    left, middle, right = offsets[phase], offsets[phase + 1], offsets[phase + 2]
    bins_per_radian = tables.reals[BINS_PER_RADIAN]
    for y in range(first, end):
        at = (y + 1) * pitch + column
        dx = load_wide(pixels, at + right) - load_wide(pixels, at + left)
        dy = load_wide(pixels, at + pitch + middle) - load_wide(pixels, at - pitch + middle)
        lower, upper, lower_share, upper_share = gradient_votes(dx, dy, bins, bins_per_radian)
        for each in range(bins):
            vote = select(lower == each, lower_share, select(upper == each, upper_share, 0))
            store(votes, (y * bins + each) * WIDE_LANES, vote)


@inline
def _sum_down(votes: Any, top: Any, strip: Any, tables: Tables, sums: Any) -> None:
    """Three bins at a time share each weight, and keep three additions in flight."""
    traits = tables.traits
    bins, width = traits[BINS], traits[SPACING_X] * traits[TILE_COLUMNS]
    for cell in range(traits[CELLS_DOWN]):
        span, shares = tables.spans[traits[CELLS_ACROSS] + cell], tables.shares[traits[CELLS_ACROSS] + cell]
        for first in range(0, bins, 3):
            second, third = min(first + 1, bins - 1), min(first + 2, bins - 1)
            one = two = three = to_wide(0)
            for y in range(span[0], span[1]):
                share, row = element(shares, y), (top + y) * bins
                one += load_wide(votes, (row + first) * WIDE_LANES) * share
                two += load_wide(votes, (row + second) * WIDE_LANES) * share
                three += load_wide(votes, (row + third) * WIDE_LANES) * share
            start = cell * bins * width + strip
            store(sums, start + first * width, one)
            store(sums, start + second * width, two)
            store(sums, start + third * width, three)


@inline
def _sum_across(sums: Any, column: Any, tables: Tables, blocks: Any) -> None:
    traits = tables.traits
    per_cell = traits[CELLS_DOWN] * traits[BINS]
    for cell in range(traits[CELLS_ACROSS]):
        for feature in range(per_cell):
            total = block_feature(
                sums, column, feature, cell, traits, tables.spans, tables.shares, tables.sum_offsets
            )
            store(blocks, (cell * per_cell + feature) * WIDE_LANES, total)
    normalise(blocks, 0, WIDE_LANES, traits[BLOCK_LENGTH], tables.reals[CLIP])


@inline
def _keep(blocks: Any, count: Any, features: Any, start: Any, pitch: Any) -> None:
    """Copy `count` lanes, and no more: the features beyond belong to another job."""
    for feature in range(len(blocks) // WIDE_LANES):
        if count == WIDE_LANES:
            store(features, start + feature * pitch, load_wide(blocks, feature * WIDE_LANES))
        else:
            for lane in range(count):
                features[start + feature * pitch + lane] = blocks[feature * WIDE_LANES + lane]


@kernel
def _score(ticket: Any, jobs: Any, layers: Any, tables: Tables, features: Any, scores: Any) -> None:
    traits = tables.traits
    across, length = traits[BLOCKS_ACROSS], traits[BLOCK_LENGTH]
    index = next_job(ticket)
    while index < len(jobs):
        job = jobs[index]
        layer = layers[job[LAYER]]
        for column in range(0, min(SCORE_COLUMNS, layer[WINDOW_COLUMNS] - job[COLUMN]), WIDE_LANES):
            four = window_scores(
                features, layer, job[ROW], job[COLUMN] + column, traits, tables.svm, 0, across, 0, length
            )
            for row in range(SCORE_ROWS):
                store(scores[index, row], column, four[row] + tables.reals[BIAS])
        index = next_job(ticket)
