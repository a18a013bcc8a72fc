"""Times the window: its start, its rate at 1080p, and its answer to a key while Mask R-CNN runs.

    python benchmarks/window.py [--seconds 10] [--device auto]

It needs a display of 1920x1080 or more; `xvfb-run -s "-screen 0 1920x1080x24"` gives one. Run it
twice, so that the kernels are compiled.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

FPS = 60
KEY_GAP = 0.137  # seconds; unrelated to any frame rate
STARTS = 5


def open_window(*sources, **given):
    from framehawk import Project
    from framehawk.gui.application import make_application
    from framehawk.gui.window import Window

    make_application()
    window = Window(Project.of(*filter(None, sources), **given))
    window.show()
    window.activateWindow()
    return window


def run_for(seconds):
    """Qt's own loop, which sleeps when it has nothing to do."""
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer = QEventLoop(), QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(round(seconds * 1000))
    loop.exec()


def await_scene(window, detected):
    session = window.session
    while not (session.scene and (session.scene.display.result or not detected)):
        if session.player.problem:
            sys.exit(session.player.problem)
        run_for(0.002)
    window.canvas.repaint()


def close(window):
    window.session.close()
    window.session.join(60)
    window.hide()


def report_start(device):
    """In a child process: the clock times of the first picture and of the first with boxes."""
    from framehawk.process import tune_process

    tune_process()
    window = open_window(None, device=device)
    for detected in (False, True):
        await_scene(window, detected)
        print(time.time(), flush=True)
    os._exit(0)


def time_start(device):
    import numpy as np

    def once():
        started = time.time()
        output = subprocess.check_output([sys.executable, __file__, "--child", "--device", device], text=True)
        return [float(line) - started for line in output.split()]

    picture, boxes = np.median([once() for _ in range(STARTS)], axis=0)
    print(f"Start, median of {STARTS}: first picture after {picture:.2f} s, first boxes after {boxes:.2f} s")


def write_1080p_clip(path):
    import av

    from framehawk.bundled import bundled

    with av.open(str(bundled("assets") / "faces.avi")) as demo, av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, options={"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        for frame in demo.decode(video=0):
            pixels = frame.to_ndarray(width=1920, height=1080, format="yuv420p")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "yuv420p")))
        container.mux(stream.encode(None))


def time_rate(clip, device, seconds):
    """On a CPU the detector gets a small frame, so that it keeps up; the window still shows 1080p."""
    from framehawk.devices import choose_device

    device = choose_device(device)
    window = open_window(str(clip), device=device, scale=0.125 if device == "cpu" else 1)
    window.resize(1920, 1080)
    window.side.hide()
    await_scene(window, detected=True)
    run_for(1)
    history = window.session.history
    with patch.object(history, "count_shown", wraps=history.count_shown) as painted:
        started = time.perf_counter()
        run_for(seconds)
        rate = painted.call_count / (time.perf_counter() - started)
    image, typical = window.session.scene.image, history.typical(device)
    print(
        f"1080p at {FPS} frames/s on {device}, painted at {image.width()}x{image.height()}: "
        f"{rate:.1f} frames/s shown, detection {1000 * (typical.preprocess + typical.detect):.1f} ms"
    )
    close(window)


def time_keys(seconds):
    """From the moment that a key is due until the picture has been painted again."""
    import numpy as np
    from PySide6.QtTest import QTest

    window = open_window(None, detector="maskrcnn", device="cpu")
    await_scene(window, detected=True)
    delays = []
    for number in range(max(round(seconds / KEY_GAP), 2)):
        due = time.perf_counter() + KEY_GAP
        run_for(KEY_GAP)
        QTest.keyClick(window.windowHandle(), "hm"[number % 2])
        window.canvas.repaint()
        delays.append(1000 * (time.perf_counter() - due))
        if number == 1 and not (window.help.keys.isVisible() and window.session.project.specs[0].largest):
            sys.exit("The keys did not reach the window; it must have the focus.")
    median, p99 = np.percentile(delays, [50, 99])
    print(f"{len(delays)} keys with Mask R-CNN on cpu: median {median:.1f} ms, p99 {p99:.1f} ms")
    close(window)


def main():
    import kernels_only  # noqa: F401  # here, as first_start.py borrows from this file

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=10, help="for the rate, and again for the keys")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    with patch("platformdirs.user_config_path", return_value=Path(os.devnull)):  # nothing is remembered
        if arguments.child:
            report_start(arguments.device)
        time_start(arguments.device)
        with tempfile.TemporaryDirectory() as folder:
            write_1080p_clip(clip := Path(folder) / "1080p.mp4")
            time_rate(clip, arguments.device, arguments.seconds)
        time_keys(arguments.seconds)


if __name__ == "__main__":
    main()
