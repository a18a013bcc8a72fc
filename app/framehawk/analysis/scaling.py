"""Covers, lines and zones are measured on a source's first frame, and follow it when its size changes."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from framehawk.detections import Detections
from framehawk.project.shapes import Coordinates
from framehawk.record import Counts


class Scaling(NamedTuple):
    """The factors from pixels of the first frame to those of another."""

    x: float = 1.0
    y: float = 1.0

    @classmethod
    def between(cls, first_wh: tuple[int, int], size_wh: tuple[int, int]) -> "Scaling":
        return cls(size_wh[0] / first_wh[0], size_wh[1] / first_wh[1])

    @property
    def xyxy(self) -> tuple[float, ...]:
        return (*self, *self)

    def shape(self, shape: Coordinates) -> Coordinates:
        return tuple(number * factor for number, factor in zip(shape, cycle(self)))

    def counts(self, counts: Counts) -> Counts:
        return counts._replace(
            lines=tuple(line._replace(xyxy=self.shape(line.xyxy)) for line in counts.lines),
            zones=tuple(zone._replace(corners=self.shape(zone.corners)) for zone in counts.zones),
        )


def on_first_frame(found: Detections, size_wh: tuple[int, int], first_wh: tuple[int, int]) -> Detections:
    """Tracks and shapes are kept in its pixels, so that they carry on when the source changes its size."""
    if size_wh == first_wh:
        return found
    return found.changed(
        xyxy=np.divide(found.xyxy, Scaling.between(first_wh, size_wh).xyxy, dtype=np.float32)
    )
