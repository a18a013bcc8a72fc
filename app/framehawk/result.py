"""A frame and its record."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.frame import Frame
from framehawk.record import Counts, Record, Timings
from framehawk.view import View


class Seen(NamedTuple):
    """The first detector's first image, grey or BGR, and how it lies on the frame."""

    pixels: NDArray[np.uint8]
    view: View


class Result(NamedTuple):
    frame: Frame
    record: Record
    seen: Seen | None = None  # on request

    @property
    def detections(self) -> Detections:
        return self.record.detections

    @property
    def counts(self) -> Counts | None:
        return self.record.counts

    @property
    def device(self) -> str:
        return self.record.device

    @property
    def timings(self) -> Timings:
        return self.record.timings
