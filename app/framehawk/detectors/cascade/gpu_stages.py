"""How one GPU block takes its tile's windows through the stages. All its threads call these together.

The first stage takes a warp for each row of windows. Survivors then queue up stage by stage, and as they
thin out, ever larger teams of threads split each window's trees, which keeps the block busy to the last.
"""

from typing import Any

import numpy as np

from framehawk.detectors.cascade.arithmetic import contrast_gain, inset_sum, surely_skipped, tree_votes
from framehawk.detectors.cascade.marks import ACCEPTED, FAILED, FLAT, PASSED
from framehawk.detectors.cascade.plan import COLUMNS, ROWS, STEP
from framehawk.detectors.cascade.tables import END_TREE, FIRST_TREE, IS_LBP, PITCH, STAGE_COUNT, THRESHOLD
from framehawk.devices.gpu import ALL_LANES, WARP, WARP_BITS, jit

THREADS = 256
MAX_ROWS = 64
FEW_WINDOWS = 16  # with fewer, teams beat one warp that runs a stage's straight code

# A block's counters and marks, in words of shared memory.
FLAT_COUNTER = 4  # after four queue counters, which the stages use in turn
MARKS = 8
BOOK_WORDS = MARKS + 2 * MAX_ROWS


def queue_of(queues: Any, tile: Any, stage: Any) -> Any:
    """Where `stage` lists its survivors, each as row * WARP + column. The first stage takes the second."""
    return queues + WARP * tile[ROWS] * (~stage & 1)


def first_stage(
    books: Any, queues: Any, gains: Any, integral: Any, tile: Any, layout: Any,
    traits: Any, pairs: Any, half_bits: Any, weights: Any, votes: Any, codes: Any, stages: Any, known: Any,
) -> None:  # fmt: skip
    """The other queue arrives with each window's sum of squares."""
    queue = queue_of(queues, tile, 0)
    thread = np.int32(jit.threadIdx.x)
    column = thread & (WARP - 1)
    step = tile[STEP]
    if thread < BOOK_WORDS:
        books[thread] = 0
    jit.syncthreads()
    for row in range(thread >> WARP_BITS, tile[ROWS], THREADS // WARP):
        window = row * step * layout[PITCH] + column
        entry = row * WARP + column
        alive = column < tile[COLUMNS]
        gain = 1.0
        if alive and not traits[IS_LBP]:
            gain = contrast_gain(inset_sum(integral, window, layout), queues[entry], traits)
            if gain == 0:
                alive = False
                jit.atomic_add(books, FLAT_COUNTER, 1)
        gains[entry] = gain
        failed = np.int32(0)
        if alive:
            if known.count:
                total = known.call(step > 1, integral + window, gain, codes)
            else:
                end = np.int32(stages[0, END_TREE])
                total = tree_votes(
                    integral, window, gain, traits, pairs, half_bits, weights, votes, codes, 0, end, 1
                )
            alive = total >= stages[0, THRESHOLD]
            failed = np.int32(not alive) << column
        for span in range(WARP_BITS):
            failed |= jit.shfl_xor_sync(ALL_LANES, failed, 1 << span)
        if column == 0:
            books[MARKS + FAILED * MAX_ROWS + row] = failed
        if alive and np.int32(surely_skipped(np.uint64(np.uint32(failed)))) >> column & 1 == 0:
            queue[jit.atomic_add(books, 0, 1)] = entry
    jit.syncthreads()


def later_stages(
    books: Any, queues: Any, gains: Any, integral: Any, tile: Any, layout: Any,
    traits: Any, pairs: Any, half_bits: Any, weights: Any, votes: Any, codes: Any, stages: Any, known: Any,
) -> Any:  # fmt: skip
    """Returns how many windows passed the last stage."""
    thread = np.int32(jit.threadIdx.x)
    step = tile[STEP]
    row_pitch = step * layout[PITCH]
    count = books[0]
    stage = 1
    while count > 0 and stage < traits[STAGE_COUNT]:
        waiting = queue_of(queues, tile, stage - 1)
        passing = queue_of(queues, tile, stage)
        first = np.int32(stages[stage, FIRST_TREE])
        end = np.int32(stages[stage, END_TREE])
        is_known = 2 * stage < known.count and count >= FEW_WINDOWS
        team_bits = 0 if is_known else _team_bits(count, end - first)
        member = thread & ((1 << team_bits) - 1)
        slots = count << team_bits
        # Whole warps go round, so that every lane is there for the shuffles.
        for slot in range(thread, (slots + WARP - 1) & -WARP, THREADS):
            entry = 0
            total = np.int64(0)
            if slot < slots:
                entry = waiting[slot >> team_bits]
                window = (entry >> WARP_BITS) * row_pitch + (entry & (WARP - 1))
                if not is_known:
                    total = tree_votes(
                        integral, window, gains[entry], traits, pairs, half_bits, weights, votes, codes,
                        first + member, end, 1 << team_bits,
                    )  # fmt: skip
                elif known.count:
                    total = known.call(2 * stage + (step > 1), integral + window, gains[entry], codes)
            for span in range(team_bits):
                total += jit.shfl_xor_sync(ALL_LANES, total, 1 << span)
            if slot < slots and member == 0 and total >= stages[stage, THRESHOLD]:
                passing[jit.atomic_add(books, stage & 3, 1)] = entry
        if thread == 0:
            books[(stage + 1) & 3] = 0
        jit.syncthreads()
        count = books[stage & 3]
        stage += 1
    return count


def _team_bits(windows: Any, trees: Any) -> Any:
    """Teams double until every thread has work."""
    bits = 0
    while bits < WARP_BITS and windows << bits <= THREADS // 2 and 1 << bits < trees:
        bits += 1
    return bits


def report(books: Any, queues: Any, survivors: Any, tile: Any, traits: Any, bits: Any, counts: Any) -> None:
    thread = np.int32(jit.threadIdx.x)
    if survivors > 0:
        queue = queue_of(queues, tile, traits[STAGE_COUNT] - 1)
        for slot in range(thread, survivors, THREADS):
            entry = queue[slot]
            jit.atomic_or(
                books, MARKS + ACCEPTED * MAX_ROWS + (entry >> WARP_BITS), 1 << (entry & (WARP - 1))
            )
        jit.syncthreads()
    if thread < tile[ROWS]:
        bits[FAILED, thread] = np.uint32(books[MARKS + FAILED * MAX_ROWS + thread])
        if survivors > 0:
            bits[ACCEPTED, thread] = np.uint32(books[MARKS + ACCEPTED * MAX_ROWS + thread])
    if thread <= FLAT:
        counts[thread] = survivors if thread == PASSED else books[FLAT_COUNTER]
