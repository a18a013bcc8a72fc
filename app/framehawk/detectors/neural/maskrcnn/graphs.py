"""Rewrites of an exported model's graphs, made when it is loaded."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

QUANTIZE, DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
INT8_LIMIT = 127

Weights = dict[str, NDArray[Any]]


def weights_of(model: onnx.ModelProto) -> Weights:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def is_quantized(model: onnx.ModelProto) -> bool:
    return any(node.op_type == DEQUANTIZE for node in model.graph.node)


def rebuilt(
    model: onnx.ModelProto,
    nodes: Iterable[onnx.NodeProto],
    weights: Weights,
    outputs: Sequence[onnx.ValueInfoProto] | None = None,
) -> onnx.ModelProto:
    """A model of these nodes, without whatever its outputs do not need."""
    outputs = outputs or list(model.graph.output)
    needed = {output.name for output in outputs}
    kept = []
    for node in reversed(list(nodes)):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    graph = helper.make_graph(
        kept[::-1],
        model.graph.name,
        [value for value in model.graph.input if value.name in needed],
        outputs,
        [numpy_helper.from_array(array, name) for name, array in weights.items() if name in needed],
    )
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def stage_of(model: onnx.ModelProto, outputs: Sequence[str]) -> onnx.ModelProto:
    by_name = {output.name: output for output in model.graph.output}
    return rebuilt(model, model.graph.node, weights_of(model), [by_name[name] for name in outputs])


def in_precision(model: onnx.ModelProto, dtype: DTypeLike) -> onnx.ModelProto:
    """The model with all of its arithmetic in one float type, also if it was quantized."""
    weights = weights_of(model)
    nodes = []
    for node in model.graph.node:
        if node.op_type == DEQUANTIZE and node.input[0] in weights:
            steps, scales = (weights[name] for name in node.input[:2])
            weights[node.output[0]] = (steps.T * scales).T
        elif node.op_type in (QUANTIZE, DEQUANTIZE):
            nodes.append(helper.make_node("Identity", node.input[:1], node.output))
        else:
            nodes.append(node)
    resize_factors = {name for node in nodes if node.op_type == "Resize" for name in node.input[1:]}
    for name, array in weights.items():
        if array.dtype.kind == "f" and name not in resize_factors:
            with np.errstate(over="ignore"):  # an infinite weight shows in the outputs
                weights[name] = array.astype(dtype)
    result = rebuilt(model, nodes, weights)
    for value in (*result.graph.input, *result.graph.output):
        value.type.tensor_type.elem_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return result


def with_visible_overflow(model: onnx.ModelProto) -> onnx.ModelProto:
    """Changes the model so that an overflow anywhere reaches the outputs.

    An infinity becomes NaN within two layers, and on the GPU a ReLU turns NaN into 0. A leaky ReLU of
    slope 0 does the same work and keeps it.
    """
    for node in model.graph.node:
        if node.op_type == "Relu":
            node.CopyFrom(helper.make_node("LeakyRelu", node.input, node.output, alpha=0.0))
    return model


def with_float32_ends(model: onnx.ModelProto) -> onnx.ModelProto:
    """An fp16 model for the CPU's kernels, which have no such type. The inputs' order is kept."""
    graph = model.graph
    ends = {value.name: f"{value.name}/half" for value in (*graph.input, *graph.output)}
    nodes = [_cast(value.name, ends[value.name], onnx.TensorProto.FLOAT16) for value in graph.input]
    nodes += [renamed(node, ends, ends) for node in graph.node]
    nodes += [_cast(ends[value.name], value.name, onnx.TensorProto.FLOAT) for value in graph.output]
    result = rebuilt(model, nodes, weights_of(model))
    for value in (*result.graph.input, *result.graph.output):
        value.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    return result


def _cast(source: str, target: str, to: int) -> onnx.NodeProto:
    return helper.make_node("Cast", [source], [target], to=to)


def renamed(node: onnx.NodeProto, inputs: dict[str, str], outputs: dict[str, str]) -> onnx.NodeProto:
    copy = onnx.NodeProto()
    copy.CopyFrom(node)
    copy.input[:] = [inputs.get(name, name) for name in node.input]
    copy.output[:] = [outputs.get(name, name) for name in node.output]
    return copy


def with_unsigned_activations(model: onnx.ModelProto) -> onnx.ModelProto:
    """A symmetric int8 model in the form that the CPU's integer kernels take.

    ONNX Runtime folds a ReLU into a convolution only if zero is the lowest step of its output.
    Otherwise that convolution runs in floats.
    """
    weights = weights_of(model)
    rectified: set[str] = set()
    for node in model.graph.node:
        keeps_sign = node.op_type in (QUANTIZE, DEQUANTIZE, "MaxPool", "Transpose", "Reshape", "Flatten")
        if node.op_type == "Relu" or (keeps_sign and node.input[0] in rectified):
            rectified.update(node.output)
        if node.op_type == QUANTIZE:
            source, scale, zero = node.input
            weights[zero] = np.array(0 if source in rectified else INT8_LIMIT + 1, np.uint8)
            if source in rectified:
                weights[scale] = np.array(weights[scale] * INT8_LIMIT / 255, np.float32)
    return rebuilt(model, model.graph.node, weights)
