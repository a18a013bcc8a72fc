"""Times each detector, device and interface beside its rival, at three sizes. For Linux.

    python benchmarks/everything.py [VIDEO] [--cascade NAME] [--devices cpu gpu] [-o FILE.json]

VIDEO is resized and looped into H.264 files. Each interface runs as a process of its own and
reports every frame; the window, offscreen, takes every frame as fast as it can. The rival is a
serial loop of decode and detect: OpenCV on the CPU, `cv2.cuda` on the GPU, and torchvision with the
same weights for Mask R-CNN. Beside the window, it also puts each frame on a Qt label.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import kernels_only  # noqa: F401

SIZES = {"320x240": (320, 240), "1080p": (1920, 1080), "4K": (3840, 2160)}
INTERFACES = ("Python", "command line", "window")
BAND = {"min_size": "30", "max_size": "34"}
WORKS = {
    "cascade": {},
    "band, spin": {**BAND, "spin": True},
    "band, 24 angles": {**BAND, "angles": "0:360:15"},
    "HOG": {"detector": "hog"},
    "Mask R-CNN": {"detector": "maskrcnn"},
}
LOOP_FRAMES = 24
CLIP_FRAMES = 24_000
SETTLING = 1.0  # seconds after the first result, in which further engines start
WINDOW_WH = (1280, 800)


def steady_rate(ticks, seconds):
    """Frames a second of an iterator that yields once a frame, and the time of its first."""
    next(ticks)
    first = started = now = perf_counter()
    count = 0
    for _ in ticks:
        now = perf_counter()
        count += 1
        if now - first < SETTLING:
            started, count = now, 0
        elif now - started >= seconds and count >= 2:
            break
    return count / (now - started), first


def child(interface, clip, options):
    if interface == "Python":
        import framehawk

        for result in framehawk.run(clip, **options):
            print(result.frame.index, flush=True)
        return
    from window import open_window, run_for

    from framehawk.process import tune_process

    tune_process()

    def report():
        scene = window.session.scene
        if scene and scene.display.result and scene.display.result.device == options["device"]:
            print(scene.display.frame.index, flush=True)

    with patch("platformdirs.user_config_path", return_value=Path(os.devnull)):
        window = open_window(clip, **options)
    window.resize(*WINDOW_WH)
    window.session.player.set_fast(True)
    window.session.pictured.connect(report)
    while not window.session.player.problem:
        run_for(0.5)
    print(window.session.player.problem, file=sys.stderr, flush=True)
    os._exit(1)


def time_interface(interface, clip, options, seconds):
    if interface == "command line":
        words = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in options.items()
        ]
        command = ["-m", "framehawk", clip, "--headless", *words]
    else:
        command = [__file__, "--child", json.dumps([interface, clip, options])]
    return time_process([sys.executable, *command], seconds, is_numbered=interface == "window")


def time_process(command, seconds, is_numbered=False, env=None):
    """Of a process that prints a line for each frame or, if `is_numbered`, the number of its latest."""
    launched = perf_counter()
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=env) as process,
    ):
        try:
            ticks = every_frame(map(int, process.stdout)) if is_numbered else process.stdout
            rate, first = steady_rate(ticks, seconds)
            peak_kb = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        except (StopIteration, RuntimeError, ZeroDivisionError, IndexError):
            errors.seek(0)
            raise ChildProcessError(f"It ended early: {errors.read().decode()[-2000:]}") from None
        finally:
            process.kill()
    return {"fps": rate, "start_s": first - launched, "peak_mb": int(peak_kb) / 1024}


def every_frame(numbers):
    """The window detects in every frame, but paints only as many as the screen can show."""
    done = next(numbers)
    yield
    for number in numbers:
        yield from range(done, number)
        done = number


def rival_for(options, device):
    """From a frame and its spin to whatever the rival finds."""

    from framehawk import Project
    from framehawk.benchmark.rival import opencv_detector, opencv_images
    from framehawk.engine.engine import Engine
    from framehawk.view import View

    project = Project.of(**options)
    [spec] = project.specs
    if spec.is_network:
        import torch

        sys.path.append(str(Path(__file__).parent.parent / "tests"))
        from person_module import person_module

        place = "cuda" if device == "gpu" else "cpu"
        model = person_module().to(place)
        model.roi_heads.score_thresh = spec.confidence or spec.score_kind.usual
        return lambda frame, _: model(
            [torch.from_numpy(frame.image).to(place).permute(2, 0, 1).flip(0) / 255]
        )[0]["boxes"].cpu()
    if device == "gpu":
        engine = Engine("opencv-cuda")
        return lambda frame, spin: engine.process([frame], project.passes, [spin])
    detect = opencv_detector(spec)
    return lambda frame, spin: [
        detect(image)
        for image in opencv_images(frame.image, View.of(frame.picture.size_wh, spec, spin), spec)
    ]


def time_rival(detect, clip, spins, seconds):
    """Its rate without a display, and with one."""
    from PySide6.QtGui import QImage, QPixmap
    from PySide6.QtWidgets import QApplication, QLabel

    from framehawk.sources import open_source

    application, label = QApplication.instance() or QApplication([]), QLabel(scaledContents=True)
    label.setFixedSize(*WINDOW_WH)
    label.show()

    def show(frame):
        image = frame.image.copy()
        label.setPixmap(
            QPixmap.fromImage(
                QImage(image.data, *frame.picture.size_wh, image.strides[0], QImage.Format.Format_BGR888)
            )
        )
        application.processEvents()

    with open_source(clip) as source:
        rate, _ = steady_rate(
            (detect(frame, frame.index % 360 * spins) for frame in source.frames()), seconds
        )
        frames = list(islice(source.frames(), 6))
        for frame in frames:
            frame.picture.bgr()  # converted for the detector anyway
        show(frames[0])
        started = perf_counter()
        for frame in frames[1:]:
            show(frame)
    return rate, 1 / (1 / rate + (perf_counter() - started) / len(frames[1:]))


def rows(arguments, folder):
    import av
    from looped import write_looped

    with av.open(arguments.video) as container:
        frames = list(islice(container.decode(video=0), LOOP_FRAMES))
    for size in arguments.sizes:
        clip = f"{folder}/{size}.mp4"
        write_looped(clip, frames, SIZES[size], CLIP_FRAMES * 240 // SIZES[size][1] // len(frames))
        for work in arguments.works:
            for device in arguments.devices:
                options = (
                    WORKS[work]
                    if "detector" in WORKS[work]
                    else {**WORKS[work], "cascade": arguments.cascade}
                )
                plain, shown = time_rival(
                    rival_for(options, device), clip, "spin" in options, arguments.seconds / 2
                )
                ours = {
                    name: time_interface(name, clip, {**options, "device": device}, arguments.seconds)
                    for name in INTERFACES
                }
                for name, figures in ours.items():
                    figures["speed_up"] = figures["fps"] / (shown if name == "window" else plain)
                yield {"work": work, "size": size, "device": device, "rival_fps": plain, **ours}


def line_of(row):
    each = [row[name] for name in INTERFACES]
    rates = [f"{figure(one['fps'])} ({one['speed_up']:.1f}x)" for one in each]
    start, peak = (
        " / ".join(f"{one[key]:{form}}" for one in each)
        for key, form in (("start_s", ".1f"), ("peak_mb", ".0f"))
    )
    return (
        "| "
        + " | ".join([row["work"], row["size"], row["device"], figure(row["rival_fps"]), *rates, start, peak])
        + " |"
    )


def figure(rate):
    return f"{rate:.0f}" if rate >= 100 else f"{rate:.3g}"


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    if sys.argv[1:2] == ["--child"]:
        return child(*json.loads(sys.argv[2]))
    from framehawk.bundled import bundled
    from framehawk.devices import availability

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video", nargs="?", default=str(bundled("assets") / "pedestrians.avi"))
    parser.add_argument("--cascade", default="haarcascade_profileface")
    parser.add_argument(
        "--devices", nargs="+", default=[name for name in ("cpu", "gpu") if availability(name).usable]
    )
    parser.add_argument("--works", nargs="+", default=list(WORKS), choices=WORKS)
    parser.add_argument("--sizes", nargs="+", default=list(SIZES), choices=SIZES)
    parser.add_argument("--seconds", type=float, default=3, help="for each figure")
    parser.add_argument("-o", "--output", type=Path, help="keeps the figures, for chart.py")
    arguments = parser.parse_args()
    hardware = "; ".join(availability(name).detail for name in dict.fromkeys(["cpu", *arguments.devices]))
    titles = ["Work", "Size", "Device", "Rival", *INTERFACES, "First result, s", "Peak, MB"]
    print(hardware, "\n\n|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    done = []
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(arguments, folder):
            print(line_of(row), flush=True)
            done.append(row)
            if arguments.output:
                arguments.output.write_text(json.dumps({"hardware": hardware, "rows": done}))
    return None


if __name__ == "__main__":
    main()
