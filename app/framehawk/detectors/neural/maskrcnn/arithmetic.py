"""What Mask R-CNN computes between its dense layers, once for both devices and as torchvision does.

Boxes are selected in *groups* that do not suppress each other: an image's levels for proposals, and
its classes for detections. Their arrays have the shape [image, group, slot].
"""

from typing import Any

import numpy as np

from framehawk.detectors.neural.keys import INDEX_MASK, index_of, key_of
from framehawk.detectors.neural.maskrcnn.plan import (
    BASE_SIZE,
    FILL,
    FIRST_LEVEL,
    GAIN,
    HEIGHT,
    IMAGE_HEIGHT,
    IMAGE_WIDTH,
    LAST_LEVEL,
    LEAST_SCORES,
    LEAST_SIDE,
    MAX_HEIGHT,
    MAX_WIDTH,
    MIN_HEIGHT,
    MIN_WIDTH,
    MOST_OVERLAP,
    OFFSET,
    PLANE,
    SAMPLES,
    START,
    STEP_X,
    STEP_Y,
    STRIDE,
    WEIGHTS,
    WIDTH,
)
from framehawk.devices.cpu import inline

MOST_GROWTH = np.float32(np.log(1000 / 16))
LARGEST = np.float32(1e38)  # below infinity, and far above any sound output
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


@inline
def _neighbours(position: Any, length: Any) -> tuple[Any, Any, Any]:
    """The pixels before and after a position, and the weight of the second."""
    inside = min(max(position, ZERO), np.float32(length - 1))
    before = np.int32(inside)
    return before, np.int32(min(before + 1, length - 1)), np.float32(inside - np.float32(before))


@inline
def _source_of(target: Any, target_length: Any, length: Any) -> tuple[Any, Any, Any]:
    ratio = np.float32(length) / np.float32(target_length)
    return _neighbours(ratio * (np.float32(target) + HALF) - HALF, length)


@inline
def _between(before: Any, after: Any, weight: Any) -> Any:
    return np.float32(before) + (np.float32(after) - np.float32(before)) * weight


@inline
def place_pixel(planes: Any, colours: Any, width: Any, height: Any, x: Any, y: Any, pixel: Any) -> None:
    """One pixel of the network's input: the planes resized to `width` and `height`, then normalised."""
    left, right, across = _source_of(x, width, np.int32(planes.shape[2]))
    top, bottom, down = _source_of(y, height, np.int32(planes.shape[1]))
    for channel in range(len(colours)):
        value = colours[channel, FILL]
        if x >= 0 and x < width and y >= 0 and y < height:
            plane = np.int32(colours[channel, PLANE])
            upper = _between(planes[plane, top, left], planes[plane, top, right], across)
            lower = _between(planes[plane, bottom, left], planes[plane, bottom, right], across)
            value = _between(upper, lower, down) * colours[channel, GAIN] + colours[channel, OFFSET]
        pixel[channel] = value


@inline
def rank_cell(outputs: Any, rules: Any, cell: Any, keys: Any) -> None:
    """A cell's outputs are a score for each shape of anchor, then four deltas for each."""
    shapes = keys.shape[1]
    for shape in range(shapes):
        score = np.float32(outputs[cell, shape])
        keys[cell, shape] = key_of(score, rules[LEAST_SCORES], np.int64(cell * shapes + shape))


@inline
def rank_class(
    outputs: Any, proposals: Any, rules: Any, image: Any, label: Any, slot: Any, keys: Any
) -> None:
    """A proposal's outputs are a score for the background and each class, then four deltas for each."""
    key = np.int64(0)
    least = rules[LEAST_SCORES + label]
    if proposals[image, slot] != 0:
        logits = outputs[image * proposals.shape[1] + slot]
        own = np.float32(logits[label + 1])
        total = ZERO
        other = 0
        while other <= keys.shape[1] and total * least <= ONE:  # most classes fall short at once
            total += np.exp(np.float32(logits[other]) - own)
            other += 1
        if other > keys.shape[1]:
            key = key_of(ONE / total, least, np.int64(slot))
    keys[image, label, slot] = key


@inline
def _moved(start: Any, end: Any, shift: Any, growth: Any, length: Any) -> tuple[Any, Any]:
    centre = start + (end - start) * (HALF + shift)
    half = (end - start) * HALF * np.exp(min(growth, MOST_GROWTH))
    return min(max(centre - half, ZERO), length), min(max(centre + half, ZERO), length)


@inline
def _decode(box: Any, deltas: Any, first: Any, rules: Any) -> Any:
    """Move `box` by four deltas and clip it to the image. False if nothing is left of it."""
    for axis in range(2):
        shift = np.float32(deltas[first + axis]) / rules[WEIGHTS + axis]
        growth = np.float32(deltas[first + 2 + axis]) / rules[WEIGHTS + 2 + axis]
        length = rules[IMAGE_HEIGHT] if axis else rules[IMAGE_WIDTH]
        start, end = _moved(box[axis], box[2 + axis], shift, growth, length)
        box[axis] = start
        box[2 + axis] = end
    return box[2] - box[0] >= rules[LEAST_SIDE] and box[3] - box[1] >= rules[LEAST_SIDE]


