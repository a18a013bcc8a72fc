import json
import sys
import threading
from itertools import chain, repeat
from types import SimpleNamespace

import cv2
import pytest

from clips import number_of, numbered
from framehawk.errors import SourceError
from framehawk.project.inputs import SourceOptions
from framehawk.sources import camera, list_cameras, open_source
from servers import wait_until


class FakeCapture:
    """Camera 0 gives a frame for each release of `shutter`."""

    def __init__(self, number, _back_end):
        self.number, self.asked, self.taken, self.released = number, {}, 0, False
        self.shutter = threading.Semaphore(0)
        FakeCapture.latest = self

    def isOpened(self):  # noqa: N802
        return self.number == 0

    def set(self, name, value):
        self.asked[name] = value

    def get(self, name):
        return self.asked.get(name, 0)

    def read(self):
        self.shutter.acquire(timeout=10)
        self.taken += 1
        return True, numbered(
            self.taken - 1, (self.asked[cv2.CAP_PROP_FRAME_WIDTH], self.asked[cv2.CAP_PROP_FRAME_HEIGHT])
        )

    def release(self):
        self.released = True


@pytest.fixture
def cameras(tmp_path, monkeypatch):
    for node, index, name in ("video0", 0, "Lid camera"), ("video1", 1, "Lid camera"), ("video10", 0, "USB"):
        (tmp_path / node).mkdir()
        (tmp_path / node / "index").write_text(f"{index}\n")
        (tmp_path / node / "name").write_text(f"{name}\n")
    monkeypatch.setattr(camera, "LINUX_DEVICES", tmp_path)
    monkeypatch.setattr(camera, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(cv2, "VideoCapture", FakeCapture, raising=False)


def test_cameras_are_listed_by_name(cameras):
    assert list_cameras() == [(0, "Lid camera"), (10, "USB")]
    with pytest.raises(SourceError, match=r"camera 3.*0: Lid camera, 10: USB"):
        open_source(3)


def test_a_slow_reader_gets_the_newest_frame_and_drops_are_counted(cameras):
    with open_source("0", SourceOptions(camera_size="96x64", camera_fps=15)) as source:
        capture, frames = FakeCapture.latest, source.frames()
        capture.shutter.release()
        assert next(frames).picture.size_wh == (96, 64)
        capture.shutter.release(6)
        wait_until(lambda: source.dropped == 5)
        frame = next(frames)
        assert (frame.index, number_of(frame.image), source.fps) == (6, 6, 15)
        source.interrupt()
        capture.shutter.release()
    wait_until(lambda: capture.released)


def reads(monkeypatch, successes):
    monkeypatch.setattr(
        FakeCapture, "read", lambda _: (True, numbered(7)) if next(successes) else (False, None)
    )


def test_a_camera_may_give_nothing_at_first(cameras, monkeypatch):
    reads(monkeypatch, chain([False] * 3, [True], repeat(False)))
    with open_source(0) as source:
        assert number_of(next(source.frames()).image) == 7
        assert not source.damage


def test_a_camera_that_never_gives_a_frame_times_out(cameras, monkeypatch):
    reads(monkeypatch, repeat(False))
    with open_source(0, SourceOptions(timeout=0.1)) as source, pytest.raises(SourceError, match="--timeout"):
        next(source.frames())
    assert FakeCapture.latest.released


def test_macos_is_given_time_to_ask_for_permission(cameras, monkeypatch):
    camera.sys.platform = "darwin"
    monkeypatch.setattr(camera, "RETRY_PAUSE", 0.01)
    monkeypatch.setattr(camera, "MACOS_LISTING", [sys.executable, "-c", ""])
    reads(monkeypatch, chain([True], repeat(False)))
    give_up = threading.Event()
    give_up.set()
    for options, event in (SourceOptions(timeout=0.1), None), (SourceOptions(timeout=3600), give_up):
        with pytest.raises(SourceError, match="not permitted"):
            open_source(1, options, event)
    permitted = chain([False] * 3, repeat(True))
    monkeypatch.setattr(FakeCapture, "isOpened", lambda _: next(permitted))
    with open_source(0) as source:
        assert number_of(next(source.frames()).image) == 7


@pytest.mark.parametrize(
    ("system", "order"),
    [("win32", "FPS FRAME_WIDTH FRAME_HEIGHT FOURCC"), ("linux", "FOURCC FRAME_WIDTH FRAME_HEIGHT FPS")],
)
def test_settings_are_made_in_the_order_that_the_system_needs(cameras, monkeypatch, system, order):
    camera.sys.platform = system
    reads(monkeypatch, repeat(False))
    with open_source(0, SourceOptions(camera_size="96x64", camera_fps=15)):
        assert list(FakeCapture.latest.asked) == [getattr(cv2, f"CAP_PROP_{name}") for name in order.split()]


def test_macos_cameras_are_numbered_by_their_unique_ids(cameras, monkeypatch):
    ids = {"Lid": "EAB7A68F", "USB": "0x11000004", "Phone": "D9B9EBF1"}
    listing = {"SPCameraDataType": [{"_name": name, "spcamera_unique-id": ids[name]} for name in ids]}
    camera.sys.platform = "darwin"
    monkeypatch.setattr(camera, "MACOS_LISTING", [sys.executable, "-c", f"print({json.dumps(listing)!r})"])
    assert list_cameras() == [(0, "USB"), (1, "Phone"), (2, "Lid")]
