"""Tells where one shot ends and the next begins, from a few grey values of each frame.

A cut that is missed only leaves a cover standing for a moment, while a false one ends the bridging of
gaps. So a flash, a fade and a fast pan must not count.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.frame import Picture

THUMBNAIL_WH = (16, 9)
THUMBNAIL_BYTES = THUMBNAIL_WH[0] * THUMBNAIL_WH[1]
SAMPLES_ACROSS = 96
LEAST_CHANGE = 10.0  # grey levels, on average
SUDDEN = 3.0  # times the change of the frame before
MOST_LIKENESS = 0.7  # as a correlation, which a change of light leaves alone


def thumbnail_of(picture: Picture) -> bytes:
    step = 2 * max(max(picture.size_wh) // (2 * SAMPLES_ACROSS), 1)
    return cv2.resize(picture.thinned(step)[0], THUMBNAIL_WH, interpolation=cv2.INTER_AREA).tobytes()


class Cuts:
    def __init__(self) -> None:
        self._last: NDArray[np.float32] | None = None
        self._last_change = 0.0

    def lies_before(self, thumbnail: bytes | None) -> bool:
        """Ask it of each frame in turn. A blank frame tells nothing, so those around it are compared."""
        if thumbnail is None or max(thumbnail) - min(thumbnail) < LEAST_CHANGE:
            return False
        before, after = self._last, np.frombuffer(thumbnail, np.uint8).astype(np.float32)
        self._last = after
        if before is None:
            return False
        change = float(np.abs(after - before).sum()) / THUMBNAIL_BYTES
        usual, self._last_change = self._last_change, change
        is_sudden = change >= max(LEAST_CHANGE, SUDDEN * usual)
        return bool(is_sudden and np.corrcoef(before, after)[0, 1] < MOST_LIKENESS)
