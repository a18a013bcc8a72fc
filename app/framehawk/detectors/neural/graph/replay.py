"""What a graph must be like for a CUDA graph to replay ONNX Runtime's launches."""

import numpy as np
from onnx import NodeProto

from framehawk.detectors.neural.graph.graph import Graph, attribute, rewired
from framehawk.detectors.neural.graph.precision import HALVED

# Operators that ONNX Runtime only launches. Others may wait for the GPU, which a graph cannot replay.
REPLAYABLE = HALVED | {"BatchNormalization", "Cast", "Sub", "Div", "Pow", "Sqrt", "Exp", "Log", "Erf", "Tanh"}
REPLAYABLE |= {"Squeeze", "Unsqueeze", "Gather", "GatherElements", "Tile", "Expand", "GridSample", "TopK"}
REPLAYABLE |= {"ReduceMax", "ReduceMean", "ReduceSum", "Mod", "Neg", "Softplus", "Where", "Sin", "Cos"}
MOST_DENSE_CHANNELS = 256  # beyond it, the zeros would cost more than tensor cores gain
MOST_PARTS = 32  # of a Concat or a Split, whose addresses fit a kernel's arguments


def can_replay(graph: Graph) -> bool:
    return all(
        node.op_type in REPLAYABLE
        and graph.tensors[node.output[0]].is_fixed
        and max(len(node.input), len(node.output)) <= MOST_PARTS
        for node in graph.nodes
    )


def for_cuda(graph: Graph) -> Graph:
    """The same function, without the forms that copy from the host at every run, or are slow."""
    new = graph.emptied()
    for node in graph.nodes:
        is_fixed = all(graph.tensors[name].is_fixed for name in (*node.input, *node.output) if name)
        if is_fixed and node.op_type == "Split" and len(set(map(graph.shape, node.output))) > 1:
            _add_slices(new, graph, node)
        elif is_fixed and node.op_type == "MatMul" and min(len(graph.shape(name)) for name in node.input) > 2:
            _add_even_product(new, graph, node)
        elif node.op_type == "Conv":
            _add_convolution(new, _without_groups(new, node))
        else:
            new.append(node)
    return new.ending_in(graph.outputs)


def _add_slices(new: Graph, old: Graph, split: NodeProto) -> None:
    """An uneven Split sends its sizes from the host."""
    axis, start = attribute(split, "axis", 0), 0
    for name in split.output:
        end = start + (old.shape(name)[axis] or 0)
        new.add("Slice", split.input[0], *np.array([[start], [end], [axis]]), output=name)
        start = end


def _add_even_product(new: Graph, old: Graph, product: NodeProto) -> None:
    """A product that broadcasts sends the addresses of its matrices from the host."""
    batch = old.shape(product.output[0])[:-2]
    factors = (
        name if old.shape(name)[:-2] == batch else new.add("Expand", name, np.array([*batch, 1, 1]))
        for name in product.input
    )
    new.add("MatMul", *factors, output=product.output[0])


def _without_groups(new: Graph, layer: NodeProto) -> NodeProto:
    """For each depthwise layer, cuDNN would compile a kernel at every start, for a third of a second."""
    groups, weights = attribute(layer, "group", 1), new.weights.get(layer.input[1])
    if groups == 1 or weights is None or groups * weights.shape[1] > MOST_DENSE_CHANNELS:
        return layer
    parts = weights.reshape(groups, -1, *weights.shape[1:])
    dense = np.zeros((groups, parts.shape[1], groups, *weights.shape[1:]), weights.dtype)
    dense[range(groups), :, range(groups)] = parts
    name = new.constant(dense.reshape(len(weights), -1, *weights.shape[2:]))
    plain = rewired(layer, [layer.input[0], name, *layer.input[2:]], layer.output)
    next(each for each in plain.attribute if each.name == "group").i = 1
    return plain


def _add_convolution(new: Graph, layer: NodeProto) -> None:
    """cuDNN takes longer to add a bias than to convolve."""
    if len(layer.input) < 3 or layer.input[2] not in new.weights:
        new.append(layer)
        return
    unbiased = layer.output[0] + "/unbiased"
    new.append(rewired(layer, layer.input[:2], [unbiased]))
    bias = new.weights[layer.input[2]].reshape(-1, *[1] * (len(new.shape(layer.input[1])) - 2))
    new.add("Add", unbiased, bias, output=layer.output[0])
