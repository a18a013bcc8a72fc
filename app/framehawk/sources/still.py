"""An image's pixels as a viewer shows them: upright, opaque and in sRGB."""

import threading
from fractions import Fraction
from functools import lru_cache
from io import BytesIO
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from framehawk.frame import ArrayPicture, Brightness, Picture
from framehawk.sources.colour import Colours, over_black
from framehawk.sources.orientation import Orientation
from framehawk.sources.picture import upright_aspect

SAME_AS_SRGB = 2  # levels; the many profiles of sRGB differ by their rounding


class Stored(NamedTuple):
    """What a decoder found."""

    pixels: NDArray[Any]  # grey or BGR, of 8 or 16 bits
    alpha: NDArray[Any] | None = None
    orientation: Orientation = Orientation()  # that is yet to be applied
    colours: Colours = Colours()
    profile: bytes | None = None  # ICC
    pixel_aspect: Fraction | None = None  # after any orientation that the decoder has applied


class StillPicture(Picture):
    """Its colours are converted when first asked for."""

    def __init__(self, stored: Stored) -> None:
        pixels = stored.pixels if stored.alpha is None else over_black(stored.pixels, stored.alpha)
        self.pixel_aspect = upright_aspect(stored.pixel_aspect, stored.orientation)
        self._pixels = stored.orientation.upright(pixels)
        self._unconverted = ArrayPicture(self._pixels)
        self._colours, self._profile = stored.colours, stored.profile
        self._converted: ArrayPicture | None = None
        self._converting = threading.Lock()

    @property
    def size_wh(self) -> tuple[int, int]:
        return self._unconverted.size_wh

    def bgr(self) -> NDArray[np.uint8]:
        return self._shown().bgr()

    def opencv_bgr(self) -> NDArray[np.uint8]:
        return self.bgr() if self._colours.is_hdr else self._unconverted.bgr()

    def brightness(self, deep: bool = False) -> Brightness:
        keeps_bits = deep and self._pixels.dtype == np.uint16 and not self._colours.is_hdr
        return (self._unconverted if keeps_bits else self._shown()).brightness(deep)

    def _shown(self) -> ArrayPicture:
        with self._converting:
            self._converted = self._converted or self._in_srgb()
            return self._converted

    def _in_srgb(self) -> ArrayPicture:
        pixels = self._pixels
        if not self._colours.is_ordinary:
            deep = pixels if pixels.dtype == np.uint16 else pixels.astype(np.uint16) * 257
            return ArrayPicture(self._colours.to_bt709(deep if deep.ndim == 3 else cv2.merge([deep] * 3)))
        if self._profile and (transform := to_srgb(self._profile, "L" if pixels.ndim == 2 else "RGB")):
            rgb = self._unconverted.brightness().pixels
            image = Image.fromarray(rgb if rgb.ndim == 2 else cv2.cvtColor(rgb, cv2.COLOR_BGR2RGB))
            return ArrayPicture(bgr_of(transform.apply(image)))
        return self._unconverted


def bgr_of(image: Image.Image) -> NDArray[Any]:
    return cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR)


@lru_cache(maxsize=4)
def to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """`None` for a profile that changes nothing, or that is broken, which viewers ignore too."""
    try:
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        flags = ImageCms.Flags.NOCACHE  # several threads may use it
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags)
    except (OSError, ImageCms.PyCMSError):
        return None
    if mode == "CMYK":
        return transform
    grid = np.mgrid[0:256:51, 0:256:51, 0:256:51].reshape(3, 1, -1).T.astype(np.uint8)
    probe = Image.fromarray(np.ascontiguousarray(grid)).convert(mode)
    change = cv2.absdiff(np.asarray(transform.apply(probe)), np.asarray(probe.convert("RGB")))
    return transform if change.max() > SAME_AS_SRGB else None
