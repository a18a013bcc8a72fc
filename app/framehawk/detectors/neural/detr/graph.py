"""DETR (Carion et al., 2020) as an ONNX graph: a ResNet, a transformer and two heads.

Depths and widths follow from the weights. There is no padding mask, so a batch is of one size. The position
embedding depends only on the input's shape, and the first decoder layer's self-attention on nothing, so
both become constants once the size is fixed.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 17, 8
HEADS = 8
EPSILON = 1e-5  # of batch and layer norms
TEMPERATURE = 10_000
BACKBONE = "model.backbone.conv_encoder.model"
QUERIES = "model.query_position_embeddings.weight"

Weights = Mapping[str, NDArray[Any]]


def detr_model(weights: Weights) -> onnx.ModelProto:
    """`weights` are named as in facebook/detr-resnet-50."""
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(onnx.GraphProto(name="detr"), opset_imports=opsets, ir_version=IR_VERSION)
    model.producer_name = "framehawk"
    graph = _Builder(model.graph, weights)
    features = graph.convolution(graph.backbone("pixel_values"), "model.input_projection")
    positions = graph.positions(features)
    tokens = graph.op("Transpose", graph.reshaped(features, 0, graph.width, -1), perm=[0, 2, 1])
    objects = graph.decoder(graph.encoder(tokens, positions), positions)

    *hidden_layers, last_layer = graph.numbered("bbox_predictor.layers.{}")
    hidden = objects
    for layer in hidden_layers:
        hidden = graph.op("Relu", graph.linear(hidden, layer))
    graph.op("Sigmoid", graph.linear(hidden, last_layer))
    model.graph.node[-1].output[0] = "pred_boxes"
    graph.linear(objects, "class_labels_classifier")
    model.graph.node[-1].output[0] = "logits"

    def floats(name: str, *shape: int | str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])

    queries, classes = len(weights[QUERIES]), len(weights["class_labels_classifier.bias"])
    model.graph.input.append(floats("pixel_values", 3, "height", "width"))
    model.graph.output.extend([floats("logits", queries, classes), floats("pred_boxes", queries, 4)])
    return model


class _Builder:
    """Its methods add nodes, and return the name of their result."""

    def __init__(self, graph: onnx.GraphProto, weights: Weights) -> None:
        self._graph, self._weights = graph, weights
        self.width = weights[QUERIES].shape[1]

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        name = f"{kind}_{len(self._graph.node)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._graph.node.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    def numbered(self, pattern: str, first: int = 0) -> Iterator[str]:
        """The layers of that name that the weights have."""
        names = map(pattern.format, count(first))
        return takewhile(lambda name: any(key.startswith(f"{name}.") for key in self._weights), names)

    def reshaped(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, _integers(*shape))

    def convolution(self, value: str, layer: str, norm: str | None = None, stride: int = 1) -> str:
        """With its batch norm folded in."""
        kernel = self._weights[f"{layer}.weight"]
        bias = self._weights[f"{norm or layer}.bias"]
        if norm:
            gain, mean, variance = (
                self._weights[f"{norm}.{part}"] for part in ("weight", "running_mean", "running_var")
            )
            gain = gain / np.sqrt(variance + EPSILON)
            kernel, bias = kernel * gain[:, None, None, None], bias - mean * gain
        side = kernel.shape[-1]
        return self.op(
            "Conv", value, kernel, bias, kernel_shape=[side] * 2, strides=[stride] * 2, pads=[side // 2] * 4
        )

    def backbone(self, pixels: str) -> str:
        value = self.op("Relu", self.convolution(pixels, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", stride=2))
        value = self.op("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for depth, stage in enumerate(self.numbered(BACKBONE + ".layer{}", first=1)):
            for place, block in enumerate(self.numbered(stage + ".{}")):
                value = self._bottleneck(value, block, stride=2 if depth and not place else 1)
        return value

    def positions(self, features: str) -> str:
        """[1, rows * columns, width]: waves of a cell's row, then of its column, which run up to 2 pi."""
        half = self.width // 2
        channels = np.arange(half)
        frequencies = (2 * math.pi / TEMPERATURE ** (channels // 2 * 2 / half)).astype(np.float32)
        phases = np.tile(channels % 2 * math.pi / 2, 2).astype(np.float32)  # odd channels are cosines
        shape, angles = self.op("Shape", features), []
        for axis, layout, padding in ((2, (-1, 1, 1), (0, half)), (3, (1, -1, 1), (half, 0))):
            cells = self.op("Gather", shape, np.array(axis, np.int64))
            one = np.array(1, np.int64)
            places = self.op(
                "Cast", self.op("Range", one, self.op("Add", cells, one), one), to=TensorProto.FLOAT
            )
            shares = self.op("Div", places, self.op("Cast", cells, to=TensorProto.FLOAT))
            angles.append(self.op("Mul", self.reshaped(shares, *layout), np.pad(frequencies, padding)))
        waves = self.op("Sin", self.op("Add", self.op("Add", *angles), phases))
        return self.reshaped(waves, 1, -1, self.width)

    def encoder(self, tokens: str, positions: str) -> str:
        for layer in self.numbered("model.encoder.layers.{}"):
            placed = self.op("Add", tokens, positions)
            tokens = self._attention(tokens, f"{layer}.self_attn", placed, placed, tokens)
            tokens = self._feed_forward(tokens, layer)
        return tokens

    def decoder(self, memory: str, positions: str) -> str:
        """The objects have a batch of one until they first attend to the pictures."""
        queries = self._constant(self._weights[QUERIES][None])
        objects = self._constant(np.zeros_like(self._weights[QUERIES][None]))
        keys = self.op("Add", memory, positions)
        for layer in self.numbered("model.decoder.layers.{}"):
            placed = self.op("Add", objects, queries)
            objects = self._attention(objects, f"{layer}.self_attn", placed, placed, objects)
            placed = self.op("Add", objects, queries)
            objects = self._attention(objects, f"{layer}.encoder_attn", placed, keys, memory)
            objects = self._feed_forward(objects, layer)
        return self._norm(objects, "model.decoder.layernorm")

    def linear(self, value: str, layer: str, scale: float = 1) -> str:
        matrix, bias = (self._weights[f"{layer}.{part}"] * scale for part in ("weight", "bias"))
        return self.op("Add", self.op("MatMul", value, matrix.T), bias)

    def _bottleneck(self, value: str, block: str, stride: int) -> str:
        branch = self.op("Relu", self.convolution(value, f"{block}.conv1", f"{block}.bn1"))
        branch = self.op("Relu", self.convolution(branch, f"{block}.conv2", f"{block}.bn2", stride))
        branch = self.convolution(branch, f"{block}.conv3", f"{block}.bn3")
        if f"{block}.downsample.0.weight" in self._weights:
            value = self.convolution(value, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        return self.op("Relu", self.op("Add", branch, value))

    def _attention(self, residual: str, layer: str, query: str, key: str, value: str) -> str:
        depth = self.width // HEADS

        def heads(tokens: str, part: str, order: list[int], scale: float = 1) -> str:
            projected = self.linear(tokens, f"{layer}.{part}_proj", scale)
            return self.op("Transpose", self.reshaped(projected, 0, 0, HEADS, depth), perm=order)

        scores = self.op(
            "MatMul", heads(query, "q", [0, 2, 1, 3], depth**-0.5), heads(key, "k", [0, 2, 3, 1])
        )
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), heads(value, "v", [0, 2, 1, 3]))
        joined = self.reshaped(self.op("Transpose", mixed, perm=[0, 2, 1, 3]), 0, 0, self.width)
        change = self.linear(joined, f"{layer}.out_proj")
        return self._norm(self.op("Add", residual, change), f"{layer}_layer_norm")

    def _feed_forward(self, tokens: str, layer: str) -> str:
        change = self.linear(self.op("Relu", self.linear(tokens, f"{layer}.fc1")), f"{layer}.fc2")
        return self._norm(self.op("Add", tokens, change), f"{layer}.final_layer_norm")

    def _norm(self, value: str, layer: str) -> str:
        gain, bias = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        return self.op("LayerNormalization", value, gain, bias, axis=-1, epsilon=EPSILON)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name


def _integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)
