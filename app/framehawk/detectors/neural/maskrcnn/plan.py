"""Sizes and the small tables that steer the kernels. They are computed on the host."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.neural.maskrcnn.description import Description, Pooling
from framehawk.project.specs import NetworkSpec
from framehawk.project.specs.network import MOST_PROPOSALS
from framehawk.scores import PROBABILITY

Size = tuple[int, int]

# Columns of the table of levels. A buffer of cells holds each level for all images, then the next level.
WIDTH, HEIGHT, START, STRIDE, STEP_X, STEP_Y = range(6)
# Columns of the table of colours, which has a row for each channel of the network's input.
PLANE, GAIN, OFFSET, FILL = range(4)
# The rules of one selection of boxes. They may change with every frame.
IMAGE_WIDTH, IMAGE_HEIGHT, WEIGHTS = 0, 1, 2
LEAST_SIDE, MOST_OVERLAP, MIN_WIDTH, MIN_HEIGHT, MAX_WIDTH, MAX_HEIGHT, LEAST_SCORES = range(6, 13)
# The entries of a pooling.
FIRST_LEVEL, LAST_LEVEL, SAMPLES, BASE_SIZE = range(4)

DEFAULTS: Mapping[str, Any] = {"confidence": PROBABILITY.usual, "max_detections": 100}
NO_LIMITS = (0, 0, math.inf, math.inf)


class Shape(NamedTuple):
    """What decides the sizes of the buffers."""

    images: int
    input_wh: Size
    candidates: int
    proposals: int
    detections: int


def fitted(image_wh: Size, min_size: int, max_size: int, input_size: int | None) -> Size:
    """An image's size in the network, rounded as by torchvision. `input_size` replaces `max_size`."""
    longest = input_size or max_size
    scale = min(round(min_size * longest / max_size) / min(image_wh), longest / max(image_wh))
    return max(int(image_wh[0] * scale), 1), max(int(image_wh[1] * scale), 1)


def square_side(min_size: int, max_size: int, input_size: int | None) -> int:
    """Of the square that `fitted` leaves as it is."""
    return fitted((1, 1), min_size, max_size, input_size)[0]


def rounded_up(size: Size, multiple: int) -> Size:
    return math.ceil(size[0] / multiple) * multiple, math.ceil(size[1] / multiple) * multiple


def shape_of(model: Description, spec: NetworkSpec, images: int, fitted_wh: Size) -> Shape:
    proposals = spec.proposals or model.proposals
    candidates = max(model.candidates, model.candidates * proposals // model.proposals)
    input_wh = rounded_up(fitted_wh, model.size_multiple)
    return Shape(images, input_wh, min(candidates, MOST_PROPOSALS), proposals, spec.given["max_detections"])


def level_table(strides: Sequence[int], shape: Shape) -> NDArray[np.int32]:
    """A row for each level, and a last one whose `START` is the number of cells."""
    width, height = shape.input_wh
    rows, start = [], 0
    for stride in strides:
        columns, lines = math.ceil(width / stride), math.ceil(height / stride)
        rows.append((columns, lines, start, stride, width // columns, height // lines))
        start += shape.images * columns * lines
    return np.array([*rows, (0, 0, start, 0, 0, 0)], np.int32)


def colour_table(
    planes: Sequence[int], mean: Sequence[float], std: Sequence[float], black_fill: bool = False
) -> NDArray[np.float32]:
    """Channels of `(plane - mean) / std`, for planes from 0 to 255. The padding is 0, or else black."""
    gain, offset = 1 / np.array(std), -np.array(mean) / std
    return np.column_stack([planes, gain, offset, offset * black_fill]).astype(np.float32)


def pooling_table(pooling: Pooling, strides: Sequence[int]) -> NDArray[np.float32]:
    first, last = pooling.levels[0], pooling.levels[-1]
    base_size = pooling.canonical_size * strides[first] / pooling.canonical_stride
    return np.array([first, last, pooling.samples, base_size], np.float32)


def size_limits(spec: NetworkSpec, zoom_xy: Any) -> tuple[float, ...]:
    """From `MIN_WIDTH` to `MAX_HEIGHT`, where a pixel of the detector's image measures `zoom_xy`."""
    limits = (*(spec.min_size or NO_LIMITS[:2]), *(spec.max_size or NO_LIMITS[2:]))
    return tuple(limit * spec.scale * zoom_xy[index % 2] for index, limit in enumerate(limits))


def proposal_rules(model: Description, fitted_wh: Size) -> list[float]:
    least = model.proposal_score
    logit = math.log(least / (1 - least)) if 0 < least < 1 else math.copysign(math.inf, least - 0.5)
    return [*fitted_wh, 1, 1, 1, 1, 1e-3, model.proposal_overlap, *NO_LIMITS, logit]


def box_overlap(model: Description, spec: NetworkSpec) -> float:
    return model.box_overlap if spec.nms_threshold is None else spec.nms_threshold


def detection_rules(
    model: Description, spec: NetworkSpec, fitted_wh: Size, image_wh: Size, wanted: NDArray[np.bool_]
) -> list[float]:
    limits = size_limits(spec, (fitted_wh[0] / image_wh[0], fitted_wh[1] / image_wh[1]))
    least_scores = [spec.least_score if each else math.inf for each in wanted]
    return [*fitted_wh, *model.box_weights, 1e-2, box_overlap(model, spec), *limits, *least_scores]
