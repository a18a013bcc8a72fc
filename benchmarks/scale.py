"""Time and memory at the usual size of a job, and with ten times as much of one thing. For Linux.

    python benchmarks/scale.py [--frames 6000] [--more tracks,shapes] [--steps workbook,page]

The inputs are stored analyses of generated walkers, so no detector runs. Times are CPU seconds, and
memory is how far the process grows during the step.
"""

import argparse
import gc
import tempfile
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from time import process_time

import kernels_only  # noqa: F401
import numpy as np

import framehawk
from framehawk.batch import run_all
from framehawk.outputs import open_writer
from framehawk.outputs.base import Context
from framehawk.process import return_free_memory, tune_process
from framehawk.record import Record
from framehawk.result import Result
from framehawk.store.description import Description

SIZE_WH, BOX_WH, FPS = (1920, 1080), (24, 60), 10
WALK = 300  # pixels that each object goes
TIMES = 10


@dataclass(frozen=True)
class Size:
    frames: int  # of each source
    tracks: int = 8  # at once
    events: int = 1  # so many times in 40 seconds, a walker leaves and another comes
    shapes: int = 2  # of each kind
    sources: int = 1


def write_analysis(path, size, is_hiding):
    project = framehawk.Project.of(model="person", anonymize=is_hiding, output=path)
    description = Description.of(f"{path.stem}.mp4", path.stem, project, SIZE_WH)
    description.is_complete = True
    random, life, count = np.random.default_rng(0), 40 * FPS // size.events, size.tracks
    lives = np.arange(size.frames)[:, None] / life + random.random(count)
    starts = random.uniform(
        0, np.subtract(SIZE_WH, (WALK + BOX_WH[0], BOX_WH[1])), (int(lives.max()) + 1, count, 2)
    )
    with open_writer(path, Context(project, description=description)) as writer:
        for frame, ages in enumerate(lives):
            corners = starts[ages.astype(int), np.arange(count)] + random.normal(0, 0.5, (count, 2))
            corners[:, 0] += WALK * (ages % 1)
            found = framehawk.Detections(
                np.hstack([corners, corners + BOX_WH]).astype(np.float32),
                np.full(count, 0.9, np.float32),
                np.zeros(count, np.int32),
                ("person",),
            )
            passes = len(project.passes)
            found_by_pass, capped = (found,) * passes, (False,) * passes
            record = Record(
                description.name, frame, frame / FPS, SIZE_WH, found_by_pass, capped, found, "cpu"
            )
            writer.write(Result(None, record))


def steps_of(size, folder):
    places = np.linspace(0, SIZE_WH[0], size.shapes + 2)[1:-1].round()
    shapes = {
        "line": [(x, 0, x, 1080) for x in places],
        "zone": [(x - 80, 0, x + 80, 0, x + 80, 1080, x - 80, 1080) for x in places],
    }
    return {
        "tracking": {"track": True, "confidence": 0.8},
        "counting": shapes | {"counts": folder / "counts.csv"},
        "covers": {"cover": [(x, 0, 50, 50) for x in places]},
        "events": shapes | {"events": folder / "events.csv"},
        "workbook": shapes | {"output": folder / "report.xlsx"},
        "page": shapes | {"output": folder / "report.html"},
    }


def megabytes(name):
    return int(Path("/proc/self/status").read_text().split(f"{name}:")[1].split()[0]) / 1024


def measure(size, steps):
    """CPU seconds and megabytes for each step."""
    figures = {}
    with tempfile.TemporaryDirectory() as name:
        for step in steps:
            is_hiding = step == "covers"
            sources = [Path(name, f"{is_hiding:d}-{number}.hawk") for number in range(size.sources)]
            for source in filterfalse(Path.exists, sources):
                write_analysis(source, size, is_hiding)
            gc.collect()
            return_free_memory()
            Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
            held, started = megabytes("VmRSS"), process_time()
            summaries = run_all(sources, device="cpu", **steps_of(size, Path(name))[step])
            figures[step] = process_time() - started, megabytes("VmHWM") - held
            assert all(summary.frames == size.frames for summary in summaries), summaries
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=6000)
    parser.add_argument("--more", default=",".join(Size.__dataclass_fields__))
    parser.add_argument("--steps", default=",".join(steps_of(Size(1), Path())))
    arguments = parser.parse_args()
    usual, steps = Size(arguments.frames), arguments.steps.split(",")
    tune_process()
    measure(Size(100, sources=2), steps)  # imports and compiles, also what only several sources need
    print(f"| Size | {' | '.join(steps)} |\n|{'---|' * (len(steps) + 1)}")
    base = measure(usual, steps)
    print(f"| {usual} | {' | '.join(f'{seconds:.2f} s, {held:.0f} MB' for seconds, held in base.values())} |")
    for more in arguments.more.split(","):
        figures = measure(replace(usual, **{more: TIMES * getattr(usual, more)}), steps)
        cells = [
            f"{seconds / base[step][0]:.1f}x, {held:.0f} MB" for step, (seconds, held) in figures.items()
        ]
        print(f"| {TIMES} times the {more} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
