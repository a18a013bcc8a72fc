"""Paints all of a frame's covers in one call, as each return to Python costs more than a face.

A cover is cut into a few cells, and painted from their means alone, so that no filter can bring back more
than those. Its outline is a list of spans for each row of pixels.
"""

import math
from typing import Any

import numpy as np

from framehawk.covers import Outline
from framehawk.devices.cpu import inline, kernel
from framehawk.devices.stand_in import until_compiled
from framehawk.masks import CUT

# The rows of the table, which has a column for each cover. Positions are pixels of the frame.
LEFT, TOP, RIGHT, BOTTOM, INSET_X, INSET_Y, CELL, OUTLINE, MASK_START, MASK_ROWS, MASK_COLUMNS = range(11)
STYLES = ("mosaic", "blur", "fill")
MOSAIC, BLUR, FILL = range(3)
OVAL, MASK = int(Outline.OVAL), int(Outline.MASK)
CELL_SAMPLES = 8  # a side; a mean of all pixels looks the same, and takes far longer
ONE = 256  # as a weight
FEW_PIXELS = 2**17  # plain Python paints them in under a second


@kernel
def _samples(length: int, cells: int) -> Any:
    """For each cell, the pixels that stand for it."""
    count = cells * CELL_SAMPLES
    return ((np.arange(count) + 0.5) * length / count).astype(np.uint32).reshape(cells, CELL_SAMPLES)


@kernel
def _cell_means(region: Any, rows: int, columns: int) -> Any:
    height, width, channels = region.shape
    means, ys, xs = np.empty((rows, columns, channels)), _samples(height, rows), _samples(width, columns)
    for row, column, channel in np.ndindex(means.shape):
        total = 0
        for down in range(CELL_SAMPLES):
            for across in range(CELL_SAMPLES):
                total += int(region[ys[row, down], xs[column, across], channel])
        means[row, column, channel] = total / CELL_SAMPLES**2
    return means


@inline
def _neighbours(pixel: int, length: int, cells: int, style: int) -> tuple[int, int, float]:
    """The two cells that a pixel is mixed from, and the share of the second."""
    place = (pixel + 0.5) * cells / length
    if style != BLUR:
        return int(place), int(place), 0.0
    first = math.floor(place - 0.5)
    share = place - 0.5 - first
    return max(first, 0), min(first + 1, cells - 1), share * share * (3 - 2 * share)


@inline
def _mixed(first: Any, second: Any, share: float) -> Any:
    return np.float64(first) * (1 - share) + np.float64(second) * share


@kernel
def _spread(means: Any, style: int, lines: Any) -> None:
    """Each row of cells over a row of pixels."""
    rows, columns, channels = means.shape
    width = lines.shape[1] // channels
    for x in range(width):
        first, second, share = _neighbours(x, width, columns, style)
        for row in range(rows):
            for channel in range(channels):
                value = _mixed(means[row, first, channel], means[row, second, channel], share)
                lines[row, x * channels + channel] = int(value + 0.5)


@inline
def _blend(upper: Any, lower: Any, weight: Any, target: Any) -> None:
    for x in range(len(target)):
        target[x] = np.uint16(upper[x] * np.uint16(ONE - weight) + lower[x] * weight) >> 8


@inline
def _raise_to_row(profile: Any, mask: Any, place: float) -> None:
    """`place` counts the mask's rows from the centre of the first."""
    place = min(max(place, 0.0), len(mask) - 1.0)
    upper, lower, share = mask[int(place)], mask[min(int(place) + 1, len(mask) - 1)], place - int(place)
    for column in range(len(profile)):
        profile[column] = max(profile[column], _mixed(upper[column], lower[column], share))


