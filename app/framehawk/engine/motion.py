"""Tells where a picture differs from an earlier one by more than noise, compression or flicker would."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.frame import Picture

FINE_PIXELS = 1280 * 720  # up to here every second pixel is looked at, and beyond it every fourth
BLOCK_CELLS = 4  # a side
LEAST_CHANGE = 8.0  # grey levels; in a dim picture it is less
PLANE_FACTORS = 1, 1.5, 1.5  # codecs are more careless with colour
CONTRAST_SHARE = 1 / 16
MOST_CHANGE = 28.0  # grey levels; more than that is never put down to noise
NOISE_MARGIN = 8.0  # times the median difference, which is 5.4 standard deviations
MOST_FLICKER = 0.12  # of the brightness
SAMPLE_STEP = 5  # cells; it shares no factor with a codec's blocks

Plane = NDArray[np.uint8]


class Cells:
    """A picture as luma, U and V on a coarse grid. It keeps none of the picture's own memory."""

    def __init__(self, picture: Picture) -> None:
        width, height = self.size_wh = picture.size_wh
        step = 2 if width * height <= FINE_PIXELS else 4
        self.block_pixels = 2 * step * BLOCK_CELLS
        luma, *colours = picture.thinned(step)
        rows, columns = (max(side // 2, 1) for side in luma.shape)
        means: NDArray[Any] = cv2.resize(
            luma[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA
        )
        self.planes = [means, *(each[: 2 * rows : 2, : 2 * columns : 2].copy() for each in colours)]
        darkest, brightest, *_ = cv2.minMaxLoc(means)
        self.contrast = brightest - darkest

    @property
    def blocks_shape(self) -> tuple[int, ...]:
        return tuple(-(-side // BLOCK_CELLS) for side in self.planes[0].shape)

    def changes_since(self, earlier: "Cells") -> NDArray[np.bool_] | None:
        """For each block, whether it has changed. None if none has."""
        least = min(max(earlier.contrast * CONTRAST_SHARE, 2), LEAST_CHANGE)
        masks = [
            mask
            for now, before, factor in zip(self.planes, earlier.planes, PLANE_FACTORS, strict=True)
            if (mask := _changed(now, before, factor * least)) is not None
        ]
        if not masks:
            return None
        block = np.ones((BLOCK_CELLS, BLOCK_CELLS), np.uint8)
        spread = cv2.dilate(np.bitwise_or.reduce(masks), block, anchor=(0, 0))
        return np.asarray(spread[::BLOCK_CELLS, ::BLOCK_CELLS] > 0)


def _changed(now: Plane, before: Plane, least: float) -> Plane | None:
    if cv2.norm(now, before, cv2.NORM_INF) <= least:
        return None
    plain = cv2.subtract(now, before, dtype=cv2.CV_32F)
    gain, offset = _flicker(now, before)
    steadied = cv2.addWeighted(now, 1, before, -gain, -offset, dtype=cv2.CV_32F)
    # Small, clear things show in single cells, and faint ones once the noise is averaged out.
    mask = _beyond_noise(plain, steadied, 1.5 * least)
    mask |= _beyond_noise(cv2.blur(plain, (3, 3)), cv2.blur(steadied, (3, 3)), least)
    return mask.view(np.uint8) if mask.any() else None


def _beyond_noise(
    plain: NDArray[np.generic], steadied: NDArray[np.generic], least: float
) -> NDArray[np.bool_]:
    """Both differences must be, as what is white, black or burnt in does not flicker with the rest."""
    sizes = np.abs(steadied)
    samples = np.sort(sizes[::SAMPLE_STEP, ::SAMPLE_STEP], axis=None)
    limit = min(max(NOISE_MARGIN * float(samples[len(samples) // 2]), least), MOST_CHANGE)
    return np.asarray((sizes > limit) & (np.abs(plain) > limit))


def _flicker(now: Plane, before: Plane) -> tuple[float, float]:
    """The gain and offset that give the earlier plane the mean and spread of this one, if they are slight."""
    (mean, spread), (old_mean, old_spread) = (np.ravel(cv2.meanStdDev(each)) for each in (now, before))
    gain = (spread + 1) / (old_spread + 1)
    is_slight = abs(gain - 1) <= MOST_FLICKER and abs(mean - old_mean) <= MOST_FLICKER * old_mean
    return (float(gain), float(mean - gain * old_mean)) if is_slight else (1, 0)
