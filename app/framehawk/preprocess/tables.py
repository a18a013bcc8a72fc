"""The small tables that steer the preprocessing kernels. They are computed on the host."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.preprocess.pixels import COLOUR_BITS, MATRIX_BITS
from framehawk.preprocess.sampling import TAP_BITS, TAP_ONE, linear_positions
from framehawk.view import View

STRETCH_TAIL = 0.005  # the share of pixels that may saturate at either end


def turn_matrices(view: View) -> NDArray[np.int64]:
    """[angle, 6]: from a canvas pixel to a source position in fixed point, rounded to a tap."""
    matrices = centre_matrices(view)
    matrices[..., 2] += 0.5 ** (TAP_BITS + 1)
    return np.rint(np.ldexp(matrices, MATRIX_BITS)).astype(np.int64).reshape(-1, 6)


def centre_matrices(view: View) -> NDArray[np.float64]:
    """`View.canvas_to_source` for coordinates that count pixel centres, as OpenCV's do."""
    matrices = view.canvas_to_source()
    matrices[..., 2] += (matrices[..., 0] + matrices[..., 1] - 1) / 2
    return matrices


@cache
def colour_matrix(full_range: bool, red_blue: tuple[float, float]) -> NDArray[np.int32]:
    """Rows for R, G and B of the weights of Y, U and V and an offset, in fixed point."""
    red, blue = red_blue
    green = 1 - red - blue
    from_u, from_v = 2 * (1 - blue), 2 * (1 - red)
    weights = np.array([[1, 0, from_v], [1, -from_u * blue / green, -from_v * red / green], [1, from_u, 0]])
    if not full_range:
        weights *= [255 / 219, 255 / 224, 255 / 224]
    offsets = 0.5 - weights @ [0 if full_range else 16, 128, 128]
    return np.asarray(np.rint(np.ldexp(np.column_stack([weights, offsets]), COLOUR_BITS)), np.int32)


def contrast_levels(histogram: NDArray[Any], method: str) -> NDArray[np.uint8]:
    """The new 8-bit level for each level of an 8- or 16-bit histogram."""
    below = np.cumsum(histogram, dtype=np.int64)
    total = below[-1]
    levels = np.arange(len(histogram))
    darkest, brightest = np.searchsorted(below, [1, total])
    if darkest == brightest:
        return (levels * 256 // len(levels)).astype(np.uint8)
    if method == "equalize":  # in float32, as cv2.equalizeHist
        gain = np.float32(255) / np.float32(total - below[darkest])
        scaled = (below - below[darkest]).astype(np.float32) * gain
    else:
        low, high = np.searchsorted(below, [total * STRETCH_TAIL, total * (1 - STRETCH_TAIL)])
        if low == high:  # a few specks on a plain ground
            low, high = darkest, brightest
        scaled = (levels - low) * (255 / (high - low))
    return np.asarray(np.rint(scaled).clip(0, 255), np.uint8)


def resize_passes(source_wh: tuple[int, int], target_wh: tuple[int, int], mode: str) -> list[tuple[Any, Any]]:
    """For each pass of the resize kernel, the source position of every column and every row."""
    passes = []
    width, height = source_wh
    while mode == "pyramid" and (2 * target_wh[0] < width or 2 * target_wh[1] < height):
        # At an even size these are the centres of 2x2 blocks; an odd one keeps its full extent.
        half_width = width // 2 if 2 * target_wh[0] < width else width
        half_height = height // 2 if 2 * target_wh[1] < height else height
        passes.append((linear_positions(width, half_width), linear_positions(height, half_height)))
        width, height = half_width, half_height
    positions = _corner_positions if mode == "corners" else linear_positions
    return [*passes, (positions(width, target_wh[0]), positions(height, target_wh[1]))]


def _corner_positions(source: int, target: int) -> NDArray[np.float64]:
    return np.linspace(0, source - 1, target)


def gaussian_weights(sigma: float, dtype: Any) -> NDArray[Any]:
    """The kernel of `cv2.GaussianBlur`: float32, or for uint8 images integers that sum to 256."""
    is_float = dtype == np.float32
    length = round(sigma * (8 if is_float else 6) + 1) | 1
    weights = cv2.getGaussianKernel(length, sigma).ravel()
    if is_float:
        return weights.astype(np.float32)
    # Rounding the running sum passes each error on to the next weight.
    side = np.diff(np.rint(np.cumsum(weights[: length // 2]) * TAP_ONE), prepend=0)
    return np.concatenate([side, [TAP_ONE - 2 * side.sum()], side[::-1]]).astype(np.int32)
