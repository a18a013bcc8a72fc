import base64
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice, pairwise
from queue import Queue

import pytest

from clips import counting, number_of, numbered, write_clip
from framehawk.cli.main import main
from framehawk.errors import SourceError
from framehawk.frame import ArrayPicture
from framehawk.project.inputs import SourceOptions
from framehawk.sources import open_source
from framehawk.sources.live import LiveSource
from servers import (
    PASSWORD,
    files_in,
    http_server,
    publishing,
    rtsp_server,
    send_mjpeg,
    silent_server,
    wait_until,
)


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


def test_an_rtsp_server_that_stays_connected_without_pictures_times_out(tmp_path):
    with (
        rtsp_server(tmp_path) as url,
        publishing(url, (64, 48)) as freeze,
        open_source(url, SourceOptions(timeout=1, reconnect=0)) as source,
    ):
        next(frames := source.frames())
        freeze()
        with pytest.raises(SourceError, match="nothing arrived in time"):
            list(frames)


def test_a_silent_server_times_out():
    with (
        http_server(lambda _, closing: closing.wait()) as url,
        pytest.raises(SourceError, match="--timeout") as error,
    ):
        open_source(url, SourceOptions(timeout=0.3))
    assert PASSWORD not in str(error.value)


@pytest.mark.parametrize("scheme", ["rtsp", "RTSP", "rtsps", "https", "rtmp"])
def test_so_does_one_that_only_accepts(scheme):
    with silent_server() as server, pytest.raises(SourceError, match="nothing arrived in time"):
        open_source(f"{scheme}://127.0.0.1:{server.getsockname()[1]}/live", SourceOptions(timeout=0.2))


def test_a_password_may_hold_signs_that_end_a_host():
    logins = []

    def answer(request, _):
        logins.append(request.headers["Authorization"])
        request.send_response(401)
        request.send_header("WWW-Authenticate", 'Basic realm="camera"')
        request.end_headers()

    with http_server(answer) as url, pytest.raises(SourceError, match="401"):
        open_source(url.replace(f"admin:{PASSWORD}", "localhost:a/b#c?d"))
    assert f"Basic {base64.b64encode(b'localhost:a/b#c?d').decode()}" in logins


def test_a_server_that_does_not_speak_rtsp_is_named():
    with http_server(None) as url, pytest.raises(SourceError, match="no valid RTSP answer"):
        open_source(url.replace("http:", "rtsp:"))


def test_no_secret_is_printed_or_written(tmp_path, capfd):
    write_clip(tmp_path / "video.mkv", counting(3))
    (out := tmp_path / "out").mkdir()
    outputs = [f"--output={out}/{{stem}}.{suffix}" for suffix in ("jsonl", "csv", "json", "mkv", "png")]
    with http_server(files_in(tmp_path)) as url:
        secrets = f"?jwt={PASSWORD}&channel=1#{PASSWORD}"
        good, missing = f"{url}.mkv{secrets}", f"{url};{PASSWORD}{secrets}"
        assert main([good, *outputs]) == 0
        for words in (
            [missing],
            ["--output", good],
            ["--detector", good],
            [f"--nothing={good}"],
            [f"-z{good}"],
        ):
            assert main([*words, "--headless"]) != 0
    printed = "".join(capfd.readouterr())
    assert "channel=1" in printed
    assert PASSWORD not in printed
    assert not [file for file in out.iterdir() if PASSWORD.encode() in bytes(file) + file.read_bytes()]


def test_an_address_without_a_scheme_is_refused_without_its_password():
    with pytest.raises(SourceError, match=r"^127.0.0.1/live is not a whole address"):
        open_source(f"admin:{PASSWORD}@127.0.0.1/live")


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


class Scripted(LiveSource):
    """Sends what is put into `stamps`. None breaks the connection."""

    def __init__(self):
        self.stamps = Queue()
        super().__init__("scripted", SourceOptions(), self._reconnect())

    def _reconnect(self):
        for stamp in iter(self.stamps.get, None):
            yield stamp, ArrayPicture(numbered(0))
            self.stamps.task_done()
        self.stamps.task_done()

    def send(self, *stamps):
        for stamp in stamps:
            self.stamps.put(stamp)
        self.stamps.join()


def test_a_short_burst_waits_for_a_reader_that_keeps_up_and_a_long_one_does_not(monkeypatch):
    monkeypatch.setattr("framehawk.sources.live.STALL", 0.01)
    with Scripted() as source, ThreadPoolExecutor(1) as reader:
        first = reader.submit(next, frames := source.frames())
        wait_until(lambda: source.status == "Waiting for frames")
        source.send(0)
        assert first.result().index == 0
        source.send(0.03, 0.06, 0.09)
        assert [next(frames).index for _ in range(3)] == [1, 2, 3]
        source.send(0.12, 0.15, 0.18, 0.21, 0.24)
        assert (next(frames).index, source.dropped) == (8, 4)
        source.interrupt()
        source.send(None)


def test_the_list_of_losses_does_not_grow_without_end(monkeypatch):
    monkeypatch.setattr("framehawk.sources.live.RETRY_PAUSE", 0)
    with Scripted() as source:
        source.send(*[0, None] * 200, 0)
        source.interrupt()
        source.send(None)
    assert len(source.damage) == 101
    assert "lost 200 times in all" in source.damage[-1]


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
