"""The engines of a headless run, which last from one input to the next."""

import threading
from collections import Counter
from collections.abc import Sequence

from framehawk.devices import choose_device
from framehawk.frame import Frame
from framehawk.pipeline import passes
from framehawk.pipeline.engine import Engine
from framehawk.result import Result
from framehawk.settings import Settings

GPU_ENGINES = 3  # while one scans, another uploads and a third groups its hits

# Engines warm up one at a time. Side by side they would each compile the same kernels, and loading a
# network can synchronize the GPU, which breaks a graph that another engine is recording.
WARM_UP_CALLS = 2
_warming_up = threading.Lock()


class Engines:
    """Reads the model at once; further engines start when they are first used."""

    def __init__(self, settings: Settings, jobs: int = 1) -> None:
        self.settings = settings
        self._device = choose_device(settings.device)
        self.count = -(-GPU_ENGINES // jobs) if self._device == "gpu" else 1
        self._engines = {0: Engine(self._device)}
        self._calls: Counter[int] = Counter()
        with _warming_up:
            passes.load(self._engines[0], settings)

    def detect(self, number: int, frames: Sequence[Frame], spins: Sequence[float]) -> list[Result]:
        """One thread at a time for each engine `number`."""
        if self._calls[number] >= WARM_UP_CALLS:
            return passes.detect(self._engines[number], frames, self.settings, spins)
        with _warming_up:
            if number not in self._engines:
                self._engines[number] = Engine(self._device)
            self._calls[number] += 1
            return passes.detect(self._engines[number], frames, self.settings, spins)
