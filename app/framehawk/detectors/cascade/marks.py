"""What a scan leaves behind on either device, and how that becomes boxes.

A scan marks windows with bits, so no buffer can overflow and the order of boxes is fixed.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.arithmetic import ONE, skippers
from framehawk.detectors.cascade.plan import COLUMNS, IMAGE, LEVEL, ROWS, STEP, Plan, X, Y
from framehawk.devices.cpu import inline, kernel, lowest_bit

FAILED, ACCEPTED = range(2)
PASSED, FLAT = range(2)


class Marks(NamedTuple):
    bits: NDArray[Any]  # [tile, FAILED the first stage or ACCEPTED by all, row]: a bit a window
    counts: NDArray[np.int32]  # [tile, PASSED or FLAT]: how many windows


def marked_boxes(marks: Marks, plan: Plan, window_wh: tuple[int, int]) -> tuple[Any, Any, Any]:
    """The x, y, width and height of each window that OpenCV accepts, and its image's number.

    Also, for each image, the share of its windows that were too flat to scan.
    """
    return _collect(marks.bits, marks.counts, plan.tiles, plan.factors, plan.images, window_wh)


def marked_origins(marks: Marks, plan: Plan) -> tuple[Any, Any]:
    """For the windows of `marked_boxes`, each one's level, and its x and y in that level."""
    tiles = plan.tiles.copy()
    tiles[:, IMAGE] = tiles[:, LEVEL]  # as if each level were an image of its own, and not shrunk
    windows, levels, _ = _collect(*marks, tiles, np.ones_like(plan.factors), len(plan.factors), (0, 0))
    return levels, windows[:, :2]


@kernel
def _collect(
    bits: Any, counts: Any, tiles: Any, factors: Any, image_count: int, window_wh: tuple[int, int]
) -> tuple[Any, Any, Any]:
    boxes = np.empty((counts[:, PASSED].sum(), 4), np.int32)
    images = np.empty(len(boxes), np.int32)
    flat = np.zeros(image_count)
    found = windows = 0
    for index in range(len(tiles)):
        tile = tiles[index]
        flat[tile[IMAGE]] += counts[index, FLAT]
        windows += tile[COLUMNS] * tile[ROWS]
        if counts[index, PASSED] == 0:
            continue
        factor = factors[tile[LEVEL]]
        for row in range(tile[ROWS]):
            accepted = np.uint64(bits[index, ACCEPTED, row])
            if accepted:
                accepted &= ~_skipped(bits, tiles, index, row)
            while accepted:
                x = tile[X] + lowest_bit(accepted) * tile[STEP]
                y = tile[Y] + row * tile[STEP]
                for field, length in enumerate((x, y, window_wh[0], window_wh[1])):
                    boxes[found, field] = np.rint(np.float32(length) * factor)
                images[found] = tile[IMAGE]
                found += 1
                accepted &= accepted - ONE
    return boxes[:found], images[:found], flat * (image_count / max(windows, 1))


@inline
def _skipped(bits: Any, tiles: Any, index: int, row: int) -> Any:
    """The windows of a tile's row that OpenCV skips, followed from the level's left edge."""
    leftmost = index
    while tiles[leftmost, X] > 0:
        leftmost -= 1
    skipped = skips_first = np.uint64(0)
    for tile in range(leftmost, index + 1):
        skipping = skippers(np.uint64(bits[tile, FAILED, row]) & ~skips_first)
        skipped = skipping << ONE | skips_first
        skips_first = skipping >> np.uint64(tiles[tile, COLUMNS] - 1)
    return skipped
