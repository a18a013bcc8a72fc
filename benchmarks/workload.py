"""Times what comes after detection, and measures a run's memory.

    python benchmarks/workload.py IMAGE [--device cpu] [--frames 60]

IMAGE is panned across to make a 1080p H.264 file of 3,000 frames; on a GPU, use --frames 3000.
Rates leave out the first second. Memory is measured at a tenth of --frames and at all of them.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import cv2
import kernels_only  # noqa: F401
import numpy as np
from gpu_pipeline import settled_rate, write_clip

import framehawk
from framehawk.benchmark.rival import opencv_detector
from framehawk.devices import availability
from framehawk.project.specs import CascadeSpec
from framehawk.scores import PROBABILITY

WARM_FRAMES = 10
RIVAL_FRAMES = 60
COUNTING = {"line": "960,0,960,1080", "zone": "200,200,1200,200,1200,900,200,900"}


def tracker_ms(objects=50):
    random, tracker, samples = np.random.default_rng(0), framehawk.Tracker(), []
    starts, speeds = random.uniform(0, 1800, (objects, 2)), random.normal(0, 2, (objects, 2))
    for index in range(1000):
        corners = starts + speeds * index + random.normal(0, 1, (objects, 2))
        boxes = np.hstack([corners, np.full((objects, 2), (50, 120))])
        found = framehawk.Detections.of_one_class(
            boxes, random.uniform(0.4, 1, objects), "person", PROBABILITY
        )
        started = perf_counter()
        tracker.update(found, index / 30)
        samples.append(perf_counter() - started)
    return 1000 * median(samples)


def serial_opencv_rate(clip, output, frames):
    """Read, detect, draw, write, as in a tutorial."""
    detect = opencv_detector(CascadeSpec())
    capture = cv2.VideoCapture(str(clip))
    writer = cv2.VideoWriter(str(output), cv2.VideoWriter.fourcc(*"mp4v"), 30, (1920, 1080))
    for index in range(frames):
        if index == WARM_FRAMES:
            started = perf_counter()
        image = capture.read()[1]
        for left, top, right, bottom in (
            detect(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)).xyxy.astype(int).tolist()
        ):
            cv2.rectangle(image, (left, top), (right, bottom), (0, 255, 0), 2)
        writer.write(image)
    writer.release()
    return (frames - WARM_FRAMES) / (perf_counter() - started)


def peak_megabytes(clip, device, frames, outputs):
    """Of the command as a process of its own, on Linux."""
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    command = [sys.executable, "-c", f"{report}; import framehawk.__main__", clip, "--force", "--track"]
    command += [f"--device={device}", f"--frames={frames}", *(f"--output={path}" for path in outputs)]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return int(status.partition("VmHWM:")[2].split()[0]) // 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("image")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--frames", type=int, default=60)
    asked = parser.parse_args()
    device, frames = asked.device, asked.frames
    print(f"{device}: {availability(device).detail}")
    print(f"Tracker, 50 objects: {tracker_ms():.3f} ms a frame")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clip, video = folder / "clip.mp4", folder / "out.mp4"
        write_clip(clip, cv2.resize(cv2.imread(asked.image, cv2.IMREAD_GRAYSCALE), (1920, 1080)))
        texts = [folder / f"out{suffix}" for suffix in (".jsonl", ".csv", ".json", ".txt")]

        rate = partial(settled_rate, clip, device=device, frames=frames)
        bare = rate()
        full = rate(output=texts, counts=folder / "counts.csv", **COUNTING)
        print(f"Detection alone: {bare:.1f} frames/s")
        print(
            f"With tracking, counting and all text outputs: {full:.1f} frames/s, {bare / full - 1:+.1%} time"
        )

        annotated = rate(output=video)
        print(f"Annotated video: {annotated:.1f} frames/s")
        if hasattr(cv2, "VideoCapture"):
            rival = serial_opencv_rate(clip, folder / "rival.mp4", min(frames, RIVAL_FRAMES))
            print(f"Serial OpenCV loop: {rival:.1f} frames/s; {annotated / rival:.1f}x")

        for title, outputs in ("all text outputs", texts), ("those and video", [*texts, video]):
            short, long = (peak_megabytes(clip, device, count, outputs) for count in (frames // 10, frames))
            print(f"Peak memory with {title}: {short} MB for {frames // 10} frames, {long} MB for {frames}")


if __name__ == "__main__":
    main()
