"""Takes HDR, wide-gamut and transparent pixels to opaque BT.709, whose primaries are also sRGB's.

The tone mapping is that of FFmpeg's `zscale` and `tonemap=mobius`. PyAV's FFmpeg has no `zscale`, and
its `scale` filter takes seconds to set up and then either dims the picture or clips its highlights.
"""

from functools import cache
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.devices.cpu import inline, kernel, next_job, share_out

# Code points of ITU-T H.273, which FFmpeg, HEIF and PNG share.
UNSPECIFIED = 2
BT709, BT2020 = 1, 9  # as primaries and as a matrix
SRGB, PQ, HLG = 13, 16, 18  # transfer curves

D65 = (0.3127, 0.329)
P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
RED_GREEN_BLUE_XY = {
    BT709: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06)),
    BT2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    11: P3,  # the cinema's, whose white is adapted to D65
    12: P3,
}
DISPLAY_GAMMA = 2.4  # BT.1886
WHITE_NITS = 203  # BT.2408
HLG_PEAK_NITS, HLG_GAMMA = 1000, 1.2
KNEE = 0.5  # of white; brighter light is compressed into what is left above it
LEVELS = 2**16
JOB_PIXELS = 2**16


class Colours(NamedTuple):
    """What a picture's tags say of its red, green and blue."""

    primaries: int = BT709
    transfer: int = UNSPECIFIED

    @classmethod
    def of(cls, primaries: int, transfer: int, matrix: int = UNSPECIFIED) -> Self:
        if primaries == UNSPECIFIED and (transfer in (PQ, HLG) or matrix == BT2020):
            primaries = BT2020
        return cls(primaries if primaries in RED_GREEN_BLUE_XY else BT709, transfer)

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def is_ordinary(self) -> bool:
        return self.primaries == BT709 and not self.is_hdr

    def to_bt709(self, bgr: NDArray[Any]) -> NDArray[np.uint8]:
        """From 16 bits."""
        shown = np.empty(bgr.shape, np.uint8)
        share_out(
            _convert,
            bgr.size // 3 // JOB_PIXELS,
            np.ascontiguousarray(bgr).reshape(-1, 3),
            _light_of_levels(self.transfer),
            _to_bt709_matrix(self.primaries),
            self.is_hdr,
            _levels_of_light(SRGB if self.transfer == SRGB else BT709),
            shown.reshape(-1, 3),
        )
        return shown


def over_black(pixels: NDArray[Any], alpha: NDArray[Any]) -> NDArray[Any]:
    """Grey or colour of 8 or 16 bits, and an alpha plane of either depth."""
    opaque = np.iinfo(alpha.dtype).max
    if alpha.min() == opaque:
        return np.ascontiguousarray(pixels)
    weights = alpha if pixels.ndim == 2 else cv2.merge([alpha] * 3)
    depth = cv2.CV_8U if pixels.dtype == np.uint8 else cv2.CV_16U
    return cv2.multiply(pixels, weights, scale=1 / opaque, dtype=depth)


@cache
def _light_of_levels(transfer: int) -> NDArray[np.float32]:
    """For each 16-bit level, the light that a display gives, where white is 1."""
    signal = np.linspace(0, 1, LEVELS)
    if transfer == PQ:  # this and HLG are from BT.2100
        root = signal ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        light = nits / WHITE_NITS
    elif transfer == HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(signal <= 0.5, signal**2 / 3, upper) ** HLG_GAMMA * HLG_PEAK_NITS / WHITE_NITS
    elif transfer == SRGB:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    else:
        light = signal**DISPLAY_GAMMA
    return np.asarray(light, np.float32)


@cache
def _levels_of_light(transfer: int) -> NDArray[np.uint8]:
    """The reverse, to 8 bits. It is indexed by the light's square root, which keeps the shadows apart."""
    levels = np.interp(
        np.linspace(0, 1, LEVELS) ** 2, _light_of_levels(transfer), np.linspace(0, 255, LEVELS)
    )
    return np.asarray(levels.round(), np.uint8)


@cache
def _to_bt709_matrix(primaries: int) -> NDArray[np.float32]:
    """For linear light in the order blue, green, red."""

    def to_xyz(code: int) -> NDArray[Any]:
        x, y = np.transpose([*RED_GREEN_BLUE_XY[code][::-1], D65])
        xyz = np.array([x, y, 1 - x - y]) / y
        return np.asarray(xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3]))

    return np.ascontiguousarray(np.linalg.solve(to_xyz(BT709), to_xyz(primaries)), np.float32)


@inline
def _mixed(matrix: Any, row: int, blue: Any, green: Any, red: Any) -> Any:
    return max(matrix[row, 0] * blue + matrix[row, 1] * green + matrix[row, 2] * red, np.float32(0))


@inline
def _level(levels: Any, light: Any) -> Any:
    return levels[np.uint32(np.sqrt(min(light, np.float32(1))) * np.float32(LEVELS - 1))]


@inline
def _convert_span(pixels: Any, light: Any, matrix: Any, compress: bool, levels: Any, out: Any) -> None:
    for at in range(len(pixels)):
        stored = light[pixels[at, 0]], light[pixels[at, 1]], light[pixels[at, 2]]
        blue = _mixed(matrix, 0, stored[0], stored[1], stored[2])
        green = _mixed(matrix, 1, stored[0], stored[1], stored[2])
        red = _mixed(matrix, 2, stored[0], stored[1], stored[2])
        brightest, gain = max(blue, green, red), np.float32(1)
        if compress and brightest > KNEE:  # one gain for all three keeps the hue
            gain = np.float32((1 - (1 - KNEE) ** 2 / (brightest + 1 - 2 * KNEE)) / brightest)
        out[at, 0] = _level(levels, blue * gain)
        out[at, 1] = _level(levels, green * gain)
        out[at, 2] = _level(levels, red * gain)


@kernel
def _convert(
    ticket: Any, pixels: Any, light: Any, matrix: Any, compress: bool, levels: Any, out: Any
) -> None:
    start = next_job(ticket) * JOB_PIXELS
    while start < len(pixels):
        end = start + JOB_PIXELS
        _convert_span(pixels[start:end], light, matrix, compress, levels, out[start:end])
        start = next_job(ticket) * JOB_PIXELS
