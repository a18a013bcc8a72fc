"""Lowers the precision of a graph's layers, and leaves what decodes boxes in float32."""

import numpy as np
from onnx import NodeProto, TensorProto

from framehawk.detectors.neural.graph.graph import Graph, inputs_of, rewired

LAYERS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
CHOOSING = {"TopK", "GridSample"}  # what follows these works on coordinates
# These cannot overflow unseen, as the squares of a spelled-out normalization could.
HALVED = LAYERS | {"Add", "Mul", "Sigmoid", "Relu", "LeakyRelu", "PRelu", "HardSigmoid", "HardSwish", "Clip"}
HALVED |= {"MaxPool", "AveragePool", "GlobalAveragePool", "Softmax", "LayerNormalization", "Gelu"}
HALVED |= {"Concat", "Split", "Slice", "Reshape", "Transpose", "Flatten", "Identity", "Resize", "Pad"}
HALF = "/half"


def is_expectation(graph: Graph, node: NodeProto) -> bool:
    """Whether this is the convolution by which YOLO turns a distribution into a distance."""
    weights = graph.weights.get(node.input[1]) if node.op_type == "Conv" else None
    if weights is None or len(node.input) != 2:
        return False
    return np.array_equal(weights.ravel(), np.arange(weights.size))


def trunk(graph: Graph) -> set[str]:
    """The tensors from the input to the last layers. The others decode boxes, or count cells."""
    from_pixels, late, ends = set(graph.inputs), set[str](), list[str]()
    for node in graph.nodes:
        if node.op_type != "Shape" and from_pixels.intersection(node.input):
            from_pixels.update(node.output)
        if node.op_type in CHOOSING or late.intersection(node.input):
            late.update(node.output)
        elif node.op_type in LAYERS and not is_expectation(graph, node):
            ends += node.output
    return from_pixels.intersection(name for node in graph.ancestors(ends) for name in node.output)


def in_half(graph: Graph) -> Graph:
    """Its inputs and outputs keep their types. An overflow reaches the outputs as NaN."""
    new, halved = graph.emptied(), trunk(graph)

    def ready(name: str) -> str:
        """Casts a tensor to the type that its name asks for, once."""
        if name and name not in new.tensors:
            whole = name.removesuffix(HALF)
            if whole in new.weights:
                with np.errstate(over="ignore"):
                    new.constant(new.weights[whole].astype(np.float16), name)
            elif whole != name:
                new.add("Cast", whole, output=name, to=TensorProto.FLOAT16)
            elif name + HALF in new.tensors:
                new.add("Cast", name + HALF, output=name, to=TensorProto.FLOAT)
        return name

    def is_float(name: str) -> bool:
        return bool(name) and graph.tensors[name].dtype == np.float32

    for node in graph.nodes:
        if node.op_type in HALVED and node.output[0] in halved and all(map(is_float, node.output)):
            data = node.input[:1] if node.op_type == "Resize" else node.input
            inputs = [ready(name + HALF if name in data and is_float(name) else name) for name in node.input]
            node = rewired(node, inputs, (name + HALF for name in node.output))
            if node.op_type == "Relu":  # which would turn NaN into 0
                new.add("LeakyRelu", *node.input, output=node.output[0], alpha=0.0)
                continue
        elif node.op_type == "Shape" and node.input[0] + HALF in new.tensors:
            node = rewired(node, [node.input[0] + HALF])
        else:
            for name in inputs_of(node):
                ready(name)
        new.append(node)
    return new.ending_in([ready(name) for name in graph.outputs])


def with_spelled_out_expectations(graph: Graph) -> Graph:
    """OpenVINO keeps float32 from the last convolution on, so that one must not be taken for a layer."""
    new = graph.emptied()
    for node in graph.nodes:
        if not is_expectation(graph, node):
            new.append(node)
        elif graph.opsets[""] < 13:
            new.add("ReduceSum", new.add("Mul", *node.input), output=node.output[0], axes=[1])
        else:
            new.add("ReduceSum", new.add("Mul", *node.input), np.array([1]), output=node.output[0])
    return new.ending_in(graph.outputs)
