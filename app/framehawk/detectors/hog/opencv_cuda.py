"""Runs a HOG detector through `cv2.cuda.HOG`."""

from typing import Any

import numpy as np

from framehawk.detectors.hog.model import HogModel
from framehawk.detectors.hog.plan import level_scales
from framehawk.detectors.limits import Search
from framehawk.devices.base import image_size
from framehawk.devices.opencv_cuda import cuda, refusal


def load_hog(model: HogModel, stride: int) -> Any:
    """Refuses what its kernels are not written for."""
    usual = HogModel(model.label, model.svm)
    if any(
        getattr(model, name) != getattr(usual, name)
        for name in ("block_wh", "block_stride", "cell_wh", "bins", "signed")
    ):
        raise refusal(
            "this descriptor: cv2.cuda.HOG needs 16x16 blocks at stride 8, 8x8 cells and 9 unsigned bins"
        )
    if stride % model.block_stride[0]:
        raise refusal(f"--stride {stride}: cv2.cuda.HOG needs a multiple of {model.block_stride[0]}")
    hog = cuda.HOG.create(model.window_wh, model.block_wh, model.block_stride, model.cell_wh, model.bins)
    hog.setSVMDetector(model.svm)
    hog.setWinSigma(model.sigma)
    hog.setL2HysThreshold(model.clip)
    hog.setGammaCorrection(model.gamma)
    hog.setWinStride((stride, stride))
    return hog


class OpenCvCudaWindows:
    def __init__(self, model: HogModel, stride: int) -> None:
        self._model = model
        self._hog = load_hog(model, stride)
        self._hog.setGroupThreshold(0)  # it gives margins only ungrouped

    def hits(self, images: list[Any], search: Search, threshold: float) -> list[tuple[Any, Any]]:
        scales = level_scales(self._model, image_size(images), search)
        if not len(scales):
            return [(np.zeros((0, 4), np.int32), np.zeros(0, np.float32))] * len(images)
        self._hog.setScaleFactor(search.scale_factor)
        self._hog.setNumLevels(round(np.log(scales[-1]) / np.log(search.scale_factor)) + 1)
        self._hog.setHitThreshold(threshold)
        found = []
        for image in images:
            boxes, margins = self._hog.detectMultiScale(image)
            boxes = np.array(boxes, np.int32).reshape(-1, 4)
            large_enough = boxes[:, 3] >= round(self._model.window_wh[1] * scales[0])
            found.append((boxes[large_enough], np.array(margins, np.float32).ravel()[large_enough]))
        return found
