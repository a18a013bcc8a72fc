"""What a graph must be like for a CUDA graph to replay ONNX Runtime's launches."""

import numpy as np

from framehawk.detectors.neural.graph.graph import Graph, attribute
from framehawk.detectors.neural.graph.precision import HALVED

# Operators that ONNX Runtime only launches. Others may copy from the host, which a graph cannot replay.
REPLAYABLE = HALVED | {"BatchNormalization", "Cast", "Sub", "Div", "Pow", "Sqrt", "Exp", "Log", "Erf", "Tanh"}
REPLAYABLE |= {"Squeeze", "Unsqueeze", "Gather", "GatherElements", "Tile", "Expand", "GridSample", "TopK"}
REPLAYABLE |= {"ReduceMax", "ReduceMean", "ReduceSum", "Mod", "Neg", "Softplus", "Where", "Sin", "Cos"}
MOST_PARTS = 32  # of a Concat or a Split, whose addresses fit a kernel's arguments


def can_replay(graph: Graph) -> bool:
    return all(
        node.op_type in REPLAYABLE
        and graph.tensors[node.output[0]].is_fixed
        and max(len(node.input), len(node.output)) <= MOST_PARTS
        for node in graph.nodes
    )


def without_uneven_splits(graph: Graph) -> Graph:
    """Such a Split sends its sizes from the host at every run, and a Slice does not."""
    new = graph.emptied()
    for node in graph.nodes:
        is_fixed_split = node.op_type == "Split" and graph.tensors[node.output[0]].is_fixed
        if not is_fixed_split or len(set(map(graph.shape, node.output))) == 1:
            new.append(node)
            continue
        axis, start = attribute(node, "axis", 0), 0
        for name in node.output:
            end = start + (graph.shape(name)[axis] or 0)
            new.add("Slice", node.input[0], *np.array([[start], [end], [axis]]), output=name)
            start = end
    return new.ending_in(graph.outputs)
