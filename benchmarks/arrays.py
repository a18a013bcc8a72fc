"""Times `Detector(image)` beside the same detector inside `run`, on the same frames, in turns.

    python benchmarks/arrays.py [VIDEO] [--device gpu] [--seconds 2]

Inside `run`, a frame's time is its `timings.preprocess` and `timings.detect`, taken one frame at a time.
"""

import argparse
from itertools import cycle, islice
from statistics import median
from time import perf_counter

import cv2
import kernels_only  # noqa: F401

import framehawk
from framehawk.bundled import bundled
from framehawk.sources import open_source

SIZES = {"320x240": (320, 240), "1080p": (1920, 1080)}
WORKS = {
    "cascade": {"cascade": "haarcascade_profileface"},
    "HOG": {"detector": "hog"},
    "Mask R-CNN": {"detector": "maskrcnn"},
    "all three": {"cascade": "haarcascade_profileface", "svm": "default", "model": "person"},
}
FRAMES = 8


def timed(work, *arguments):
    started = perf_counter()
    work(*arguments)
    return perf_counter() - started


def compare(images, options, seconds):
    """Median seconds for a frame: inside `run`, through `Detector`, in its batches, and from CuPy arrays."""
    detector, results = framehawk.Detector(**options), framehawk.run(cycle(images), **options)
    inside, outside = [], []
    for image in images:
        detector(image), next(results)
    deadline = perf_counter() + seconds
    while perf_counter() < deadline:
        inside += [each.timings.preprocess + each.timings.detect for each in islice(results, FRAMES)]
        outside += [timed(detector, image) for image in images]
    results.close()
    figures = [median(inside), median(outside)]
    figures.append(median([timed(detector.batch, images) for _ in range(5)][2:]) / FRAMES)
    if detector.device == "gpu":
        import cupy

        figures.append(median([timed(detector, image) for image in list(map(cupy.asarray, images)) * 5][3:]))
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?", default=str(bundled("assets") / "pedestrians.avi"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seconds", type=float, default=2)
    arguments = parser.parse_args()
    with open_source(arguments.video) as source:
        frames = [frame.image for frame in islice(source.frames(), FRAMES)]
    print("| Work | Size | Inside run, ms | Detector | batch | CuPy |\n" + "|---" * 6 + "|")
    for work, options in WORKS.items():
        for size, size_wh in SIZES.items():
            images = [cv2.resize(frame, size_wh) for frame in frames]
            inside, outside, *others = compare(
                images, {**options, "device": arguments.device}, arguments.seconds
            )
            cells = [f"{1000 * inside:.3g}", f"{1000 * outside:.3g} ({outside / inside - 1:+.0%})"]
            print(
                "|",
                " | ".join([work, size, *cells, *(f"{1000 * each:.3g}" for each in others)]),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
