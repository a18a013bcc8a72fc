"""An ONNX graph that knows the type and shape of each tensor, and folds constants as it grows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

Shape = tuple[int | None, ...]  # None where the size is free

IR_VERSION = 8  # every runtime reads it, and nothing here needs a later one
TABLE_SIZE = 64  # a constant with more numbers than this decides no shape
NEVER_FOLDED = {"QuantizeLinear", "DequantizeLinear", "If", "Loop", "Scan"}


class Tensor(NamedTuple):
    dtype: np.dtype[Any]
    shape: Shape | None  # None if not even the rank is known

    @classmethod
    def of(cls, proto: onnx.TypeProto) -> Self:
        tensor = proto.tensor_type
        dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type) if tensor.elem_type else np.dtype("O")
        sizes = tuple(each.dim_value if each.dim_value > 0 else None for each in tensor.shape.dim)
        return cls(dtype, sizes if tensor.HasField("shape") else None)

    @property
    def proto(self) -> onnx.TypeProto:
        return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(self.dtype), self.shape)

    @property
    def is_fixed(self) -> bool:
        return self.shape is not None and None not in self.shape

    def __str__(self) -> str:
        return f"{self.dtype}[{','.join(str(size or '?') for size in self.shape or ())}]"


UNKNOWN = Tensor(np.dtype("O"), None)


class Graph:
    """Nodes and weights are shared between graphs, so neither is ever changed in place."""

    def __init__(
        self, opsets: Mapping[str, int], inputs: Mapping[str, Tensor], weights: Mapping[str, NDArray[Any]]
    ) -> None:
        self.opsets, self.inputs = opsets, inputs
        self.nodes: list[NodeProto] = []
        self.outputs: list[str] = []
        self.weights: dict[str, NDArray[Any]] = {}
        self.tensors = dict(inputs)
        self._new_names = map("framehawk/{}".format, count())
        self._producers: dict[str, NodeProto] = {}
        self._imports = [helper.make_opsetid(*each) for each in opsets.items()]
        for name, array in weights.items():
            self.constant(array, name)

    @classmethod
    def of(cls, model: onnx.ModelProto) -> Self:
        """With float32 in place of float16."""
        weights = {each.name: _widened(numpy_helper.to_array(each)) for each in model.graph.initializer}
        inputs = {each.name: Tensor.of(each.type) for each in model.graph.input if each.name not in weights}
        graph = cls(
            {each.domain: each.version for each in model.opset_import},
            {
                name: Tensor(_widened(np.empty(0, each.dtype)).dtype, each.shape)
                for name, each in inputs.items()
            },
            weights,
        )
        for node in _in_order(model.graph.node):
            graph.append(_widened_node(node))
        graph.outputs = [each.name for each in model.graph.output]
        return graph

    def emptied(self, inputs: Mapping[str, Tensor] | None = None) -> Self:
        """With the same weights and outputs, for a rewrite to fill."""
        graph = type(self)(self.opsets, self.inputs if inputs is None else inputs, self.weights)
        graph.outputs, graph._new_names = self.outputs, self._new_names
        return graph

    def at(self, shape: Shape) -> Self:
        """For a graph whose one input is free to take that shape."""
        graph = self.emptied({name: each._replace(shape=shape) for name, each in self.inputs.items()})
        graph.extend(self.nodes)
        return graph.ending_in(self.outputs)

    def ending_in(self, outputs: Iterable[str]) -> Self:
        """Drops whatever these do not need."""
        self.outputs = list(outputs)
        self.nodes = self.ancestors(self.outputs)
        needed = {name for node in self.nodes for name in inputs_of(node)}.union(self.outputs)
        self.weights = {name: array for name, array in self.weights.items() if name in needed}
        return self

    def shape(self, name: str) -> Shape:
        return self.tensors.get(name, UNKNOWN).shape or ()

    def producer(self, name: str) -> NodeProto:
        """Looking through those that do nothing. An input or a constant has a node without an operator."""
        node = self._producers.get(name) or NodeProto()
        is_idle = node.op_type == "Cast" and self.tensors.get(node.input[0]) == self.tensors.get(name)
        return self.producer(node.input[0]) if is_idle or node.op_type == "Identity" else node

    def ancestors(self, names: Iterable[str]) -> list[NodeProto]:
        needed, nodes = set(names), []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(inputs_of(node))
                nodes.append(node)
        return nodes[::-1]

    def constant(self, value: Any, name: str | None = None) -> str:
        name = name or next(self._new_names)
        array = self.weights[name] = np.asarray(value)
        self.tensors[name] = Tensor(array.dtype, array.shape)
        return name

    def add(self, operator: str, *inputs: Any, output: str | None = None, **attributes: Any) -> str:
        """An input is a tensor's name, or a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = output or next(self._new_names)
        self.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def extend(self, nodes: Iterable[NodeProto]) -> None:
        for node in nodes:
            self.append(node)

    def append(self, node: NodeProto) -> None:
        if (values := self._folded(node)) is not None:
            for name, value in zip(node.output, values, strict=False):
                self.constant(value, name)
            return
        self.nodes.append(node)
        self._producers.update(dict.fromkeys(node.output, node))
        self.tensors.update(dict.fromkeys(node.output, UNKNOWN) | self._inferred(node))

    def to_model(self) -> onnx.ModelProto:
        model = helper.make_model(onnx.GraphProto(name="network"), opset_imports=self._imports)
        model.ir_version = IR_VERSION
        model.graph.node.extend(self.nodes)
        for node in model.graph.node:
            node.name = ""  # a rewrite may repeat one, which ONNX Runtime refuses
        for ports, names in ((model.graph.input, self.inputs), (model.graph.output, self.outputs)):
            ports.extend(helper.make_value_info(name, self._port(name).proto) for name in names)
        model.graph.initializer.extend(numpy_helper.from_array(*each[::-1]) for each in self.weights.items())
        return model

    def _port(self, name: str) -> Tensor:
        return Tensor(np.dtype(np.float32), None) if self.tensors[name] is UNKNOWN else self.tensors[name]

    def _folded(self, node: NodeProto) -> list[Any] | None:
        if node.op_type == "Shape" and self.tensors.get(node.input[0], UNKNOWN).is_fixed:
            span = slice(attribute(node, "start"), attribute(node, "end"))
            return [np.array(self.shape(node.input[0])[span], np.int64)]
        if node.op_type == "Constant" and (value := attribute(node, "value")) is not None:
            return [numpy_helper.to_array(value)]
        names = [name for name in node.input if name]
        if node.domain or node.op_type in NEVER_FOLDED or not all(name in self.weights for name in names):
            return None
        if node.op_type == "Identity":
            return [self.weights[names[0]]]
        from onnx.reference import ReferenceEvaluator  # slow to import, and a simplified export needs none

        takes, gives = (list(map(helper.make_empty_tensor_value_info, each)) for each in (names, node.output))
        evaluator = ReferenceEvaluator(helper.make_graph([node], "", takes, gives), opsets=dict(self.opsets))
        with np.errstate(all="ignore"):
            return list(evaluator.run(None, {name: self.weights[name] for name in names}))

    def _inferred(self, node: NodeProto) -> dict[str, Tensor]:
        names = [name for name in inputs_of(node) if name in self.tensors]
        tables = {name: self.weights[name] for name in names if name in self.weights}
        try:
            types = onnx.shape_inference.infer_node_outputs(
                onnx.defs.get_schema(node.op_type, self.opsets[node.domain], node.domain),
                node,
                {name: self.tensors[name].proto for name in names},
                {
                    name: numpy_helper.from_array(each)
                    for name, each in tables.items()
                    if each.size <= TABLE_SIZE
                },
                opset_imports=self._imports,
            )
        except Exception:  # onnx's errors share no base; the runtime says if the node is really at fault
            return {}
        return {name: Tensor.of(proto) for name, proto in types.items()}


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    return next((helper.get_attribute_value(each) for each in node.attribute if each.name == name), default)


