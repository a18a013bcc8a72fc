"""Runs a graph on the CPU through OpenVINO, which is quicker there than ONNX Runtime, and has bf16."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

import onnx

from framehawk import memory
from framehawk.detectors.neural.session import CPU, explained
from framehawk.devices.base import CORES, Array


def is_installed() -> bool:
    """It is a dependency on x86-64 alone."""
    return "openvino" in sys.modules or find_spec("openvino") is not None


@cache
def _openvino() -> Any:
    memory.require_room()
    # Without this package, OpenVINO reports nothing to its makers. With it, the import alone does.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino


@cache
def _core() -> Any:
    return _openvino().Core()


def has_bf16() -> bool:
    return is_installed() and "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class OpenVinoSession:
    """As `Session`. It runs up to `copies` inputs of its graph side by side, each on cores of its own.

    Cores that share one image wait for each other at every layer, and longest when the decoder takes one.
    """

    nodes_on_cpu = ()

    def __init__(self, model: onnx.ModelProto, name: str, precision: str, copies: int = 1) -> None:
        self._name = name
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if precision == "bf16" else "f32",
            "INFERENCE_NUM_THREADS": CORES,
            "NUM_STREAMS": str(min(copies, CORES)),
            "ENABLE_CPU_PINNING": False,
        }
        with self._reporting():
            compiled = _core().compile_model(_core().read_model(model.SerializeToString()), "CPU", settings)
            self._requests = [compiled.create_infer_request() for _ in range(copies)]
        self._bound = self._requests

    def bind(self, inputs: dict[str, Array], outputs: dict[str, Array]) -> None:
        self._bound = self._requests[: len(next(iter(inputs.values())))]
        with self._reporting():
            for copy, request in enumerate(self._bound):
                own = slice(copy, copy + 1) if len(self._requests) > 1 else slice(None)
                for bind, arrays in (
                    (request.set_input_tensor, inputs),
                    (request.set_output_tensor, outputs),
                ):
                    for place, array in enumerate(arrays.values()):
                        bind(place, _openvino().Tensor(array[own], shared_memory=True))

    def run_bound(self) -> None:
        with self._reporting():
            for request in self._bound:
                request.start_async()
            for request in self._bound:
                request.wait()

    run_and_wait = run_bound

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise explained(error, CPU, self._name) from error
