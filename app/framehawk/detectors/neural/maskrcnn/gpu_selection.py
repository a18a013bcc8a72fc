"""Top-k and non-maximum suppression on the GPU, with the results of their serial forms."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from framehawk.detectors.neural.maskrcnn.arithmetic import overlaps, survivor_key
from framehawk.devices.base import Device, Step
from framehawk.devices.gpu import WARP, WARP_BITS, blocks, jit, rawkernel

HEAT = 4096  # the most keys that one block sorts; at least twice as many as are ever kept
THREADS = 1024
MOST_WORDS = HEAT // 2 // WARP
OVERLAP_THREADS = 128
BIT = np.uint32(1)


def keep_best(device: Device, keys: Any, spans: Sequence[tuple[int, int]], out: Any) -> list[Step]:
    """A tournament: a long span is cut into heats, and the best of each heat go to the next round."""
    kept = out.shape[1]
    steps: list[Step] = []
    while True:
        heats: list[tuple[int, int]] = []
        winners = []
        for start, end in spans:
            first = len(heats)
            heats += [(at, min(at + HEAT, end)) for at in range(start, end, HEAT)]
            winners.append((first * kept, len(heats) * kept))
        is_final = len(heats) == len(spans)
        best = out if is_final else device.empty((len(heats), kept), np.int64)
        table = device.constant(np.array(heats, np.int32))
        steps.append(partial(_sort_heats, (len(heats),), (THREADS,), keys, table, best))
        if is_final:
            return steps
        keys, spans = best.reshape(-1), winners


@rawkernel
def _sort_heats(keys: Any, heats: Any, best: Any) -> None:
    """A bitonic sort of a heat's keys, without the empty ones."""
    ranked = jit.shared_memory(np.int64, HEAT)
    filled = jit.shared_memory(np.int32, 1)
    heat, thread = np.int32(jit.blockIdx.x), np.int32(jit.threadIdx.x)
    if thread == 0:
        filled[0] = 0
    for slot in range(thread, HEAT, THREADS):
        ranked[slot] = 0
    jit.syncthreads()
    for index in range(heats[heat, 0] + thread, heats[heat, 1], THREADS):
        if keys[index] != 0:
            ranked[jit.atomic_add(filled, 0, 1)] = keys[index]
    jit.syncthreads()
    count = filled[0]
    run = 1
    while run < count:  # merge sorted runs in pairs; the empty slots past `count` never move
        distance = run
        while distance > 0:
            for pair in range(thread, HEAT // 2, THREADS):
                upper = 2 * pair - (pair & (distance - 1))
                lower = upper ^ (2 * run - 1) if distance == run else upper + distance
                if lower < count:
                    first, second = ranked[upper], ranked[lower]
                    if first < second:
                        ranked[upper] = second
                        ranked[lower] = first
            if distance > WARP or distance == 1:
                jit.syncthreads()
            else:
                jit.syncwarp()  # this step and the next stay among one warp's 64 keys
            distance >>= 1
        run *= 2
    for rank in range(thread, best.shape[1], THREADS):
        best[heat, rank] = ranked[rank]


def suppress(device: Device, keys: Any, boxes: Any, rules: Any) -> list[Step]:
    groups, slots = keys.shape
    words = blocks(slots, WARP)
    rivals = device.empty((groups, words, slots), np.uint32)
    grid = (blocks(slots, OVERLAP_THREADS), words, groups)
    return [
        partial(_find_rivals, grid, (OVERLAP_THREADS,), keys, boxes, rules, rivals),
        partial(_settle, (groups,), (min(words * WARP, THREADS),), rivals, boxes, rules, keys),
    ]


@rawkernel
def _find_rivals(keys: Any, boxes: Any, rules: Any, rivals: Any) -> None:
    """For each box, a bit for each stronger box that would suppress it."""
    group, word, slot = np.int32(jit.blockIdx.z), np.int32(jit.blockIdx.y), np.int32(jit.grid(1))
    if slot >= keys.shape[1] or word * WARP > slot:
        return
    if keys[group, slot] == 0:
        return
    bits = np.uint32(0)
    for stronger in range(word * WARP, min((word + 1) * WARP, slot)):
        if overlaps(boxes[group, stronger], boxes[group, slot], rules):
            bits |= _bit(stronger)
    rivals[group, word, slot] = bits


def _bit(slot: Any) -> Any:
    return BIT << np.uint32(slot & (WARP - 1))


@rawkernel
def _settle(rivals: Any, boxes: Any, rules: Any, keys: Any) -> None:
    """A box lives if none of its rivals does. All boxes apply that rule at once until nothing changes.

    Rivals are always stronger, so there is one stable state: that of greedy NMS.
    """
    alive = jit.shared_memory(np.uint32, MOST_WORDS)
    flips = jit.shared_memory(np.uint32, MOST_WORDS)
    changes = jit.shared_memory(np.int32, 1)
    group, thread, threads = np.int32(jit.blockIdx.x), np.int32(jit.threadIdx.x), np.int32(jit.blockDim.x)
    slots = np.int32(keys.shape[1])
    for word in range(thread, MOST_WORDS, threads):
        alive[word] = np.uint32(0)
        flips[word] = np.uint32(0)
    if thread == 0:
        changes[0] = 0
    seen = -1
    jit.syncthreads()
    while changes[0] != seen:
        seen = changes[0]
        jit.syncthreads()
        for slot in range(thread, slots, threads):
            if keys[group, slot] != 0:
                threats = np.uint32(0)
                for word in range((slot >> WARP_BITS) + 1):
                    threats |= rivals[group, word, slot] & alive[word]
                if (threats == 0) != ((alive[slot >> WARP_BITS] & _bit(slot)) != 0):
                    jit.atomic_or(flips, slot >> WARP_BITS, _bit(slot))
        jit.syncthreads()
        for word in range(thread, MOST_WORDS, threads):
            if flips[word] != 0:
                alive[word] ^= flips[word]
                flips[word] = np.uint32(0)
                jit.atomic_add(changes, 0, 1)
        jit.syncthreads()
    for slot in range(thread, slots, threads):
        key = np.int64(0)
        if alive[slot >> WARP_BITS] & _bit(slot):
            key = survivor_key(keys[group, slot], boxes[group, slot], rules, group * slots + slot)
        keys[group, slot] = key