@inline
def decode_anchor(
    outputs: Any, levels: Any, anchors: Any, rules: Any, image: Any, level: Any, key: Any, box: Any
) -> Any:
    shapes = np.int32(anchors.shape[1])
    cell = np.int32(index_of(key)) // shapes
    shape = np.int32(index_of(key)) % shapes
    place = cell - levels[level, START] - image * levels[level, WIDTH] * levels[level, HEIGHT]
    x = np.float32(place % levels[level, WIDTH] * levels[level, STEP_X])
    y = np.float32(place // levels[level, WIDTH] * levels[level, STEP_Y])
    for edge in range(4):
        box[edge] = anchors[level, shape, edge] + (y if edge & 1 else x)
    return _decode(box, outputs[cell], shapes + 4 * shape, rules)


@inline
def decode_proposal(
    outputs: Any, proposals: Any, boxes: Any, rules: Any, image: Any, label: Any, key: Any, box: Any
) -> Any:
    slot = index_of(key)
    for edge in range(4):
        box[edge] = boxes[index_of(proposals[image, slot]), edge]
    scores = len(rules) - LEAST_SCORES + 1
    return _decode(box, outputs[image * proposals.shape[1] + slot], scores + 4 * (label + 1), rules)


@inline
def overlaps(box: Any, other: Any, rules: Any) -> Any:
    width = max(min(box[2], other[2]) - max(box[0], other[0]), ZERO)
    height = max(min(box[3], other[3]) - max(box[1], other[1]), ZERO)
    areas = (box[2] - box[0]) * (box[3] - box[1]) + (other[2] - other[0]) * (other[3] - other[1])
    return width * height > rules[MOST_OVERLAP] * (areas - width * height)


@inline
def survivor_key(key: Any, box: Any, rules: Any, index: Any) -> Any:
    """The key of a box that NMS kept, now with its index among all boxes; 0 if its size is not wanted."""
    width = box[2] - box[0]
    height = box[3] - box[1]
    if width < rules[MIN_WIDTH] or height < rules[MIN_HEIGHT]:
        return np.int64(0)
    if width > rules[MAX_WIDTH] or height > rules[MAX_HEIGHT]:
        return np.int64(0)
    return (key | INDEX_MASK) - np.int64(index)


@inline
def level_of(box: Any, pooling: Any) -> Any:
    """Each doubling of a box's size reads the next level."""
    size = np.sqrt((box[2] - box[0]) * (box[3] - box[1]))
    level = np.int32(pooling[FIRST_LEVEL])
    limit = pooling[BASE_SIZE] + pooling[BASE_SIZE]
    while level < pooling[LAST_LEVEL] and size >= limit:
        level += np.int32(1)
        limit += limit
    return level


@inline
def _axis_tap(start: Any, end: Any, stride: Any, length: Any, count: Any, tap: Any) -> tuple[Any, Any]:
    """Along one axis of `count` samples, each of which has two taps: a cell and its weight."""
    extent = max((end - start) / np.float32(stride), ONE)
    position = start / np.float32(stride) + extent * (np.float32(tap >> 1) + HALF) / np.float32(count)
    before, after, weight = _neighbours(position, length)
    if position > length:
        return before, ZERO
    if tap & 1:
        return after, weight
    return before, ONE - weight


@inline
def bin_tap(box: Any, level: Any, image: Any, pooling: Any, side: Any, x: Any, y: Any, tap: Any) -> Any:
    """RoIAlign's bin at x, y is a weighted sum of (2 * samples) ** 2 cells. This is one, with its weight."""
    samples = np.int32(pooling[SAMPLES])
    span = 2 * samples
    count = side * samples
    column, across = _axis_tap(box[0], box[2], level[STRIDE], level[WIDTH], count, x * span + tap % span)
    row, down = _axis_tap(box[1], box[3], level[STRIDE], level[HEIGHT], count, y * span + tap // span)
    cell = level[START] + (image * level[HEIGHT] + row) * level[WIDTH] + column
    return np.int32(cell), across * down / np.float32(samples * samples)


@inline
def flag_overflow(values: Any, index: Any, flag: Any) -> None:
    """Set the flag if the value is infinite or not a number."""
    value = np.float32(values[index])
    if not (value >= -LARGEST and value <= LARGEST):
        flag[0] = 1


@inline
def mask_value(logits: Any, label: Any, x: Any, y: Any) -> Any:
    """The mask head leaves each 2x2 block of a mask in four neighbouring columns."""
    logit = np.float32(logits[y >> 1, (x >> 1) * 4 + (y & 1) * 2 + (x & 1), label])
    return ONE / (ONE + np.exp(-logit))
