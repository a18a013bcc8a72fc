"""How one GPU block builds the integral images of its tile. All its threads call these together."""

from typing import Any

import numpy as np

from framehawk.detectors.cascade.arithmetic import inset_sum
from framehawk.detectors.cascade.plan import COLUMNS, ROWS, STEP, X_TAP, Y_TAP
from framehawk.detectors.cascade.tables import (
    HAS_TILTED,
    IS_LBP,
    ODD_COLUMNS,
    PITCH,
    PLANE,
    WINDOW_HEIGHT,
    WINDOW_WIDTH,
    column_offset,
)
from framehawk.devices.gpu import WARP, WARP_BITS, jit
from framehawk.preprocess.sampling import sample

ROWS_AT_ONCE = 4


def build_integrals(
    image: Any,
    taps: Any,
    tile: Any,
    traits: Any,
    layout: Any,
    integral: Any,
    pixels: Any,
    first_pixel: Any,
    squares: Any,
) -> None:
    """Fill `integral` and, for Haar, each window's entry of `squares`.

    The integral of squares is needed just once per window, so it takes the same room first.
    """
    thread = np.int32(jit.threadIdx.x)
    lane = thread & (WARP - 1)
    warps = np.int32(jit.blockDim.x) >> WARP_BITS
    step = tile[STEP]
    width = (tile[COLUMNS] - 1) * step + traits[WINDOW_WIDTH]
    height = (tile[ROWS] - 1) * step + traits[WINDOW_HEIGHT]
    y_taps = tile[Y_TAP]
    for x in range(lane, width, WARP):
        x_tap = taps[tile[X_TAP] + x]
        for top in range((thread >> WARP_BITS) * ROWS_AT_ONCE, height, warps * ROWS_AT_ONCE):
            for below in jit.range(ROWS_AT_ONCE, unroll=True):  # no branch, so their loads overlap
                y = min(top + below, height - 1)
                pixels[first_pixel + y * width + x] = np.uint8(sample(image, x_tap, taps[y_taps + y]))
    jit.syncthreads()

    if not traits[IS_LBP]:
        _integrate(pixels, first_pixel, True, width, height, step, layout, integral)
        if lane < tile[COLUMNS]:
            for row in range(thread >> WARP_BITS, tile[ROWS], warps):
                squares[row * WARP + lane] = inset_sum(integral, row * step * layout[PITCH] + lane, layout)
        jit.syncthreads()
    _integrate(pixels, first_pixel, False, width, height, step, layout, integral)
    if traits[HAS_TILTED]:
        _add_diagonals(integral, -1, width, height, step, layout)
        _add_diagonals(integral, 1, width, height, step, layout)


def _integrate(
    pixels: Any,
    first_pixel: Any,
    squared: Any,
    width: Any,
    height: Any,
    step: Any,
    layout: Any,
    integral: Any,
) -> None:
    """A thread sums down each column, and then a thread along each row."""
    pitch = layout[PITCH]
    odd_columns = layout[ODD_COLUMNS]
    for x in range(np.int32(jit.threadIdx.x), width + 1, np.int32(jit.blockDim.x)):
        column = column_offset(x, step, odd_columns)
        source = first_pixel + max(x - 1, 0)
        total = np.int32(0)
        integral[column] = 0
        upcoming = np.int32(pixels[source])
        for y in range(1, height + 1):  # the load runs a row ahead, as it cannot pass the store
            pixel = upcoming if x > 0 else np.int32(0)
            upcoming = np.int32(pixels[source + min(y, height - 1) * width])
            total += pixel * pixel if squared else pixel
            integral[y * pitch + column] = total
    jit.syncthreads()
    # Two columns at a time, which at step 2 lie in the two halves of the row.
    stride = 3 - step
    odd = column_offset(1, step, odd_columns)
    for y in range(np.int32(jit.threadIdx.x) + 1, height + 1, np.int32(jit.blockDim.x)):
        total = np.int32(0)
        for pair in range((width + 1) >> 1):
            even = y * pitch + pair * stride
            before = total + integral[even]
            total = before + integral[even + odd]
            integral[even] = before
            integral[even + odd] = total
        if width & 1 == 0:
            integral[y * pitch + (width >> 1) * stride] += total
    jit.syncthreads()


def _add_diagonals(integral: Any, direction: Any, width: Any, height: Any, step: Any, layout: Any) -> None:
    """Half of the tilted integral, with a thread for each diagonal: first leftward, then rightward.

    The triangle above a point is the sum of the row prefixes along its right edge, less those
    along its left edge. Where a diagonal starts does not matter, as that cancels among the four
    corners of a feature.
    """
    pitch = layout[PITCH]
    odd_columns = layout[ODD_COLUMNS]
    plane = layout[PLANE]
    for diagonal in range(np.int32(jit.threadIdx.x), width + height + 1, np.int32(jit.blockDim.x)):
        y = max(diagonal - width, 0)
        x = diagonal - y if direction < 0 else width - (diagonal - y)
        total = 0
        while y <= height and x >= 0 and x <= width:
            here = plane + y * pitch + column_offset(x, step, odd_columns)
            integral[here] = total if direction < 0 else integral[here] - total
            edge = min(x, x + direction)
            x += direction
            y += 1
            if y <= height and edge >= 0:
                prefix = y * pitch + column_offset(edge, step, odd_columns)
                total += integral[prefix] - integral[prefix - pitch]
    jit.syncthreads()
