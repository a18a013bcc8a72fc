"""Says why the GPU failed, from the message of CUDA, cuDNN, CuPy or ONNX Runtime."""

import re

from framehawk.errors import DeviceError

INSTALL = "Install Framehawk with its gpu extra (pip install '.[gpu]')"

_ADVICE = {
    r"out.of.memory|ALLOC(ATION)?_FAILED|MemoryAllocation|allocate memory|Available memory of": (
        "Free some GPU memory, or use --device cpu."
    ),
    r"no.?kernel.?image|NO_BINARY_FOR_GPU|ARCH_MISMATCH|invalid.?device.?function": (
        "{library} has no kernels for this model of GPU. Install a build that has, or use --device cpu."
    ),
    r"unsupported.?(ptx|toolchain)|insufficient.?driver|driver version is insufficient": (
        "The NVIDIA driver is too old for {library}. Update it, or use --device cpu."
    ),
    r"cuDNN is (not |un)available|libcudnn|cudnn\w*64_\d|CUDNN_STATUS_SUBLIBRARY_(LOADING|VERSION)": (
        f"cuDNN 9 is missing or does not load. {INSTALL}, or use --device cpu."
    ),
}


def advice_for(message: str, library: str) -> str | None:
    """The cause and its remedy; None if `message` shows no known one."""
    found = (advice for sign, advice in _ADVICE.items() if re.search(sign, message, re.IGNORECASE))
    return next((advice.format(library=library) for advice in found), None)


def gpu_failure(summary: str, message: str, library: str) -> DeviceError:
    """`summary` is the part of the library's `message` that is worth showing."""
    return DeviceError(f"The GPU failed: {summary}. {advice_for(message, library) or 'Use --device cpu.'}")
