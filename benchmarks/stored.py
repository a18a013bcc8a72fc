"""Times recounting from a stored hour of video, and reaching any frame of it. For Linux.

    python benchmarks/stored.py [--frames 100000] [--objects 10] [--masks]

The objects are generated walkers, which go through the real tracker and writer. Each recount is a
process of its own, timed from its start to its end.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import kernels_only  # noqa: F401
import numpy as np

import framehawk
from framehawk.analysis.sightings import Sightings
from framehawk.outputs import open_writer
from framehawk.outputs.base import Context
from framehawk.record import Record
from framehawk.result import Result
from framehawk.store.database import Store
from framehawk.store.description import Description
from framehawk.store.recall import Recall
from framehawk.store.replay import Replay

SIZE_WH, FPS = (1920, 1080), 30
LINE, ZONE = "960,0,960,1080", "400,300,1500,300,1500,900,400,900"
PEAK = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
PYTHON = "import framehawk, sys\nfor result in framehawk.run(sys.argv[1], line=sys.argv[2]): pass"
COMMAND = "import framehawk.__main__"


def write_analysis(path, frames, objects, masks):
    random, project = np.random.default_rng(0), framehawk.Project.of(model="person")
    description = Description.of("hour.mp4", "hour", project, SIZE_WH)
    description.is_complete = True
    starts, speeds = random.uniform(0, 1800, objects), random.uniform(2, 6, objects)
    tops, shapes = np.linspace(0, 900, objects), random.random((objects, 28, 28), np.float32)
    with open_writer(path, Context(project, description=description)) as writer:
        for frame in range(frames):
            corners = np.column_stack([(starts + speeds * frame) % 1800, tops]) + random.normal(
                0, 1, (objects, 2)
            )
            found = framehawk.Detections(
                np.hstack([corners, np.add(corners, (60, 150))]).astype(np.float32),
                np.full(objects, 0.9, np.float32),
                np.zeros(objects, np.int32),
                ("person",),
                box_masks=shapes if masks else None,
            )
            record = Record("hour.mp4", frame, frame / FPS, SIZE_WH, (found,), (False,), found, "cpu")
            writer.write(Result(None, record._replace(defaults=({"confidence": 0.7},))))


def time_process(code, *words):
    started = perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", f"{PEAK}\n{code}", *words], capture_output=True, text=True, check=True
    )
    return perf_counter() - started, int(done.stdout.split("VmHWM:")[1].split()[0]) / 1024


def time_seeks(path, frames):
    """As the window does it: the first count to the end, and then frames at random with their counts."""
    with Store.open(path) as stored:
        store = stored.temporary_copy()
    project = store.description.project.changed(line=LINE)
    recall = Recall(store, project.passes)
    replay, seconds = Replay(recall), []
    for frame in [frames - 1, *np.random.default_rng(1).integers(0, frames, 300).tolist()]:
        started = perf_counter()
        replay.counted(recall.known(frame, ids=True), project.layout)
        seconds.append(perf_counter() - started)
    return seconds[0], seconds[1:]


def time_dock(path):
    """As the results dock does it: the tracks are read once, and a shape that moves is counted from them."""
    with Store.open(path) as store:
        project = store.description.project.changed(line=LINE, zone=ZONE)
        times = [perf_counter()]
        sightings = Sightings(Recall(store, project.passes).records(masks=False, ids=True), SIZE_WH)
    times.append(perf_counter())
    for count, [shape] in zip((sightings.crossings, sightings.visits), project.layout, strict=False):
        assert count(shape, None)
        times.append(perf_counter())
    return np.diff(times)


def time_single_runs(path, frames):
    seconds = []
    for frame in np.random.default_rng(2).integers(0, frames, 100).tolist():
        started = perf_counter()
        [result] = framehawk.run(path, start=frame / FPS, frames=1)
        seconds.append(perf_counter() - started)
        assert result.frame.index == frame
    return seconds[1:]  # the first one imports


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--objects", type=int, default=10)
    parser.add_argument("--masks", action="store_true")
    arguments = parser.parse_args()
    frames = arguments.frames
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hour.hawk")
        write_analysis(path, frames, arguments.objects, arguments.masks)
        print(f"{frames} frames of {arguments.objects} objects: {path.stat().st_size / 1e6:.0f} MB")
        counts = "--force", "--counts", f"{folder}/counts.csv"
        for title, command in {
            "A new line, command line, to --counts": (COMMAND, path, "--line", LINE, *counts),
            "A new line, Python": (PYTHON, path, LINE),
            "A new zone, command line, to --counts": (COMMAND, path, "--zone", ZONE, *counts),
            "A higher confidence, which tracks anew": (
                COMMAND,
                path,
                "--line",
                LINE,
                "--confidence",
                "0.8",
                *counts,
            ),
        }.items():
            seconds, peak = time_process(*command)
            print(f"{title}: {frames / seconds:.0f} frames/s, {peak:.0f} MB")
        read, line, zone = time_dock(path)
        print(f"The results dock: {read:.1f} s to read, {line:.2f} s for a line, {zone:.2f} s for a zone")
        first, seeks = time_seeks(path, frames)
        print(f"A new line, the window's count to the last frame: {frames / first:.0f} frames/s")
        for title, seconds in {
            "Then any frame with its counts": seeks,
            "Any frame through framehawk.run": time_single_runs(path, frames),
        }.items():
            print(f"{title}: median {1000 * median(seconds):.1f} ms, at most {1000 * max(seconds):.1f} ms")


if __name__ == "__main__":
    main()
