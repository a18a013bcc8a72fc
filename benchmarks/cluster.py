"""Times an archive on one Dask worker and on two, each pinned to one core. For Linux.

    python benchmarks/cluster.py [--files 8] [--frames 40] [--find person]

The archive is copies of the bundled pedestrian clip. Each worker has loaded its model before the timed
run, as it would have after its first file, and the time is that of `run_all` from start to end.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir
from pathlib import Path
from time import perf_counter

import kernels_only  # noqa: F401
from distributed import Client

from framehawk.batch import run_all
from framehawk.bundled import bundled

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def start(stack, *words, core=None):
    pinned = [] if core is None else ["taskset", "--cpu-list", str(core)]
    command = [*pinned, sys.executable, "-m", "dask", *words, *LOOPBACK]
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=8)
    parser.add_argument("--frames", type=int, default=40, help="of each file")
    parser.add_argument("--find", default="person")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ExitStack() as stack:
        Path("archive").mkdir()
        for number in range(arguments.files):
            shutil.copy(bundled("assets") / "pedestrians.avi", f"archive/{number}.avi")
        start(stack, "scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        client = stack.enter_context(Client(scheduler_file="scheduler.json", timeout=30))
        options = {
            "cluster": client.scheduler.address,
            "find": arguments.find,
            "device": "cpu",
            "line": "50%,0,50%,100%",
            "output": "out/{stem}.jsonl",
            "events": "out/events.csv",
            "force": True,
        }
        seconds = []
        for count, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            start(stack, "worker", options["cluster"], "--no-nanny", "--nthreads", "1", core=core)
            client.wait_for_workers(count)
            run_all("archive", frames=3, **options)
            started = perf_counter()
            frames = sum(each.frames for each in run_all("archive", frames=arguments.frames, **options))
            seconds.append(perf_counter() - started)
            print(f"Workers: {count}; {seconds[-1]:.1f} s, {frames / seconds[-1]:.1f} frames/s")
        print(f"Two against one: {seconds[0] / seconds[-1]:.2f}x")


if __name__ == "__main__":
    main()
