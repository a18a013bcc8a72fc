"""Runs a cascade through `cv2.cuda.CascadeClassifier`, and works around its limits."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.objects import Objects
from framehawk.detectors.cascade.plan import level_factors
from framehawk.detectors.cascade.writer import cascade_xml, old_haar_xml
from framehawk.detectors.grouping import group_boxes
from framehawk.detectors.limits import Search
from framehawk.devices.base import image_size
from framehawk.devices.opencv_cuda import cuda, refusal

MAX_WINDOW = 255  # it keeps rectangles in bytes
MAX_HITS = 2**16  # its LBP code writes past this unchecked, up to half the frame's width
ONE_SCALE_ONLY = 1e4


def load_classifier(cascade: Cascade) -> Any:
    """Refuses what OpenCV would load and then get silently wrong."""
    if cascade.has_trees or cascade.has_tilted:
        kind = "trees" if cascade.has_trees else "tilted features"
        raise refusal(f"{cascade.name}: it has {kind}, and cv2.cuda is only right for upright stumps")
    if max(cascade.window_wh) > MAX_WINDOW:
        raise refusal(f"{cascade.name}: cv2.cuda takes windows of up to {MAX_WINDOW} pixels")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cascade.xml")
        path.write_text((cascade_xml if cascade.is_lbp else old_haar_xml)(cascade))
        classifier = cuda.CascadeClassifier.create(str(path))
    classifier.setMaxNumObjects(MAX_HITS)
    return classifier


def detect(classifier: Any, image: Any) -> NDArray[np.int32]:
    boxes = classifier.detectMultiScale(image).download()
    return np.zeros((0, 4), np.int32) if boxes is None else np.asarray(boxes).reshape(-1, 4).clip(0)


class OpenCvCudaFinder:
    def __init__(self, cascade: Cascade) -> None:
        self._classifier = load_classifier(cascade)
        self._window_wh = cascade.window_wh
        self._find = self._find_lbp if cascade.is_lbp else self._find_haar

    def find(self, images: list[Any], search: Search, min_neighbors: int) -> Objects:
        image_wh = image_size(images)
        factors = level_factors(self._window_wh, image_wh, search)
        # A level with no room for a step launches an empty grid, whose error hits the next call.
        factors = factors[factors <= min(np.divide(image_wh, np.add(self._window_wh, 2)))]
        if not len(factors):
            return Objects([(np.zeros((0, 4), np.int32), np.zeros(0))] * len(images))
        return Objects([self._find(image, search, factors, min_neighbors) for image in images])

    def _find_lbp(self, image: Any, search: Search, factors: Any, min_neighbors: int) -> tuple[Any, Any]:
        if min_neighbors <= 0:
            raise refusal("an LBP cascade without the filter: cv2.cuda returns only grouped LBP boxes")
        # It compares both sides with a limit's width, and leaves out a window of the minimum size.
        smallest, largest = (round(max(self._window_wh) * float(factor)) for factor in factors[[0, -1]])
        self._classifier.setMinObjectSize((smallest - 1, smallest - 1))
        self._classifier.setMaxObjectSize((largest, largest))
        self._classifier.setScaleFactor(search.scale_factor)
        self._classifier.setMinNeighbors(min_neighbors)
        boxes, _ = group_boxes(detect(self._classifier, image), 0, image.size())
        return boxes, np.full(len(boxes), np.nan)

    def _find_haar(self, image: Any, search: Search, factors: Any, min_neighbors: int) -> tuple[Any, Any]:
        """It scans whole scales only, ignores a maximum size and counts no neighbours."""
        least = max(*np.divide(search.min_wh, self._window_wh), 1)
        most = min(np.divide(search.max_wh if all(search.max_wh) else image.size(), self._window_wh))
        self._classifier.setMinNeighbors(0)
        if np.ceil(least) <= most:
            self._classifier.setScaleFactor(search.scale_factor)
            self._classifier.setMinObjectSize(search.min_wh)
            hits = detect(self._classifier, image)
            scales = hits[:, 2] / self._window_wh[0]
            hits = hits[(scales >= least) & (scales <= most)]
        else:
            self._classifier.setScaleFactor(ONE_SCALE_ONLY)
            self._classifier.setMinObjectSize((0, 0))
            hits = np.concatenate([self._at_scale(image, float(factor)) for factor in factors])
        return group_boxes(hits, min_neighbors, image.size())

    def _at_scale(self, image: Any, factor: float) -> NDArray[np.int32]:
        level = cuda.resize(image, tuple(round(side / factor) for side in image.size()))
        return np.asarray(np.rint(detect(self._classifier, level) * factor), np.int32)
