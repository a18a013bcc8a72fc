"""Scans tiles on the GPU, one block for each, in a single kernel.

A block resizes its tile straight from the frame into shared memory and integrates it there, so
the pyramid never touches global memory. The first stage takes a warp for each row of windows.
Survivors then queue up stage by stage, and as they thin out, ever larger teams of threads split
each window's trees, which keeps the block busy to the last stage.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from framehawk.detectors.cascade.arithmetic import contrast_gain, inset_sum, surely_skipped, tree_votes
from framehawk.detectors.cascade.gpu_integrals import build_integrals
from framehawk.detectors.cascade.marks import ACCEPTED, FAILED, FLAT, PASSED, Marks
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.plan import COLUMNS, IMAGE, ROWS, STEP, Plan
from framehawk.detectors.cascade.tables import (
    END_TREE,
    FIRST_TREE,
    HAS_TILTED,
    IS_LBP,
    PITCH,
    PLANE,
    STAGE_COUNT,
    THRESHOLD,
    TileShape,
    build_tables,
    tile_layout,
)
from framehawk.devices.base import Array, Device
from framehawk.devices.gpu import ALL_LANES, SHARED_BYTES, WARP, WARP_BITS, jit, rawkernel

THREADS = 256
MAX_ROWS = 48
MIN_ROWS = 4  # if fewer fit in shared memory, integrals go to global memory
TEAM_SLOTS = 256  # teams grow until a stage has about this many threads' work
SPILL_BYTES = 256 * 2**20
# Every word of a node that a thread loads costs as much as a corner, so offsets are short if they can be.
HALF_BITS = {False: 16, True: 32}

# A block's bookkeeping, in words of shared memory: counters, marks, gains and two queues.
FLAT_COUNTER = 4  # after four queue counters, which the stages use in turn
MARKS = 8
GAINS = MARKS + 2 * MAX_ROWS


class GpuScanner:
    def __init__(self, cascade: Cascade, device: Device) -> None:
        self._device = device
        rows = [_rows_that_fit(cascade, step) for step in (1, 2)]
        self._spills = min(rows) < MIN_ROWS or len(cascade.nodes) >= 2**15
        self.shape = TileShape(WARP, (MAX_ROWS, MAX_ROWS) if self._spills else (rows[0], rows[1]))
        sizes = [_tile_bytes(cascade, self.shape, step) for step in (1, 2)]
        self._shared_bytes = max(books + (0 if self._spills else images) for books, images in sizes)
        self._image_bytes = max(images for _, images in sizes)
        self._tables = [
            device.constant(table) for table in build_tables(cascade, self.shape, HALF_BITS[self._spills])
        ]
        self._prepared_for: object = None

    def mark(self, images: Array, plan: Plan) -> Marks:
        if self._prepared_for != (plan, images.data.ptr):
            self._prepare(images, plan)
            self._prepared_for = plan, images.data.ptr
        self._scan()
        self._device.wait()
        return self._marks

    def _prepare(self, images: Array, plan: Plan) -> None:
        device = self._device
        count = len(plan.tiles)
        bits = device.outbox((count, 2, MAX_ROWS), np.uint32)
        counts = device.outbox((count, 2), np.int32)
        self._marks = Marks(bits.host, counts.host)
        blocks = min(count, max(SPILL_BYTES // self._image_bytes, 1)) if self._spills else count
        spill = device.empty((blocks if self._spills else 1, self._image_bytes), np.uint8)
        inputs = images, device.constant(plan.tiles), device.constant(plan.taps), *self._tables
        outputs = bits.device, counts.device, spill.view(np.int32), spill
        launch = partial(_SCAN_KERNELS[self._spills], shared_bytes=self._shared_bytes)
        self._scan = device.program([partial(launch, (blocks,), (THREADS,), *inputs, *outputs)])


def _tile_bytes(cascade: Cascade, shape: TileShape, step: int) -> tuple[int, int]:
    """The room for a block's bookkeeping, and for its integrals followed by its pixels."""
    plane = tile_layout(cascade, shape, step)[PLANE]
    books = GAINS + 3 * WARP * shape.rows[step - 1]
    images = plane * (1 + cascade.has_tilted) + plane // 4 + 1
    return 4 * books, 4 * images


