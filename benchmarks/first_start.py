"""Times the first boxes with empty Numba and CuPy caches, as after an install, and with full ones. For Linux.

    python benchmarks/first_start.py [VIDEO] [--device auto] [--work cascade ...] [--interfaces ...]

Each start is a process of its own, timed from its launch. "Processor" is the time that it had used by
then, which a busy machine changes less. The first cold start is left to fill the caches, and the warm
starts use those. The compilers of the others are stopped.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

WORKS = {
    "cascade": {},
    "turned": {"rotate": 10, "scale": 0.5, "normalize": "equalize"},
    "hog": {"detector": "hog"},
    "track": {"find": "person", "track": True},
    "hide": {"hide": "faces"},
}
INTERFACES = ("command line", "window", "run", "Detector", "CascadeClassifier")
DETECTS_ONLY = {"Detector": ("cascade", "turned", "hog"), "CascadeClassifier": ("cascade",)}


def child(interface, video, options):
    """Prints a line at the first result, and then ends as a short run does."""
    import framehawk

    if interface == "window":
        from window import await_scene, open_window

        from framehawk.process import tune_process

        tune_process()
        window = open_window(video, **options)
        await_scene(window, detected=True)
    elif interface == "run":
        next(iter(framehawk.run(video, frames=1, **options)))
    else:
        import cv2

        image = cv2.VideoCapture(video).read()[1]
        if interface == "Detector":
            framehawk.Detector(**options)(image)
        else:
            framehawk.CascadeClassifier("haarcascade_frontalface_default", **options).detectMultiScale(image)
    print(flush=True)
    if interface == "window":
        from window import close

        close(window)


def command_for(interface, video, options):
    if interface != "command line":
        return [sys.executable, __file__, "--child", json.dumps([interface, video, options])]
    words = [f"--{name}" + ("" if value is True else f"={value}") for name, value in options.items()]
    return [sys.executable, "-m", "framehawk", video, "--headless", "--frames=1", *words]


def start(command, cache, fills):
    """The seconds to the first line, and those of the processor."""
    environment = os.environ | {
        "NUMBA_CACHE_DIR": f"{cache}/numba",
        "CUPY_CACHE_DIR": f"{cache}/cupy",
        "XDG_CONFIG_HOME": f"{cache}/config",
        "QT_QPA_PLATFORM": "offscreen",
    }
    launched = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment, process_group=0
    ) as process:
        if not process.stdout.readline():
            sys.exit(process.stderr.read().decode())
        seconds = time.perf_counter() - launched
        ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        process.communicate()
    if not fills:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    while is_working(process.pid):
        time.sleep(0.1)
    return seconds, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def is_working(group):
    """Whether any process is left in it, be it an orphan that nobody collects."""
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, its_group = file.read_text().rpartition(")")[2].split()[:3]
            if int(its_group) == group and state != "Z":
                return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?", default=str(Path(__file__).parents[1] / "assets" / "faces.avi"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--work", nargs="+", choices=WORKS, default=["cascade"])
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        return child(*json.loads(arguments.child))
    print(
        "| Work | Interface | Cold, s | Warm, s | Ratio | Processor: cold, s | Warm, s | Ratio |\n"
        + "|---" * 8
        + "|"
    )
    for work in arguments.work:
        with tempfile.TemporaryDirectory() as folder:
            interfaces = [each for each in arguments.interfaces if work in DETECTS_ONLY.get(each, WORKS)]
            for number, interface in enumerate(interfaces):
                command = command_for(interface, arguments.video, WORKS[work] | {"device": arguments.device})
                cold = start(command, f"{folder}/{number}", fills=number == 0)
                warm = min(start(command, f"{folder}/0", fills=True) for _ in range(2))
                cells = [
                    f"{one:.2f} | {other:.2f} | {one / other:.1f}x"
                    for one, other in zip(cold, warm, strict=True)
                ]
                print(f"| {work} | {interface} | {' | '.join(cells)} |", flush=True)
    return None


if __name__ == "__main__":
    main()
