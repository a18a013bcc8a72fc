"""Which devices can run on this machine, and why the others cannot."""

import ctypes
import sys
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from framehawk.devices.base import CORES, Device
from framehawk.errors import DeviceError

DRIVER_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
DRIVER_FAULTS = (DRIVER_LIBRARY, "InsufficientDriver", "NoDevice", "NO_DEVICE")


class Availability(NamedTuple):
    usable: bool
    detail: str  # the hardware, or else what is missing and the remedy


@cache
def availability(name: str) -> Availability:
    """Try the device. The first call for a GPU can take seconds."""
    try:
        return Availability(True, _trial(name))
    except Exception as error:  # a broken CUDA set-up fails in too many ways to list
        if name == "cpu":  # no other device could stand in, and the cause is not the device's
            raise
        cause = next(iter(str(error).strip().splitlines()), type(error).__name__)
        if any(fault in cause for fault in DRIVER_FAULTS):
            cause = "no NVIDIA GPU with a driver for CUDA 13 was found; install driver 580 or newer"
        return Availability(False, cause)


def _trial(name: str) -> str:
    if name == "cpu":
        return f"{CORES} cores"
    if name == "opencv-cuda":
        from framehawk.devices import opencv_cuda

        return opencv_cuda.trial()
    if find_spec("cupy") is None:
        raise DeviceError("CuPy is not installed; install Framehawk with its gpu extra: pip install '.[gpu]'")
    ctypes.CDLL(DRIVER_LIBRARY)  # without a driver, CuPy's import would only cost time and memory
    from framehawk.devices import gpu

    return gpu.trial()


def choose_device(requested: str) -> str:
    """Resolve `auto`. A device that is asked for by name and cannot run is an error."""
    if requested == "auto":
        return "gpu" if availability("gpu").usable else "cpu"
    if not availability(requested).usable:
        raise DeviceError(f"The {requested} device cannot run: {availability(requested).detail}.")
    return requested


def describe_choice(requested: str) -> str:
    """One line that says which device runs, and why if it is not the GPU that `auto` wanted."""
    chosen = choose_device(requested)
    line = f"Running on {chosen} ({availability(chosen).detail})"
    if requested == "auto" and chosen == "cpu":
        return f"{line}, as {availability('gpu').detail}."
    return line + "."


def open_device(requested: str) -> Device:
    chosen = choose_device(requested)
    device = _device_named(chosen)
    device.lets_cpu_stand_in = requested in ("auto", "cpu")
    return device


def _device_named(name: str) -> Device:
    if name == "gpu":
        from framehawk.devices.gpu import GpuDevice

        return GpuDevice()
    if name == "opencv-cuda":
        from framehawk.devices.opencv_cuda import OpenCvCudaDevice

        return OpenCvCudaDevice()
    return Device()
