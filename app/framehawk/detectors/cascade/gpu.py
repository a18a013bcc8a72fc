"""Scans tiles on the GPU, one block for each, in a single kernel.

A block resizes its tile straight from the frame into shared memory and integrates it there, so the
pyramid never touches global memory. That memory holds, in order: the books, the integrals, two queues
and the windows' gains. The tile's pixels borrow the room from the second queue on.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.formulas import Changeover, leading_stages, stage_formulas
from framehawk.detectors.cascade.gpu_integrals import build_integrals
from framehawk.detectors.cascade.gpu_stages import (
    BOOK_WORDS,
    MAX_ROWS,
    THREADS,
    first_stage,
    later_stages,
    report,
)
from framehawk.detectors.cascade.marks import Marks
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.plan import IMAGE, ROWS, STEP, Y_TAP, Plan
from framehawk.detectors.cascade.tables import HAS_TILTED, PLANE, TileShape, build_tables, tile_layout
from framehawk.devices.base import Array, Device, Step
from framehawk.devices.gpu import WARP, jit, rawkernel
from framehawk.devices.specialised.gpu import Formulas, Specialised
from framehawk.devices.strips import Strips
from framehawk.preprocess.sampling import tap_pixels

SHARED_BYTES = 44 * 1024  # five blocks then fit on a large card's multiprocessor
MIN_ROWS = 4  # if fewer fit in shared memory, integrals spill to global memory
SPILL_BYTES = 256 * 2**20
# Every word of a node that a thread loads costs as much as a corner, so offsets are short if they can be.
HALF_BITS, SPILLED_HALF_BITS = 16, 32
# More straight code than this outgrows the instruction cache, and is slower than reading tables.
KNOWN_STAGES, KNOWN_NODES = 5, 200

_specialised = partial(Specialised, registers=48)  # also for five blocks; straight code would take 80


class GpuScanner:
    def __init__(self, cascade: Cascade, device: Device) -> None:
        self._device, self._cascade = device, cascade
        rows = [_rows_that_fit(cascade, step) for step in (1, 2)]
        self._spills = min(rows) < MIN_ROWS or len(cascade.nodes) >= 2**15
        self.shape = TileShape(WARP, (MAX_ROWS, MAX_ROWS) if self._spills else (rows[0], rows[1]))
        self._shared_bytes = max(_shared_bytes(cascade, self.shape, step, self._spills) for step in (1, 2))
        half_bits = SPILLED_HALF_BITS if self._spills else HALF_BITS
        self._tables = tables = build_tables(cascade, self.shape, half_bits)
        self._on_device = [device.constant(table) for table in tables]
        known = 0 if self._spills else leading_stages(cascade, KNOWN_STAGES, KNOWN_NODES)
        formulas = Formulas(stage_formulas(tables, HALF_BITS, known))
        self._known_tables = tables.traits, tables.layouts, *self._on_device[2:], formulas
        self._changeover = Changeover() if known else None
        self._is_specialised = False
        self._programs: list[Step] = []
        self._prepared_for: object = None

    def mark(self, images: Array, plan: Plan) -> Marks:
        """`images` may also be a single one in host memory, which is then scanned as it arrives."""
        address = None if isinstance(images, np.ndarray) else images.data.ptr
        if self._prepared_for != (plan, address):
            self._prepare(images, plan)
            self._prepared_for = plan, address
        if self._changeover and self._changeover.is_due(plan, self._file):
            self._is_specialised, self._programs = True, []
        self._programs = self._programs or [
            worker.program([self._step(scan)])
            for worker, scan in zip(self._workers, self._scans, strict=True)
        ]
        if self._strips:
            self._strips.run(images, self._programs)
        else:
            self._programs[0]()
            self._device.wait()
        return self._marks

    def _prepare(self, images: Array, plan: Plan) -> None:
        device = self._device
        count = len(plan.tiles)
        bits = device.outbox((count, 2, MAX_ROWS), np.uint32)
        counts = device.outbox((count, 2), np.int32)
        self._marks = Marks(bits.host, counts.host)
        self._strips = Strips(device, images.shape) if isinstance(images, np.ndarray) else None
        self._workers = self._strips.workers if self._strips else [device]
        strip_of_tile: NDArray[np.uint32] = np.zeros(count, np.uint32)
        if self._strips:
            images, strip_of_tile = self._strips.images, self._last_rows(plan) // self._strips.rows
        orders = (
            np.flatnonzero(strip_of_tile == index).astype(np.int32) for index in range(len(self._workers))
        )
        rest = device.constant(plan.tiles), device.constant(plan.taps), bits.device, counts.device
        self._scans = [(device.constant(order), images, *rest) for order in orders]
        self._file = _specialised(_scan_tiles, *self._scans[0], *self._known_tables).file
        self._programs = []

    def _last_rows(self, plan: Plan) -> NDArray[np.uint32]:
        """The lowest row of the image that each tile reads."""
        heights = (plan.tiles[:, ROWS] - 1) * plan.tiles[:, STEP] + self._cascade.window_wh[1]
        rows: NDArray[np.uint32] = tap_pixels(plan.taps[plan.tiles[:, Y_TAP] + heights - 1])[1]
        return rows

    def _step(self, scan: tuple[Array, ...]) -> Step:
        blocks = len(scan[0])
        if self._is_specialised:
            kernel = _specialised(_scan_tiles, *scan, *self._known_tables)
        elif self._spills:
            plane = int(self._tables.layouts[:, PLANE].max())
            words = plane * (1 + self._cascade.has_tilted) + plane // 4 + 1
            blocks = min(blocks, max(SPILL_BYTES // (4 * words * len(self._scans)), 1))
            spill = self._device.empty((blocks, words), np.int32)
            kernel = _specialised(
                _scan_spilled_tiles, *scan, *self._on_device, Formulas(), spill, spill.view(np.uint8)
            )
        else:
            kernel = _specialised(_scan_tiles, *scan, *self._on_device, Formulas())
        return kernel.step((blocks,), (THREADS,), self._shared_bytes)


def _shared_bytes(cascade: Cascade, shape: TileShape, step: int, spills: bool = False) -> int:
    plane = 0 if spills else tile_layout(cascade, shape, step)[PLANE]
    windows = WARP * shape.rows[step - 1]
    return 4 * (BOOK_WORDS + plane * (1 + cascade.has_tilted) + windows) + max(8 * windows, plane)


def _rows_that_fit(cascade: Cascade, step: int) -> int:
    def fits(rows: int) -> bool:
        return _shared_bytes(cascade, TileShape(WARP, (rows, rows)), step) <= SHARED_BYTES

    return max(filter(fits, range(1, MAX_ROWS + 1)), default=0)


@rawkernel
def _scan_tiles(
    order: Any, images: Any, tiles: Any, taps: Any, bits: Any, counts: Any,
    traits: Any, layouts: Any, pairs: Any, weights: Any, votes: Any, codes: Any, stages: Any, known: Any,
) -> None:  # fmt: skip
    """`known` holds the formulas of the first stages, if the kernel is specialised."""
    index = order[jit.blockIdx.x]
    tile = tiles[index]
    layout = layouts[tile[STEP] - 1]
    words, _, single_bytes = _shared_memory()
    queues = BOOK_WORDS + layout[PLANE] * (1 + traits[HAS_TILTED])
    _scan_tile(
        images[tile[IMAGE]], tile, taps, bits[index], counts[index],
        words + BOOK_WORDS, single_bytes, 4 * (queues + WARP * tile[ROWS]), queues,
        traits, layout, pairs[tile[STEP] - 1], HALF_BITS, weights, votes, codes, stages, known,
    )  # fmt: skip


@rawkernel
def _scan_spilled_tiles(
    order: Any, images: Any, tiles: Any, taps: Any, bits: Any, counts: Any,
    traits: Any, layouts: Any, pairs: Any, weights: Any, votes: Any, codes: Any, stages: Any, known: Any,
    spill: Any, spill_bytes: Any,
) -> None:  # fmt: skip
    """A block keeps its integrals and pixels in its row of `spill`, and takes tile after tile."""
    for place in range(jit.blockIdx.x, len(order), jit.gridDim.x):
        index = order[place]
        tile = tiles[index]
        layout = layouts[tile[STEP] - 1]
        first_pixel = 4 * layout[PLANE] * (1 + traits[HAS_TILTED])
        _scan_tile(
            images[tile[IMAGE]], tile, taps, bits[index], counts[index],
            spill[jit.blockIdx.x], spill_bytes[jit.blockIdx.x], first_pixel, BOOK_WORDS,
            traits, layout, pairs[tile[STEP] - 1], SPILLED_HALF_BITS, weights, votes, codes, stages, known,
        )  # fmt: skip
        jit.syncthreads()


def _shared_memory() -> tuple[Any, Any, Any]:
    """As words, floats and bytes, which all start at one address."""
    words = jit.shared_memory(np.int32, None)
    return words, jit.shared_memory(np.float32, None), jit.shared_memory(np.uint8, None)


def _scan_tile(
    image: Any, tile: Any, taps: Any, bits: Any, counts: Any,
    integral: Any, pixels: Any, first_pixel: Any, queues_start: Any,
    traits: Any, layout: Any, pairs: Any, half_bits: Any, weights: Any, votes: Any, codes: Any, stages: Any,
    known: Any,
) -> None:  # fmt: skip
    books, floats, _ = _shared_memory()
    queues = books + queues_start
    gains = floats + (queues_start + 2 * WARP * tile[ROWS])
    build_integrals(image, taps, tile, traits, layout, integral, pixels, first_pixel, queues)
    first_stage(
        books, queues, gains, integral, tile, layout,
        traits, pairs, half_bits, weights, votes, codes, stages, known,
    )  # fmt: skip
    survivors = later_stages(
        books, queues, gains, integral, tile, layout,
        traits, pairs, half_bits, weights, votes, codes, stages, known,
    )  # fmt: skip
    report(books, queues, survivors, tile, traits, bits, counts)
