"""YOLOX, whose export may leave its boxes relative to their cells."""

from framehawk.detectors.neural.graph.graph import Graph, attribute
from framehawk.detectors.neural.graph.reshape import strides_of
from framehawk.detectors.neural.onestage.contract import CENTRED, ON_GRID, Contract, Export, Fit, Pixels, Rows
from framehawk.detectors.neural.onestage.families import ultralytics

OVERLAP = 0.45


def contract_of(export: Export) -> Contract | None:
    if len(export.graph.inputs) > 1 or len(export.graph.outputs) > 1:
        return None
    graph, size_hw = ultralytics.at_own_size(export), ultralytics.size_of(export)
    shape = graph.shape(graph.outputs[0])
    if len(shape) != 3 or not (strides := strides_of(shape[1], size_hw)):
        return None
    classes = (shape[2] or 0) - 5
    if sum(_parts(graph, list(node.input)) == [4, 1, classes] for node in graph.nodes) != len(strides):
        return None
    is_decoded = any(node.op_type == "Exp" for node in graph.nodes)
    last = graph.producer(graph.outputs[0])
    is_transposed = last.op_type == "Transpose" and attribute(last, "perm") == [0, 2, 1]  # which is spared
    box = CENTRED if is_decoded else ON_GRID
    return Contract(
        "YOLOX",
        Pixels(Fit.CORNER, std=(1.0,), is_bgr=True, stride=max(*strides, 32)),
        size_hw,
        Rows(classes, first_score=5, objectness=4, box=box, is_transposed=is_transposed),
        lambda _: list(last.input if is_transposed else graph.outputs),
        classes,
        confidence=0.3,
        overlap=OVERLAP,
    )


def _parts(graph: Graph, names: list[str]) -> list[int | None]:
    """The channels of what a level joins: its box, then objectness and classes through a sigmoid."""
    if len(names) != 3 or {graph.producer(name).op_type for name in names[1:]} != {"Sigmoid"}:
        return []
    return [graph.shape(name)[1] for name in names if len(graph.shape(name)) == 4]
