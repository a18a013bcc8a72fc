"""The steps of `cpu` on the GPU. All shapes are fixed and no step waits for the host."""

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
from framehawk.devices.gpu import blocks, jit, rawkernel

ROW_THREADS = 128
IMAGE_THREADS = 512


def filter_lines(planes: Any, firsts: Any, weights: Any, out: Any) -> None:
    """A warp takes pixels that are neighbours in memory, also if the planes are transposed."""
    across, down = (ROW_THREADS, 1) if out.strides[2] == 1 else (1, ROW_THREADS)
    grid = (blocks(out.shape[2], across), blocks(out.shape[1], down), len(out))
    _filter_lines(grid, (across, down), planes, firsts, weights, out)


def find_candidates(rows: Any, *arguments: Any) -> None:
    _find_candidates((blocks(rows.shape[1], ROW_THREADS), len(rows)), (ROW_THREADS,), rows, *arguments)


def keep_strongest(rows: Any, *arguments: Any) -> None:
    _keep_strongest((len(rows),), (IMAGE_THREADS,), rows, *arguments)


@rawkernel
def _filter_lines(planes: Any, firsts: Any, weights: Any, out: Any) -> None:
    column, line = jit.grid(2)
    plane, y, x = np.int32(jit.blockIdx.z), np.int32(line), np.int32(column)
    if x < out.shape[2] and y < out.shape[1]:
        out[plane, y, x] = filtered(planes[plane, y], firsts[x], weights[x])


@rawkernel
def _find_candidates(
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
    image, number = np.int32(jit.blockIdx.y), np.int32(jit.grid(1))
    if number >= rows.shape[1]:
        return
    row = rows[image, number]
    first, end = worth_trying(row, layout, rules, faults)
    if end > first:
        decode_box(row, number, layout, rules, cells, boxes[image, number])
    for column in range(first, end):
        key = candidate(row, number, column, layout, rules, classes, faults)
        if key != 0:
            keys[image, jit.atomic_add(counts, image, 1)] = key


@rawkernel
def _keep_strongest(
    rows: Any, rules: Any, classes: Any, boxes: Any, keys: Any, counts: Any, totals: Any, kept: Any
) -> None:
    """A block for each image. Each round drops what the last winner suppresses, and finds the next."""
    strongest = jit.shared_memory(np.uint64, 1)
    image, thread = np.int32(jit.blockIdx.x), np.int32(jit.threadIdx.x)
    count, most = counts[image], np.int32(rules[MOST_KEPT])
    best, rank, length = np.int64(0), np.int32(0), np.int32(0)
    while rank < most and (rank == 0 or best != 0):
        if thread == 0:
            strongest[0] = np.uint64(0)
        jit.syncthreads()
        own = np.int64(0)
        for slot in range(thread, count, IMAGE_THREADS):
            key = keys[image, slot]
            if key != 0 and best != 0:  # noqa: SIM102 (`and` evaluates both sides here)
                if key == best or suppresses(best, key, boxes[image], rules, classes):
                    key = np.int64(0)
                    keys[image, slot] = key
            own = max(own, key)
        if own != 0:
            jit.atomic_max(strongest, 0, np.uint64(own))
        jit.syncthreads()
        best = np.int64(strongest[0])
        jit.syncthreads()
        if best != 0:  # noqa: SIM102
            if fits(best, boxes[image], rules, classes):
                if thread < kept.shape[2]:
                    kept[image, length, thread] = kept_value(
                        best, thread, rows[image], boxes[image], rules, classes, kept.shape[2]
                    )
                length += np.int32(1)
        rank += np.int32(1)
    if thread == 0:
        totals[image, LENGTH] = length
        totals[image, IS_CAPPED] = np.int32(best != 0)
        counts[image] = 0
