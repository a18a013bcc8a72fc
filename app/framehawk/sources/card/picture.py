"""A frame that was decoded on the card, and comes to the host only if something asks for it there."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from framehawk.devices import nvdec
from framehawk.devices.base import GpuPlane
from framehawk.frame import Brightness, PackedYuv420, Picture, Yuv420
from framehawk.sources.orientation import Orientation
from framehawk.sources.picture import DecodedPicture


class CardPicture(Picture):
    """`pixels` are the stored Y, U and V, one after another. All else is as in the picture it is `like`."""

    def __init__(self, pixels: GpuPlane, like: DecodedPicture, room_on_gpu: int = 0) -> None:
        self.pixel_aspect, self.room_on_gpu = like.pixel_aspect, room_on_gpu
        self._pixels, self._like = pixels, like
        self._batch, self._place = _Batch([pixels], like.orientation), 0

    @property
    def size_wh(self) -> tuple[int, int]:
        return self._like.size_wh

    def yuv420_on_gpu(self) -> Yuv420:
        return self._planes

    def join(self, pictures: Sequence[Picture]) -> None:
        alike = [
            each
            for each in pictures
            if isinstance(each, CardPicture) and each._like.orientation == self._like.orientation
        ]
        batch = _Batch([each._pixels for each in alike], self._like.orientation)
        for place, each in enumerate(alike):
            each._batch, each._place = batch, place

    def thinned(self, step: int) -> tuple[NDArray[np.uint8], ...]:
        return tuple(self._batch.thinned(step)[self._place])

    def bgr(self) -> NDArray[np.uint8]:
        return self._on_host.bgr()

    def opencv_bgr(self) -> NDArray[np.uint8]:
        return self._on_host.opencv_bgr()

    def brightness(self, deep: bool = False) -> Brightness:
        return self._on_host.brightness(deep)

    def yuv420(self) -> Yuv420 | None:
        return self._on_host.yuv420()

    def copy_of_yuv420(self, suits: Callable[[Yuv420], bool] = bool) -> PackedYuv420 | None:
        if not suits(self._planes):
            return None
        if any(self._like.orientation):
            return super().copy_of_yuv420()
        return self._planes.held_in(nvdec.download([self._pixels]))

    def for_screen(self, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        return self._on_host.for_screen(size_wh)

    def equals_its_like(self) -> bool:
        ours, theirs = self.yuv420(), self._like.yuv420()
        assert ours
        assert theirs
        return all(map(np.array_equal, ours[:3], theirs[:3]))

    @cached_property
    def _planes(self) -> Yuv420:
        return self._like.yuv420_of(*_planes_of(self._pixels, self._like.orientation))

    @cached_property
    def _on_host(self) -> DecodedPicture:
        return self._like.with_pixels(nvdec.download([self._pixels])[0])


class _Batch:
    """Frames of one size. Thinning them all takes no longer than thinning one."""

    def __init__(self, frames: list[GpuPlane], orientation: Orientation) -> None:
        self._frames, self._orientation = frames, orientation
        self._thinned: dict[int, NDArray[np.uint8]] = {}

    def thinned(self, step: int) -> NDArray[np.uint8]:
        if step not in self._thinned:
            planes = [plane for each in self._frames for plane in _planes_of(each, self._orientation, step)]
            self._thinned[step] = nvdec.download(planes).reshape(-1, 3, *planes[0].shape)
        return self._thinned[step]


def _planes_of(pixels: GpuPlane, orientation: Orientation, step: int = 0) -> list[GpuPlane]:
    address, shape, _, owner = pixels
    return [GpuPlane(address + at, *view, owner) for at, view in _layout(shape, orientation, step)]


@lru_cache(maxsize=64)
def _layout(
    shape: tuple[int, int], orientation: Orientation, step: int
) -> list[tuple[int, tuple[tuple[int, int], tuple[int, int]]]]:
    """The offset, shape and strides of the upright planes, as NumPy finds them for the same views."""
    pixels = np.empty(shape, np.uint8)
    height, width = shape[0] * 2 // 3, shape[1]
    stored = pixels[:height], *pixels[height:].reshape(2, height // 2, width // 2)
    y, u, v = map(orientation.viewed, stored)
    views = Yuv420(y, u, v, False, (0, 0)).thinned(step) if step else (y, u, v)
    return [(view.ctypes.data - pixels.ctypes.data, (view.shape, view.strides)) for view in views]  # type: ignore[misc]
