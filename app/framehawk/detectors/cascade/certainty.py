"""The sum of the last stage's votes for accepted windows: OpenCV's level weights.

A scan keeps only a bit for each window. The few that it accepts are weighed afterwards, on the CPU.
"""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.arithmetic import contrast_gain, inset_sum, tree_votes
from framehawk.detectors.cascade.cpu import HALF_BITS
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.tables import (
    END_TREE,
    FIRST_TREE,
    PITCH,
    PLANE,
    WINDOW_HEIGHT,
    WINDOW_WIDTH,
    Tables,
    TileShape,
    build_tables,
    real_sums,
)
from framehawk.devices.cpu import kernel
from framehawk.devices.lanes import store
from framehawk.devices.simd import LANES

ONE_WINDOW = TileShape(columns=1, rows=(1, 1), row_multiple=LANES)


class LastStage:
    def __init__(self, cascade: Cascade) -> None:
        self._cascade = replace(cascade, stages=cascade.stages[-1:])
        self._tables = build_tables(self._cascade, ONE_WINDOW, HALF_BITS)

    def sums(
        self, image: NDArray[np.uint8], factors: NDArray[np.float32], levels: Any, origins: Any
    ) -> NDArray[np.float64]:
        """Each window is given by its level, and by its x and y in that level."""
        totals = np.empty(len(levels), np.int64)
        for level in np.unique(levels):
            size_wh = np.rint(np.array(image.shape[::-1], np.float32) / factors[level]).astype(int).tolist()
            pixels = cv2.resize(image, size_wh, interpolation=cv2.INTER_LINEAR_EXACT)
            own = levels == level
            corner = origins[own].min(axis=0)
            right, bottom = origins[own].max(axis=0) + self._cascade.window_wh
            covered = pixels[corner[1] : bottom, corner[0] : right]
            integrals = cv2.integral3(covered, sdepth=cv2.CV_32S, sqdepth=cv2.CV_32S)
            totals[own] = _vote(*integrals, origins[own] - corner, self._tables)
        return real_sums(self._cascade, totals)


@kernel
def _vote(sums: Any, squares: Any, tilted: Any, origins: Any, tables: Tables) -> NDArray[np.int64]:
    """Each window becomes a tile of its own, of which only the first lane counts."""
    traits, layout = tables.traits, tables.layouts[0]
    integral = np.zeros(2 * layout[PLANE] + LANES, np.int32)
    tile_squares = np.zeros(layout[PLANE] + LANES, np.int32)
    totals = np.empty(len(origins) + LANES, np.int64)
    for index in range(len(origins)):
        left, top = origins[index, 0], origins[index, 1]
        for y in range(traits[WINDOW_HEIGHT] + 1):
            for x in range(traits[WINDOW_WIDTH] + 1):
                at = y * layout[PITCH] + x
                integral[at] = sums[top + y, left + x]
                integral[layout[PLANE] + at] = tilted[top + y, left + x]
                tile_squares[at] = squares[top + y, left + x]
        gain = contrast_gain(inset_sum(integral, 0, layout), inset_sum(tile_squares, 0, layout), traits)
        total = tree_votes(
            integral, 0, gain,
            traits, tables.pairs[0], HALF_BITS, tables.weights, tables.votes, tables.codes,
            tables.stages[0, FIRST_TREE], tables.stages[0, END_TREE], 1,
        )  # fmt: skip
        store(totals, index, total)
    return totals[: len(origins)]
