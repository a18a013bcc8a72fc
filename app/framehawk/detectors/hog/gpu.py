"""HOG on the GPU in three kernels: describe rows of blocks, normalise them, score the windows.

They are compiled for the descriptor's geometry, so that their loops unroll.
"""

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
    MARGIN_COLUMNS,
    PIXEL_PITCH,
    SPACING_X,
    SPACING_Y,
    TILE_BLOCKS,
    TILE_COLUMNS,
    block_columns,
    build_tables,
    lattice_spacing,
)
from framehawk.devices.base import Array, Device
from framehawk.devices.gpu import SHARED_BYTES, WARP, WARP_BITS, blocks, jit, rawkernel
from framehawk.devices.specialised.gpu import Specialised, unrolled
from framehawk.errors import DeviceError
from framehawk.preprocess.sampling import sample

THREADS = 256
SLICES = 8  # warps that share a job's windows, each taking some of their blocks


class GpuScorer:
    def __init__(self, model: HogModel, stride: int, device: Device) -> None:
        def shared_bytes(columns: int) -> int:
            rows = (model.block_wh[1] + 2) * (columns + MARGIN_COLUMNS) + model.cells[
                1
            ] * model.bins * columns
            return 4 * rows * lattice_spacing(model, stride)[0]

        least = block_columns(model, stride)
        fitting = [
            columns
            for columns in range(least, max(WARP, 2 * least) + 1)
            if shared_bytes(columns) <= SHARED_BYTES
        ]
        if not fitting:
            raise DeviceError(
                "This descriptor's blocks are too large for the GPU's shared memory. Use --device cpu."
            )
        tables = build_tables(model, stride, fitting[-1])
        self.tile_wh = int(tables.traits[TILE_BLOCKS]), 1
        self._device = device
        self._shared_bytes = shared_bytes(fitting[-1])
        self._tables = tables._replace(svm=device.constant(tables.svm))
        self._prepared_for: object = None

    def score(self, images: Array, plan: Plan) -> NDArray[np.float32]:
        if self._prepared_for != (plan, images.data.ptr):
            self._prepare(images, plan)
            self._prepared_for = plan, images.data.ptr
        self._run()
        self._device.wait()
        return self._scores.host

    def _prepare(self, images: Array, plan: Plan) -> None:
        device, tables = self._device, self._tables
        layers, taps, block_jobs, score_jobs = map(
            device.constant, (plan.layers, plan.taps, plan.block_jobs, plan.score_jobs)
        )
        self.features = features = device.empty((plan.features,), np.float32)
        self._scores = device.outbox((len(score_jobs), SCORE_ROWS, SCORE_COLUMNS), np.float32)
        shared = layers, features, tables.traits, tables.reals
        describe = images, taps, tables.spans, tables.shares, tables.sum_offsets, tables.pixel_offsets
        score = tables.svm, self._scores.device
        self._run = device.program(
            [
                Specialised(_describe, block_jobs, *shared, *describe).step(
                    (len(block_jobs),), (THREADS,), self._shared_bytes
                ),
                Specialised(_normalise, block_jobs, *shared).step(
                    (blocks(len(block_jobs), SLICES),), (WARP, SLICES)
                ),
                Specialised(_score, score_jobs, *shared, *score).step((len(score_jobs),), (WARP, SLICES)),
            ]
        )


