"""Folds the eight slices by which YOLOX halves its input into the convolution that follows them."""

import numpy as np
from onnx import NodeProto

from framehawk.detectors.neural.graph.graph import Graph, attribute

SIDE = 3  # of that convolution's kernel


def without_focus(graph: Graph) -> Graph:
    """A 3x3 kernel over the four phases of an image is a 6x6 kernel of stride 2 over the image."""
    layer = next((node for node in graph.nodes if node.op_type == "Conv"), None)
    if layer is None or (weights := graph.weights.get(layer.input[1])) is None:
        return graph
    joint = graph.producer(layer.input[0])
    phases = [_phase(graph, name) for name in joint.input]
    form = (
        weights.shape[2:],
        attribute(layer, "pads"),
        attribute(layer, "strides"),
        attribute(layer, "group", 1),
    )
    if (
        (joint.op_type, attribute(joint, "axis")) != ("Concat", 1)
        or form != ((SIDE, SIDE), [1] * 4, [1, 1], 1)
        or sorted(phases) != [(phases[0][0], y, x) for y in (0, 1) for x in (0, 1)]
    ):
        return graph
    wide = np.empty((len(weights), weights.shape[1] // 4, 2 * SIDE, 2 * SIDE), weights.dtype)
    for (_, y, x), part in zip(phases, np.split(weights, 4, axis=1), strict=True):
        wide[..., y::2, x::2] = part
    new = graph.emptied()
    for node in graph.nodes:
        if node is layer:
            new.add(
                "Conv",
                phases[0][0],
                wide,
                *node.input[2:],
                output=node.output[0],
                strides=[2, 2],
                pads=[2] * 4,
            )
        else:
            new.append(node)
    return new.ending_in(graph.outputs)


def _phase(graph: Graph, name: str) -> tuple[str, int, int]:
    """The image of which this is every second row and column, and the first of each. -1 for all."""
    starts = {2: -1, 3: -1}
    while cut := _every_second(graph, node := graph.producer(name)):
        if starts.get(cut[0]) != -1:
            break
        starts[cut[0]], name = cut[1], node.input[0]
    return name, starts[2], starts[3]


def _every_second(graph: Graph, node: NodeProto) -> tuple[int, int] | None:
    """The axis and the start of a slice that takes every second place up to the end."""
    tables = [graph.weights.get(name, np.empty(0)).tolist() for name in node.input[1:]]
    if node.op_type != "Slice" or list(map(len, tables)) != [1] * 4:
        return None
    (start,), (end,), (axis,), (step,) = tables
    return (axis, start) if step == 2 and end >= 2**31 - 1 else None
