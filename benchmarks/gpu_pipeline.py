"""Times three GPU jobs: a file to JSONL, the any-angle search, and the heaviest preprocessing.

    python benchmarks/gpu_pipeline.py IMAGE

IMAGE is panned across to make the 1080p H.264 file, and reduced for the any-angle search.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import av
import cv2
import kernels_only  # noqa: F401
import numpy as np
from everything import SETTLING
from looped import write_looped

import framehawk
from detectors import cuda_rival, milliseconds
from framehawk.devices import availability, open_device
from framehawk.frame import ArrayPicture
from framehawk.preprocess.frames import Preprocessor
from framehawk.project.specs import CascadeSpec
from framehawk.view import View

CLIP_FRAMES = 120
REPEATS = 25
RIVAL_FRAMES = 200


def write_clip(path, image):
    panned = (
        av.VideoFrame.from_ndarray(np.roll(image, 3 * index, axis=1), "gray") for index in range(CLIP_FRAMES)
    )
    write_looped(path, panned, (1920, 1080), REPEATS)


def serial_cuda_loop(clip, output):
    detect = cuda_rival(CascadeSpec(), from_bgr=True)
    with av.open(str(clip)) as container, output.open("w") as lines:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for index, frame in zip(range(RIVAL_FRAMES + 1), container.decode(video=0), strict=False):
            print(
                json.dumps({"frame": index, "boxes": detect(frame.to_ndarray(format="bgr24")).tolist()}),
                file=lines,
            )
            if index == 0:
                started = perf_counter()
    return RIVAL_FRAMES / (perf_counter() - started)


def settled_rate(clip, **options):
    """Frames a second after the first second, in which further engines start. Closing the outputs counts."""
    first = None
    for result in framehawk.run(clip, force=True, **options):
        first = first or perf_counter()
        if perf_counter() - first < SETTLING:
            started, before = perf_counter(), result.frame.index
    return (result.frame.index - before) / (perf_counter() - started)


def preprocessing_ms(image):
    """The replayed steps, on a frame that is already on the card."""
    device, spec = open_device("gpu"), CascadeSpec(spin=True, scale=0.9, blur=15)
    preprocess = Preprocessor(device, colour=False)
    with device.active():
        preprocess([ArrayPicture(image)], [View.of(image.shape[::-1], spec, 30)], spec)
        samples = []
        for _ in range(200):
            device.wait()
            started = perf_counter()
            preprocess._program._produce()
            device.wait()
            samples.append(perf_counter() - started)
    return 1000 * median(samples)


def main():
    image = cv2.resize(cv2.imread(sys.argv[1], cv2.IMREAD_GRAYSCALE), (1920, 1080))
    print(availability("gpu").detail, "and", availability("cpu").detail)
    with tempfile.TemporaryDirectory() as folder:
        clip, output = Path(folder, "clip.mp4"), Path(folder, "out.jsonl")
        write_clip(clip, image)
        rate, rival = settled_rate(clip, device="gpu", output=output), serial_cuda_loop(clip, output)
    print(f"1080p H.264 to JSONL: {rate:.0f} frames/s; serial cv2.cuda loop {rival:.0f}; {rate / rival:.1f}x")
    small = cv2.resize(image, (640, 480), interpolation=cv2.INTER_AREA)
    sweep = framehawk.Detector(device="gpu", angles="0:360:15", min_size=30, max_size=34)
    print(f"24 angles, 640x480, 30 to 34 px: {1000 / milliseconds(sweep, [small], 1):.0f} frames/s")
    print(f"Rotate, resize by 0.9 and blur with sigma 15 at 1080p: {preprocessing_ms(image):.3f} ms")


if __name__ == "__main__":
    main()
