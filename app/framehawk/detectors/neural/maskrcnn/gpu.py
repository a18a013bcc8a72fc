"""The steps of `cpu` on the GPU. All shapes are fixed and no step waits for the host."""

from collections.abc import Callable
from typing import Any

import numpy as np

from framehawk.detectors.neural.keys import index_of
from framehawk.detectors.neural.maskrcnn.arithmetic import (
    ZERO,
    bin_tap,
    decode_anchor,
    decode_proposal,
    flag_overflow,
    level_of,
    mask_value,
    place_pixel,
    rank_cell,
    rank_class,
)
from framehawk.detectors.neural.maskrcnn.description import MOST_ROW_TAPS
from framehawk.detectors.neural.maskrcnn.gpu_selection import keep_best, suppress
from framehawk.detectors.neural.maskrcnn.plan import SAMPLES
from framehawk.devices.gpu import WARP, blocks, jit, rawkernel

__all__ = ["keep_best", "suppress"]

THREADS = 128
POOL_THREADS = 256
SCAN_THREADS = 1024


def place(images: Any, colours: Any, xywh: tuple[int, int, int, int], out: Any) -> None:
    _per_element(_place, (len(images), *out.shape[1:3]), images, colours, *xywh, out)


def rank_anchors(outputs: Any, rules: Any, keys: Any) -> None:
    _per_element(_rank_anchors, (1, 1, len(keys)), outputs, rules, keys)


def rank_classes(outputs: Any, proposals: Any, rules: Any, keys: Any) -> None:
    _per_element(_rank_classes, keys.shape, outputs, proposals, rules, keys)


def decode_anchors(outputs: Any, levels: Any, anchors: Any, rules: Any, keys: Any, boxes: Any) -> None:
    _per_element(_decode_anchors, keys.shape, outputs, levels, anchors, rules, keys, boxes)


def decode_proposals(outputs: Any, proposals: Any, regions: Any, rules: Any, keys: Any, boxes: Any) -> None:
    _per_element(_decode_proposals, keys.shape, outputs, proposals, regions, rules, keys, boxes)


def pool(features: Any, levels: Any, pooling: Any, chosen: Any, boxes: Any, crops: Any) -> None:
    side, channels = crops.shape[2:]
    threads = min(blocks(channels, 2 * WARP) * WARP, POOL_THREADS)
    grid = (side, *chosen.shape[::-1])
    _pool(grid, (threads,), features.reshape(-1), levels, pooling, chosen, boxes, crops)


def find_overflow(anchors: Any, boxes: Any, masks: Any, flag: Any) -> None:
    longest = max(len(anchors), len(boxes), len(masks))
    _find_overflow((blocks(longest, SCAN_THREADS),), (SCAN_THREADS,), anchors, boxes, masks, flag)


def collect(chosen: Any, boxes: Any, logits: Any, keys: Any, xyxy: Any, masks: Any) -> None:
    _per_element(_collect, (*chosen.shape, masks.shape[2] ** 2), chosen, boxes, logits, keys, xyxy, masks)


def _per_element(kernel: Callable[..., None], shape: tuple[int, ...], *arguments: Any) -> None:
    kernel((blocks(shape[2], THREADS), shape[1], shape[0]), (THREADS,), *arguments)


def _element() -> tuple[Any, Any, Any]:
    """This thread's index into the shape that `_per_element` got. The last may be past the end."""
    return np.int32(jit.blockIdx.z), np.int32(jit.blockIdx.y), np.int32(jit.grid(1))


@rawkernel
def _place(images: Any, colours: Any, left: Any, top: Any, width: Any, height: Any, out: Any) -> None:
    image, y, x = _element()
    if x < out.shape[2]:
        place_pixel(images[image], colours, width, height, x - left, y - top, out[image, y, x])


@rawkernel
def _rank_anchors(outputs: Any, rules: Any, keys: Any) -> None:
    cell = np.int32(jit.grid(1))
    if cell < len(keys):
        rank_cell(outputs, rules, cell, keys)


