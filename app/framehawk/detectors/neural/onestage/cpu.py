"""Chooses the objects among a network's rows, on the CPU. `gpu` does the same."""

from typing import Any

import numpy as np

from framehawk.detectors.neural.onestage.arithmetic import (
    candidate,
    decode_box,
    filtered,
    fits,
    kept_value,
    suppresses,
    worth_trying,
)
from framehawk.detectors.neural.onestage.rules import IS_CAPPED, LENGTH, MOST_KEPT
from framehawk.devices.cpu import kernel


@kernel
def filter_lines(planes: Any, firsts: Any, weights: Any, out: Any) -> None:
    for plane, y in np.ndindex(out.shape[:2]):
        line, result = planes[plane, y], out[plane, y]
        for x in range(len(result)):
            result[x] = filtered(line, firsts[x], weights[x])


@kernel
def find_candidates(
    rows: Any,
    layout: Any,
    rules: Any,
    classes: Any,
    cells: Any,
    boxes: Any,
    keys: Any,
    counts: Any,
    faults: Any,
) -> None:
    """`rows` is [image, row, column]. Each image's keys are counted up from 0."""
    for image, number in np.ndindex(*rows.shape[:2]):
        row = rows[image, number]
        first, end = worth_trying(row, layout, rules, faults)
        if end > first:
            decode_box(row, number, layout, rules, cells, boxes[image, number])
        for column in range(first, end):
            key = candidate(row, number, column, layout, rules, classes, faults)
            if key:
                keys[image, counts[image]] = key
                counts[image] += 1


@kernel
def keep_strongest(
    rows: Any, rules: Any, classes: Any, boxes: Any, keys: Any, counts: Any, totals: Any, kept: Any
) -> None:
    """Greedy NMS. The counts go back to 0."""
    for image in range(len(rows)):
        waiting, rank, length = keys[image, : counts[image]], 0, 0
        while rank < rules[MOST_KEPT] and len(waiting):
            best, left = waiting[0], 0
            for key in waiting:  # `max` of an array takes most of a second to compile
                best = max(best, key)
            for key in waiting:
                if key != best and not suppresses(best, key, boxes[image], rules, classes):
                    waiting[left] = key
                    left += 1
            if fits(best, boxes[image], rules, classes):
                for column in range(kept.shape[2]):
                    kept[image, length, column] = kept_value(
                        best, column, rows[image], boxes[image], rules, classes, kept.shape[2]
                    )
                length += 1
            waiting, rank = waiting[:left], rank + 1
        totals[image, LENGTH], totals[image, IS_CAPPED] = length, rank >= rules[MOST_KEPT]
        counts[image] = 0
