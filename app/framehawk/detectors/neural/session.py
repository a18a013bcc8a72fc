"""ONNX Runtime sessions that run where they were asked to, or fail and say why."""

import hashlib
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from functools import cache
from typing import Any

import numpy as np
import onnx
from platformdirs import user_cache_path

from framehawk.devices import availability
from framehawk.devices.base import CORES, Array, Device, recording_lock
from framehawk.devices.failures import INSTALL, advice_for, gpu_failure
from framehawk.errors import DeviceError, ModelError

CPU, CUDA, TENSORRT = "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"
FATAL_ONLY = 4  # every failure also arrives as an exception
UNDOING = ["GatherSliceToSplitFusion", "ConvAddFusion"]  # what would reverse `graph.replay`'s rewrites
HEAVY = re.compile("Conv|Gemm|MatMul|RoiAlign")
GPU_FAULT = re.compile("CUDA|CUDNN|CUBLAS|TensorRT")
NO_LIBRARY = re.compile("load (shared )?library|Please install", re.IGNORECASE)
NO_HOST_MEMORY = re.compile("bad.alloc|allocate memory|pthread_create failed")
SOURCE_LOCATION = re.compile(r"Status Message: |\.(?:cc|h):\d+ |= void\] ")
REMEDIES = {
    CUDA: f"{INSTALL}, or use --device cpu.",
    TENSORRT: "Install TensorRT 10 and put its libraries on the library path, or leave out --tensorrt.",
}


@cache
def runtime() -> Any:
    """Imported at its first use, as a run through OpenVINO needs none of it."""
    try:
        import onnxruntime
    except ModuleNotFoundError as missing:
        raise ModelError(
            "Networks need ONNX Runtime, which is not installed. It is left out on Python 3.15 and newer; "
            "use Python 3.14, or pip install onnxruntime once it supports yours."
        ) from missing
    # For a program that imported it before Framehawk could turn its telemetry off altogether.
    onnxruntime.disable_telemetry_events()
    return onnxruntime


class Session:
    """One graph on one device. On `gpu` it runs on the device's stream, and reads its arrays in place."""

    def __init__(
        self, model: onnx.ModelProto, name: str, device: Device, precision: str, tensorrt: bool
    ) -> None:
        self._name, self._device = name, device
        self.held: object = None  # the bound arrays, from a caller whose graph may stage copies
        self._provider = CPU if device.name == "cpu" else TENSORRT if tensorrt else CUDA
        # Making or freeing a session synchronizes the whole GPU.
        self._exclusive: Any = nullcontext if self._provider == CPU else recording_lock
        self._binding: Any = None
        if self._provider == TENSORRT:
            # It splits a graph only where each size has a value or a name. ONNX Runtime's own symbolic
            # inference would do too, but takes minutes for torchvision's export.
            with self._reporting():
                model = onnx.shape_inference.infer_shapes(model, data_prop=True)
        serialized = model.SerializeToString()
        providers = _providers(self._provider, device, precision, serialized)
        with self._reporting(), self._exclusive():
            self._session: Any = runtime().InferenceSession(
                serialized,
                _options(self._provider),
                providers,
                enable_fallback=0,
                disabled_optimizers=UNDOING if self._provider == CUDA else [],
            )
        if self._session.get_providers()[0] != self._provider:
            raise _unavailable(self._provider)
        self.nodes_on_cpu: Counter[str] = Counter()
        if self._provider != CPU:
            parts = self._session.get_provider_graph_assignment_info()
            self.nodes_on_cpu.update(
                node.op_type for part in parts if part.ep_name == CPU for node in part.get_nodes()
            )
        if heavy := sorted(filter(HEAVY.search, self.nodes_on_cpu)):
            logging.getLogger("framehawk").warning(
                "Warning: the GPU provider lacks %s for %s, so those layers run on the CPU.",
                ", ".join(heavy),
                name,
            )
        self._unsynchronized = runtime().RunOptions()
        if device.name == "gpu":
            self._unsynchronized.add_run_config_entry("disable_synchronize_execution_providers", "1")

    def __del__(self) -> None:
        """ONNX Runtime frees what it staged on the host in a callback, after a run that waits.

        If that callback outlived the session, it would free pinned memory itself, and abort the process.
        """
        with self._exclusive():
            with suppress(Exception):  # as after a failure of the GPU
                if self.held:
                    self.run_and_wait()
                self._device.wait()
            self._binding = self._session = None

    def bind(self, inputs: dict[str, Array], outputs: dict[str, Array]) -> None:
        """Choose the arrays for `run_bound`. They must be contiguous, and the caller keeps them alive."""
        binding = self._binding = self._session.io_binding()
        with self._reporting():
            for bind, arrays in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
                for name, array in arrays.items():
                    place, pointer = address(array)
                    bind(name, place, 0, array.dtype.type, array.shape, pointer)

    def run_bound(self) -> None:
        """A step: on `gpu` it returns before the work is done."""
        with self._reporting():
            self._session.run_with_iobinding(self._binding, self._unsynchronized)

    def run_and_wait(self) -> None:
        """It frees the staged copies, so no recorded graph of this session may replay afterwards."""
        with self._reporting():
            self._session.run_with_iobinding(self._binding)

    def run(self, inputs: dict[str, Array], outputs: list[str]) -> list[Any]:
        """For outputs whose shapes are not known beforehand. They arrive in host memory."""
        self.bind(inputs, {})
        with self._reporting():
            for name in outputs:
                self._binding.bind_output(name)
            self._session.run_with_iobinding(self._binding)
            return list(self._binding.copy_outputs_to_cpu())

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise explained(error, self._provider, self._name) from error


