"""Compares --skip-still with the same run without it, on a recording in which little happens.

    python benchmarks/skip_still.py [--minutes 3] [--size 768x576] [--clock] [--noise 3] [--find person]

A stretch of one minute is encoded once and repeated. For five seconds of it the bundled pedestrians walk;
the rest is their empty street, with sensor noise, flicker and a key frame every two seconds. Only the
beginning is run without the option, and its events must be those of the run with it.
"""

import argparse
import tempfile
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, process_time

import av
import cv2
import kernels_only  # noqa: F401
import numpy as np
from looped import write_looped

from framehawk.batch import run_all
from framehawk.bundled import bundled

FPS, STRETCH, WALK_FROM, WALK = 30, 60, 10, 5  # frames/s, then seconds
NOISE_PATTERNS = 13


def scenes(size_wh, noise, has_clock):
    with av.open(str(bundled("assets") / "pedestrians.avi")) as container:
        walk = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    empty = np.median(walk[::4], axis=0).astype(np.uint8)
    empty, *walk = (
        cv2.cvtColor(cv2.resize(each, size_wh), cv2.COLOR_BGR2YUV_I420) for each in [empty, *walk]
    )
    random, height = np.random.default_rng(0), size_wh[1]
    grains = random.normal(0, noise, (NOISE_PATTERNS, *size_wh[::-1])).round().astype(np.int8)
    for index in range(STRETCH * FPS):
        walked = index - WALK_FROM * FPS
        planes = (walk[walked // 3 % len(walk)] if 0 <= walked < WALK * FPS else empty).copy()
        gain, grain = 1 + 0.02 * np.sin(index), grains[index % NOISE_PATTERNS]
        planes[:height] = cv2.addWeighted(planes[:height], gain, grain, 1, 0, dtype=cv2.CV_8U)
        if has_clock:
            text = f"12:00:{index / FPS:05.2f}"
            cv2.putText(planes, text, (10, height // 16), cv2.FONT_HERSHEY_SIMPLEX, height / 800, 235, 2)
        yield av.VideoFrame.from_ndarray(planes, "yuv420p")


@contextmanager
def timed(title, frames):
    started, worked = perf_counter(), process_time()
    yield
    rate, cost = frames / (perf_counter() - started), 1000 * (process_time() - worked) / frames
    print(f"{title}: {rate:.0f} frames/s, {cost:.2f} ms of CPU a frame")


def decode(path):
    with av.open(str(path)) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def events_of(title, path, frames, **options):
    with timed(title, frames):
        [summary] = run_all(path, frames=frames, events=path.with_suffix(".csv"), force=True, **options)
    print(f"  {summary.spared / frames:.1%} of {frames} frames spared")
    return summary.observation.events


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=int, default=3)
    parser.add_argument("--compared", type=int, default=20, help="seconds that are also run without it")
    parser.add_argument("--size", default="768x576")
    parser.add_argument("--clock", action="store_true", help="burn in a clock with hundredths")
    parser.add_argument("--noise", type=float, default=3)
    parser.add_argument("--find", default="person")
    arguments = parser.parse_args()
    size_wh = tuple(map(int, arguments.size.split("x")))
    options = {"find": arguments.find, "line": "60%,0,60%,100%", "zone": "20%,20%,90%,20%,90%,70%,20%,70%"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "still.mp4")
        write_looped(
            path, scenes(size_wh, arguments.noise, arguments.clock), size_wh, arguments.minutes, gop=60
        )
        run_all(path, frames=8, **options)  # compiles
        frames, end = arguments.minutes * STRETCH * FPS, arguments.compared
        with timed("Decoding alone", frames):
            decode(path)
        wanted = events_of("Without --skip-still", path, end * FPS, **options)
        got = events_of("With it", path, frames, skip_still=True, **options)
        got = [each for each in got if each.start < end]
    for kind in "crossing", "visit", "appearance":
        starts = [np.array([each.start for each in own if each.kind == kind]) for own in (wanted, got)]
        lost = sum(not (abs(starts[1] - start) < 0.5).any() for start in starts[0])
        print(f"{kind}s: {len(starts[0])} without, {len(starts[1])} with, {lost} lost")


if __name__ == "__main__":
    main()
