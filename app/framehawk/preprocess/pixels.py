"""What each preprocessing step computes for one pixel, in integers, for both devices."""

from typing import Any

import numpy as np

from framehawk.devices.cpu import inline
from framehawk.preprocess.sampling import TAP_BITS, mix, to_pixel

MATRIX_BITS = 32
COLOUR_BITS = 16


@inline
def grey_of(blue: Any, green: Any, red: Any) -> Any:
    """As `cv2.COLOR_BGR2GRAY`."""
    return (np.int32(blue) * 3735 + np.int32(green) * 19235 + np.int32(red) * 9798 + (1 << 14)) >> 15


@inline
def colour_of(luma: Any, u: Any, v: Any, weights: Any) -> Any:
    """One of R, G and B. `weights` is that channel's row of `tables.colour_matrix`."""
    value = np.int32(luma) * weights[0] + np.int32(u) * weights[1] + np.int32(v) * weights[2] + weights[3]
    return min(max(value >> COLOUR_BITS, 0), 255)


@inline
def _pixel_or_black(image: Any, x: Any, y: Any) -> Any:
    if x < 0 or y < 0 or x >= image.shape[1] or y >= image.shape[0]:
        return np.int32(0)
    return np.int32(image[np.uint32(y), np.uint32(x)])


@inline
def turned(image: Any, matrix: Any, x: Any, y: Any) -> Any:
    """The canvas pixel at x, y. `matrix` comes from `tables.turn_matrices`."""
    x_tap = np.int32((matrix[0] * x + matrix[1] * y + matrix[2]) >> (MATRIX_BITS - TAP_BITS))
    y_tap = np.int32((matrix[3] * x + matrix[4] * y + matrix[5]) >> (MATRIX_BITS - TAP_BITS))
    left = x_tap >> TAP_BITS
    top = y_tap >> TAP_BITS
    upper = mix(_pixel_or_black(image, left, top), _pixel_or_black(image, left + 1, top), x_tap)
    lower = mix(_pixel_or_black(image, left, top + 1), _pixel_or_black(image, left + 1, top + 1), x_tap)
    return to_pixel(mix(upper, lower, y_tap))


@inline
def turn_source(plane: Any, channels: Any, angles: Any) -> Any:
    """Which source plane a turned plane shows. Planes are ordered by picture, angle and channel."""
    return plane // (channels * angles) * channels + plane % channels


@inline
def interpolated(image: Any, x: Any, y: Any) -> Any:
    """`sampling.sample` for float32 images, at positions that are not rounded to taps."""
    left = np.int32(x)
    top = np.int32(y)
    right = min(left + 1, np.int32(image.shape[1] - 1))
    bottom = min(top + 1, np.int32(image.shape[0] - 1))
    across = np.float32(x - left)
    upper = image[top, left] + (image[top, right] - image[top, left]) * across
    lower = image[bottom, left] + (image[bottom, right] - image[bottom, left]) * across
    return upper + (lower - upper) * np.float32(y - top)


@inline
def reflected(position: Any, length: Any) -> Any:
    """The pixel that stands in for `position` under OpenCV's reflect-101 border."""
    if length == 1:
        return np.int32(0)
    while position < 0 or position >= length:
        position = -position if position < 0 else 2 * (length - 1) - position
    return np.int32(position)
