"""Boxes along a video, and how they overlap."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Boxes = NDArray[Any]  # xyxy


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


def iou(one: Boxes, other: Boxes) -> NDArray[Any]:
    """[row of one, row of other]."""
    shared = _shared(one, other)
    return np.asarray(shared / np.maximum(areas(one)[:, None] + areas(other) - shared, 1e-6))


def share_inside(inner: Boxes, outer: Boxes) -> NDArray[Any]:
    """[row of inner, row of outer]."""
    return np.asarray(_shared(inner, outer) / np.maximum(areas(inner), 1e-6)[:, None])


def areas(boxes: Boxes) -> NDArray[Any]:
    return np.asarray((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def _shared(one: Boxes, other: Boxes) -> NDArray[Any]:
    sides = np.maximum(
        np.minimum(one[:, None, 2:], other[:, 2:]) - np.maximum(one[:, None, :2], other[:, :2]), 0
    )
    return np.asarray(sides[..., 0] * sides[..., 1])
