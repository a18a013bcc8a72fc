"""Searches overlapping tiles at full resolution, besides the whole frame."""

import math
from collections.abc import Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.detectors import Found, Model, Network, create_model
from framehawk.detectors.limits import Size, size_limits
from framehawk.detectors.neural.merging import merged
from framehawk.devices.base import Array, Device, image_size
from framehawk.project.specs import NetworkSpec

OVERLAP = 0.2  # the least, as a share of a tile's side
GRIDS = 4  # keep their buffers, for passes and sources of different sizes


def tile_starts(length: int, side: int) -> list[int]:
    """The fewest tiles that cover a length, evenly spread."""
    if length <= side:
        return [0]
    steps = math.ceil((length - side) / (side - int(OVERLAP * side)))
    return [step * (length - side) // steps for step in range(steps + 1)]


class Grid:
    """The tiles of images of one size, row by row."""

    def __init__(self, image_wh: Size, side: int, device: Device) -> None:
        self._lefts, self._tops = (tile_starts(length, side) for length in image_wh)
        width, height = (min(length, side) for length in image_wh)
        tiles = [(left, top, left + width, top + height) for top in self._tops for left in self._lefts]
        self.windows: NDArray[np.float32] = np.array([(0, 0, *image_wh), *tiles], np.float32)  # whole first
        self._rows = device.empty((len(self._tops), 3, height, image_wh[0]), np.uint8)
        self._tiles = device.empty((len(self._tops), len(self._lefts), 3, height, width), np.uint8)

    def cut(self, image: Array) -> Array:
        """[tile, 3, height, width], always at one address. It takes a copy for each row and each column."""
        height, width = self._tiles.shape[3:]
        for row, top in enumerate(self._tops):
            self._rows[row] = image[:, top : top + height]
        for column, left in enumerate(self._lefts):
            self._tiles[:, column] = self._rows[..., left : left + width]
        return self._tiles.reshape(-1, 3, height, width)


class Tiled:
    """A network as a `Model` that searches tiles too."""

    def __init__(self, network: Network, spec: NetworkSpec, device: Device) -> None:
        self.class_names = network.class_names
        # The network's own limit holds for each tile. A frame of many tiles would reach it without a crowd.
        self.defaults: Mapping[str, Any] = {
            name: value for name, value in network.defaults.items() if name != "max_detections"
        }
        self._network = network
        self._spec = spec
        self._device = device
        self._grid_for = lru_cache(GRIDS)(partial(Grid, device=device))

    @cached_property
    def _for_tiles(self) -> Model:
        """A network that would plan anew at every change of shape is loaded a second time."""
        if getattr(self._network, "keeps_one_shape", False):
            return create_model(self._spec, self._device)
        return self._network

    def detect(self, images: Array, spec: NetworkSpec) -> Found:
        in_frame, spec = spec.max_detections, spec.settled(self._network.defaults)
        image_wh, side = image_size(images), self._network.tile_side(spec)
        if max(image_wh) <= side:
            alone = self._network.detect(images, spec)
            return alone._replace(capped=alone.are_capped(spec.most_detections))
        grid = self._grid_for(image_wh, side)
        # The limits apply to whole objects: a piece is smaller, and so are the pieces of what is too large.
        any_size = spec.without("min_size", "max_size")
        wholes = self._network.detect(images, any_size)
        per_image, capped = [], list(wholes.are_capped(spec.most_detections))
        for index, whole in enumerate(wholes.per_image):
            tiles = grid.cut(images[index])
            self._device.wait()  # a runtime may read them on a stream of its own
            in_tiles = self._for_tiles.detect(tiles, any_size)
            found = _within_limits(merged([whole, *in_tiles.per_image], grid.windows, spec), spec)
            per_image.append(found[:in_frame])
            capped[index] |= any(in_tiles.are_capped(spec.most_detections))
            capped[index] |= len(found) >= (in_frame or math.inf)
        return Found(per_image, capped=capped)


def _within_limits(found: Detections, spec: NetworkSpec) -> Detections:
    if not (spec.min_size or spec.max_size):
        return found
    smallest, largest = size_limits(spec, (0, 0))
    sizes = found.xywh[:, 2:]
    fits = (sizes >= smallest) & (sizes <= (largest if spec.max_size else np.inf))
    return found[np.flatnonzero(fits.all(axis=1))]
