"""Turns a float model into symmetric int8, as pairs of QuantizeLinear and DequantizeLinear."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from framehawk.detectors.neural.maskrcnn import graphs
from framehawk.detectors.neural.maskrcnn.graphs import DEQUANTIZE, INT8_LIMIT, QUANTIZE, Weights

# Without VNNI, x86 adds two products in 16 bits, which larger weights would overflow.
WEIGHT_LIMIT = 64
BIAS_LIMIT = 2**29
WEIGHTED = ("Conv", "Gemm")
MOVES = ("Flatten", "MaxPool", "Reshape", "Resize", "Transpose")  # these keep their input's steps


class Layout:
    """Which layers and tensors become integers. Layers that give scores, boxes or masks stay in floats."""

    def __init__(self, model: onnx.ModelProto) -> None:
        graph = model.graph
        self._producers = {name: node for node in graph.node for name in node.output}
        weights = {tensor.name for tensor in graph.initializer}
        answers = [value.name for value in graph.output if not value.name.startswith("features")]
        last = {self._lineage(name)[-1] for name in answers}
        readers = Counter(name for node in graph.node for name in node.input)
        rectified = {
            node.input[0]: node.output[0]
            for node in graph.node
            if node.op_type == "Relu" and readers[node.input[0]] == 1
        }
        self.layers: set[str] = set()  # by their outputs
        self.origins: dict[str, str] = {}  # for each integer tensor, the one whose range it shares
        for node in graph.node:
            result = node.output[0]
            if node.op_type in (*WEIGHTED, "Add") and result not in last:
                self.layers.add(result)
                for name in (
                    *(name for name in node.input if name not in weights),
                    rectified.get(result, result),
                ):
                    lineage = self._lineage(name)
                    self.origins |= dict.fromkeys(lineage, lineage[-1])

    def _lineage(self, name: str) -> list[str]:
        """A tensor, and those that it is only a rearrangement of."""
        node = self._producers.get(name)
        return [name, *self._lineage(node.input[0])] if node and node.op_type in MOVES else [name]


def quantized(model: onnx.ModelProto, ranges: Mapping[str, float]) -> onnx.ModelProto:
    """`ranges` has the largest magnitude to represent, for each of the `Layout`'s origins."""
    layout = Layout(model)
    weights = graphs.weights_of(model)
    steps = {name: max(ranges[origin], 1e-6) / INT8_LIMIT for name, origin in layout.origins.items()}
    rounded = {name: f"{name}/rounded" for name in steps}

    def pairs(names: list[str]) -> list[onnx.NodeProto]:
        return [node for name in names if name in steps for node in _pair(name, steps[name], weights)]

    nodes = pairs([value.name for value in model.graph.input])
    for original in model.graph.node:
        node = graphs.renamed(original, rounded, {})
        if node.op_type in WEIGHTED and node.output[0] in layout.layers:
            nodes.append(_quantize_weights(node, steps[original.input[0]], weights))
        nodes += [node, *pairs(list(node.output))]
    return graphs.rebuilt(model, nodes, weights)


def _pair(name: str, step: float, weights: Weights) -> list[onnx.NodeProto]:
    constants: Weights = {f"{name}/scale": np.array(step, np.float32), f"{name}/zero": np.array(0, np.int8)}
    weights |= constants
    return [
        helper.make_node(QUANTIZE, [name, *constants], [f"{name}/int8"]),
        helper.make_node(DEQUANTIZE, [f"{name}/int8", *constants], [f"{name}/rounded"]),
    ]


def _quantize_weights(layer: onnx.NodeProto, input_step: float, weights: Weights) -> onnx.NodeProto:
    """Give each output channel its own step. Returns the node that `layer` now reads them from."""
    values = weights[layer.input[1]]
    scales = np.abs(values).reshape(len(values), -1).max(axis=1) / WEIGHT_LIMIT
    if len(layer.input) > 2:  # the bias is added as an int32, in units of both steps
        scales = np.maximum(scales, np.abs(weights[layer.input[2]]) / (input_step * BIAS_LIMIT))
    scales = np.maximum(scales, 1e-12).astype(np.float32)
    name = layer.input[1] = f"{layer.output[0]}/weights"
    constants = {
        f"{name}/int8": _rounded((values.T / scales).T),
        f"{name}/scale": scales,
        f"{name}/zero": np.zeros(len(values), np.int8),
    }
    weights |= constants
    return helper.make_node(DEQUANTIZE, list(constants), [name], axis=0)


def _rounded(values: NDArray[Any]) -> NDArray[np.int8]:
    """Round so that the errors within each kernel cancel, as neighbouring pixels are much alike."""
    is_spatial = values.ndim == 4 and values[0, 0].size > 1
    groups = values.reshape(-1, values[0, 0].size if is_spatial else values[0].size)
    whole = np.rint(groups)
    shortfall = np.rint((groups - whole).sum(axis=1, keepdims=True))
    direction = np.sign(shortfall)
    closeness = np.argsort(np.argsort((whole - groups) * direction, axis=1), axis=1)
    whole += direction * (closeness < np.abs(shortfall))  # the closest calls go the other way
    return np.array(whole.clip(-WEIGHT_LIMIT, WEIGHT_LIMIT).reshape(values.shape), np.int8)