def _rows_that_fit(cascade: Cascade, step: int) -> int:
    def fits(rows: int) -> bool:
        return sum(_tile_bytes(cascade, TileShape(WARP, (rows, rows)), step)) <= SHARED_BYTES

    return max(filter(fits, range(1, MAX_ROWS + 1)), default=0)


def _scan_kernel(spills: bool) -> Callable[..., None]:
    """With `spills`, a block keeps its integrals in its row of `spill`, and takes tile after tile."""

    @rawkernel
    def scan_tiles(
        images: Any, tiles: Any, taps: Any,
        traits: Any, layouts: Any, step_pairs: Any, weights: Any, votes: Any, codes: Any, stages: Any,
        bits: Any, counts: Any, spill: Any, spill_bytes: Any,
    ) -> None:  # fmt: skip
        # Dynamic shared memory starts at one address, whatever type it is asked for as.
        books = jit.shared_memory(np.int32, None)
        gains = jit.shared_memory(np.float32, None) + GAINS
        index = np.int32(jit.blockIdx.x)
        while index < len(tiles):
            tile = tiles[index]
            layout = layouts[tile[STEP] - 1]
            integrals = layout[PLANE] * (1 + traits[HAS_TILTED])
            if spills:
                integral = spill[jit.blockIdx.x]
                pixels = spill_bytes[jit.blockIdx.x]
                first_pixel = 4 * integrals
            else:
                start = GAINS + 3 * WARP * tile[ROWS]
                integral = books + start
                pixels = jit.shared_memory(np.uint8, None)
                first_pixel = 4 * (start + integrals)
            image = images[tile[IMAGE]]
            build_integrals(
                image, taps, tile, traits, layout, integral, pixels, first_pixel, _squares(books, tile)
            )
            pairs = step_pairs[tile[STEP] - 1]
            half_bits = HALF_BITS[spills]
            _first_stage(
                books, gains, integral, tile, layout, traits, pairs, half_bits, weights, votes, codes, stages
            )
            survivors = _later_stages(
                books, gains, integral, tile, layout, traits, pairs, half_bits, weights, votes, codes, stages
            )
            _report(books, survivors, tile, traits, bits[index], counts[index])
            if not spills:
                return
            index += np.int32(jit.gridDim.x)
            jit.syncthreads()

    return scan_tiles


_SCAN_KERNELS = {spills: _scan_kernel(spills) for spills in (False, True)}


def _queue(books: Any, tile: Any, stage: Any) -> Any:
    """Where `stage` lists its survivors, each as row * WARP + column."""
    return books + (GAINS + WARP * tile[ROWS] * (1 + (stage & 1)))


def _squares(books: Any, tile: Any) -> Any:
    """Each window's sum of squares borrows the queue that the first stage does not need."""
    return _queue(books, tile, 1)