@rawkernel
def _describe(
    jobs: Any, layers: Any, features: Any, traits: Any, reals: Any,
    images: Any, taps: Any, spans: Any, shares: Any, sum_offsets: Any, pixel_offsets: Any,
) -> None:  # fmt: skip
    job = jobs[jit.blockIdx.x]
    layer = layers[job[LAYER]]
    thread = np.int32(jit.threadIdx.x)
    pitch = traits[PIXEL_PITCH]
    height = traits[BLOCK_HEIGHT]
    tile_columns = traits[TILE_COLUMNS]
    width = traits[SPACING_X] * tile_columns
    pixels = jit.shared_memory(np.float32, None)
    sums = pixels + (height + 2) * pitch

    image = images[layer[IMAGE]]
    left = job[COLUMN] * traits[SPACING_X] - 1
    top = job[ROW] * traits[SPACING_Y] - 1
    for x in range(thread, width, THREADS):
        for y in unrolled(height + 2):
            pixels[y * pitch + pixel_offsets[x]] = _pixel(image, taps, layer, left + x, top + y, traits)
    for edge in range(thread, 2 * (height + 2), THREADS):  # the last two columns, in one round
        x, y = width + (edge & 1), edge >> 1
        pixels[y * pitch + pixel_offsets[x]] = _pixel(image, taps, layer, left + x, top + y, traits)
    jit.syncthreads()

    for strip in range(thread, width, THREADS):
        phase = strip // tile_columns
        _sum_down(
            pixels + (strip - phase * tile_columns), phase, sums + strip, traits, reals, shares, pixel_offsets
        )
    jit.syncthreads()

    per_cell = traits[CELLS_DOWN] * traits[BINS]
    columns = min(traits[TILE_BLOCKS], layer[BLOCK_COLUMNS] - job[COLUMN])
    for column in range(thread & (WARP - 1), columns, WARP):
        start = block_start(layer, job[ROW], job[COLUMN] + column, traits)
        for cell in unrolled(traits[CELLS_ACROSS]):
            for feature in range(thread >> WARP_BITS, per_cell, THREADS // WARP):
                total = block_feature(sums, column, feature, cell, traits, spans, shares, sum_offsets)
                features[start + (cell * per_cell + feature) * layer[BLOCK_COLUMNS]] = total


def _pixel(image: Any, taps: Any, layer: Any, x: Any, y: Any, traits: Any) -> Any:
    x_tap = border_tap(taps, layer[X_TAP], x, layer[WIDTH])
    y_tap = border_tap(taps, layer[Y_TAP], y, layer[HEIGHT])
    return intensity(sample(image, x_tap, y_tap), traits[GAMMA])


def _sum_down(
    pixels: Any, phase: Any, sums: Any, traits: Any, reals: Any, shares: Any, pixel_offsets: Any
) -> None:
    """Add up one column's votes. Only this thread touches its sums, so none need be atomic."""
    pitch = traits[PIXEL_PITCH]
    bins = traits[BINS]
    cells = traits[CELLS_DOWN]
    first_cell = traits[CELLS_ACROSS]
    width = traits[SPACING_X] * traits[TILE_COLUMNS]
    left = pixel_offsets[phase]
    middle = pixel_offsets[phase + 1]
    right = pixel_offsets[phase + 2]
    for index in range(cells * bins):
        sums[index * width] = 0.0
    for y in unrolled(traits[BLOCK_HEIGHT]):
        at = (y + 1) * pitch
        dx = pixels[at + right] - pixels[at + left]
        dy = pixels[at + pitch + middle] - pixels[at - pitch + middle]
        lower, upper, lower_share, upper_share = gradient_votes(dx, dy, bins, reals[BINS_PER_RADIAN])
        for cell in range(cells):
            share = shares[first_cell + cell, y]
            if share > 0:
                sums[(cell * bins + lower) * width] += lower_share * share
                sums[(cell * bins + upper) * width] += upper_share * share


@rawkernel
def _normalise(jobs: Any, layers: Any, features: Any, traits: Any, reals: Any) -> None:
    index = jit.blockIdx.x * jit.blockDim.y + jit.threadIdx.y
    if index < len(jobs):
        job = jobs[index]
        layer = layers[job[LAYER]]
        end = min(job[COLUMN] + traits[TILE_BLOCKS], layer[BLOCK_COLUMNS])
        for column in range(job[COLUMN] + np.int32(jit.threadIdx.x), end, WARP):
            start = block_start(layer, job[ROW], column, traits)
            normalise(features, start, layer[BLOCK_COLUMNS], traits[BLOCK_LENGTH], reals[CLIP])


@rawkernel
def _score(jobs: Any, layers: Any, features: Any, traits: Any, reals: Any, svm: Any, scores: Any) -> None:
    parts = jit.shared_memory(np.float32, SLICES * SCORE_ROWS * WARP)
    job = jobs[jit.blockIdx.x]
    layer = layers[job[LAYER]]
    lane = np.int32(jit.threadIdx.x)
    part = np.int32(jit.threadIdx.y)
    column = min(job[COLUMN] + lane, layer[WINDOW_COLUMNS] - 1)
    one = 0.0
    two = 0.0
    three = 0.0
    four = 0.0
    # One feature down one column of blocks at a time: the four windows then share most of their loads.
    for strand in range(part, traits[BLOCKS_ACROSS] * traits[BLOCK_LENGTH], SLICES):
        feature = strand // traits[BLOCKS_ACROSS]
        across = strand - feature * traits[BLOCKS_ACROSS]
        sums = window_scores(features, layer, job[ROW], column, traits, svm, across, 1, feature, 1)
        one, two, three, four = one + sums[0], two + sums[1], three + sums[2], four + sums[3]
    mine = parts + (part * SCORE_ROWS * WARP + lane)
    mine[0], mine[WARP], mine[2 * WARP], mine[3 * WARP] = one, two, three, four
    jit.syncthreads()
    if part < SCORE_ROWS:
        total = reals[BIAS]
        for other in range(SLICES):
            total += parts[(other * SCORE_ROWS + part) * WARP + lane]
        scores[jit.blockIdx.x, part, lane] = total
