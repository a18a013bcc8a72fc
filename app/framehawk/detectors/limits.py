"""Which object sizes a sliding-window detector looks for."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.errors import UsageError
from framehawk.project.specs import DetectorSpec
from framehawk.view import View

Size = tuple[int, int]


@dataclass(frozen=True)
class Search:
    """In pixels of the scanned image. A maximum of 0 means no limit."""

    scale_factor: float = 1.1
    min_wh: Size = (0, 0)
    max_wh: Size = (0, 0)

    def allows(self, windows_wh: NDArray[Any]) -> NDArray[np.bool_]:
        """Which levels to scan, given their windows: if none fits, that nearest to the minimum."""
        largest = self.max_wh if all(self.max_wh) else np.inf
        allowed = np.asarray(((windows_wh >= self.min_wh) & (windows_wh <= largest)).all(axis=1))
        if len(allowed) and not allowed.any():
            allowed[((windows_wh - self.min_wh) ** 2).sum(axis=1).argmin()] = True
        return allowed


def with_stretched_limits(spec: DetectorSpec, view: View) -> DetectorSpec:
    """The size limits count the source's pixels, and a detector counts square ones."""
    if view.stretch_xy == (1, 1) or not (spec.min_size or spec.max_size):
        return spec
    across, down = view.stretch_xy
    smallest, largest = (
        size and (round(size[0] * across), round(size[1] * down)) for size in (spec.min_size, spec.max_size)
    )
    return spec.changed(min_size=smallest, max_size=largest)


def size_limits(spec: DetectorSpec, window_wh: Size) -> tuple[Size, Size]:
    """The spec's limits, from the source's pixels to those of the scanned image."""
    smallest, largest = (
        (round(size[0] * spec.scale), round(size[1] * spec.scale)) if size else (0, 0)
        for size in (spec.min_size, spec.max_size)
    )
    if spec.max_size and (largest[0] < window_wh[0] or largest[1] < window_wh[1]):
        needed = max(window / limit for window, limit in zip(window_wh, spec.max_size, strict=True))
        raise UsageError(
            f"--max-size is below the detector's {window_wh[0]}x{window_wh[1]} window; "
            f"enlarge the frames with --scale {math.ceil(needed * 100) / 100:g} or more."
        )
    return smallest, largest