def _first_stage(
    books: Any, gains: Any, integral: Any, tile: Any, layout: Any,
    traits: Any, pairs: Any, half_bits: Any, weights: Any, votes: Any, codes: Any, stages: Any,
) -> None:  # fmt: skip
    queue = _queue(books, tile, 0)
    thread = np.int32(jit.threadIdx.x)
    column = thread & (WARP - 1)
    if thread < GAINS:
        books[thread] = 0
    jit.syncthreads()
    for row in range(thread >> WARP_BITS, tile[ROWS], THREADS // WARP):
        window = row * tile[STEP] * layout[PITCH] + column
        entry = row * WARP + column
        alive = column < tile[COLUMNS]
        gain = 1.0
        if alive and not traits[IS_LBP]:
            gain = contrast_gain(inset_sum(integral, window, layout), _squares(books, tile)[entry], traits)
            if gain == 0:
                alive = False
                jit.atomic_add(books, FLAT_COUNTER, 1)
        gains[entry] = gain
        failed = np.int32(0)
        if alive:
            end = np.int32(stages[0, END_TREE])
            alive = (
                tree_votes(integral, window, gain, traits, pairs, half_bits, weights, votes, codes, 0, end, 1)
                >= stages[0, THRESHOLD]
            )
            failed = np.int32(not alive) << column
        for span in range(WARP_BITS):
            failed |= jit.shfl_xor_sync(ALL_LANES, failed, 1 << span)
        if column == 0:
            books[MARKS + FAILED * MAX_ROWS + row] = failed
        if alive and np.int32(surely_skipped(np.uint64(np.uint32(failed)))) >> column & 1 == 0:
            queue[jit.atomic_add(books, 0, 1)] = entry
    jit.syncthreads()


def _later_stages(
    books: Any, gains: Any, integral: Any, tile: Any, layout: Any,
    traits: Any, pairs: Any, half_bits: Any, weights: Any, votes: Any, codes: Any, stages: Any,
) -> Any:  # fmt: skip
    """Returns how many windows passed the last stage."""
    thread = np.int32(jit.threadIdx.x)
    row_pitch = tile[STEP] * layout[PITCH]
    count = books[0]
    stage = 1
    while count > 0 and stage < traits[STAGE_COUNT]:
        waiting = _queue(books, tile, stage - 1)
        passing = _queue(books, tile, stage)
        first = np.int32(stages[stage, FIRST_TREE])
        end = np.int32(stages[stage, END_TREE])
        team_bits = 0
        while (
            team_bits < WARP_BITS and count << team_bits <= TEAM_SLOTS // 2 and 1 << team_bits < end - first
        ):
            team_bits += 1
        member = thread & ((1 << team_bits) - 1)
        slots = count << team_bits
        # Whole warps go round, so that every lane is there for the shuffles.
        for slot in range(thread, (slots + WARP - 1) & -WARP, THREADS):
            entry = 0
            total = np.int64(0)
            if slot < slots:
                entry = waiting[slot >> team_bits]
                window = (entry >> WARP_BITS) * row_pitch + (entry & (WARP - 1))
                total = tree_votes(
                    integral,
                    window,
                    gains[entry],
                    traits,
                    pairs,
                    half_bits,
                    weights,
                    votes,
                    codes,
                    first + member,
                    end,
                    1 << team_bits,
                )
            for span in range(team_bits):
                total += jit.shfl_xor_sync(ALL_LANES, total, 1 << span)
            if slot < slots and member == 0 and total >= stages[stage, THRESHOLD]:
                passing[jit.atomic_add(books, stage & 3, 1)] = entry
        if thread == 0:
            books[(stage + 1) & 3] = 0
        jit.syncthreads()
        count = books[stage & 3]
        stage += 1
    return count


def _report(books: Any, survivors: Any, tile: Any, traits: Any, bits: Any, counts: Any) -> None:
    thread = np.int32(jit.threadIdx.x)
    if survivors > 0:
        queue = _queue(books, tile, traits[STAGE_COUNT] - 1)
        for slot in range(thread, survivors, THREADS):
            entry = queue[slot]
            jit.atomic_or(
                books, MARKS + ACCEPTED * MAX_ROWS + (entry >> WARP_BITS), 1 << (entry & (WARP - 1))
            )
        jit.syncthreads()
    if thread < tile[ROWS]:
        bits[FAILED, thread] = np.uint32(books[MARKS + FAILED * MAX_ROWS + thread])
        if survivors > 0:
            bits[ACCEPTED, thread] = np.uint32(books[MARKS + ACCEPTED * MAX_ROWS + thread])
    if thread <= FLAT:
        counts[thread] = survivors if thread == PASSED else books[FLAT_COUNTER]