def inputs_of(node: NodeProto) -> Iterator[str]:
    """Also those that its branches take from outside."""
    yield from filter(None, node.input)
    if node.op_type in ("If", "Loop", "Scan"):
        for inner in (inner for each in node.attribute for inner in each.g.node):
            yield from inputs_of(inner)


def rewired(node: NodeProto, inputs: Iterable[str], outputs: Iterable[str] | None = None) -> NodeProto:
    copy = NodeProto(op_type=node.op_type, domain=node.domain, attribute=node.attribute)
    copy.input.extend(inputs)
    copy.output.extend(node.output if outputs is None else outputs)
    return copy


def _in_order(nodes: Sequence[NodeProto]) -> list[NodeProto]:
    """Each after those that it reads. Converters to fp16 put their casts anywhere."""
    made_by = {name: place for place, node in enumerate(nodes) for name in node.output}
    needs = {
        place: [made_by[name] for name in inputs_of(node) if name in made_by]
        for place, node in enumerate(nodes)
    }
    if all(earlier < place for place, each in needs.items() for earlier in each):
        return list(nodes)
    return [nodes[place] for place in TopologicalSorter(needs).static_order()]


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _widened_node(node: NodeProto) -> NodeProto:
    if node.op_type == "Cast" and attribute(node, "to") == onnx.TensorProto.FLOAT16:
        return helper.make_node("Cast", node.input, node.output, to=onnx.TensorProto.FLOAT)
    value = attribute(node, "value") if node.op_type in ("Constant", "ConstantOfShape") else None
    if value is not None and value.data_type == onnx.TensorProto.FLOAT16:
        wide = numpy_helper.from_array(_widened(numpy_helper.to_array(value)))
        return helper.make_node(node.op_type, node.input, node.output, value=wide)
    return node
