"""The steps between the dense layers, on the CPU. `gpu` has the same ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from framehawk.detectors.neural.keys import index_of
from framehawk.detectors.neural.maskrcnn.arithmetic import (
    bin_tap,
    decode_anchor,
    decode_proposal,
    flag_overflow,
    level_of,
    mask_value,
    overlaps,
    place_pixel,
    rank_cell,
    rank_class,
    survivor_key,
)
from framehawk.detectors.neural.maskrcnn.plan import SAMPLES
from framehawk.devices.base import Device, Step
from framehawk.devices.cpu import kernel, next_job, share_out


def place(images: Any, colours: Any, xywh: tuple[int, int, int, int], out: Any) -> None:
    """Resize planar images into a rectangle of `out`, which is [image, y, x, channel]."""
    share_out(_place_rows, out.shape[1], images, colours, *xywh, out)


@kernel
def _place_rows(
    ticket: Any, images: Any, colours: Any, left: int, top: int, width: int, height: int, out: Any
) -> None:
    image, y = divmod(next_job(ticket), out.shape[1])
    while image < len(images):
        planes, row = images[image], out[image, y]
        for x in range(len(row)):
            place_pixel(planes, colours, width, height, x - left, y - top, row[x])
        image, y = divmod(next_job(ticket), out.shape[1])


@kernel
def rank_anchors(outputs: Any, rules: Any, keys: Any) -> None:
    for cell in range(len(keys)):
        rank_cell(outputs, rules, cell, keys)


@kernel
def rank_classes(outputs: Any, proposals: Any, rules: Any, keys: Any) -> None:
    for image, label, slot in np.ndindex(keys.shape):
        rank_class(outputs, proposals, rules, image, label, slot, keys)


def keep_best(device: Device, keys: Any, spans: Sequence[tuple[int, int]], out: Any) -> list[Step]:
    """Steps that fill each row of `out` with the highest keys of one span, highest first."""

    def sort() -> None:
        out[:] = 0
        for row, (start, end) in zip(out, spans, strict=True):
            span = keys[start:end]
            best = np.sort(span[span != 0])[: -len(row) - 1 : -1]
            row[: len(best)] = best

    return [sort]


@kernel
def decode_anchors(outputs: Any, levels: Any, anchors: Any, rules: Any, keys: Any, boxes: Any) -> None:
    for at in np.ndindex(keys.shape):
        if keys[at] and not decode_anchor(outputs, levels, anchors, rules, at[0], at[1], keys[at], boxes[at]):
            keys[at] = 0


@kernel
def decode_proposals(outputs: Any, proposals: Any, regions: Any, rules: Any, keys: Any, boxes: Any) -> None:
    for at in np.ndindex(keys.shape):
        key = keys[at]
        if key and not decode_proposal(outputs, proposals, regions, rules, at[0], at[1], key, boxes[at]):
            keys[at] = 0


def suppress(device: Device, keys: Any, boxes: Any, rules: Any) -> list[Step]:
    """Steps for NMS within each row of sorted keys. Survivors' keys then index all of the boxes."""
    return [lambda: _suppress(keys, boxes, rules)]


@kernel
def _suppress(keys: Any, boxes: Any, rules: Any) -> None:
    slots = keys.shape[1]
    for group, slot in np.ndindex(keys.shape):
        if keys[group, slot]:
            box = boxes[group, slot]
            for weaker in range(slot + 1, slots):
                if keys[group, weaker] and overlaps(box, boxes[group, weaker], rules):
                    keys[group, weaker] = 0
            keys[group, slot] = survivor_key(keys[group, slot], box, rules, group * slots + slot)


def pool(features: Any, levels: Any, pooling: Any, chosen: Any, boxes: Any, crops: Any) -> None:
    """RoIAlign of the chosen boxes. The crops of empty slots are left as they are."""
    share_out(_pool, int(np.count_nonzero(chosen)), features, levels, pooling, chosen, boxes, crops)


@kernel
def _pool(ticket: Any, features: Any, levels: Any, pooling: Any, chosen: Any, boxes: Any, crops: Any) -> None:
    side, channels = crops.shape[2:]
    taps = (2 * int(pooling[SAMPLES])) ** 2
    crop = next_job(ticket)
    while crop < len(crops):
        image, slot = divmod(crop, chosen.shape[1])
        if chosen[image, slot]:
            box = boxes[index_of(chosen[image, slot])]
            level = levels[level_of(box, pooling)]
            crops[crop] = 0
            for y, x, tap in np.ndindex(side, side, taps):
                cell, weight = bin_tap(box, level, image, pooling, side, x, y, tap)
                for channel in range(channels):
                    crops[crop, y, x, channel] += features[cell, channel] * weight
        crop = next_job(ticket)


@kernel
def find_overflow(anchors: Any, boxes: Any, masks: Any, flag: Any) -> None:
    """Look through the flattened outputs of the three graphs."""
    for index in range(len(anchors)):
        flag_overflow(anchors, index, flag)
    for index in range(len(boxes)):
        flag_overflow(boxes, index, flag)
    for index in range(len(masks)):
        flag_overflow(masks, index, flag)


@kernel
def collect(chosen: Any, boxes: Any, logits: Any, keys: Any, xyxy: Any, masks: Any) -> None:
    """The detections' keys, boxes and masks. `boxes` is [image, class, slot, 4]."""
    for image, rank in np.ndindex(chosen.shape):
        keys[image, rank] = chosen[image, rank]
        if chosen[image, rank]:
            group, slot = divmod(index_of(chosen[image, rank]), boxes.shape[2])
            label = group % boxes.shape[1]
            for edge in range(4):
                xyxy[image, rank, edge] = boxes[image, label, slot, edge]
            for y, x in np.ndindex(masks.shape[2:]):
                masks[image, rank, y, x] = mask_value(logits[image * chosen.shape[1] + rank], label, x, y)
