"""Gives a graph that was exported for one shape another batch, height and width.

Convolutions take any size. What ties an export to its own are the targets of its Reshape nodes, and
constants with an entry for each cell, such as anchors. Both are recognised by the sizes of the levels.
"""

import math
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from framehawk.detectors.neural.graph.graph import Graph, attribute, rewired

Sizes = tuple[int, ...]

STRIDES = (1, 2, 4, 8, 16, 32, 64)
ELEMENTWISE = {"Add", "Sub", "Mul", "Div", "Pow"}
CUTTING = {"Slice", "Split", "Gather"}
ANY_SIZE = {
    "Conv",
    "ConvTranspose",
    "BatchNormalization",
    "MaxPool",
    "AveragePool",
    "Resize",
    "Pad",
    "Concat",
}
ANY_SIZE |= {"Sigmoid", "Relu", "LeakyRelu", "PRelu", "HardSigmoid", "HardSwish", "Clip", "Softplus", "Tanh"}
ANY_SIZE |= {"Softmax", "MatMul", "Transpose", "Cast", "Identity", "Exp", "Sqrt", "GlobalAveragePool"}
ANY_SIZE |= {"QuantizeLinear", "DequantizeLinear"}


class CannotReshapeError(Exception):
    pass


def cell_count(size_hw: Sizes, strides: Sizes) -> int:
    return sum(math.ceil(size_hw[0] / stride) * math.ceil(size_hw[1] / stride) for stride in strides)


def strides_of(cells: int | None, size_hw: Sizes) -> Sizes:
    """The neighbouring levels that have so many cells between them, if there are any."""
    spans = (STRIDES[first:end] for end in range(len(STRIDES) + 1) for first in range(end))
    return next((strides for strides in spans if cell_count(size_hw, strides) == cells), ())


def reshaped(graph: Graph, shape: Sizes) -> Graph:
    """`graph` has one input, of a fixed [batch, channel, height, width]. Raises `CannotReshapeError`."""
    return _Reshaping(graph, shape).run()


