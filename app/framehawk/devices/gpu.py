"""The NVIDIA GPU, through CuPy. Nothing outside this folder imports it."""

import ctypes
import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import cupy
import numpy as np
from numpy.typing import DTypeLike, NDArray

from framehawk.devices import DRIVER_LIBRARY
from framehawk.devices.base import (
    Array,
    Device,
    GpuPlane,
    Mirrored,
    Step,
    capture_lock,
    is_recording_free,
    recording_lock,
)
from framehawk.devices.failures import gpu_failure
from framehawk.devices.gather import Gatherer
from framehawk.devices.launch import blocks, jit, rawkernel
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


class GpuDevice(Device):
    """A stream of its own, pinned buffers, and programs that replay as CUDA graphs."""

    name = "gpu"

    def __init__(self, stream: Any = None) -> None:
        self.stream = stream or cupy.cuda.Stream(non_blocking=True)
        self._gatherer: Gatherer | None = None
        # Held from outside, as in a collected cycle it would be destroyed before a session waits for it.
        weakref.finalize(self, id, self.stream)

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
        if isinstance(array, GpuPlane):
            self._gatherer = self._gatherer or Gatherer(GpuDevice(self.stream))
            self._gatherer.add(array, inbox.device.data.ptr)
            return
        if isinstance(array, cupy.ndarray):
            cupy.copyto(inbox.device, array)
            return
        # The driver's own pinned staging stays in cache, and beats ours where no rows need packing.
        if array.flags.c_contiguous:
            inbox = inbox._replace(host=array)
        else:
            np.copyto(inbox.host, array)
        self.upload(inbox)

    def flush(self) -> None:
        if self._gatherer:
            self._gatherer.run()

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
        return np.asarray(cupy.asnumpy(array, self.stream))

    def program(self, steps: list[Step], is_urgent: bool = False) -> Step:
        run = super().program(steps)
        return _Graph(run, self.stream, is_urgent) if steps else run

    def wait(self) -> None:
        self.stream.synchronize()


def _pinned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    count = math.prod(shape)
    memory = cupy.cuda.alloc_pinned_memory(max(count, 1) * np.dtype(dtype).itemsize)
    return np.frombuffer(memory, dtype, count).reshape(shape)


class _Graph:
    """Runs plainly the first time, which compiles the kernels; from then on as a CUDA graph."""

    def __init__(self, steps: Step, stream: Any, is_urgent: bool) -> None:
        self._is_urgent = is_urgent
        self._steps = steps
        self._stream = stream
        self._has_run = False
        self._graph: Any = None

    def __call__(self) -> None:
        if not self._has_run:
            with capture_lock if self._is_urgent else recording_lock():  # loading code can ruin a recording
                self._steps()
            self._has_run = True
            return
        if self._graph is None and self._is_urgent and not is_recording_free():
            self._steps()
            return
        if self._graph is None:
            with recording_lock(), capture_lock:
                self._stream.begin_capture()
                try:
                    self._steps()
                finally:
                    graph = self._stream.end_capture()
            self._graph = graph
            graph.launch(self._stream)
        elif _graph_launcher()(self._graph.graphExec, self._stream.ptr):
            self._graph.launch(self._stream)  # it gives a new thread its context, or raises


@cache
def _graph_launcher() -> Any:
    """Unlike CuPy's, it keeps the GIL: a launch takes microseconds, and getting that back milliseconds."""
    launch = ctypes.PyDLL(DRIVER_LIBRARY).cuGraphLaunch
    launch.argtypes = ctypes.c_void_p, ctypes.c_void_p
    return launch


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
