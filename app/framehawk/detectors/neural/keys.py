"""Ranks candidates by score, for both devices.

A *key* is an integer that holds a score and, beneath it, an index. Sorting keys ranks by score and
settles ties the same way everywhere. The key 0 is an empty slot.
"""

from typing import Any

import numpy as np

from framehawk.devices.cpu import inline

INDEX_BITS = 32
INDEX_MASK = np.int64(2**INDEX_BITS - 1)
SCORE_STEPS = np.float32(2**24)
SCORE_LIMIT = np.float32(63)
SCORE_ZERO = np.int64(2**30)


@inline
def key_of(score: Any, least: Any, index: Any) -> Any:
    """0 if the score is below `least`, or is not a number."""
    if not score >= least:
        return np.int64(0)
    steps = np.int64(min(max(score, -SCORE_LIMIT), SCORE_LIMIT) * SCORE_STEPS)
    return ((steps + SCORE_ZERO) << INDEX_BITS) | (INDEX_MASK - index)


@inline
def index_of(key: Any) -> Any:
    return INDEX_MASK - (key & INDEX_MASK)


@inline
def score_of(key: Any) -> Any:
    return ((key >> INDEX_BITS) - SCORE_ZERO) / SCORE_STEPS
