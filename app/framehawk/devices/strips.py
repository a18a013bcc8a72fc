"""Uploads an image in strips, and works on each while the next one is on its way."""

from collections.abc import Sequence
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from framehawk.devices.base import Mirrored, Step
from framehawk.devices.gpu import GpuDevice, blocks

STRIP_BYTES = 2**19  # a smaller strip would save less than its launch costs
MOST_STRIPS = 4


class Strips:
    """For stacks of one grey image. Each strip has a stream, so that its work overlaps the others'."""

    def __init__(self, device: Any, shape: tuple[int, int, int]) -> None:
        _, height, width = shape
        self._device = device
        self.images = device.empty(shape, np.uint8)
        self.rows = blocks(height, min(blocks(height * width, STRIP_BYTES), MOST_STRIPS))
        self._strips = [self.images[0, top : top + self.rows] for top in range(0, height, self.rows)]
        self.workers = [GpuDevice() for _ in self._strips]
        self._arrived = cupy.cuda.Event(disable_timing=True)

    def run(self, images: NDArray[np.uint8], programs: Sequence[Step]) -> None:
        """Each program, made by one of `workers`, may read its own strip and all those above it."""
        pixels = np.ascontiguousarray(images[0])
        for index, (worker, program) in enumerate(zip(self.workers, programs, strict=True)):
            top = index * self.rows
            self._device.upload(Mirrored(pixels[top : top + self.rows], self._strips[index]))
            self._arrived.record(self._device.stream)
            worker.stream.wait_event(self._arrived)
            with worker.stream:
                program()
        for worker in self.workers:
            worker.wait()
