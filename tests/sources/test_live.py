import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, pairwise

import cv2
import pytest

from clips import counting, number_of, numbered, write_clip
from framehawk.errors import SourceError
from framehawk.settings.job import SourceOptions
from framehawk.sources import camera, list_cameras, open_source
from servers import PASSWORD, http_server, publishing, rtsp_server, send_mjpeg, wait_until


def test_rtsp_reconnects_and_returns_at_another_size(tmp_path):
    with rtsp_server(tmp_path) as url:
        with publishing(url, (64, 48)):
            with pytest.raises(SourceError, match="401") as refusal:
                open_source(url.replace(PASSWORD, "hunter3"))
            assert "hunter" not in str(refusal.value)
            assert refusal.value.__context__ is None
            source = open_source(url)
            frames = source.frames()
            before = list(islice(frames, 5))
        with source:
            wait_until(lambda: source.status == "Reconnecting")
            with publishing(url, (128, 96)):
                after = next(frame for frame in frames if frame.picture.size_wh == (128, 96))
                assert source.status == ""
    assert source.is_live
    assert PASSWORD not in source.name
    assert len({number_of(frame.image) - frame.index for frame in before}) == 1
    assert all(a.index < b.index and a.time < b.time for a, b in pairwise([*before, after]))
    assert source.damage[0].startswith("the connection was lost from")


def test_a_silent_server_times_out():
    with (
        http_server(lambda _, closing: closing.wait()) as url,
        pytest.raises(SourceError, match="--timeout") as error,
    ):
        open_source(url, SourceOptions(timeout=0.3))
    assert PASSWORD not in str(error.value)


def test_the_wait_for_a_server_can_be_given_up():
    give_up = threading.Event()
    with (
        http_server(lambda _, closing: (give_up.set(), closing.wait())) as url,
        pytest.raises(SourceError, match="Stopped waiting"),
    ):
        open_source(url, SourceOptions(timeout=3600), give_up)


def test_a_stalled_stream_reconnects_then_gives_up():
    connections = count()

    def answer(request, closing):
        if (number := next(connections)) > 1:
            return request.send_error(503)
        send_mjpeg(request, closing, range(20), [(64, 48), (80, 64)][number])
        return closing.wait()

    sizes = []
    with http_server(answer) as url, open_source(url, SourceOptions(timeout=0.8, reconnect=0.1)) as source:
        with pytest.raises(SourceError, match="--reconnect"):
            sizes.extend(frame.picture.size_wh for frame in source.frames())
        assert list(dict.fromkeys(sizes)) == [(64, 48), (80, 64)]


def test_quitting_does_not_wait_for_a_stalled_stream():
    def answer(request, closing):
        send_mjpeg(request, closing, range(20))
        closing.wait()

    with http_server(answer) as url, ThreadPoolExecutor() as pool:
        with open_source(url, SourceOptions(timeout=3600)) as source:
            reading = pool.submit(list, source.frames())
            wait_until(lambda: source.status == "Waiting for frames")
        assert reading.result(timeout=10)


def test_a_file_on_a_server_loses_no_frame(tmp_path):
    data = write_clip(tmp_path / "a.mkv", counting(100)).read_bytes()

    def answer(request, _):
        request.send_response(200)
        request.send_header("Content-Length", len(data))
        request.end_headers()
        request.wfile.write(data)

    with http_server(answer) as url, open_source(url) as source:
        assert [number_of(frame.image) for frame in source.frames()] == list(range(100))
        assert number_of(next(source.frames(90)).image) == 90
        assert not source.is_live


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
    monkeypatch.setattr(camera.sys, "platform", "linux")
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
