"""A frame and its pixels, which stay in the decoder's format until something needs another."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.errors import SourceError

FULL_FROM_LIMITED = ((np.arange(256) - 16) * 255 / 219).round().clip(0, 255).astype(np.uint8)


class Brightness(NamedTuple):
    """The cheapest way from a picture to its grey.

    `pixels` is (height, width) uint8 or uint16, or (height, width, 3) uint8 in BGR order.
    `levels` maps limited-range 8-bit luma to full range.
    """

    pixels: NDArray[Any]
    levels: NDArray[np.uint8] | None = None


class Yuv420(NamedTuple):
    """8-bit planes; `u` and `v` have half the size of `y`, rounded up."""

    y: NDArray[np.uint8]
    u: NDArray[np.uint8]
    v: NDArray[np.uint8]
    full_range: bool
    red_blue: tuple[float, float]  # the colour matrix's Kr and Kb: (0.299, 0.114) for BT.601

    def thinned(self, step: int) -> tuple[NDArray[np.uint8], ...]:
        half = step // 2
        return self.y[::step, ::step], self.u[::half, ::half], self.v[::half, ::half]

    def held_in(self, pixels: NDArray[np.uint8]) -> "PackedYuv420":
        """Planes like these, as views of an array that has them one after another."""
        pixels, size = pixels.ravel(), self.y.shape[0] * self.y.shape[1]
        luma, chroma = pixels[:size].reshape(self.y.shape), pixels[size:].reshape(2, *self.u.shape)
        return PackedYuv420(pixels, chroma, self._replace(y=luma, u=chroma[0], v=chroma[1]))


class PackedYuv420(NamedTuple):
    """Three views of one array."""

    pixels: NDArray[np.uint8]
    chroma: NDArray[np.uint8]  # [U or V, y, x]
    planes: Yuv420


def resized(
    pixels: NDArray[Any], size_wh: tuple[int, int], enlarging: int = cv2.INTER_LINEAR
) -> NDArray[Any]:
    """For the eye, not for a detector."""
    # Halving first is far quicker than one area filter at an odd ratio, and aliases as little.
    while pixels.shape[1] >= 2 * size_wh[0] and pixels.shape[0] >= 2 * size_wh[1]:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if pixels.shape[1::-1] == size_wh:
        return pixels
    return cv2.resize(
        pixels, size_wh, interpolation=enlarging if pixels.shape[1] < size_wh[0] else cv2.INTER_LINEAR
    )


class Picture(ABC):
    """Upright pixels, as a player shows them. Its arrays may be views, and must not be written to."""

    pixel_aspect = Fraction(1)  # a pixel's width over its height
    on_gpu: Any = None  # the grey or BGR CuPy array, if that is where the pixels are
    room_on_gpu = 0  # if the GPU decoded it, the pixels of its source's frames that may be kept there

    @property
    @abstractmethod
    def size_wh(self) -> tuple[int, int]: ...

    @abstractmethod
    def bgr(self) -> NDArray[np.uint8]:
        """(height, width, 3), in the colours of BT.709 and sRGB."""

    def opencv_bgr(self) -> NDArray[np.uint8]:
        """As `cv2.VideoCapture` or `cv2.imread` gives it; but HDR and transparency are as in `bgr`."""
        return self.bgr()

    @abstractmethod
    def brightness(self, deep: bool = False) -> Brightness:
        """With `deep`, a source of more than 8 bits keeps them, as uint16."""

    def is_shaped_like(self, other: "Picture") -> bool:
        return (self.size_wh, self.pixel_aspect) == (other.size_wh, other.pixel_aspect)

    def yuv420(self) -> Yuv420 | None:
        """The planes, if that is how the picture is stored and a matrix is all that they need."""
        return None

    def copy_of_yuv420(self, suits: Callable[[Yuv420], bool] = bool) -> PackedYuv420 | None:
        """The same in a new array, which may be written to, if their colour coding `suits`."""
        planes = self.yuv420()
        return planes.held_in(np.concatenate(planes[:3], axis=None)) if planes and suits(planes) else None

    def yuv420_on_gpu(self) -> Yuv420 | None:
        """The planes as `GpuPlane`s, if the GPU decoded the picture."""
        return None

    def join(self, pictures: "Sequence[Picture]") -> None:  # noqa: B027
        """A hint that these, of its size, will be `thinned` at about the same time as it is."""

    def thinned(self, step: int) -> tuple[NDArray[np.uint8], ...]:
        """Luma, U and V of every `step`-th pixel across and down, for comparing frames. `step` is even."""
        if planes := self.yuv420():
            return planes.thinned(step)
        return tuple(cv2.cvtColor(self.bgr()[::step, ::step], cv2.COLOR_BGR2YUV).transpose(2, 0, 1))

    def for_screen(self, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        """A new BGRA array of that size, which may be written to."""
        return np.asarray(cv2.cvtColor(resized(self.bgr(), size_wh), cv2.COLOR_BGR2BGRA))


class ArrayPicture(Picture):
    """A grey, BGR or BGRA array of uint8 or uint16. As in OpenCV, the fourth channel is ignored."""

    def __init__(self, array: NDArray[Any]) -> None:
        shape_fits = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
        if not shape_fits or array.dtype not in (np.uint8, np.uint16):
            raise SourceError(
                f"An image must be a grey, BGR or BGRA array of uint8 or uint16, "
                f"not {array.dtype} of shape {array.shape}."
            )
        if array.ndim == 3:
            array = array[..., 0] if array.shape[2] == 1 else array[..., :3]
        self._array = array

    @property
    def size_wh(self) -> tuple[int, int]:
        return self._array.shape[1], self._array.shape[0]

    def bgr(self) -> NDArray[np.uint8]:
        pixels: NDArray[Any] = self.brightness().pixels
        return pixels if pixels.ndim == 3 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR))

    def brightness(self, deep: bool = False) -> Brightness:
        array = self._array
        if array.dtype == np.uint8:
            return Brightness(array)
        if not deep:
            return Brightness((array >> 8).astype(np.uint8))
        return Brightness(array if array.ndim == 2 else cv2.cvtColor(array, cv2.COLOR_BGR2GRAY))


@dataclass(frozen=True)
class Frame:
    source: str  # never holds a password
    index: int  # from 0 at the source's first frame
    time: float  # seconds from the source's first frame
    picture: Picture

    @property
    def image(self) -> NDArray[np.uint8]:
        """The frame as a BGR array, converted on request. Copy it before drawing on it."""
        return self.picture.bgr()
