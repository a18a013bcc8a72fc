"""Makes a session for each shape of input, in the precision and on the runtime that suit the device."""

from contextlib import suppress
from typing import Any, NamedTuple

from framehawk.detectors.neural import openvino
from framehawk.detectors.neural.graph import quantized
from framehawk.detectors.neural.graph.focus import without_focus
from framehawk.detectors.neural.graph.graph import Graph
from framehawk.detectors.neural.graph.precision import in_half, with_spelled_out_expectations
from framehawk.detectors.neural.graph.replay import can_replay, for_cuda
from framehawk.detectors.neural.graph.reshape import (
    CannotReshapeError,
    Sizes,
    cell_count,
    reshaped,
    strides_of,
)
from framehawk.detectors.neural.onestage.contract import PIXELS, Contract, Export, from_pixels
from framehawk.detectors.neural.session import Session
from framehawk.devices.base import Device
from framehawk.errors import DeviceError, UsageError
from framehawk.project.specs import NetworkSpec

FIXED_SHAPES = 3  # a graph that takes any shape is compiled for so many; further ones share a session


class Compiled(NamedTuple):
    session: Any
    shape: Sizes  # of the input
    outputs: dict[str, Sizes]
    replays: bool
    runs_apart: bool = False  # each image of the batch by itself, so that it may have fewer


class Compiler:
    def __init__(
        self, original: Graph, export: Export, contract: Contract, spec: NetworkSpec, device: Device
    ) -> None:
        """`original` may be quantized, unlike the export's graph."""
        self._name, self._device, self._tensorrt = str(export.path), device, spec.tensorrt
        self.precision = _precision(original, spec, device)
        # A quantized file's plain answer is that of its integers.
        self._is_as_written = spec.precision == "fp32" and device.name == "cpu"
        graph = original if self._is_as_written or self.precision == "int8" else export.graph
        if self.precision == "int8" and quantized.has_fixed_ranges(graph):
            graph = quantized.with_float_decoding(graph)
        self._graph = without_focus(from_pixels(graph, export.image, contract))
        self._own = (self._graph.shape(PIXELS)[0] or 1, 3, *contract.size_hw)
        self._uses_openvino = device.name == "cpu" and not self._is_as_written and openvino.is_installed()
        self._compiled = 0
        self._general: Compiled | None = None

    @property
    def takes_any_size(self) -> bool:
        return None in self._graph.shape(PIXELS)[2:]

    def give_up_halves(self) -> None:
        self.precision, self._compiled, self._general = "fp32", 0, None

    def compile(self, shape: Sizes) -> Compiled:
        """For that shape, or else with its own batch, or else with its own size too."""
        copies = shape[0] if self._uses_openvino else 1
        if self._device.name == "cpu":  # a batch would only leave its caches
            shape = (1, *shape[1:])
        self._compiled += 1
        if self._compiled > FIXED_SHAPES and self.takes_any_size:
            return self._for_any_shape((self._graph.shape(PIXELS)[0] or shape[0], *shape[1:]))
        own = self._own
        for attempt in dict.fromkeys([shape, (own[0], *shape[1:]), (shape[0], *own[1:])]):
            with suppress(CannotReshapeError):
                return self._compiled_from(self._fixed(attempt), copies)
        return self._compiled_from(self._fixed(own), copies)

    def _fixed(self, shape: Sizes) -> Graph:
        declared = self._graph.shape(PIXELS)
        allowed = tuple(own or wanted for own, wanted in zip(declared, shape, strict=True))
        graph = self._graph if allowed == declared else self._graph.at(allowed)
        return graph if allowed == shape else reshaped(graph, shape)

    def _compiled_from(self, graph: Graph, copies: int) -> Compiled:
        shape: Any = graph.shape(PIXELS)
        outputs: dict[str, Any] = {name: graph.shape(name) for name in graph.outputs}
        is_known = all(graph.tensors[name].is_fixed for name in graph.outputs)
        copies = copies if shape[0] == 1 else 1
        session = self._session(graph, copies)
        if not is_known:
            blank = {PIXELS: self._device.empty(shape, "uint8")}
            answers = Session(graph.to_model(), self._name, self._device, "fp32", False).run(
                blank, graph.outputs
            )
            outputs = {name: answer.shape for name, answer in zip(outputs, answers, strict=True)}
        replays = can_replay(graph) and not session.nodes_on_cpu and not self._tensorrt
        self._last = Compiled(None, shape, outputs, replays)
        shape, *answers = ((sizes[0] * copies, *sizes[1:]) for sizes in (shape, *outputs.values()))
        return Compiled(session, shape, dict(zip(outputs, answers, strict=True)), replays, copies > 1)

    def _for_any_shape(self, shape: Sizes) -> Compiled:
        """For pictures of many sizes, as compiling takes far longer than a picture."""
        self._general = self._general or self._last._replace(
            session=self._session(self._graph), replays=False
        )
        known = self._general.shape[2:]

        def resized(sizes: Sizes) -> Sizes:
            if len(sizes) == 4:
                return (
                    shape[0],
                    sizes[1],
                    *(sizes[2 + axis] * shape[2 + axis] // known[axis] for axis in (0, 1)),
                )
            levels = [strides if len(strides := strides_of(size, known)) > 1 else () for size in sizes[1:]]
            return shape[0], *(
                cell_count(shape[2:], each) or size for each, size in zip(levels, sizes[1:], strict=True)
            )

        outputs = {name: resized(sizes) for name, sizes in self._general.outputs.items()}
        return self._general._replace(shape=shape, outputs=outputs)

    def _session(self, graph: Graph, copies: int = 1) -> Any:
        if self._uses_openvino:
            model = with_spelled_out_expectations(graph).to_model()
            return openvino.OpenVinoSession(model, self._name, self.precision, copies)
        if self._device.name != "cpu" and not self._tensorrt:  # which lowers the precision itself
            graph = for_cuda(graph)
            if self.precision == "fp16":
                graph = in_half(graph)
        return Session(graph.to_model(), self._name, self._device, self.precision, self._tensorrt)


def _precision(graph: Graph, spec: NetworkSpec, device: Device) -> str:
    on_cpu, has_integers = device.name == "cpu", quantized.has_fixed_ranges(graph)
    if spec.precision == "int8" and not quantized.is_quantized(graph):
        raise UsageError(f"{spec.model} is not quantized. Make an int8 copy with framehawk-model quantize.")
    if spec.precision == "bf16" and not (on_cpu and openvino.has_bf16()):
        raise DeviceError("--precision bf16 needs --device cpu, on an x86-64 processor that has bf16.")
    if spec.precision == "fp16" and on_cpu:
        return "fp32"
    if spec.precision != "auto":
        return spec.precision
    if has_integers and (on_cpu or spec.tensorrt):
        return "int8"
    if not on_cpu:
        return "fp16"
    return "bf16" if openvino.has_bf16() else "fp32"
