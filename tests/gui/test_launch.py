"""Starting the program: without a display, without Qt's libraries, and for real under Xvfb."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import cv2
import PySide6
import pytest

from footage import FACES
from framehawk.errors import ModelError, SourceError
from framehawk.gui.launch import display_problem, open_window
from framehawk.project.project import Project
from framehawk.render.marks import PALETTE
from gui.stand_ins import LONG, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="displays go missing on Linux only")


@pytest.fixture
def no_display(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def xvfb(no_display, monkeypatch, tmp_path):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-noreset", "-nolisten", "tcp"]
    with running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
        (tmp_path / "user-dirs.dirs").write_text(f'XDG_PICTURES_DIR="{tmp_path}"\n')
        monkeypatch.setenv("XDG_PICTURES_DIR", str(tmp_path))
        if problem := display_problem():
            pytest.skip(problem)
        yield server


@contextmanager
def running(command, **keywords):
    with subprocess.Popen(command, **keywords) as process:
        try:
            yield process
        finally:
            process.terminate()


def xdotool(*words):
    time.sleep(0.05)  # it is called in loops, and the program needs the cores
    return subprocess.run(["xdotool", *words], capture_output=True, text=True, timeout=LONG).stdout.strip()


@contextmanager
def framehawk(*words):
    with running([sys.executable, "-m", "framehawk", *words], stderr=subprocess.PIPE, text=True) as process:
        wait_until(
            lambda: process.poll() is not None or "faces.avi" in xdotool("getwindowfocus", "getwindowname")
        )
        yield process


def test_without_a_display_the_message_suggests_headless(no_display, monkeypatch):
    assert "no display" in display_problem()
    assert "--headless" in display_problem()
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert display_problem() is None


def test_a_display_that_is_gone_is_named(xvfb):
    xvfb.terminate()
    xvfb.wait(LONG)
    assert f"DISPLAY={os.environ['DISPLAY']}" in display_problem()


def test_the_libraries_that_are_really_missing_are_named(no_display, monkeypatch, tmp_path):
    qt, plugin = Path(PySide6.__file__).parent, Path("Qt/plugins/platforms/libqxcb.so")
    if not (qt / plugin).exists():
        pytest.skip("this Qt has no X11 plugin")
    (tmp_path / plugin).parent.mkdir(parents=True)
    (tmp_path / "Qt/lib").symlink_to(qt / "Qt/lib")
    binary = (qt / plugin).read_bytes()
    for name in (b"libxcb-icccm.so.", b"libxcb-keysyms.so."):  # the copy asks for versions that do not exist
        start = binary.index(name) + len(name)
        binary = binary[:start] + b"9" + binary[start + 1 :]
    (tmp_path / plugin).write_bytes(binary)
    monkeypatch.setattr("framehawk.gui.launch.find_spec", lambda _: SimpleNamespace(origin=tmp_path / "x.py"))
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    problem = display_problem()
    assert all(word in problem for word in ("libxcb-icccm.so.9", "libxcb-keysyms9", "--headless"))


def test_a_mistyped_file_is_an_error_before_any_window(tmp_path):
    with pytest.raises(SourceError, match=r"absent\.avi"):
        open_window(Project.of(tmp_path / "absent.avi"))
    with pytest.raises(ModelError, match="frontalfce"):
        open_window(Project.of(cascade="frontalfce"))


def test_real_key_presses_drive_the_real_program(xvfb, tmp_path):
    def snapshot():
        xdotool("key", "s")
        pictures = (cv2.imread(str(path)) for path in tmp_path.glob("Framehawk/*.png"))
        return next((picture for picture in pictures if picture is not None), None)

    with framehawk(str(FACES), "--device", "cpu") as process:
        xdotool("key", "p", "Home", "Right", "Right", "m", "f", "f", "t", "g", "h", "h")
        [picture] = wait_until(lambda: [each for each in [snapshot()] if each is not None])
        xdotool("key", "Escape", "Escape")  # the first may only dismiss a message
        assert process.wait(LONG) == 0
        assert "Traceback" not in process.stderr.read()
    assert max((picture == colour).all(axis=2).sum() for colour in PALETTE) > 500  # a box
    remembered = json.loads((tmp_path / "framehawk" / "window.json").read_text())
    assert remembered["options"] == {"largest": True, "track": True}
    assert remembered["recent"] == [str(FACES)]


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_ctrl_c_or_a_closed_terminal_closes_the_window(xvfb, name):
    with framehawk("--device", "cpu") as process:
        process.send_signal(signal.Signals[name])
        assert process.wait(LONG) == 130
        assert "Traceback" not in process.stderr.read()
