"""A frame that was decoded on the card, and comes to the host only if something asks for it there."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from framehawk.devices import nvdec
from framehawk.devices.base import Array
from framehawk.frame import Brightness, Picture, Yuv420
from framehawk.sources.picture import DecodedPicture, Storage


class CardPicture(Picture):
    """`pixels` are the stored Y, U and V in one flat array. All else is as in the picture it is `like`."""

    def __init__(self, pixels: Array, like: DecodedPicture) -> None:
        self.pixel_aspect = like.pixel_aspect
        self._pixels, self._like = pixels, like

    @property
    def size_wh(self) -> tuple[int, int]:
        return self._like.size_wh

    def yuv420_on_gpu(self) -> Yuv420:
        return self._planes

    def thinned(self, step: int) -> tuple[NDArray[np.uint8], ...]:
        return tuple(nvdec.download(self._pixels, _thinning(self._like.storage, step)))

    def bgr(self) -> NDArray[np.uint8]:
        return self._on_host.bgr()

    def opencv_bgr(self) -> NDArray[np.uint8]:
        return self._on_host.opencv_bgr()

    def brightness(self, deep: bool = False) -> Brightness:
        return self._on_host.brightness(deep)

    def yuv420(self) -> Yuv420 | None:
        return self._on_host.yuv420()

    def for_screen(self, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        return self._on_host.for_screen(size_wh)

    def equals_its_like(self) -> bool:
        ours, theirs = self.yuv420(), self._like.yuv420()
        assert ours
        assert theirs
        return all(map(np.array_equal, ours[:3], theirs[:3]))

    @cached_property
    def _planes(self) -> Yuv420:
        return self._like.yuv420_of(*self._like.storage.planes_in(self._pixels))

    @cached_property
    def _on_host(self) -> DecodedPicture:
        return self._like.with_pixels(nvdec.download(self._pixels))


@lru_cache(maxsize=16)
def _thinning(storage: Storage, step: int) -> Array:
    """Where the thinned pixels lie, so that one step fetches them all."""
    places = np.arange(storage.width * storage.height * 3 // 2, dtype=np.int32)
    return nvdec.upload(np.stack(Yuv420(*storage.planes_in(places), False, (0, 0)).thinned(step)))
