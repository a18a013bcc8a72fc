"""Searches a frame at the resolution that small objects need, in windows if it is large.

Unlike `tiles`, it merges nothing: it serves hiding, which covers every piece.
"""

import math
from itertools import product
from typing import cast

import numpy as np

from framehawk.detections import Detections
from framehawk.detectors import Found, Model, Network
from framehawk.detectors.limits import Size
from framehawk.detectors.neural import detector
from framehawk.devices.base import Array, Device, image_size
from framehawk.project.specs.detail import ZOOMS, DetailSpec, Zoom
from framehawk.scores import PROBABILITY

LARGEST_INPUT = (2048, 1152)  # bounds the memory that a network takes
OVERLAP = 128  # pixels, or a quarter of a smaller window
LEAST_GAIN = 1.25  # in resolution, for which another search pays


def create(spec: DetailSpec, device: Device) -> Model:
    return Detail(cast(Network, detector.create(spec, device)), device)


def spread(length: int, most: int) -> tuple[int, list[int]]:
    """The length and the starts of the fewest overlapping windows that cover it."""
    overlap = min(OVERLAP, most // 4)
    count = max(math.ceil((length - overlap) / (most - overlap)), 1)
    window = math.ceil((length + (count - 1) * overlap) / count)
    return window, [step * (length - window) // max(count - 1, 1) for step in range(count)]


class Detail:
    def __init__(self, network: Network, device: Device) -> None:
        self.class_names, self.defaults = network.class_names, network.defaults
        self._network, self._device = network, device
        self._window: Array = None  # a GPU replays its steps only while the input keeps its address
        self._nothing = Detections(
            np.zeros((0, 4), np.float32),
            np.zeros(0, np.float32),
            np.zeros(0, np.int32),
            self.class_names,
            (PROBABILITY._replace(usual=self.defaults["confidence"]),),
        )

    def detect(self, images: Array, spec: DetailSpec) -> Found:
        image_wh, side = image_size(images), self._network.tile_side(spec)
        zooms = ZOOMS.get(spec.model, Zoom())
        zoom, own_zoom = zooms.of(image_wh), min(side / max(image_wh), 1)
        wanted = spec.wanted_classes
        knows_none = wanted is not None and wanted.isdisjoint(map(str.casefold, self.class_names))
        if knows_none or zoom < LEAST_GAIN * own_zoom:
            return Found([self._nothing] * len(images))
        most_wh = _largest_window(image_wh, zoom) if spec.model in ZOOMS else (side, side)
        (width, lefts), (height, tops) = map(spread, image_wh, most_wh)
        if spec.model in ZOOMS:
            spec = spec.changed(input_size=max(round(zoom * max(width, height)), 64))
        if (width, height) == image_wh:
            found = self._network.detect(images, spec)
            per_image, capped = found.per_image, found.are_capped(spec.most_detections)
        else:
            corners = list(product(tops, lefts))
            searches = [self._in_windows(image, corners, (width, height), spec) for image in images]
            per_image, capped = [own for own, _ in searches], [is_capped for _, is_capped in searches]
        least = zooms.least_score if zoom > 1 else 0
        return Found(
            [_small(each, own_zoom, zooms.largest_object, least) for each in per_image], capped=capped
        )

    def _in_windows(
        self, image: Array, corners: list[tuple[int, int]], window_wh: Size, spec: DetailSpec
    ) -> tuple[Detections, bool]:
        """Also whether a window was full."""
        (width, height), parts, is_capped = window_wh, [], False
        if self._window is None or image_size(self._window) != window_wh:
            self._window = self._device.empty((1, 3, height, width), np.uint8)
        for top, left in corners:
            self._window[0] = image[:, top : top + height, left : left + width]
            self._device.wait()  # a runtime may read it on a stream of its own
            found = self._network.detect(self._window, spec)
            [part] = found.per_image
            parts.append(part.changed(xyxy=part.xyxy + np.array((left, top) * 2, np.float32)))
            is_capped |= found.are_capped(spec.most_detections)[0]
        return Detections.concatenated(parts), is_capped


def _small(found: Detections, zoom: float, largest: int, least_score: float) -> Detections:
    sizes = (found.xyxy[:, 2:] - found.xyxy[:, :2]).max(axis=1) * zoom
    kept = (sizes <= largest) & (found.confidence >= least_score)
    return found if kept.all() else found[kept]


def _largest_window(image_wh: Size, zoom: float) -> Size:
    long, short = (int(side / zoom) for side in LARGEST_INPUT)
    return (long, short) if image_wh[0] >= image_wh[1] else (short, long)
