"""Preprocessing as OpenCV's CUDA sample does it: upload BGR, then grey, rotate and resize."""

from collections.abc import Sequence
from typing import Any

import cv2

from framehawk.devices.opencv_cuda import cuda, refusal
from framehawk.frame import Picture
from framehawk.preprocess.tables import centre_matrices
from framehawk.project.specs.base import PreprocessOptions
from framehawk.view import View

MAX_BLUR_TAPS = 31


def preprocess(pictures: Sequence[Picture], views: Sequence[View], options: PreprocessOptions) -> list[Any]:
    """A grey `GpuMat` for each angle of each picture."""
    taps = round(options.blur * 6 + 1) | 1
    if options.normalize == "stretch":
        raise refusal("--normalize stretch: cv2.cuda has no percentile stretch")
    if options.resize != "linear":
        raise refusal(f"--resize {options.resize}: cv2.cuda has no such mode")
    if taps > MAX_BLUR_TAPS:
        raise refusal(
            f"--blur {options.blur:g}: cv2.cuda filters have at most {MAX_BLUR_TAPS} taps, or sigma 5"
        )
    if options.blur and not hasattr(cuda, "createGaussianFilter"):
        raise refusal("--blur: this OpenCV was built without cudafilters")
    images = []
    for picture, view in zip(pictures, views, strict=True):
        grey = cuda.cvtColor(cuda.GpuMat(picture.opencv_bgr()), cv2.COLOR_BGR2GRAY)
        if options.normalize:
            grey = cuda.equalizeHist(grey)
        for matrix in centre_matrices(view):
            image = grey
            if view.is_turned:
                image = cuda.warpAffine(
                    image, matrix, view.canvas_wh, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
                )
            if view.is_resized:
                image = cuda.resize(image, view.output_wh)
            if options.blur:
                image = cuda.createGaussianFilter(cv2.CV_8UC1, cv2.CV_8UC1, (taps, taps), options.blur).apply(
                    image
                )
            images.append(image)
    return images
