"""Runs a cascade over grey images on `cpu` or `gpu`: plan, scan, group."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.marks import Marks, marked_boxes, marked_origins
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.objects import Objects
from framehawk.detectors.cascade.plan import Plan, make_plan
from framehawk.detectors.cascade.stand_in import OpenCvFinder
from framehawk.detectors.cascade.tables import TileShape
from framehawk.detectors.grouping import group_boxes, group_weighted
from framehawk.detectors.limits import Search
from framehawk.devices import open_device
from framehawk.devices.base import Array, Device, image_size
from framehawk.devices.stand_in import Compilation

if TYPE_CHECKING:
    from framehawk.detectors.cascade.certainty import LastStage


class Finder(Protocol):
    def find(self, images: Array, search: Search, min_neighbors: int) -> Objects: ...


class Scanner(Protocol):
    shape: TileShape

    def mark(self, images: Array, plan: Plan) -> Marks: ...


def make_finder(cascade: Cascade, device: Device) -> Finder:
    if device.name == "opencv-cuda":
        from framehawk.detectors.cascade.opencv_cuda import OpenCvCudaFinder

        return OpenCvCudaFinder(cascade)
    if device.name == "gpu":
        from framehawk.detectors.cascade.gpu import GpuScanner

        return TileFinder(cascade, GpuScanner(cascade, device), device)
    from framehawk.detectors.cascade.cpu import CpuScanner

    return TileFinder(cascade, CpuScanner(cascade), device)


class TileFinder:
    def __init__(self, cascade: Cascade, scanner: Scanner, device: Device) -> None:
        self._cascade = cascade
        self._window_wh = cascade.window_wh
        self._scanner = scanner
        self._device = device
        self._compilation = Compilation(partial(_rehearse, cascade, device.name), device.lets_cpu_stand_in)
        self._opencv: OpenCvFinder | None = None

    def find(self, images: Array, search: Search, min_neighbors: int) -> Objects:
        arguments = images, search, min_neighbors
        return self._compilation.run(
            partial(self._by_kernels, *arguments), partial(self._by_opencv, *arguments)
        )

    def _by_opencv(self, images: Array, search: Search, min_neighbors: int) -> Objects | None:
        self._opencv = self._opencv or OpenCvFinder(self._cascade)
        on_host = images if isinstance(images, np.ndarray) else self._device.download(images)
        return self._opencv.find(on_host, search, min_neighbors)

    def _by_kernels(self, images: Array, search: Search, min_neighbors: int) -> Objects:
        count, height, width = images.shape
        plan = make_plan(self._window_wh, images.shape, search, self._scanner.shape)
        marks = self._scanner.mark(images, plan)
        windows, image_numbers, flat_shares = marked_boxes(marks, plan, self._window_wh)
        parts = [windows]
        if count > 1:
            ends = np.bincount(image_numbers, minlength=count).cumsum()
            parts = np.split(windows[np.argsort(image_numbers, kind="stable")], ends[:-1])
        per_image = [group_boxes(part, min_neighbors, (width, height)) for part in parts]
        return Objects(per_image, flat_shares.tolist())

    def find_weighted(
        self, images: Array, on_host: NDArray[np.uint8], search: Search, min_neighbors: int
    ) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The boxes in a stack of one image, and for each the best sum of the last stage's votes."""
        plan = make_plan(self._window_wh, images.shape, search, self._scanner.shape)
        marks = self._scanner.mark(images, plan)
        windows, _, _ = marked_boxes(marks, plan, self._window_wh)
        weights = self._last_stage.sums(on_host, plan.factors, *marked_origins(marks, plan))
        return group_weighted(windows, min_neighbors, image_size(images), weights)

    @cached_property
    def _last_stage(self) -> "LastStage":
        from framehawk.detectors.cascade.certainty import LastStage

        return LastStage(self._cascade)


def _rehearse(cascade: Cascade, device_name: str) -> None:
    device = open_device(device_name)
    with device.active():
        images = device.constant(np.zeros((1, *cascade.window_wh[::-1]), np.uint8))
        make_finder(cascade, device).find(images, Search(), 0)
