"""Times each model family and job through each interface, beside its rival, and prints Markdown. For Linux.

    python benchmarks/everything.py VIDEO --rivals PYTHON --exports FOLDER [--rows yolo11n hide@1080p]

VIDEO is resized and looped into H.264 at 8 Mbit/s for 1080p. Each figure comes from a process of its own.
The command writes JSONL; the window, offscreen, takes every frame as fast as it can. In an analysis
it counts all frames again for each move of a line, in the picture and in the results dock. The rivals' PYTHON
has ultralytics, supervision, trackers and transformers. FOLDER has yolo11n, yolo26n and yolov8n-seg, each as
.pt and as the .onnx of a plain `yolo export`. The cameras need mediamtx. One failure does not cost the rest.
Run it twice after an install, so that the kernels are compiled.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import kernels_only  # noqa: F401
from rows import EXPORTS, FILE_INTERFACES, INTERFACES, ROWS
from timing import time_process

HERE = Path(__file__).absolute().parent
SIZES = {"360p": (640, 360), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
LOOP_FRAMES = 60
BIT_RATE = 8_000_000  # at 1080p
FRAMES_AT_1080P = {"cpu": 1200, "gpu": 24_000}  # more than the quickest row takes in eight seconds
MOST_FRAMES = 42_000
SETTLING = {"cpu": 1, "gpu": 5}  # seconds; on a GPU, batches compile and a second engine loads meanwhile
STORED_FRAMES = 216_000  # two hours, as one is counted before the timing ends
CAMERAS = 4
TITLES = ["Work", "Size", "Rival", "Python", "Command", "Window", "CPU a frame, ms", "Start, s", "Peak, MB"]


def add_rival_options(parser):
    parser.add_argument("--rivals", default=sys.executable, metavar="PYTHON", help="the rivals' interpreter")
    parser.add_argument("--rivals-path", default="", metavar="PYTHONPATH", help="theirs; ours is not passed")


def call_of(python, script, function, /, **given):
    return [python, str(HERE / script), json.dumps([function, given])]


def rival_process(arguments, function, /, **given):
    """The command and the environment that call a function of rivals.py."""
    python = arguments.deface if function == "deface" else arguments.rivals
    return call_of(python, "rivals.py", function, **given), {
        **os.environ,
        "PYTHONPATH": arguments.rivals_path,
    }


class Inputs:
    """Each is written once, and stays in the folder."""

    def __init__(self, arguments, folder):
        self._arguments, self._folder = arguments, folder

    @contextmanager
    def sources(self, kind, size):
        share = SIZES[size][0] * SIZES[size][1] / (1920 * 1080)
        if kind == "cameras":
            with self._cameras(size) as addresses:
                yield addresses
        elif kind == "analysis":
            yield [self._analysis(self._clip(size, STORED_FRAMES, None))]
        else:
            frames = min(round(FRAMES_AT_1080P[self._arguments.device] / min(share, 2)), MOST_FRAMES)
            yield [self._clip(size, frames, round(BIT_RATE * share))]

    def _kept(self, name, write):
        if not (path := self._folder / name).exists():
            (unfinished := path.with_stem("unfinished")).unlink(missing_ok=True)
            write(str(unfinished))
            unfinished.rename(path)
        return str(path)

    def _clip(self, size, frames, bit_rate):
        def write(path):
            import av
            from looped import write_looped

            with av.open(self._arguments.video) as container:
                loop = list(islice(container.decode(video=0), LOOP_FRAMES))
            write_looped(path, loop, SIZES[size], frames // len(loop), bit_rate)

        return self._kept(f"{Path(self._arguments.video).stem}-{size}-{frames}.mp4", write)

    def _analysis(self, clip):
        def write(path):
            given = {"path": path, "clip": clip, "frames": STORED_FRAMES, "loop_frames": LOOP_FRAMES}
            subprocess.run(call_of(sys.executable, "interfaces.py", "write_analysis", **given), check=True)

        return self._kept(f"{Path(clip).stem}.hawk", write)

    @contextmanager
    def _cameras(self, size):
        import cameras

        video = self._arguments.video
        name = f"{Path(video).stem}-{size}-camera.mp4"
        clip = self._kept(name, lambda path: cameras.write_clip(path, video, SIZES[size]))
        with cameras.rtsp_server(self._folder) as server:
            starts = {f"{server}/cam{n}": time.monotonic() - n / (CAMERAS + 3) for n in range(CAMERAS)}
            with cameras.publishing(clip, starts):
                yield list(starts)


class Table:
    def __init__(self, arguments, inputs):
        self._arguments, self._inputs = arguments, inputs

    def figures(self, row, size):
        """By who ran. Those that failed have None."""
        arguments, figures = self._arguments, {}
        options = {**self._with_paths(row.options), "device": arguments.device}
        with self._inputs.sources(row.source, size) as sources:
            if "cascade" in options and arguments.columns:
                subprocess.run(command_of("compile_cascade", sources, options), check=True)
            if row.rival and "rival" in arguments.columns:
                figures["rival"] = self._time_rival(row.rival, sources, options)
            for name in filter(arguments.columns.__contains__, row.interfaces):
                figures[name] = self._timed(
                    command_of(name, sources, options), is_numbered=name == "window", is_whole=row.is_whole
                )
        return figures

    def _time_rival(self, rival, sources, options):
        if rival.function == "serial_loop":
            return self._timed(
                call_of(sys.executable, "interfaces.py", rival.function, sources=sources, options=options)
            )
        given = self._with_paths(rival.arguments or {})
        if rival.function == "face_detector_yn":
            from framehawk.detectors.neural.files import locate
            from framehawk.project.specs import NetworkSpec

            given["model"] = str(locate(NetworkSpec(model=options["model"])))
        clip = sources if len(sources) > 1 else sources[0]
        command, environment = rival_process(
            self._arguments, rival.function, clip=clip, device=options["device"], **given
        )
        return self._timed(command, env=environment)

    def _with_paths(self, options):
        folder = f"{self._arguments.exports.absolute()}/"
        return {
            name: value.replace(EXPORTS, folder) if isinstance(value, str) else value
            for name, value in options.items()
        }

    def _timed(self, command, **manner):
        arguments = self._arguments
        with tempfile.TemporaryDirectory() as outputs:
            Path(outputs, "frames.jsonl").symlink_to("/dev/stdout")
            try:
                return time_process(
                    command, arguments.seconds, arguments.patience, arguments.settling, cwd=outputs, **manner
                )
            except OSError as error:
                print(command, error, file=sys.stderr)
                return None


def command_of(interface, sources, options):
    if interface == "window":
        options = {name: value for name, value in options.items() if name != "output"}
    if interface != "command":
        function = {"Python": "python", "Detector": "arrays"}.get(interface, interface)
        return call_of(sys.executable, "interfaces.py", function, sources=sources, options=options)
    words = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    ticks = "--output=frames.jsonl" if len(sources) == 1 else "--headless"  # cameras cannot share a file
    return [sys.executable, "-m", "framehawk", *sources, ticks, *words]


def line_of(row, size, figures):
    rival = figures.get("rival")

    def rate(name):
        if not (own := figures.get(name)):
            return "failed" if name in figures else ""
        if name == "rival":
            return f"{rounded(own.fps)}, {row.rival.title}"
        return rounded(own.fps) + (f" ({own.fps / rival.fps:.1f}x)" if rival else "")

    def listed(field, form):
        return " / ".join(form(getattr(each, field)) if each else "-" for each in figures.values())

    python, command, window = map(rate, FILE_INTERFACES)
    cells = [row.title, size, rate("rival"), python or rate("Detector"), command, window]
    cells += listed("cpu_ms", rounded), listed("start_s", "{:.1f}".format), listed("peak_mb", "{:.0f}".format)
    return f"| {' | '.join(cells)} |"


def rounded(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def rows_named(word):
    """NAME at its usual sizes, or NAME@SIZE."""
    name, _, size = word.partition("@")
    if name not in ROWS or size not in ("", *SIZES):
        raise argparse.ArgumentTypeError(f"rows are {', '.join(ROWS)}; sizes are {', '.join(SIZES)}")
    return [(ROWS[name], each) for each in ([size] if size else ROWS[name].sizes or ["1080p"])]


def parsed():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video")
    add_rival_options(parser)
    parser.add_argument("--deface", default=sys.executable, metavar="PYTHON", help="deface's interpreter")
    parser.add_argument("--exports", type=Path, default=Path(), metavar="FOLDER")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    usual = [rows_named(name) for name, row in ROWS.items() if row.sizes]
    parser.add_argument("--rows", nargs="+", type=rows_named, default=usual, help=", ".join(ROWS))
    columns = ("rival", *INTERFACES)
    parser.add_argument(
        "--columns", nargs="*", default=columns, choices=columns, help="none writes the clips"
    )
    parser.add_argument("--clips", type=Path, metavar="FOLDER", help="keeps the clips, for the next run")
    parser.add_argument("--seconds", type=float, default=1.5, help="for each figure")
    parser.add_argument(
        "--settling", type=float, help=f"seconds from the first result until then: {SETTLING}"
    )
    parser.add_argument("--patience", type=float, default=60, help="seconds, after which a figure has failed")
    parser.add_argument("-o", "--output", type=Path, help="keeps the figures, for chart.py")
    return parser.parse_args()


def main():
    from framehawk.devices import availability

    arguments = parsed()
    arguments.settling = SETTLING[arguments.device] if arguments.settling is None else arguments.settling
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the children are ended too
    hardware = "; ".join(availability(name).detail for name in dict.fromkeys(["cpu", arguments.device]))
    print(f"{hardware}\n\n| {' | '.join(TITLES)} |\n{'|---' * len(TITLES)}|", flush=True)
    kept = []
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(arguments.clips or temporary).absolute()).mkdir(parents=True, exist_ok=True)
        table = Table(arguments, Inputs(arguments, folder))
        for row, size in (pair for pairs in arguments.rows for pair in pairs):
            try:
                figures = table.figures(row, size)
            except Exception:
                traceback.print_exc()
                figures = dict.fromkeys(row.interfaces)
            print(line_of(row, size, figures), flush=True)
            rates = {name: each.fps for name, each in figures.items() if each}
            kept.append({"work": row.title, "size": size, "rates": rates})
            if arguments.output:
                arguments.output.write_text(json.dumps({"hardware": hardware, "rows": kept}))


if __name__ == "__main__":
    main()