class _Reshaping:
    def __init__(self, old: Graph, shape: Sizes) -> None:
        ((name, tensor),) = old.inputs.items()
        self.old, self.new = old, old.emptied({name: tensor._replace(shape=shape)})
        own = _sizes(old, name)
        self.batches, self.old_hw, self.new_hw = (own[0], shape[0]), own[2:], shape[2:]
        self.levels = {stride: (_level(own[2:], stride), _level(shape[2:], stride)) for stride in STRIDES}

    def run(self) -> Graph:
        for node in self.old.nodes:
            changed = [name for name in node.input if self.old.shape(name) != self.new.shape(name)]
            if not changed:
                self.new.append(node)
                continue
            before, after = _sizes(self.old, changed[0]), _sizes(self.new, changed[0])
            self.new.append(self._adapted(node, before, after))
            for name in node.output:
                was, now = _sizes(self.old, name), _sizes(self.new, name)
                # What is cut, or resized, must be the same share of its input as before.
                if node.op_type in CUTTING | {"Resize"} and not _in_proportion(before, after, was, now):
                    raise CannotReshapeError
        return self.new.ending_in(self.old.outputs)

    def _adapted(self, node: NodeProto, before: Sizes, after: Sizes) -> NodeProto:
        inputs, result = list(node.input), _sizes(self.old, node.output[0])
        if node.op_type in ("Reshape", "Flatten", "Squeeze", "Unsqueeze"):
            target = self.new.constant(np.array(self._target(before, after, result), np.int64))
            return NodeProto(op_type="Reshape", input=[inputs[0], target], output=node.output)
        if node.op_type in ELEMENTWISE:
            for place, name in enumerate(inputs):
                if name in self.old.weights:
                    inputs[place] = self.new.constant(self._fitted(self.old.weights[name], before, after))
        elif node.op_type == "Resize" and len(inputs) == 4 and inputs[3] and not attribute(node, "axes"):
            sizes = [size * now // was for size, was, now in zip(result, before, after, strict=True)]
            inputs[3] = self.new.constant(np.array(sizes, np.int64))
        elif node.op_type not in ANY_SIZE | CUTTING:
            raise CannotReshapeError
        return rewired(node, inputs)

    def _target(self, before: Sizes, after: Sizes, result: Sizes) -> Sizes:
        """A reshape maps runs of axes to runs with the same product. The batch must stay by itself."""
        target: list[int] = []
        if self.batches[0] != self.batches[1]:
            if (before[0], after[0]) != self.batches or result[0] != before[0]:
                raise CannotReshapeError
            target, before, after, result = [after[0]], before[1:], after[1:], result[1:]
        grown = dict(zip(accumulate(before, mul), accumulate(after, mul), strict=True))
        run: list[int] = []
        done = 1
        for size, total in zip(result, accumulate(result, mul), strict=True):
            run.append(size)
            if total in grown:
                target += self._run(run, grown[total] // done)
                run, done = [], grown[total]
        return tuple(target)

    def _run(self, sizes: list[int], product: int) -> list[int]:
        """These sizes, with a level or a count of cells replaced so that they have that product."""
        with_level, with_count = set(), {tuple(sizes)}
        for place, size in enumerate(sizes):
            for old, new in self.levels.values():
                if tuple(sizes[place : place + 2]) == old:
                    with_level.add((*sizes[:place], *new, *sizes[place + 2 :]))
            if size > 1 and size == math.prod(sizes):
                with_count.add((*sizes[:place], product, *sizes[place + 1 :]))
            elif strides := strides_of(size, self.old_hw):
                with_count.add((*sizes[:place], cell_count(self.new_hw, strides), *sizes[place + 1 :]))
        for options in (with_level, with_count):
            if len(fitting := [each for each in options if math.prod(each) == product]) == 1:
                return list(fitting[0])
        raise CannotReshapeError

    def _fitted(self, table: NDArray[Any], before: Sizes, after: Sizes) -> NDArray[Any]:
        """A constant that broadcasts against `before`, for `after`."""
        for axis in range(-min(table.ndim, len(before)), 0):
            if table.shape[axis] == 1 or before[axis] == after[axis]:
                continue
            strides = strides_of(before[axis], self.old_hw)
            if cell_count(self.new_hw, strides) != after[axis]:
                table = _continued(table, axis, after[axis])
                continue
            cells, parts = np.moveaxis(table, axis, -1), []
            for old, new in map(self.levels.__getitem__, strides):
                level, cells = np.split(cells, [math.prod(old)], axis=-1)
                level = _continued(_continued(level.reshape(*level.shape[:-1], *old), -2, new[0]), -1, new[1])
                parts.append(level.reshape(*level.shape[:-2], -1))
            table = np.moveaxis(np.concatenate(parts, axis=-1), -1, axis)
        return table


def _continued(table: NDArray[Any], axis: int, length: int) -> NDArray[Any]:
    """Cut or lengthened. It must step evenly, as a grid does and a learned embedding does not."""
    if table.shape[axis] == length:
        return table
    lines = np.moveaxis(table, axis, -1)
    even = lines[..., :1] + (lines[..., 1:2] - lines[..., :1]) * np.arange(max(length, lines.shape[-1]))
    if not np.allclose(even[..., : lines.shape[-1]], lines, atol=1e-3):
        raise CannotReshapeError
    return np.asarray(np.moveaxis(even[..., :length], -1, axis), table.dtype)


def _in_proportion(before: Sizes, after: Sizes, was: Sizes, now: Sizes) -> bool:
    return len(before) == len(was) and np.array_equal(np.multiply(before, now), np.multiply(after, was))


def _level(size_hw: Sizes, stride: int) -> Sizes:
    return tuple(math.ceil(side / stride) for side in size_hw)


def _sizes(graph: Graph, name: str) -> Sizes:
    if not graph.tensors[name].is_fixed:
        raise CannotReshapeError
    return tuple(size or 0 for size in graph.shape(name))
