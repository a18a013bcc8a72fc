"""What the pipeline hands out for one frame."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.frame import Frame
from framehawk.view import View


@dataclass(frozen=True)
class Timings:
    """Seconds spent on one frame. `preprocess` includes the upload to a GPU."""

    decode: float = 0.0
    preprocess: float = 0.0
    detect: float = 0.0


class LineCount(NamedTuple):
    """Crossings so far. Inward is to the right, seen from the first point: down, for a line to the right."""

    xyxy: tuple[float, ...]
    inward: int
    outward: int


class Crossing(NamedTuple):
    row: int  # in the frame's detections
    line: int  # in `Counts.lines`
    direction: Literal["in", "out"]


class ZoneCount(NamedTuple):
    """`visits` and the dwell times, in seconds, cover everything so far, the present visitors too."""

    corners: tuple[float, ...]  # x, y, x, y, ...
    occupancy: int
    visits: int
    total_dwell: float
    longest_dwell: float
    dwell: dict[int, float]  # of the tracked objects now inside, by row in the frame's detections

    @property
    def mean_dwell(self) -> float:
        return self.total_dwell / max(self.visits, 1)


class Counts(NamedTuple):
    tracks: int  # distinct ones so far
    lines: tuple[LineCount, ...] = ()
    zones: tuple[ZoneCount, ...] = ()
    crossings: tuple[Crossing, ...] = ()  # those completed in this frame


@dataclass(frozen=True)
class Result:
    frame: Frame
    detections: Detections  # in pixels of the upright source frame
    device: str  # the one that did the work
    timings: Timings
    view: View
    too_flat: bool = False  # nothing was found, and the frame has too little contrast to tell
    seen: NDArray[np.uint8] | None = None  # on request, the detector's first image: grey or BGR
    counts: Counts | None = None  # when tracking; a `tracker_id` of -1 is an object without an id yet
    suspects: NDArray[np.float32] | None = None  # xyxy of what must be hidden besides the detections
    covers: NDArray[np.int32] | None = None  # xyxy of what has been hidden in `frame` and `seen`
    doubt: str | None = None  # when anonymizing, why a person should check this frame
