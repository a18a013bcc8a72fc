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
from framehawk.settings import Settings
from framehawk.view import View

Rival = Callable[[Any], Detections]


def opencv_detector(settings: Settings) -> Rival | None:
    """From a grey image to its detections; `None` where OpenCV cannot do the same work."""
    if settings.detector_name == "cascade":
        classifier = cv2.CascadeClassifier()
        try:
            loaded = classifier.load(str(find_cascade(settings.cascade)))
        except cv2.error:
            loaded = False
        return partial(_cascade, classifier, settings) if loaded else None
    if settings.detector_name == "hog" and not (settings.min_size or settings.max_size):
        return partial(_hog, load_model(settings.svm).descriptor(), settings)
    return None


def _cascade(classifier: Any, settings: Settings, grey: Any) -> Detections:
    search = cascade_detector.search_of(settings, tuple(classifier.getOriginalWindowSize()), grey.shape[::-1])
    neighbours = settings.neighbours(cascade_detector.MIN_NEIGHBORS)
    boxes, counts = classifier.detectMultiScale2(
        grey, search.scale_factor, neighbours, 0, search.min_wh, search.max_wh
    )
    return Detections.of_one_class(np.reshape(boxes, (-1, 4)), np.ravel(counts), "", "neighbours")


def _hog(descriptor: Any, settings: Settings, grey: Any) -> Detections:
    boxes, margins = (), ()
    if all(np.greater_equal(grey.shape[::-1], descriptor.winSize)):  # a smaller image can crash it
        boxes, margins = descriptor.detectMultiScale(
            grey,
            settings.hit_threshold,
            (settings.stride, settings.stride),
            scale=settings.scale_factor or hog_detector.SCALE_FACTOR,
            groupThreshold=settings.neighbours(hog_detector.MIN_NEIGHBORS),
        )
    return Detections.of_one_class(np.reshape(boxes, (-1, 4)), np.ravel(margins), "", "margin")


def opencv_images(bgr: Any, view: View, settings: Settings) -> list[Any]:
    """Preprocessing by OpenCV's nearest equivalents. It is timed, and its pixels are not compared."""
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    if settings.normalize:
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
        images.append(cv2.GaussianBlur(image, (0, 0), settings.blur) if settings.blur else image)
    return images
