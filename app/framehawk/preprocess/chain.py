"""Lines up preprocessing steps and their buffers, the same way for `cpu` and `gpu`."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from framehawk.devices.base import Array, Device, Mirrored, Step
from framehawk.preprocess.sampling import to_taps
from framehawk.preprocess.tables import gaussian_weights, resize_passes


class Chain:
    """Each method appends steps and returns the buffer that they will fill. Nothing runs yet."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.kernels = import_module(
            "framehawk.preprocess.gpu" if device.name == "gpu" else "framehawk.preprocess.cpu"
        )
        self._steps: list[Step] = []

    def finish(self) -> Step:
        """The steps so far, as one program. Further steps start a new one."""
        steps, self._steps = self._steps, []
        return self.device.program(steps)

    def add(self, step: Callable[..., None], *arguments: Any) -> Array:
        """The last argument is the step's output."""
        self._steps.append(partial(step, *arguments))
        return arguments[-1]

    def inbox(self, shape: tuple[int, ...], dtype: DTypeLike) -> Mirrored:
        inbox = self.device.inbox(shape, dtype)
        self.add(self.device.upload, inbox)
        return inbox

    def resize(self, planes: Array, target_wh: tuple[int, int], mode: str) -> Array:
        for positions in resize_passes(planes.shape[:0:-1], target_wh, mode):
            out = self.device.empty((len(planes), len(positions[1]), len(positions[0])), planes.dtype)
            tables: list[NDArray[Any]] = [
                to_taps(axis) if planes.dtype == np.uint8 else axis for axis in positions
            ]
            planes = self.add(self.kernels.resize, planes, *map(self.device.constant, tables), out)
        return planes

    def blur(self, planes: Array, sigma: float) -> Array:
        weights = gaussian_weights(sigma, planes.dtype)
        scratch, out = (self.device.empty(planes.shape, dtype) for dtype in (weights.dtype, planes.dtype))
        return self.add(self.kernels.blur, planes, sigma, self.device.constant(weights), scratch, out)
