"""HOG as a loaded model: a spec in, labelled detections out."""

from functools import lru_cache, partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.detectors import Found, Model
from framehawk.detectors.grouping import group_boxes, in_our_order
from framehawk.detectors.hog.model import HogModel, load_model
from framehawk.detectors.hog.plan import Plan, hits_of, make_plan
from framehawk.detectors.limits import Search, size_limits
from framehawk.devices import open_device
from framehawk.devices.base import Array, Device, image_size
from framehawk.devices.stand_in import Compilation
from framehawk.project.specs import HogSpec

SCALE_FACTOR = 1.05
STOCK = ("default", "daimler")


class Windows(Protocol):
    def hits(self, images: Array, search: Search, threshold: float) -> list[tuple[Any, Any]]:
        """For each image, the boxes and margins of the windows that reach `threshold`."""


class Scorer(Protocol):
    tile_wh: tuple[int, int]

    def score(self, images: Array, plan: Plan) -> NDArray[np.float32]: ...


class ScoredWindows:
    def __init__(self, model: HogModel, stride: int, scorer: Scorer) -> None:
        self._model = model
        self._stride = stride
        self._scorer = scorer
        self._plan_for = lru_cache(maxsize=1)(
            partial(make_plan, model, stride=stride, tile_wh=scorer.tile_wh)
        )

    def hits(self, images: Array, search: Search, threshold: float) -> list[tuple[Any, Any]]:
        plan = self._plan_for(images.shape, search)
        boxes, margins, numbers = hits_of(
            self._scorer.score(images, plan), plan, self._model, self._stride, threshold
        )
        return [(boxes[numbers == image], margins[numbers == image]) for image in range(len(images))]


def make_windows(model: HogModel, stride: int, device: Device) -> Windows:
    if device.name == "opencv-cuda":
        from framehawk.detectors.hog.opencv_cuda import OpenCvCudaWindows

        return OpenCvCudaWindows(model, stride)
    if device.name == "gpu":
        from framehawk.detectors.hog.gpu import GpuScorer

        return ScoredWindows(model, stride, GpuScorer(model, stride, device))
    from framehawk.detectors.hog.cpu import CpuScorer

    return ScoredWindows(model, stride, CpuScorer(model, stride))


class HogDetector(Model):
    def __init__(self, spec: HogSpec, device: Device) -> None:
        self._model = load_model(spec.svm)
        self.class_names: tuple[str, ...] = (self._model.label,)
        self._windows = make_windows(self._model, spec.stride, device)
        self._device = device
        # OpenCV gets the clip of a second descriptor wrong, so it stands in for the stock ones only.
        has_stand_in = device.lets_cpu_stand_in and spec.svm in STOCK
        self._compilation = Compilation(partial(_rehearse, spec, device.name), has_stand_in)

    def detect(self, images: Array, spec: HogSpec) -> Found:
        search = Search(spec.scale_factor or SCALE_FACTOR, *size_limits(spec, self._model.window_wh))
        arguments = images, search, spec
        return self._compilation.run(
            partial(self._by_kernels, *arguments), partial(self._by_opencv, *arguments)
        )

    def _by_kernels(self, images: Array, search: Search, spec: HogSpec) -> Found:
        found = []
        for boxes, margins in self._windows.hits(images, search, spec.hit_threshold):
            boxes, margins = group_boxes(boxes, spec.neighbours, image_size(images), margins)
            found.append(Detections.of_one_class(boxes, margins, self._model.label, spec.score_kind))
        return Found(found)

    def _by_opencv(self, images: Array, search: Search, spec: HogSpec) -> Found | None:
        """OpenCV has no size limits, and an image smaller than the window can crash it."""
        if spec.min_size or spec.max_size or any(np.less(image_size(images), self._model.window_wh)):
            return None
        descriptor, found = self._model.descriptor(), []
        for image in self._device.download(images):
            boxes, margins = descriptor.detectMultiScale(
                image,
                spec.hit_threshold,
                (spec.stride, spec.stride),
                scale=search.scale_factor,
                groupThreshold=spec.neighbours,
            )
            if (objects := in_our_order(boxes, np.array(margins, np.float32))) is None:
                return None
            found.append(Detections.of_one_class(*objects, self._model.label, spec.score_kind))
        return Found(found, by_opencv=True)


create = HogDetector


def _rehearse(spec: HogSpec, device_name: str) -> None:
    device = open_device(device_name)
    width, height = load_model(spec.svm).window_wh
    with device.active():
        HogDetector(spec, device).detect(device.constant(np.zeros((1, height, width), np.uint8)), spec)
