"""The engines of a headless run, which last from one input to the next."""

import math
import threading
from collections.abc import Sequence
from time import perf_counter

from framehawk.devices import choose_device
from framehawk.devices.base import recording_lock
from framehawk.frame import Frame
from framehawk.pipeline import passes
from framehawk.pipeline.engine import Engine
from framehawk.result import Result
from framehawk.settings import Settings

GPU_ENGINES = 3  # while one scans, another uploads and a third groups its hits
ALONE_SECONDS = 0.25  # a shorter run would not repay the start of further engines

# Quick frames go several to a pass, as handing each from thread to thread would cost more than its scan.
SINGLE_FRAMES = 32  # at the start
PASS_SECONDS = 0.016
PASS_FRAMES = 8
PASS_PIXELS = 2**23

# Engines warm up one at a time. Side by side they would each compile the same kernels, and loading a
# network can synchronize the GPU, which breaks a graph that another engine is recording.
WARM_UP_CALLS = 2
_warming_up = threading.Lock()


class Engines:
    """Reads the model at once. It starts with one engine, and `add` brings it up to `most`."""

    def __init__(self, settings: Settings, jobs: int = 1) -> None:
        self.settings = settings
        self._device = choose_device(settings.device)
        self.most = -(-GPU_ENGINES // jobs) if self._device == "gpu" else 1
        self._engines = [Engine(self._device)]
        self._calls = 0
        self._worked = 0.0  # seconds
        self._quickest: dict[tuple[int, int], float] = {}  # seconds for a frame of the latest size
        with _warming_up:
            passes.load(self._engines[0], settings)

    def __len__(self) -> int:
        return len(self._engines)

    @property
    def wants_another(self) -> bool:
        return len(self) < self.most and self._worked > ALONE_SECONDS

    def add(self, frames: Sequence[Frame], spins: Sequence[float]) -> None:
        """Warm up one more engine on these frames. The others may work meanwhile."""
        with _warming_up, recording_lock():
            try:
                engine = Engine(self._device)
                for _ in range(WARM_UP_CALLS):
                    passes.detect(engine, frames, self.settings, spins)
            except Exception:  # such as no room on the card; a fault of the work is met by the others too
                self.most = len(self)
            else:
                self._engines.append(engine)

    def frames_per_pass(self, size_wh: tuple[int, int]) -> int:
        """A network's scores shift with the size of its batch, so only the user may choose that."""
        if self.settings.uses("model") or self._calls < SINGLE_FRAMES:
            return self.settings.batch
        seconds = self._quickest.get(size_wh, math.inf)
        fitting = min(PASS_SECONDS / seconds, PASS_PIXELS / math.prod(size_wh), PASS_FRAMES)
        # Powers of two, as every change makes the engines lay out their buffers anew.
        return max(1 << int(math.log2(max(fitting, 1))), self.settings.batch)

    def detect(self, number: int, frames: Sequence[Frame], spins: Sequence[float]) -> list[Result]:
        """One thread at a time for each engine `number`."""
        self._calls += 1
        if self._calls <= WARM_UP_CALLS:
            with _warming_up:
                return passes.detect(self._engines[number], frames, self.settings, spins)
        started = perf_counter()
        results = passes.detect(self._engines[number], frames, self.settings, spins)
        seconds, size_wh = perf_counter() - started, frames[0].picture.size_wh
        self._worked += seconds
        self._quickest = {size_wh: min(seconds / len(frames), self._quickest.get(size_wh, math.inf))}
        return results
