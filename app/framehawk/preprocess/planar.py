"""Spares the CPU the colours of pixels that a network's resize would skip."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from framehawk.devices.base import Array
from framehawk.frame import Picture, Yuv420
from framehawk.preprocess import cpu
from framehawk.preprocess.tables import colour_matrix
from framehawk.project.specs.base import PreprocessOptions
from framehawk.view import View


class PlanarImages:
    """Stands for a stack of RGB images, (images, 3, height, width), that are still the decoder's planes."""

    def __init__(self, frames: list[Yuv420]) -> None:
        self._frames = frames
        self.shape = (len(frames), 3, *frames[0].y.shape)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, chosen: int | slice) -> Array:
        if isinstance(chosen, slice):
            return PlanarImages(self._frames[chosen])
        cpu.split_yuv(*_arrays_of(self._frames[chosen]), image := np.empty(self.shape[1:], np.uint8))
        return image

    def resize(self, columns: Any, rows: Any, out: Any) -> None:
        """As `cpu.resize` of all their RGB planes."""
        for number, frame in enumerate(self._frames):
            planes = out[3 * number : 3 * number + 3]
            if planes.shape == self.shape[1:]:  # as for a network that sees a frame at its own size
                planes[:] = self[number]
            else:
                cpu.resize_yuv(*_arrays_of(frame), columns, rows, planes)


def planar_or(
    preprocess: Callable[..., Array],
    pictures: Sequence[Picture],
    views: Sequence[View],
    options: PreprocessOptions,
) -> Array:
    """`PlanarImages`, if converting the colours is all that `preprocess` would do."""
    is_changed = options.normalize or options.blur or any(each.is_turned or each.is_resized for each in views)
    if is_changed or not all(frames := [picture.yuv420() for picture in pictures]):
        return preprocess(pictures, views, options)
    return PlanarImages(cast(list[Yuv420], frames))


def _arrays_of(frame: Yuv420) -> tuple[Any, Any, Any, Any]:
    y, u, v = map(np.ascontiguousarray, frame[:3])
    return y, u, v, colour_matrix(frame.full_range, frame.red_blue)
