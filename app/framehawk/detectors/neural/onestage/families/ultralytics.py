"""What Ultralytics' exporters write into a file's metadata."""

import ast
from functools import lru_cache
from typing import Any

from framehawk.detectors.neural.graph.graph import Graph
from framehawk.detectors.neural.onestage.contract import Export
from framehawk.errors import ModelError

MASK_COEFFICIENTS = 32
USUAL_SIDE = 640
LONGEST_LITERAL = 2**20  # characters
NO_BOXES = {
    "classify": "a classifier, which finds no boxes",
    "obb": "a model of rotated boxes, which Framehawk cannot report",
}


def literal(export: Export, key: str) -> Any:
    """None if it is missing or is no plain value. Nothing in it is run."""
    try:
        return ast.literal_eval(export.metadata[key][:LONGEST_LITERAL])
    except (KeyError, ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def labels_of(export: Export) -> tuple[str, ...]:
    names = literal(export, "names")
    if isinstance(names, dict):
        by_number = {str(key): name for key, name in names.items()}
        names = [by_number.get(str(number), f"class {number}") for number in range(len(names))]
    return tuple(map(str, names)) if isinstance(names, list | tuple) else ()


def size_of(export: Export) -> tuple[int, int]:
    sides = literal(export, "imgsz")
    is_size = isinstance(sides, list) and len(sides) == 2 and all(side in range(32, 4097) for side in sides)
    return export.own_size((int(sides[0]), int(sides[1])) if is_size else (USUAL_SIDE, USUAL_SIDE))


def refuse(export: Export, task: str | None) -> None:
    if task in NO_BOXES:
        raise ModelError(f"{export.path} is {NO_BOXES[task]}. Use a detection or segmentation model.")


def at_own_size(export: Export) -> Graph:
    """The graph with every shape known."""
    batch, channels = export.image_shape[:2]
    shape = (batch or 1, channels or 3, *size_of(export))
    return export.graph if shape == export.image_shape else _at(export.graph, shape)


@lru_cache(maxsize=1)
def _at(graph: Graph, shape: tuple[int, ...]) -> Graph:
    return graph.at(shape)


def prototypes_of(graph: Graph) -> list[str]:
    """The output of a -seg model that its masks are mixed from, if there is one."""
    shapes = {name: graph.shape(name) for name in graph.outputs}
    return [name for name, shape in shapes.items() if len(shape) == 4 and shape[1] == MASK_COEFFICIENTS][:1]
