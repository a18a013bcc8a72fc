"""What each object looks like, in nine bytes: the mean colour of three bands down the middle of its box."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import APPEARANCE_BYTES, Detections
from framehawk.devices.cpu import brief_kernel
from framehawk.devices.stand_in import until_compiled
from framehawk.frame import Picture

CHANNELS = 3  # luma, U and V
BANDS = APPEARANCE_BYTES // CHANNELS
SAMPLES = 6  # across a band, and down it
SIDE_MARGIN, END_MARGIN = 0.3, 0.12  # of the box, which are mostly background
PIXELS_ACROSS = 320  # that are kept of a frame's longer side, at least
LUMA_NOISE, CHROMA_NOISE = 20.0, 6.0  # standard deviations, in levels
COLOUR_WEIGHT, MOST_COLOUR_COST = 2.0, 8.0
NO_COLOURS = np.empty((0, APPEARANCE_BYTES), np.uint8)

Plane = NDArray[np.uint8]


def with_appearance(found: Sequence[Detections], picture: Picture) -> tuple[Detections, ...]:
    if not any(found):
        return tuple(each.changed(appearance=NO_COLOURS) for each in found)
    step = 2 * max(max(picture.size_wh) // (2 * PIXELS_ACROSS), 1)
    luma, u, v = picture.thinned(step)
    return tuple(each.changed(appearance=_colours(luma, u, v, each.xyxy / step)) for each in found)


@until_compiled()
@brief_kernel
def colour_cost(one: NDArray[np.float64], other: NDArray[Any]) -> Any:
    """How unlike two appearances are. It is bounded, as shade or a passer-by may change one."""
    total = 0.0
    for place in range(APPEARANCE_BYTES):
        total += ((one[place] - other[place]) / (CHROMA_NOISE if place % CHANNELS else LUMA_NOISE)) ** 2
    return min(COLOUR_WEIGHT * total / APPEARANCE_BYTES, MOST_COLOUR_COST)


@until_compiled()
@brief_kernel
def _colours(luma: Plane, u: Plane, v: Plane, boxes: NDArray[Any]) -> NDArray[np.uint8]:
    colours = np.empty((len(boxes), APPEARANCE_BYTES), np.uint8)
    height, width = luma.shape
    for row in range(len(boxes)):
        left, top = np.float64(boxes[row, 0]), np.float64(boxes[row, 1])
        across_box, down_box = boxes[row, 2] - left, boxes[row, 3] - top
        for band in range(BANDS):
            sum_luma = sum_u = sum_v = 0
            for down in range(band * SAMPLES, (band + 1) * SAMPLES):
                depth = END_MARGIN + (1 - 2 * END_MARGIN) * (down + 0.5) / (BANDS * SAMPLES)
                y = min(max(int(top + depth * down_box), 0), height - 1)
                for across in range(SAMPLES):
                    share = SIDE_MARGIN + (1 - 2 * SIDE_MARGIN) * (across + 0.5) / SAMPLES
                    x = min(max(int(left + share * across_box), 0), width - 1)
                    sum_luma += int(luma[y, x])
                    sum_u += int(u[y, x])
                    sum_v += int(v[y, x])
            for channel, total in enumerate((sum_luma, sum_u, sum_v)):
                colours[row, band * CHANNELS + channel] = total // SAMPLES**2
    return colours
