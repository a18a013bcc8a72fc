"""Copies many planes within the GPU's memory by one launch.

Each call into CUDA gives up the GIL, and in a busy run getting it back takes longer than copying a frame.
So planes are plain numbers here, and one kernel works through a table of them.
"""

from array import array
from functools import partial
from itertools import chain
from typing import Any

import cupy
import numpy as np

from framehawk.devices.base import Device, GpuPlane
from framehawk.devices.launch import jit, rawkernel

MOST_PLANES = 64  # in one launch
BLOCKS, THREADS = 128, 256  # for each plane
ORIGIN, ADDRESSES = 256, 2**48  # all of memory is one array to the kernel; CuPy takes none at address 0
SOURCE, TARGET, HEIGHT, WIDTH, ROW_STRIDE, STRIDE, COLUMNS = range(7)


class Gatherer:
    """For one thread. Between two calls of `run`, it must `wait` for the device."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._rows: list[tuple[int, ...]] = []
        self._table = device.inbox((MOST_PLANES, COLUMNS), np.int64)
        self._cells = self._table.host.data.cast("B")  # NumPy would give up the GIL to fill it
        everything = cupy.cuda.UnownedMemory(ORIGIN, ADDRESSES, None, cupy.cuda.get_device_id())
        memory = cupy.ndarray(ADDRESSES, np.uint8, cupy.cuda.MemoryPointer(everything, 0))
        launch = partial(_gather, (BLOCKS, MOST_PLANES), (THREADS,), memory, self._table.device)
        self._program = device.program([partial(device.upload, self._table), launch], is_urgent=True)

    def add(self, plane: GpuPlane, target: int) -> None:
        """Its rows are to follow each other from that address on."""
        if len(self._rows) == MOST_PLANES:
            self.run()
            self._device.wait()
        self._rows.append((plane.address - ORIGIN, target - ORIGIN, *plane.shape, *plane.strides))

    def run(self) -> None:
        if rows := self._rows:
            self._rows = []
            self._cells[:] = array("q", chain.from_iterable(rows)).tobytes().ljust(len(self._cells), b"\0")
            with self._device.active():
                self._program()


@rawkernel
def _gather(memory: Any, table: Any) -> None:
    plane = table[jit.blockIdx.y]
    width, stride = plane[WIDTH], plane[STRIDE]
    for y in range(np.int64(jit.blockIdx.x), plane[HEIGHT], BLOCKS):
        source, target = plane[SOURCE] + y * plane[ROW_STRIDE], plane[TARGET] + y * width
        for x in range(np.int64(jit.threadIdx.x), width, THREADS):
            memory[target + x] = memory[source + x * stride]
