"""The same work as a plain OpenCV script does it, for timing and for checking boxes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from framehawk.detections import Detections
from framehawk.detectors.cascade import detector as cascade_detector
from framehawk.detectors.cascade.stock import find_cascade
from framehawk.detectors.hog import detector as hog_detector
from framehawk.detectors.hog.model import load_model
from framehawk.preprocess.tables import centre_matrices
from framehawk.project.specs import CascadeSpec, DetectorSpec, HogSpec
from framehawk.view import View

Rival = Callable[[Any], Detections]


def opencv_detector(spec: DetectorSpec) -> Rival | None:
    """From a grey image to its detections; `None` where OpenCV cannot do the same work."""
    if isinstance(spec, CascadeSpec):
        classifier = cv2.CascadeClassifier()
        try:
            loaded = classifier.load(str(find_cascade(spec.cascade)))
        except cv2.error:
            loaded = False
        return partial(_cascade, classifier, spec) if loaded else None
    if isinstance(spec, HogSpec) and not (spec.min_size or spec.max_size):
        return partial(_hog, load_model(spec.svm).descriptor(), spec)
    return None


def _cascade(classifier: Any, spec: CascadeSpec, grey: Any) -> Detections:
    search = cascade_detector.search_of(spec, tuple(classifier.getOriginalWindowSize()), grey.shape[::-1])
    boxes, counts = classifier.detectMultiScale2(
        grey, search.scale_factor, spec.neighbours, 0, search.min_wh, search.max_wh
    )
    return Detections.of_one_class(np.reshape(boxes, (-1, 4)), np.ravel(counts), "", spec.score_kind)


def _hog(descriptor: Any, spec: HogSpec, grey: Any) -> Detections:
    boxes, margins = (), ()
    if all(np.greater_equal(grey.shape[::-1], descriptor.winSize)):  # a smaller image can crash it
        boxes, margins = descriptor.detectMultiScale(
            grey,
            spec.hit_threshold,
            (spec.stride, spec.stride),
            scale=spec.scale_factor or hog_detector.SCALE_FACTOR,
            groupThreshold=spec.neighbours,
        )
    return Detections.of_one_class(np.reshape(boxes, (-1, 4)), np.ravel(margins), "", spec.score_kind)


def opencv_images(bgr: Any, view: View, spec: DetectorSpec) -> list[Any]:
    """Preprocessing by OpenCV's nearest equivalents. It is timed, and its pixels are not compared."""
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if spec.normalize:
        grey = cv2.equalizeHist(grey)
    images = []
    for matrix in centre_matrices(view):
        image = grey
        if view.is_turned:
            image = cv2.warpAffine(
                image, matrix, view.canvas_wh, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            )
        if view.is_resized:
            image = cv2.resize(image, view.output_wh)
        images.append(cv2.GaussianBlur(image, (0, 0), spec.blur) if spec.blur else image)
    return images
