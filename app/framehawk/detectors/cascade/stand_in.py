"""OpenCV's classifier, which finds the same objects while our kernels compile."""

from contextlib import suppress
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.cascade.arithmetic import FLAT_LIMIT
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.objects import Objects
from framehawk.detectors.cascade.plan import scanned_levels
from framehawk.detectors.cascade.writer import cascade_xml
from framehawk.detectors.grouping import in_our_order
from framehawk.detectors.limits import Search
from framehawk.devices.base import image_size


class OpenCvFinder:
    def __init__(self, cascade: Cascade) -> None:
        self._cascade = cascade
        self._classifier: Any = None
        with suppress(AttributeError, cv2.error):  # some builds of OpenCV have no cascades
            # From what we have read and checked, as OpenCV cannot open every file that we can.
            storage = cv2.FileStorage(cascade_xml(cascade), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            classifier = cv2.CascadeClassifier()
            if classifier.read(storage.getFirstTopLevelNode()):
                self._classifier = classifier

    def find(self, images: NDArray[np.uint8], search: Search, min_neighbors: int) -> Objects | None:
        """None if it cannot give what `TileFinder` would."""
        levels = scanned_levels(self._cascade.window_wh, image_size(images), search)
        if self._classifier is None:
            return None
        per_image = []
        for image in images:
            boxes, neighbours = self._classifier.detectMultiScale2(
                image, search.scale_factor, min_neighbors, 0, search.min_wh, search.max_wh
            )
            if (objects := in_our_order(boxes, np.array(neighbours, np.int32))) is None:
                return None
            per_image.append(objects)
        return Objects(per_image, [self._flat_share(image, levels) for image in images], by_opencv=True)

    def _flat_share(self, image: NDArray[np.uint8], levels: list[tuple[int, ...]]) -> float:
        """OpenCV does not tell how many windows it found too flat. This is `arithmetic.contrast_gain`."""
        if self._cascade.is_lbp:
            return 0.0
        inset_wh = self._cascade.window_wh[0] - 2, self._cascade.window_wh[1] - 2
        area = np.float64(inset_wh[0] * inset_wh[1])
        flat = windows = 0
        for width, height, columns, rows, step in levels:
            level = cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)
            total, squares = (
                _inset_sums(integral, inset_wh, step)[:rows, :columns]
                for integral in cv2.integral2(level, sdepth=cv2.CV_64F, sqdepth=cv2.CV_64F)
            )
            if area * 255**2 >= 2**32:
                squares %= 2**32  # the kernels' sums wrap, as OpenCV's do
            with np.errstate(all="ignore"):
                gain = (1 / np.sqrt(squares * area - total * total)).astype(np.float32)
            flat += gain.size - int(np.count_nonzero(gain * area < FLAT_LIMIT))
            windows += gain.size
        return flat / max(windows, 1)


def _inset_sums(integral: Any, inset_wh: tuple[int, int], step: int) -> Any:
    width, height = inset_wh
    strips = integral[1 + height :: step] - integral[1:-height:step]
    return strips[:, 1 + width :: step] - strips[:, 1:-width:step]
