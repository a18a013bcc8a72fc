"""Times the cascade and HOG detectors beside their rivals, in one run.

    python benchmarks/detectors.py [IMAGE...] [--devices cpu gpu] [--models NAME...]

From a grey frame in host memory to grouped boxes in host memory, with default settings. Without
images, frames of the pedestrian demo are used.
"""

import argparse
from functools import partial
from itertools import islice
from statistics import mean, median
from time import perf_counter

import cv2
import kernels_only  # noqa: F401

from framehawk import CascadeClassifier, Detector
from framehawk.benchmark.rival import opencv_detector
from framehawk.bundled import bundled
from framehawk.detectors.cascade import formulas
from framehawk.detectors.cascade import opencv_cuda as cuda_cascade
from framehawk.detectors.cascade.stock import load_cascade
from framehawk.detectors.hog.model import load_model
from framehawk.detectors.hog.opencv_cuda import load_hog
from framehawk.devices import availability
from framehawk.devices.specialised.code_file import wait_for_background
from framehawk.errors import DeviceError
from framehawk.project.specs import CascadeSpec, HogSpec
from framehawk.sources import open_source

SIZES = [(640, 480), (1920, 1080)]
MODELS = [
    "haarcascade_frontalface_default",
    "haarcascade_frontalface_alt",
    "lbpcascade_frontalface",
    "haarcascade_frontalface_alt2",
    "haarcascade_upperbody",
    "haarcascade_eye_tree_eyeglasses",
    "hog",
]


def milliseconds(detect, images, seconds):
    """Each image's median time, averaged over the images."""
    for _ in range(4):
        detect(images[0])
        wait_for_background()
    times = [[] for _ in images]
    deadline = perf_counter() + seconds
    while perf_counter() < deadline:
        for image, samples in zip(images, times, strict=True):
            started = perf_counter()
            detect(image)
            samples.append(perf_counter() - started)
    return 1000 * mean(map(median, times))


def cuda_rival(spec, from_bgr=False):
    """`cv2.cuda` as its sample uses it, with its own grouping; None where it cannot run."""
    if not availability("opencv-cuda").usable:
        return None
    uploaded = cv2.cuda.GpuMat()
    if spec.kind == "hog":
        detect = load_hog(load_model(spec.svm), spec.stride).detectMultiScaleWithoutConf
    else:
        try:
            classifier = cuda_cascade.load_classifier(load_cascade(spec.cascade))
        except DeviceError:
            return None
        classifier.setScaleFactor(1.1)
        classifier.setMinNeighbors(4)
        classifier.setMaxNumObjects(2048)
        detect = partial(cuda_cascade.detect, classifier)

    def run(image):
        uploaded.upload(image)
        return detect(cv2.cuda.cvtColor(uploaded, cv2.COLOR_BGR2GRAY) if from_bgr else uploaded)

    return run


def our_detector(spec, device):
    if spec.kind == "hog":
        detector = Detector(detector="hog", device=device)
        return lambda image: detector(image).xywh
    return partial(CascadeClassifier(spec.cascade, device).detectMultiScale, minNeighbors=4)


def row(model, images, devices, seconds):
    spec = HogSpec() if model == "hog" else CascadeSpec(cascade=model)
    opencv = opencv_detector(spec)
    expected = [sorted(map(list, opencv(image).xywh)) for image in images]
    rival_ms = milliseconds(opencv, images, seconds)
    cells, same = [f"{rival_ms:.0f}"], True
    for device in devices:
        if device == "gpu":
            cuda = cuda_rival(spec)
            rival_ms = milliseconds(cuda, images, seconds) if cuda else rival_ms
            cells.append(f"{rival_ms:.1f}" if cuda else "refused")
        detect = our_detector(spec, device)
        ours_ms = milliseconds(detect, images, seconds)
        same &= [sorted(map(list, detect(image))) for image in images] == expected
        cells.append(f"{ours_ms:.3g} ({rival_ms / ours_ms:.1f}x)")
    return [*cells, "yes" if same else "NO"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="*")
    parser.add_argument(
        "--devices", nargs="+", default=[name for name in ("cpu", "gpu") if availability(name).usable]
    )
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each figure")
    options = parser.parse_args()
    formulas.WORTH_COMPILING = 1  # a cascade gets its own code as it warms up, as in any longer run
    images = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in options.images]
    if not images:
        with open_source(str(bundled("assets") / "pedestrians.avi")) as source:
            images = [
                cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)
                for frame in islice(source.frames(), 0, None, 30)
            ]

    print("; ".join(availability(name).detail for name in dict.fromkeys(["cpu", *options.devices])))
    titles = [
        "Model",
        "Size",
        "OpenCV",
        *" ".join(options.devices).replace("gpu", "cv2.cuda gpu").split(),
        "Same boxes",
    ]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for model in options.models:
        for size in SIZES:
            sized = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
            cells = row(model, sized, options.devices, options.seconds)
            print("|", " | ".join([model, "{}x{}".format(*size), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
