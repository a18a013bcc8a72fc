"""A validated cascade, independent of any file format or device."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Rectangle(NamedTuple):
    """Part of a Haar feature, or the top left cell of an LBP feature's 3x3 grid."""

    x: int
    y: int
    width: int
    height: int
    weight: float = 0.0


class Feature(NamedTuple):
    rectangles: tuple[Rectangle, ...]
    tilted: bool = False


class Branch(NamedTuple):
    """One outcome of a node: on to a later node of the tree, or, if `child` is 0, a vote."""

    child: int
    vote: float


class Node(NamedTuple):
    """Goes left if a Haar value is below `threshold`, or an LBP code is in the bit set `codes`."""

    feature: Feature
    left: Branch
    right: Branch
    threshold: float = 0.0
    codes: tuple[int, ...] = ()


Tree = tuple[Node, ...]


class Stage(NamedTuple):
    threshold: float
    trees: tuple[Tree, ...]


@dataclass(frozen=True, eq=False)
class Cascade:
    name: str
    window_wh: tuple[int, int]
    is_lbp: bool
    stages: tuple[Stage, ...]

    @cached_property
    def trees(self) -> list[Tree]:
        return [tree for stage in self.stages for tree in stage.trees]

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for tree in self.trees for node in tree]

    @property
    def has_trees(self) -> bool:
        """Whether any tree is more than a stump."""
        return len(self.nodes) > len(self.trees)

    @cached_property
    def has_tilted(self) -> bool:
        return any(node.feature.tilted for node in self.nodes)
