"""Paints all of a frame's covers on one plane in one call, as each return to Python costs more than a face.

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

# The columns of the table of covers. Positions are pixels of the frame.
LEFT, TOP, RIGHT, BOTTOM, INSET_X, INSET_Y, CELL, OUTLINE, MASK_START, MASK_ROWS, MASK_COLUMNS = range(11)
STYLES = ("mosaic", "blur", "fill")
MOSAIC, BLUR, FILL = range(3)
OVAL, MASK = int(Outline.OVAL), int(Outline.MASK)
CELL_SAMPLES = 8  # a side; a mean of all pixels looks the same, and takes far longer
ONE = 256  # as a weight
FEW_PIXELS = 2**17  # plain Python paints them in under a second


@kernel
def _cell_means(region: Any, rows: int, columns: int) -> Any:
    height, width, channels = region.shape
    means = np.zeros((rows, columns, channels), np.float32)
    for down in range(rows * CELL_SAMPLES):
        y = int((down + 0.5) * height / (rows * CELL_SAMPLES))
        for across in range(columns * CELL_SAMPLES):
            x = int((across + 0.5) * width / (columns * CELL_SAMPLES))
            for channel in range(channels):
                means[down // CELL_SAMPLES, across // CELL_SAMPLES, channel] += (
                    region[y, x, channel] / CELL_SAMPLES**2
                )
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
def _lines(means: Any, width: int, style: int) -> Any:
    """Each row of cells as a row of pixels."""
    rows, columns, channels = means.shape
    lines = np.empty((rows, width * channels), np.uint8)
    for x in range(width):
        first, second, share = _neighbours(x, width, columns, style)
        for row in range(rows):
            for channel in range(channels):
                value = _mixed(means[row, first, channel], means[row, second, channel], share)
                lines[row, x * channels + channel] = int(value + 0.5)
    return lines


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
    while place < lowest:
        _raise_to_row(profile, mask, place)
        place = math.floor(place) + 1.0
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


def _are_small(_plane: Any, _step: int, covers: Any, *_: Any) -> bool:
    return bool(((covers[:, RIGHT] - covers[:, LEFT]) @ (covers[:, BOTTOM] - covers[:, TOP])) <= FEW_PIXELS)


@until_compiled(is_quick=_are_small)
@kernel
def paint(plane: Any, step: int, covers: Any, masks: Any, style: int, fill: int) -> None:
    """`plane` is [y, x, channel], and has a pixel for every `step` of the frame's."""
    plane_height, plane_width, channels = plane.shape
    pixels = plane.reshape(plane_height, plane_width * channels)
    for cover in covers:
        left, right = max(math.floor(cover[LEFT] / step), 0), min(math.ceil(cover[RIGHT] / step), plane_width)
        top, bottom = (
            max(math.floor(cover[TOP] / step), 0),
            min(math.ceil(cover[BOTTOM] / step), plane_height),
        )
        if left >= right or top >= bottom:
            continue
        rows = max(int((bottom - top) * step / cover[CELL] + 0.5), 1)
        columns = max(int((right - left) * step / cover[CELL] + 0.5), 1)
        means = _cell_means(plane[top:bottom, left:right], rows, columns)
        if style == FILL:
            means[:] = fill
        lines = _lines(means, right - left, style)
        profile, spans = np.empty(int(cover[MASK_COLUMNS])), np.empty(int(cover[MASK_COLUMNS]) + 2)
        for y in range(top, bottom):
            first, second, share = _neighbours(y - top, bottom - top, rows, style)
            weight = np.uint16(share * ONE)
            for span in range(0, _spans(cover, masks, (y + 0.5) * step, profile, spans), 2):
                start = (min(max(math.floor(spans[span] / step), left), right) - left) * channels
                end = (min(max(math.ceil(spans[span + 1] / step), left), right) - left) * channels
                target = pixels[y, left * channels + start : left * channels + end]
                upper, lower = lines[first, start:end], lines[second, start:end]
                for x in range(len(target)):
                    target[x] = np.uint16(upper[x] * np.uint16(ONE - weight) + lower[x] * weight) >> 8