@rawkernel
def _rank_classes(outputs: Any, proposals: Any, rules: Any, keys: Any) -> None:
    image, label, slot = _element()
    if slot < keys.shape[2]:
        rank_class(outputs, proposals, rules, image, label, slot, keys)


@rawkernel
def _decode_anchors(outputs: Any, levels: Any, anchors: Any, rules: Any, keys: Any, boxes: Any) -> None:
    image, level, slot = _element()
    key = keys[image, level, slot] if slot < keys.shape[2] else np.int64(0)
    if key == 0:
        return
    if not decode_anchor(outputs, levels, anchors, rules, image, level, key, boxes[image, level, slot]):
        keys[image, level, slot] = 0


@rawkernel
def _decode_proposals(outputs: Any, proposals: Any, regions: Any, rules: Any, keys: Any, boxes: Any) -> None:
    image, label, slot = _element()
    key = keys[image, label, slot] if slot < keys.shape[2] else np.int64(0)
    if key == 0:
        return
    if not decode_proposal(outputs, proposals, regions, rules, image, label, key, boxes[image, label, slot]):
        keys[image, label, slot] = 0


@rawkernel
def _pool(features: Any, levels: Any, pooling: Any, chosen: Any, boxes: Any, crops: Any) -> None:
    """A block makes one row of a crop: first the row's taps, then two channels on each thread."""
    offsets = jit.shared_memory(np.int32, MOST_ROW_TAPS)
    weights = jit.shared_memory(np.float32, MOST_ROW_TAPS)
    image, slot, y = np.int32(jit.blockIdx.z), np.int32(jit.blockIdx.y), np.int32(jit.blockIdx.x)
    if chosen[image, slot] == 0:
        return
    thread, threads = np.int32(jit.threadIdx.x), np.int32(jit.blockDim.x)
    side, channels = np.int32(crops.shape[2]), np.int32(crops.shape[3])
    taps = np.int32(4 * pooling[SAMPLES] * pooling[SAMPLES])
    box = boxes[index_of(chosen[image, slot])]
    level = levels[level_of(box, pooling)]
    for entry in range(thread, side * taps, threads):
        cell, weight = bin_tap(box, level, image, pooling, side, entry // taps, y, entry % taps)
        offsets[entry] = cell * channels
        weights[entry] = weight
    jit.syncthreads()
    row = crops[image * chosen.shape[1] + slot, y]
    half = (channels + 1) >> 1
    for low in range(thread, half, threads):
        high = min(low + half, channels - 1)
        for x in range(side):
            low_sum, high_sum = ZERO, ZERO
            for first in range(x * taps, (x + 1) * taps, 4):
                for tap in jit.range(4, unroll=True):
                    offset = offsets[first + tap]
                    low_sum += np.float32(features[offset + low]) * weights[first + tap]
                    high_sum += np.float32(features[offset + high]) * weights[first + tap]
            row[x, low] = low_sum
            row[x, high] = high_sum


@rawkernel
def _find_overflow(anchors: Any, boxes: Any, masks: Any, flag: Any) -> None:
    index = np.int32(jit.grid(1))
    if index < len(anchors):
        flag_overflow(anchors, index, flag)
    if index < len(boxes):
        flag_overflow(boxes, index, flag)
    if index < len(masks):
        flag_overflow(masks, index, flag)


@rawkernel
def _collect(chosen: Any, boxes: Any, logits: Any, keys: Any, xyxy: Any, masks: Any) -> None:
    image, rank, pixel = _element()
    key = chosen[image, rank]
    side = np.int32(masks.shape[2])
    if pixel == 0:
        keys[image, rank] = key
    if key != 0 and pixel < side * side:
        index, slots = np.int32(index_of(key)), np.int32(boxes.shape[2])
        label = index // slots % np.int32(boxes.shape[1])
        if pixel < 4:
            xyxy[image, rank, pixel] = boxes[image, label, index % slots, pixel]
        y, x = pixel // side, pixel % side
        masks[image, rank, y, x] = mask_value(logits[image * chosen.shape[1] + rank], label, x, y)
