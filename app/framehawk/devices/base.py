"""Buffers and scheduling as every device offers them. The base class is the CPU."""

import gc
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = Any
"""A NumPy array, or on `gpu` a CuPy array."""

Step = Callable[[], Any]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

BYTE = np.dtype(np.uint8)

_recording = threading.RLock()
# Held only during a recording itself. A video decoder cannot wait for the seconds that a network loads.
capture_lock = threading.RLock()


@contextmanager
def recording_lock() -> Iterator[None]:
    """Hold this to record a CUDA graph, or to synchronize the whole GPU, which would ruin a recording."""
    with _recording:
        collects = gc.isenabled()
        gc.disable()  # a collection could free a session on this very thread
        try:
            yield
        finally:
            if collects:
                gc.enable()


def is_recording_free() -> bool:
    for lock in (_recording, capture_lock):
        if not lock.acquire(blocking=False):
            return False
        lock.release()
    return True


class Mirrored(NamedTuple):
    """One buffer as the host and as the kernels see it."""

    host: NDArray[Any]
    device: Array


class GpuPlane(NamedTuple):
    """Bytes in a GPU's memory. It is far quicker to make than a CuPy array."""

    address: int
    shape: tuple[int, int]
    strides: tuple[int, int]
    owner: object = None  # keeps the memory

    @property
    def dtype(self) -> np.dtype[np.uint8]:
        return BYTE


class Device:
    """One thread's use of a device. Steps run in order, but may still be running until `wait`."""

    name = "cpu"
    lets_cpu_stand_in = True  # while kernels compile; a GPU that was asked for by name does not

    def active(self) -> AbstractContextManager[None]:
        """Wrap all work in this. It reports the device's failures as `DeviceError`."""
        return nullcontext()

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return np.empty(shape, dtype)

    def constant(self, array: NDArray[Any]) -> Array:
        return array

    def inbox(self, shape: tuple[int, ...], dtype: DTypeLike) -> Mirrored:
        """For data that changes with every frame: fill `host`, then run the step `upload`."""
        array = np.empty(shape, dtype)
        return Mirrored(array, array)

    def upload(self, inbox: Mirrored) -> None:
        pass

    def send(self, array: Array, inbox: Mirrored) -> None:
        """Copy an image to `inbox.device`, instead of by a step. Call `flush` after the last."""
        np.copyto(inbox.host, array)

    def flush(self) -> None:
        pass

    def outbox(self, shape: tuple[int, ...], dtype: DTypeLike) -> Mirrored:
        """For results: what kernels write to `device` can be read from `host` after `wait`."""
        return self.inbox(shape, dtype)

    def fetch(self, inbox: Mirrored) -> None:
        """A step: the reverse of `upload`."""

    def download(self, array: Array) -> NDArray[Any]:
        """A copy in host memory."""
        return np.array(array)

    def program(self, steps: list[Step], is_urgent: bool = False) -> Step:
        """Join steps that always use the same buffers, to be run once per frame.

        One that `is_urgent` does not wait for its turn to be recorded, but runs plainly until then.
        """

        def run() -> None:
            for step in steps:
                step()

        return run

    def wait(self) -> None:
        pass


def image_size(images: Array) -> tuple[int, int]:
    """The width and height of a stack of images, or of a list of OpenCV's `GpuMat`."""
    width, height = images[0].size() if isinstance(images, list) else images.shape[:-3:-1]
    return width, height
