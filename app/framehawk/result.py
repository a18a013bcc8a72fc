"""What the pipeline hands out for one frame."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Result:
    frame: Frame
    detections: Detections  # in pixels of the upright source frame
    device: str  # the one that did the work
    timings: Timings
    view: View
    too_flat: bool = False  # nothing was found, and the frame has too little contrast to tell
    seen: NDArray[np.uint8] | None = None  # on request, the detector's first image: grey or BGR