@inline
def _mask_spans(cover: Any, masks: Any, y: float, profile: Any, spans: Any) -> int:
    """Where the mask passes `CUT` within the inset above or below `y`, widened by the inset."""
    start, rows, columns = int(cover[MASK_START]), int(cover[MASK_ROWS]), int(cover[MASK_COLUMNS])
    mask, profile = masks[start : start + rows * columns].reshape(rows, columns), profile[:columns]
    inset_x, inset_y = cover[INSET_X], cover[INSET_Y]
    cell_width = (cover[RIGHT] - cover[LEFT] - 2 * inset_x) / columns
    cell_height = (cover[BOTTOM] - cover[TOP] - 2 * inset_y) / rows
    lowest = min((y - cover[TOP]) / cell_height - 0.5, rows - 1.0)
    place = max((y - cover[TOP] - 2 * inset_y) / cell_height - 0.5, -1.0)
    profile[:] = 0
    if place < lowest:
        _raise_to_row(profile, mask, place)
        for row in range(math.floor(place) + 1, math.ceil(lowest)):
            for column in range(columns):
                profile[column] = max(profile[column], mask[row, column])
    _raise_to_row(profile, mask, lowest)
    count = 0
    for column in range(columns + 1):
        before, after = profile[max(column - 1, 0)], profile[min(column, columns - 1)]
        was_inside, is_inside = column > 0 and before > CUT, column < columns and after > CUT
        if was_inside != is_inside:
            edge = column + ((CUT - before) / (after - before) - 0.5 if 0 < column < columns else 0.0)
            spans[count] = cover[LEFT] + edge * cell_width + (2 * inset_x if was_inside else 0.0)
            count += 1
    return count


@inline
def _spans(cover: Any, masks: Any, y: float, profile: Any, spans: Any) -> int:
    """Writes the starts and ends of the outline at that height, and gives how many there are."""
    if cover[OUTLINE] == MASK:
        return _mask_spans(cover, masks, y, profile, spans)
    half = (cover[RIGHT] - cover[LEFT]) / 2
    centre = cover[LEFT] + half
    if cover[OUTLINE] == OVAL:
        off_centre = 2 * (y - cover[TOP]) / (cover[BOTTOM] - cover[TOP]) - 1
        half *= math.sqrt(max(1 - off_centre * off_centre, 0.0))
    spans[0], spans[1] = centre - half, centre + half
    return 2 if half > 0 else 0


def _are_small(_planes: Any, _step: int, covers: Any, *_: Any) -> bool:
    return bool(((covers[RIGHT] - covers[LEFT]) @ (covers[BOTTOM] - covers[TOP])) <= FEW_PIXELS)


@until_compiled(is_quick=_are_small)
@kernel
def paint(planes: Any, step: int, covers: Any, masks: Any, style: int, fill: int) -> None:
    """`planes` is [plane, y, x, channel], and has a pixel for every `step` of the frame's."""
    count, plane_height, plane_width, channels = planes.shape
    pixels = planes.reshape(count, plane_height, plane_width * channels)
    # A coarser cover must never be the one painted over.
    for number in np.argsort(covers[CELL], kind="mergesort"):
        cover = covers[:, number].copy()
        left, right = max(math.floor(cover[LEFT] / step), 0), min(math.ceil(cover[RIGHT] / step), plane_width)
        top, bottom = (
            max(math.floor(cover[TOP] / step), 0),
            min(math.ceil(cover[BOTTOM] / step), plane_height),
        )
        if left >= right or top >= bottom:
            continue
        rows = max(int((bottom - top) * step / cover[CELL] + 0.5), 1)
        columns = max(int((right - left) * step / cover[CELL] + 0.5), 1)
        lines = np.full((count, rows, (right - left) * channels), fill, np.uint8)
        for plane in range(0 if style == FILL else count):
            _spread(_cell_means(planes[plane, top:bottom, left:right], rows, columns), style, lines[plane])
        profile, spans = np.empty(int(cover[MASK_COLUMNS])), np.empty(int(cover[MASK_COLUMNS]) + 2)
        for y in range(top, bottom):
            first, second, share = _neighbours(y - top, bottom - top, rows, style)
            weight = np.uint16(share * ONE)
            for span in range(0, _spans(cover, masks, (y + 0.5) * step, profile, spans), 2):
                start = (min(max(math.floor(spans[span] / step), left), right) - left) * channels
                end = (min(max(math.ceil(spans[span + 1] / step), left), right) - left) * channels
                for plane in range(count):
                    target = pixels[plane, y, left * channels + start : left * channels + end]
                    _blend(lines[plane, first, start:end], lines[plane, second, start:end], weight, target)
