"""A cascade's first stages as straight code, and the moment at which a scanner changes to that.

Most of a scan goes on these stages. With their nodes as constants no table is read, and a corner that
several rectangles share is loaded once.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

from framehawk.detectors.cascade.arithmetic import tree_votes
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.plan import Plan
from framehawk.detectors.cascade.tables import END_TREE, FIRST_TREE, Tables
from framehawk.devices.specialised.code_file import CodeFile
from framehawk.devices.specialised.tracing import traceable

WORTH_COMPILING = 20_000_000  # windows: about five frames of 1080p, or forty of 640x480


def leading_stages(cascade: Cascade, most_stages: int, most_nodes: int) -> int:
    """How many stages to trace. They have `most_nodes` at most between them."""
    nodes = accumulate(sum(map(len, stage.trees)) for stage in cascade.stages[:most_stages])
    return sum(total <= most_nodes for total in nodes)


def stage_formulas(tables: Tables, half_bits: int, stages: int) -> list[Callable[..., Any]]:
    """By stage and then step: a window's votes, from the integral at its origin, its gain and the codes."""
    return [partial(_votes, tables, half_bits, stage, step) for stage in range(stages) for step in (1, 2)]


def _votes(
    tables: Tables, half_bits: int, stage: int, step: int, integral: Any, gain: Any, codes: Any
) -> Any:
    return traceable(tree_votes)(
        integral, 0, gain,
        tables.traits, tables.pairs[step - 1], half_bits, tables.weights, tables.votes, codes,
        int(tables.stages[stage, FIRST_TREE]), int(tables.stages[stage, END_TREE]), 1,
    )  # fmt: skip


class Changeover:
    """Compiling starts once a scanner has shown that it has much to do. The boxes are the same either way."""

    def __init__(self) -> None:
        self._windows = 0
        self._next_look: float = 0

    def is_due(self, plan: Plan, file: CodeFile) -> bool:
        """Ask before each scan. True at most once, when `file` can be read."""
        scanned, self._windows = self._windows, self._windows + plan.windows
        if scanned < self._next_look:
            return False
        if file.read():
            self._next_look = math.inf
            return True
        if scanned:
            file.build_in_background()
        self._next_look = scanned + WORTH_COMPILING
        return False