def explained(error: Exception, provider: str, name: str) -> Exception:
    """ONNX Runtime's error as a fault of the GPU, of the memory or of the model `name`."""
    text = " ".join(str(error).split())
    cause = SOURCE_LOCATION.split(text.partition(" ; GPU=")[0])[-1][-300:].rstrip(".")
    if provider != CPU:
        is_known = advice_for(text, "ONNX Runtime") is not None
        if NO_LIBRARY.search(text) and not is_known:
            return _unavailable(provider)
        if is_known or GPU_FAULT.search(text):
            return gpu_failure(cause, text, "ONNX Runtime")
    if isinstance(error, MemoryError) or NO_HOST_MEMORY.search(text):
        return MemoryError(cause)
    return ModelError(f"{name} cannot run: {cause}.")


def address(array: Array) -> tuple[str, int]:
    return ("cpu", array.ctypes.data) if isinstance(array, np.ndarray) else ("cuda", array.data.ptr)


def _options(provider: str) -> Any:
    options = runtime().SessionOptions()
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = CORES if provider == CPU else 1
    # Idle threads would otherwise spin on the cores that the next graph and our kernels need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    # With patterns, every new shape claims a block of its own at its second run.
    options.enable_mem_pattern = False
    return options


def _providers(provider: str, device: Device, precision: str, model: bytes) -> list[Any]:
    runtime().set_default_logger_severity(FATAL_ONLY)
    if provider == CPU:
        return [CPU]
    if provider not in runtime().get_available_providers():
        raise _unavailable(provider)
    _load_cuda_libraries()
    stream = {"user_compute_stream": str(device.stream.ptr)} if hasattr(device, "stream") else {}
    cuda = {
        **stream,
        "prefer_nhwc": int(precision == "fp16"),
        "use_tf32": int(precision != "fp32"),
        "cudnn_conv_algo_search": "HEURISTIC",
    }
    if provider == CUDA:
        return [(CUDA, cuda)]
    identity = f"{runtime().__version__} {availability(device.name).detail} {precision}".encode()
    engines = user_cache_path("framehawk") / "tensorrt" / hashlib.sha256(identity + model).hexdigest()[:16]
    engines.mkdir(parents=True, exist_ok=True)
    tensorrt = {
        **stream,
        "trt_fp16_enable": precision in ("fp16", "int8"),
        "trt_int8_enable": precision == "int8",
        "trt_engine_cache_enable": True,
        "trt_engine_cache_path": str(engines),
    }
    return [(TENSORRT, tensorrt), (CUDA, stream)]


@cache
def _load_cuda_libraries() -> None:
    with redirect_stdout(io.StringIO()):  # it prints what it misses, among the user's results
        runtime().preload_dlls()


def _unavailable(provider: str) -> DeviceError:
    name = "TensorRT" if provider == TENSORRT else "CUDA"
    return DeviceError(f"ONNX Runtime cannot load its {name} provider. {REMEDIES[provider]}")
