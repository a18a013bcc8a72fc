"""Takes the integers out of a quantized graph. Tensors keep their names."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from framehawk.detectors.neural.graph.graph import Graph, attribute, rewired
from framehawk.detectors.neural.graph.precision import trunk

STATIC = {"QuantizeLinear", "DequantizeLinear"}
DYNAMIC = "DynamicQuantizeLinear"  # finds its range anew in each image, and is slower than floats
FLOAT_FORMS = {"ConvInteger": "Conv", "MatMulInteger": "MatMul"}
RECTIFIED = {"Conv", "Gemm", "MatMul", "Add"}  # a quantizer drops the ReLU after these


def is_quantized(graph: Graph) -> bool:
    return any(node.op_type in STATIC or node.op_type == DYNAMIC for node in graph.nodes)


def has_fixed_ranges(graph: Graph) -> bool:
    """Whether its activations were calibrated, which is what makes integers fast."""
    return any(node.op_type == "QuantizeLinear" for node in graph.nodes)


def with_float_decoding(graph: Graph) -> Graph:
    """Only its layers stay quantized. One scale for both boxes and scores would leave no scores."""
    layers = trunk(graph)
    weights = {name for node in graph.nodes if node.output[0] in layers for name in node.input}
    results = {
        node.output[0] for node in graph.nodes if node.op_type == "QuantizeLinear" and node.input[0] in layers
    }
    kept = layers | weights | results
    return dequantized(graph, lambda node: node.output[0] not in kept and results.isdisjoint(node.input))


def dequantized(graph: Graph, chosen: Callable[[NodeProto], bool] = lambda _: True) -> Graph:
    new = graph.emptied()
    unscaled: dict[str, NodeProto] = {}  # integer layers, until the product that gives them their scale
    for node in graph.nodes:
        first = node.input[0] if node.input else ""
        if not chosen(node):
            new.append(node)
        elif node.op_type in STATIC:
            _append_static(new, node)
        elif node.op_type == DYNAMIC:
            new.add("Identity", first, output=node.output[0])
            new.constant(np.float32(1), node.output[1])
        elif node.op_type in FLOAT_FORMS:
            unscaled[node.output[0]] = node
        elif node.op_type == "Cast" and first in unscaled:
            unscaled[node.output[0]] = unscaled[first]
        elif node.op_type == "Mul" and first in unscaled:
            layer = unscaled[first]
            _, steps, _, zero = [*layer.input, "", ""][:4]
            axis = 0 if layer.op_type == "ConvInteger" else -1
            weights = _real(new.weights[steps], new.weights[node.input[1]], new.weights.get(zero), axis)
            scaled = rewired(layer, [layer.input[0], new.constant(weights)], node.output)
            scaled.op_type = FLOAT_FORMS[layer.op_type]
            new.append(scaled)
        else:
            new.append(node)
    return new.ending_in(graph.outputs)


def _append_static(graph: Graph, node: NodeProto) -> None:
    source, scale, zero = (graph.weights.get(name) for name in [*node.input, ""][:3])
    assert scale is not None
    steps = np.iinfo(np.uint8 if zero is None else zero.dtype)
    if source is not None and source.dtype.kind != "f":
        graph.constant(_real(source, scale, zero, attribute(node, "axis", 1)), node.output[0])
    elif graph.producer(node.input[0]).op_type in RECTIFIED and (zero is None or (zero == steps.min).all()):
        highest = np.float32(scale.max() * (steps.max - steps.min))
        graph.add("Clip", node.input[0], np.float32(0), highest, output=node.output[0])
    else:
        graph.add("Identity", node.input[0], output=node.output[0])


def _real(steps: NDArray[Any], scale: NDArray[Any], zero: NDArray[Any] | None, axis: int) -> NDArray[Any]:
    along = [-1 if each == axis % steps.ndim else 1 for each in range(steps.ndim)]
    offset = 0 if zero is None else zero.reshape(along)
    return np.asarray((steps.astype(np.float32) - offset) * scale.reshape(along), np.float32)
