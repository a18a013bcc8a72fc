"""The NVIDIA GPU, through CuPy. Only this module and `nvdec` import it."""

import ctypes
import inspect
import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any

import cupy
import numpy as np
from cupyx import jit
from numpy.typing import DTypeLike, NDArray

from framehawk.devices import DRIVER_LIBRARY
from framehawk.devices.base import Array, Device, Mirrored, Step, recording_lock
from framehawk.devices.failures import gpu_failure
from framehawk.errors import DeviceError

__all__ = ["ALL_LANES", "SHARED_BYTES", "WARP", "WARP_BITS", "GpuDevice", "blocks", "jit", "rawkernel"]

WARP_BITS = 5
WARP = 1 << WARP_BITS
ALL_LANES = 0xFFFFFFFF
SHARED_BYTES = 48 * 1024  # what every card grants a block
SPARE_BYTES = 256 * 2**20  # the most that CuPy's pool may keep for reuse

_FAILURES = (
    cupy.cuda.runtime.CUDARuntimeError,
    cupy.cuda.driver.CUDADriverError,
    cupy.cuda.memory.OutOfMemoryError,
    cupy.cuda.compiler.CompileException,
)


def rawkernel(function: Callable[..., None]) -> Callable[..., None]:
    """Make a kernel, launched as `kernel(grid, block, *arguments, shared_bytes=0)`.

    It is compiled at its first launch and cached on disk. It may call any plain Python function,
    including those that CPU kernels use, and `np` inside them means CuPy.
    """

    def launch(grid: tuple[int, ...], block: tuple[int, ...], *arguments: Any, shared_bytes: int = 0) -> None:
        if all(grid):
            _launch(function, grid, block, arguments, shared_bytes)

    return launch


def _launch(
    function: Any, grid: tuple[int, ...], block: tuple[int, ...], arguments: Any, shared_bytes: int
) -> None:
    _translated(function, False)(grid, block, arguments, shared_bytes)


@cache
def _translated(function: FunctionType, is_helper: bool) -> Any:
    names = dict(function.__globals__)
    for name, value in inspect.getclosurevars(function).globals.items():
        if isinstance(value, FunctionType):
            names[name] = _translated(value, True)
        elif value is np:
            names[name] = cupy
    warnings.filterwarnings("ignore", "cupyx.jit.rawkernel is experimental|Decorator inline may not")
    return jit.rawkernel(device=is_helper)(
        FunctionType(function.__code__, names, closure=function.__closure__)
    )


def blocks(count: int, per_block: int) -> int:
    return -(count // -per_block)


def copy_on_gpu(array: Array, address: int, stream: Any) -> None:
    """CuPy's own copy gives up the GIL, and getting it back takes ten times as long as the call."""
    if status := _driver_copy()(address, array.data.ptr, array.nbytes, stream.ptr):
        raise cupy.cuda.driver.CUDADriverError(status)


@cache
def _driver_copy() -> Callable[..., int]:
    copy = ctypes.PyDLL(DRIVER_LIBRARY).cuMemcpyDtoDAsync_v2
    copy.argtypes = [ctypes.c_uint64, ctypes.c_uint64, ctypes.c_size_t, ctypes.c_void_p]
    return copy


class GpuDevice(Device):
    """A stream of its own, pinned buffers, and programs that replay as CUDA graphs."""

    name = "gpu"

    def __init__(self, stream: Any = None) -> None:
        self.stream = stream or cupy.cuda.Stream(non_blocking=True)

    @classmethod
    def on_current_stream(cls) -> "GpuDevice":
        """For working on a caller's CuPy arrays, in order with the caller's own work."""
        return cls(cupy.cuda.get_current_stream())

    @contextmanager
    def active(self) -> Iterator[None]:
        try:
            with self.stream:
                yield
        except _FAILURES as error:
            message = str(error).strip()
            raise gpu_failure(message.partition("\n")[0].rstrip("."), message, "CuPy") from error

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        pool = cupy.get_default_memory_pool()
        if pool.free_bytes() > SPARE_BYTES:
            pool.free_all_blocks()
        return cupy.empty(shape, dtype)

    def constant(self, array: NDArray[Any]) -> Array:
        return cupy.asarray(array, order="C", blocking=True)

    def inbox(self, shape: tuple[int, ...], dtype: DTypeLike) -> Mirrored:
        return Mirrored(_pinned(shape, dtype), self.empty(shape, dtype))

    def upload(self, inbox: Mirrored) -> None:
        # CuPy's own copy refuses to be recorded in a graph, not knowing that the source stays pinned.
        runtime, host = cupy.cuda.runtime, inbox.host
        runtime.memcpyAsync(
            inbox.device.data.ptr, host.ctypes.data, host.nbytes, runtime.memcpyHostToDevice, self.stream.ptr
        )

    def send(self, array: Array, inbox: Mirrored) -> None:
        if isinstance(array, cupy.ndarray):
            if array.flags.c_contiguous:
                copy_on_gpu(array, inbox.device.data.ptr, self.stream)
            else:
                cupy.copyto(inbox.device, array)
            return
        # The driver's own pinned staging stays in cache, and beats ours where no rows need packing.
        if array.flags.c_contiguous:
            inbox = inbox._replace(host=array)
        else:
            np.copyto(inbox.host, array)
        self.upload(inbox)

    def outbox(self, shape: tuple[int, ...], dtype: DTypeLike) -> Mirrored:
        # Kernels write straight to pinned memory, so results travel while the rest still runs.
        host = _pinned(shape, dtype)
        memory = cupy.cuda.UnownedMemory(host.ctypes.data, host.nbytes, host, cupy.cuda.get_device_id())
        return Mirrored(host, cupy.ndarray(shape, dtype, cupy.cuda.MemoryPointer(memory, 0)))

    def fetch(self, inbox: Mirrored) -> None:
        runtime, host = cupy.cuda.runtime, inbox.host
        runtime.memcpyAsync(
            host.ctypes.data, inbox.device.data.ptr, host.nbytes, runtime.memcpyDeviceToHost, self.stream.ptr
        )

    def download(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get(stream=self.stream))

    def program(self, steps: list[Step]) -> Step:
        run = super().program(steps)
        return _Graph(run, self.stream) if steps else run

    def wait(self) -> None:
        self.stream.synchronize()


def _pinned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    count = math.prod(shape)
    memory = cupy.cuda.alloc_pinned_memory(max(count, 1) * np.dtype(dtype).itemsize)
    return np.frombuffer(memory, dtype, count).reshape(shape)


class _Graph:
    """Runs plainly the first time, which compiles the kernels; from then on as a CUDA graph."""

    def __init__(self, steps: Step, stream: Any) -> None:
        self._steps = steps
        self._stream = stream
        self._has_run = False
        self._graph: Any = None

    def __call__(self) -> None:
        if not self._has_run:
            self._steps()
            self._has_run = True
            return
        if self._graph is None:
            with recording_lock():
                self._stream.begin_capture()
                try:
                    self._steps()
                finally:
                    graph = self._stream.end_capture()
            self._graph = graph
        self._graph.launch(self._stream)


@rawkernel
def _add_one(values: Any) -> None:
    values[jit.threadIdx.x] += 1


def trial() -> str:
    """Run a kernel, and return the card's name."""
    name = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.get_device_id())["name"]
    device = GpuDevice()
    with device.stream:
        values = device.constant(np.arange(WARP, dtype=np.int32))
        _add_one((1,), (WARP,), values)
        if device.download(values)[-1] != WARP:
            raise DeviceError("a trial kernel gave a wrong result")
    return str(name.decode())
