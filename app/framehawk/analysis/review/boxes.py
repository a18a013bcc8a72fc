"""Boxes along a video."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.geometry import Boxes, overlaps


class FrameBoxes(NamedTuple):
    """At least one box. Each is in the pixels of its own frame, and a frame may have several."""

    frames: NDArray[np.int64]  # ascending
    xyxy: NDArray[np.float32]

    @classmethod
    def of(cls, by_frame: Mapping[int, Any]) -> Self:
        frames = sorted(by_frame)
        return cls(np.array(frames, np.int64), np.array([by_frame[frame] for frame in frames], np.float32))

    @property
    def first(self) -> int:
        return int(self.frames[0])

    @property
    def last(self) -> int:
        return int(self.frames[-1])

    def at(self, frame: int) -> NDArray[np.float32]:
        return self.xyxy[slice(*self.frames.searchsorted((frame, frame + 1)))]


def iou(one: Boxes, other: Boxes) -> float:
    return float(overlaps(one[None], other[None])[0].item())
