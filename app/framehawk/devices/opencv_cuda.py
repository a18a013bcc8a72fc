"""OpenCV's own CUDA modules, which need a CUDA build of OpenCV but no CuPy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.devices.base import Array, Device
from framehawk.errors import DeviceError

cuda: Any = getattr(cv2, "cuda", None)  # the stock wheel's type stubs lack the CUDA modules

NEEDED = {"warpAffine": "cudawarping", "cvtColor": "cudaimgproc", "CascadeClassifier": "cudaobjdetect"}


class OpenCvCudaDevice(Device):
    """Grey images are lists of `GpuMat`. What `cv2.cuda` has no part in uses host buffers."""

    name = "opencv-cuda"

    @contextmanager
    def active(self) -> Iterator[None]:
        try:
            yield
        except cv2.error as error:
            cause = " ".join(str(error.err).split())
            raise DeviceError(f"cv2.cuda failed: {cause}. Use --device gpu or cpu.") from error

    def download(self, array: Array) -> NDArray[Any]:
        return np.array(array if isinstance(array, np.ndarray) else array.download())


def refusal(what: str) -> DeviceError:
    return DeviceError(f"opencv-cuda cannot run {what}. Use --device gpu or cpu.")


def trial() -> str:
    """Run a kernel, and return a description of the build."""
    if missing := [module for name, module in NEEDED.items() if not hasattr(cuda, name)]:
        lacks = "CUDA" if len(missing) == len(NEEDED) else ", ".join(missing)
        raise DeviceError(
            f"OpenCV {cv2.__version__} was built without {lacks}; docs/gpu.md says how to build one"
        )
    if cuda.getCudaEnabledDeviceCount() <= 0:
        raise DeviceError("OpenCV finds no NVIDIA GPU; install or update the NVIDIA driver")
    cuda.cvtColor(cuda.GpuMat(np.zeros((8, 8, 3), np.uint8)), cv2.COLOR_BGR2GRAY).download()
    return f"OpenCV {cv2.__version__} with CUDA"
