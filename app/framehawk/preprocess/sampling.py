"""Bilinear sampling in fixed point, for resizing and for the detectors' pyramids.

A *tap* is a source position in 1/256 pixel. With OpenCV's rounding of the taps and one final
rounding of the sum, the result equals `INTER_LINEAR_EXACT` on every device.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.devices.cpu import inline, kernel
from framehawk.devices.lanes import Values, load, load_wide, store, to_int32
from framehawk.devices.simd import LANES, WIDE_LANES, gather_pairs, nearby_pairs
from framehawk.devices.stand_in import until_compiled

TAP_BITS = 8
TAP_ONE = 1 << TAP_BITS
TAP_FRACTION = TAP_ONE - 1


@until_compiled()
@kernel
def linear_positions(source: int, target: int) -> NDArray[np.float64]:
    """Where OpenCV's bilinear resize of an axis takes each target pixel from."""
    ratio = 1.0 / (target / source)  # as OpenCV rounds it
    positions = np.empty(target)
    for index in range(target):
        positions[index] = min(max(ratio * (index + 0.5) - 0.5, 0.0), source - 1.0)
    return positions


def to_taps(*positions: NDArray[np.float64]) -> NDArray[np.int32]:
    """The taps of several axes end to end, and padding for `resize_row`."""
    return np.rint(np.concatenate([*positions, np.zeros(LANES)]) * TAP_ONE).astype(np.int32)


def pyramid_taps(
    image_wh: tuple[int, int], widths: NDArray[np.int64], heights: NDArray[np.int64]
) -> NDArray[np.int32]:
    """Every level's row taps, then every level's column taps."""
    rows = [linear_positions(image_wh[1], height) for height in heights.tolist()]
    return to_taps(*rows, *(linear_positions(image_wh[0], width) for width in widths.tolist()))


@inline
def tap_pixels(tap: Any) -> tuple[Any, Any]:
    """The pixels before and after a tap; the same one twice when it lies on a pixel."""
    return np.uint32(tap >> TAP_BITS), np.uint32((tap + TAP_FRACTION) >> TAP_BITS)


@inline
def mix(before: Any, after: Any, tap: Any) -> Any:
    """Interpolate along one axis, without rounding: the result is 256 times too large."""
    return before * TAP_ONE + (after - before) * (tap & TAP_FRACTION)


@inline
def to_pixel(mixed_twice: Any) -> Any:
    return (mixed_twice + (1 << (2 * TAP_BITS - 1))) >> (2 * TAP_BITS)


@inline
def sample(image: Any, x_tap: Any, y_tap: Any) -> Any:
    left, right = tap_pixels(x_tap)
    top, bottom = tap_pixels(y_tap)
    upper = mix(np.int32(image[top, left]), np.int32(image[top, right]), x_tap)
    lower = mix(np.int32(image[bottom, left]), np.int32(image[bottom, right]), x_tap)
    return to_pixel(mix(upper, lower, y_tap))


@inline
def blend_rows(image: Any, first_tap: Any, last_tap: Any, y_tap: Any, blended: Any) -> None:
    """The first half of `sample` for a whole row, on the CPU: down the columns between two taps.

    `blended` is uint16, and `simd.NEARBY` longer than the image is wide.
    """
    top, bottom = tap_pixels(y_tap)
    first, last = tap_pixels(first_tap)[0], tap_pixels(last_tap)[1]
    upper, lower, span = image[top, first : last + 1], image[bottom, first : last + 1], blended[first:]
    if len(upper) >= WIDE_LANES:  # the last vector overlaps the one before, which beats a scalar remainder
        for start in range(0, len(upper), WIDE_LANES):
            x = min(start, len(upper) - WIDE_LANES)
            store(span, x, mix(to_int32(load_wide(upper, x)), to_int32(load_wide(lower, x)), y_tap))
        return
    for x in range(len(upper)):
        span[x] = mix(np.int32(upper[x]), np.int32(lower[x]), y_tap)


@inline
def sample_row(blended: Any, x_taps: Values) -> Values:
    """The second half, for one vector of pixels."""
    before, after = gather_pairs(blended, x_taps >> TAP_BITS)
    return to_pixel(mix(before, after, x_taps))


@inline
def resize_row(image: Any, x_taps: Any, y_tap: Any, blended: Any, pixels: Any) -> None:
    """Both halves. `x_taps` and `pixels` must have room for a whole vector past their ends."""
    blend_rows(image, x_taps[0], x_taps[-1], y_tap, blended)
    if x_taps[-1] - x_taps[0] <= 2 * TAP_ONE * (len(x_taps) - 1):  # it shrinks by 2 at most
        for x in range(0, len(x_taps), LANES):
            taps = load(x_taps, x)
            before, after = nearby_pairs(blended, taps >> TAP_BITS)
            store(pixels, x, to_pixel(mix(before, after, taps)))
        return
    for x in range(0, len(x_taps), LANES):
        store(pixels, x, sample_row(blended, load(x_taps, x)))
