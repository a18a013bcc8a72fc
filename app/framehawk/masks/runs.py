"""Finds the runs of pixels that lie inside small masks, without enlarging the masks.

Along a row or a column, an upright mask's value is linear from one cell to the next. If both ends of such a
stretch are on one side of the cut, all of it is, so most pixels are never looked at.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.devices.cpu import inline, kernel
from framehawk.masks import CUT

OWNER, LEFT, TOP, RIGHT, BOTTOM, RUN_COLUMNS = range(6)
COCO_BITS, COCO_MORE, COCO_SIGN, COCO_FIRST_LETTER = 5, 0x20, 0x10, 48
MOST_LETTERS = 8  # for one length


@inline
def _cell(mask: Any, x: int, y: int) -> float:
    return float(mask[y, x]) if 0 <= x < mask.shape[1] and 0 <= y < mask.shape[0] else 0.0


@inline
def _is_inside(mask: Any, u: float, v: float) -> bool:
    x, y = math.floor(u), math.floor(v)
    upper = _cell(mask, x, y) + (_cell(mask, x + 1, y) - _cell(mask, x, y)) * (u - x)
    lower = _cell(mask, x, y + 1) + (_cell(mask, x + 1, y + 1) - _cell(mask, x, y + 1)) * (u - x)
    return upper + (lower - upper) * (v - y) > CUT


@inline
def _next_change(mask: Any, line: Any, step: int, end: int, is_inside: bool) -> int:
    """`line` is the place in the mask of pixel 0, and the way to the next pixel."""
    u, v, du, dv = line
    while step < end and _is_inside(mask, u + du * step, v + dv * step) == is_inside:
        if min(du, dv) == 0 < max(du, dv):
            start = u if du else v
            last = min(int((math.floor(start + (du + dv) * step) + 1 - start) / (du + dv)), end - 1)
            if last > step and _is_inside(mask, u + du * last, v + dv * last) == is_inside:
                step = last
        step += 1
    return step


@kernel
def runs_of(values: Any, shapes: Any, areas: Any, to_cells: Any, downwards: bool) -> NDArray[np.int32]:
    """A row for each run, in order. `values` are all masks' cells, and `to_cells` maps a pixel to them."""
    runs, count, offset = np.empty((1024, RUN_COLUMNS), np.int32), 0, 0
    along, across = int(downwards), int(not downwards)
    for owner in range(len(shapes)):
        height, width = shapes[owner, 0], shapes[owner, 1]
        mask = values[offset : offset + height * width].reshape(height, width)
        offset += height * width
        matrix, step_end = to_cells[owner], areas[owner, 2 + along]
        for place in range(areas[owner, across], areas[owner, 2 + across]):
            u, v = matrix[0, across] * place + matrix[0, 2], matrix[1, across] * place + matrix[1, 2]
            line = u, v, matrix[0, along], matrix[1, along]
            start, is_inside = areas[owner, along], False
            while start < step_end:
                end = _next_change(mask, line, start, step_end, is_inside)
                if is_inside:
                    if count == len(runs):
                        runs = np.concatenate((runs, runs))
                    run = runs[count]
                    run[OWNER], run[LEFT + along], run[RIGHT + along] = owner, start, end
                    run[LEFT + across], run[RIGHT + across] = place, place + 1
                    count += 1
                start, is_inside = end, not is_inside
    return runs[:count]


@kernel
def fill(patch: Any, runs: Any, left: int, top: int) -> None:
    for run in runs:
        for x in range(run[LEFT], run[RIGHT]):
            patch[run[TOP] - top, x - left] = True


@kernel
def coco_letters(runs: Any, count: int, width: int, height: int) -> NDArray[np.uint8]:
    """COCO's compressed encoding of downward runs: a line of text for each of `count` masks."""
    letters, written, at = np.empty(MOST_LETTERS * 2 * (len(runs) + count), np.uint8), 0, 0
    edges = np.zeros(2 * len(runs) + 2, np.int64)
    for owner in range(count):
        used = 1
        while at < len(runs) and runs[at, OWNER] == owner:
            start = np.int64(runs[at, LEFT]) * height + runs[at, TOP]
            if used == 1 or edges[used - 1] != start:  # else it goes on from the foot of the last column
                edges[used] = start
                used += 2
            edges[used - 1] = start + runs[at, BOTTOM] - runs[at, TOP]
            at += 1
        if edges[used - 1] < width * height:
            edges[used] = width * height
            used += 1
        for number in range(used - 1):
            rest = edges[number + 1] - edges[number]
            if number > 2:
                rest -= edges[number - 1] - edges[number - 2]
            has_more = True
            while has_more:
                bits, rest = rest & (COCO_MORE - 1), rest >> COCO_BITS
                has_more = rest != (-1 if bits & COCO_SIGN else 0)
                letters[written] = COCO_FIRST_LETTER + bits + (COCO_MORE if has_more else 0)
                written += 1
        letters[written] = ord("\n")
        written += 1
    return letters[:written]
