"""Decides which windows are scanned, exactly as OpenCV does, and deals them into tiles."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.tables import TileShape
from framehawk.detectors.limits import Search, Size
from framehawk.devices.cpu import kernel
from framehawk.devices.stand_in import interpret
from framehawk.errors import UsageError
from framehawk.preprocess.sampling import pyramid_taps

MAX_LEVELS = 10_000
STRIPE_ORIGINS = 32

# The columns of `Plan.tiles`. X and Y are the first window's origin in the level, and X_TAP and
# Y_TAP index the taps of that pixel.
IMAGE, LEVEL, X, Y, COLUMNS, ROWS, STEP, X_TAP, Y_TAP = range(9)
TILE_FIELDS = 9


@dataclass(frozen=True, eq=False)
class Plan:
    factors: NDArray[np.float32]
    taps: NDArray[np.int32]
    tiles: NDArray[np.int32]  # each band of a level from left to right
    images: int

    @cached_property
    def windows(self) -> int:
        return int((self.tiles[:, COLUMNS] * self.tiles[:, ROWS]).sum())


def level_factors(window_wh: Size, image_wh: Size, search: Search) -> NDArray[np.float32]:
    """How much each pyramid level shrinks the image."""
    fitting = []
    factor = 1.0
    while round(window_wh[0] * factor) <= image_wh[0] and round(window_wh[1] * factor) <= image_wh[1]:
        fitting.append(factor)
        factor *= search.scale_factor
        if len(fitting) > MAX_LEVELS:
            raise UsageError(
                f"A scale factor of {search.scale_factor} gives over {MAX_LEVELS} levels; use a larger one."
            )
    factors = np.array(fitting, np.float32)
    windows = np.rint(factors[:, None] * np.array(window_wh, np.float32))
    chosen: NDArray[np.float32] = factors[search.allows(windows)]
    return chosen


@lru_cache(maxsize=16)
def make_plan(window_wh: Size, images_shape: tuple[int, int, int], search: Search, shape: TileShape) -> Plan:
    """The scan of a stack of grey images whose shape is (count, height, width)."""
    count, height, width = images_shape
    factors = level_factors(window_wh, (width, height), search)
    widths, heights = _level_sizes((width, height), factors)
    taps = pyramid_taps((width, height), widths, heights)
    tiles = _deal_tiles(factors, widths, heights, window_wh, count, shape.columns, shape.rows)
    return Plan(factors, taps, tiles, count)


def scanned_levels(window_wh: Size, image_wh: Size, search: Search) -> list[tuple[int, ...]]:
    """Each level's width and height, its columns and rows of windows, and their step. It needs no kernel."""
    factors = level_factors(window_wh, image_wh, search)
    widths, heights = _level_sizes(image_wh, factors)
    whole = max(image_wh)
    tiles = interpret(_deal_tiles, factors, widths, heights, window_wh, 1, whole, (whole, whole))
    return [(widths[tile[LEVEL]], heights[tile[LEVEL]], *tile[[COLUMNS, ROWS, STEP]]) for tile in tiles]


def _level_sizes(image_wh: Size, factors: NDArray[np.float32]) -> list[NDArray[np.int64]]:
    return [np.rint(np.float32(side) / factors).astype(np.int64) for side in image_wh]


@kernel
def _deal_tiles(
    factors: NDArray[np.float32],
    widths: NDArray[np.int64],
    heights: NDArray[np.int64],
    window_wh: Size,
    images: int,
    tile_columns: int,
    tile_rows: Size,
) -> NDArray[np.int32]:
    fields = []
    # Coarse levels hold the slowest tiles, so they go first.
    for level in range(len(factors) - 1, -1, -1):
        step = 1 if factors[level] >= 2 else 2
        across = widths[level] - window_wh[0] + 1
        down = heights[level] - window_wh[1] + 1
        if across <= 0 or down <= 0:
            continue
        # OpenCV deals rows to stripes, and never scans a last row that lies beyond them.
        stripes = -((widths[0] - window_wh[0] + 1) // -STRIPE_ORIGINS)
        columns = -(across // -step)
        rows = min(-(down // -step), stripes * max(-(down // step // -stripes), 1))
        band = tile_rows[step - 1]
        x_taps = heights.sum() + widths[:level].sum()
        y_taps = heights[:level].sum()
        for image in range(images):
            for row in range(0, rows, band):
                for column in range(0, columns, tile_columns):
                    x, y = column * step, row * step
                    extent = min(columns - column, tile_columns), min(rows - row, band)
                    fields.append((image, level, x, y, extent[0], extent[1], step, x_taps + x, y_taps + y))
    tiles = np.empty((len(fields), TILE_FIELDS), np.int32)
    for index, tile in enumerate(fields):
        for field in range(TILE_FIELDS):
            tiles[index, field] = tile[field]
    return tiles
