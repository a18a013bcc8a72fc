"""Where objects spent their time."""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.anchors import anchor_points
from framehawk.record import NO_ID, Record

CELLS = 192  # across and down, whatever the frame's size
PENDING_FRAMES = 256  # are added at once


class Heat:
    """Seconds for each cell of the frame, so that the frame rate makes no difference."""

    def __init__(self, anchor: str | None) -> None:
        self._anchor = anchor
        self._grid = np.zeros(CELLS * CELLS)
        self._pending: list[tuple[NDArray[np.float32], tuple[float, ...]]] = []

    def add(self, record: Record, seconds: float) -> None:
        found = record.detections
        if len(found):
            points = anchor_points(found, self._anchor)
            if found.tracker_id is not None:  # or a post that looks like a person would be the hottest spot
                points = points[found.tracker_id != NO_ID]
            self._pending.append((points, (*record.size_wh, seconds)))
            if len(self._pending) == PENDING_FRAMES:
                self._settle()

    def packed(self) -> bytes:
        self._settle()
        return zlib.compress(self._grid.astype("<f4").tobytes())

    def _settle(self) -> None:
        if not self._pending:
            return
        points, frames = zip(*self._pending, strict=True)
        facts = np.repeat(frames, list(map(len, points)), axis=0)
        x, y = np.clip(np.concatenate(points) / facts[:, :2] * CELLS, 0, CELLS - 1).astype(int).T
        self._grid += np.bincount(y * CELLS + x, facts[:, 2], len(self._grid))
        self._pending.clear()


def total_heat(packed: Iterable[bytes]) -> NDArray[np.float32]:
    grid = np.zeros((CELLS, CELLS), np.float32)
    for each in packed:
        grid += np.frombuffer(zlib.decompress(each), "<f4").reshape(grid.shape)
    return grid
