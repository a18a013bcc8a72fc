"""`framehawk.resize` and `framehawk.blur`, for NumPy and CuPy arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from framehawk.devices.base import Array, Device
from framehawk.errors import UsageError
from framehawk.preprocess.chain import Chain
from framehawk.project.specs.base import PreprocessOptions


def resize(
    image: Array,
    size: tuple[int, int] | None = None,
    *,
    mode: str = "linear",
    shrink: int = 1,
    zoom: int = 1,
    crop: tuple[int, int] = (0, 0),
) -> Array:
    """Resize a (height, width) or (height, width, channels) array of uint8 or float32.

    The target is `size`, as (width, height), or else follows Caffe's Interp layer: each side
    becomes (side - 1) // shrink + 1, and then side + (side - 1) * (zoom - 1). Before either, `crop`
    takes that many pixels from the start and from the end of both axes.
    """
    options = PreprocessOptions(resize=mode)
    _check(image)
    if min(shrink, zoom) < 1 or (size is not None and shrink * zoom > 1):
        raise UsageError("Give resize either a size, or shrink and zoom factors of at least 1.")
    if min(crop) < 0 or sum(crop) >= min(image.shape[:2]):
        raise UsageError(f"A crop of {crop} does not fit an image of {image.shape[1]}x{image.shape[0]}.")
    image = image[crop[0] : image.shape[0] - crop[1], crop[0] : image.shape[1] - crop[1]]
    width, height = size or ((side - 1) // shrink * zoom + 1 for side in image.shape[1::-1])
    if min(width, height) < 1:
        raise UsageError(f"Cannot resize to {width}x{height}.")
    return _apply(
        image, lambda chain, planes: chain.resize(planes, (int(width), int(height)), options.resize)
    )


def blur(image: Array, sigma: float) -> Array:
    """`cv2.GaussianBlur` with a kernel to suit `sigma`, for the arrays that `resize` takes."""
    options = PreprocessOptions(blur=sigma)
    _check(image)
    return _apply(image, lambda chain, planes: chain.blur(planes, options.blur)) if sigma else image.copy()


def _check(image: Any) -> None:
    if getattr(image, "ndim", 0) not in (2, 3) or image.dtype not in (np.uint8, np.float32) or not image.size:
        given = f"{image.dtype} of shape {image.shape}" if hasattr(image, "shape") else type(image).__name__
        raise UsageError(f"An image must be a 2- or 3-dimensional array of uint8 or float32, not {given}.")


def _apply(image: Array, add_steps: Callable[[Chain, Array], Array]) -> Array:
    device = Device()
    if type(image).__module__.startswith("cupy"):
        from framehawk.devices.gpu import GpuDevice

        device = GpuDevice.on_current_stream()
    with device.active():
        chain = Chain(device)
        planes = image.reshape(*image.shape[:2], -1).transpose(2, 0, 1)
        out = add_steps(chain, planes if planes.flags.c_contiguous else planes.copy(order="C"))
        chain.finish()()
        return out[0] if image.ndim == 2 else out.transpose(1, 2, 0).copy(order="C")
