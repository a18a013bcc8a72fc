"""The command as a process of its own: signals, terminals, pipes and imports."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from clips import drifting_portraits, read_clip, write_clip
from framehawk.cli.main import main
from servers import http_server, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")

COMMAND = [sys.executable, "-m", "framehawk", "--device", "cpu"]
FRAMES = 1000
COMPILING = 180  # seconds that a first start may take on a busy machine


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "long.mp4"
    return write_clip(path, drifting_portraits(FRAMES), options={"preset": "ultrafast"}, beep_at=1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def started(*words, **streams):
    with subprocess.Popen([*COMMAND, *words], **{"stderr": subprocess.PIPE, **streams}) as process:
        try:
            yield process
        finally:
            process.kill()


def lines_written():
    return Path("a.jsonl").read_text().splitlines() if Path("a.jsonl").exists() else []


def test_help_imports_nothing_heavy():
    imported = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "framehawk", "--help"],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in imported.splitlines()}
    assert "framehawk" in packages
    assert not packages & {"numpy", "cv2", "av", "numba", "PySide6", "rich", "scipy", "onnxruntime"}


def test_ctrl_c_finishes_every_output(clip):
    with started(clip, "-o", "a.jsonl", "-o", "a.json", "-o", "a.mp4") as process:
        wait_until(lambda: len(lines_written()) > 10, COMPILING)
        process.send_signal(signal.SIGINT)
        err = process.communicate()[1].decode()
    count = len(lines_written())
    assert (process.returncode, f"{count} frames" in err, "Traceback" in err) == (130, True, False)
    assert (
        len(json.loads(Path("a.json").read_text())["images"]) == len(read_clip("a.mp4")[0]) == count < FRAMES
    )


def test_a_terminal_that_closes_finishes_every_output(clip):
    ours, theirs = os.openpty()
    with started(
        clip, "-o", "a.jsonl", "-o", "a.json", stderr=theirs, env={**os.environ, "TERM": "xterm"}
    ) as process:
        os.close(theirs)
        wait_until(lambda: len(lines_written()) > 10, COMPILING)
        os.close(ours)
        process.send_signal(signal.SIGHUP)
        assert process.wait(30) == 130
    assert len(json.loads(Path("a.json").read_text())["images"]) == len(lines_written()) < FRAMES


def test_under_nohup_a_run_outlives_its_terminal(clip):
    ours, theirs = os.openpty()
    ignore = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    with started(clip, "-o", "a.jsonl", "--frames", "300", stderr=theirs, preexec_fn=ignore) as process:
        os.close(theirs)
        wait_until(lines_written, COMPILING)
        os.close(ours)
        process.send_signal(signal.SIGHUP)
        assert (process.wait(60), len(lines_written())) == (0, 300)


def test_a_killed_replacement_leaves_the_old_file_and_blocks_nothing(clip):
    Path("a.jsonl").write_text("precious")
    again = [str(clip), "-o", "a.jsonl", "--force", "--frames", "2", "--device", "cpu"]
    with started(clip, "-o", "a.jsonl", "--force") as process:
        wait_until(Path("a.draft.jsonl").exists, COMPILING)
        process.send_signal(signal.SIGSTOP)
        assert main(again) == 1
    assert lines_written() == ["precious"]
    assert (main(again), len(lines_written())) == (0, 2)
    assert sorted(path.name for path in Path().iterdir()) == ["a.draft.jsonl", "a.jsonl"]


def test_a_disk_that_fills_up_leaves_the_old_outputs(clip):
    for name in "a.jsonl", "a.txt":
        Path(name).write_text("precious")
    words = [*COMMAND, clip, "-o", "a.jsonl", "-o", "a.txt", "--force"]
    assert (
        subprocess.run(["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *words], capture_output=True).returncode
        == 1
    )
    assert [path.read_text() for path in Path().iterdir()] == ["precious"] * 2


def test_a_kill_leaves_files_that_open(clip):
    with started(clip, "-o", "a.jsonl", "-o", "a.mp4", "-o", "a.mkv") as process:
        wait_until(lambda: len(lines_written()) > 60, COMPILING)
        process.kill()
    frames = [json.loads(line)["frame"] for line in lines_written()]
    assert frames == list(range(len(frames)))
    assert min(len(read_clip(name)[0]) for name in ("a.mp4", "a.mkv")) >= len(frames) - 25


def test_ctrl_c_does_not_wait_for_a_stalled_download(clip):
    data = write_clip("short.mkv", drifting_portraits(200), "mjpeg", "yuvj420p")
    data = Path(data).read_bytes()

    def answer(request, closing):
        request.send_response(200)
        request.send_header("Content-Length", len(data))
        request.end_headers()
        request.wfile.write(data[: len(data) // 4])
        closing.wait()

    with http_server(answer) as url, started(url, "--timeout", "3600", "-o", "a.jsonl") as process:
        wait_until(lambda: len(lines_written()) > 20, COMPILING)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


def test_ctrl_c_does_not_wait_for_a_silent_pipe():
    data = Path(write_clip("short.mkv", drifting_portraits(200), "mjpeg", "yuvj420p")).read_bytes()
    os.mkfifo("pipe.mkv")
    with started("pipe.mkv", "-o", "a.jsonl", "-o", "a.json") as process, Path("pipe.mkv").open("wb") as pipe:
        pipe.write(data[: len(data) // 4])
        pipe.flush()
        wait_until(lambda: len(lines_written()) > 20, COMPILING)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert len(json.loads(Path("a.json").read_text())["images"]) == len(lines_written())


def test_a_disk_that_fills_up_leaves_whole_lines(clip):
    limited = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *COMMAND, clip, "-o", "a.jsonl"]
    ended = subprocess.run(limited, capture_output=True, text=True)
    assert (ended.returncode, "Cannot write a.jsonl" in ended.stderr) == (1, True)
    assert json.loads(lines_written()[-1])["frame"] > 5


def test_a_reader_that_leaves_ends_the_run_quietly(clip):
    with started(clip, "--headless", stdout=subprocess.PIPE) as process:
        assert b"frame 0" in process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read().count(b"\n")) == (0, 1)


def test_a_terminal_shows_rate_and_time_left(clip):
    ours, theirs = os.openpty()
    shown = b""
    with started(clip, "-o", "a.jsonl", stderr=theirs, env={**os.environ, "TERM": "xterm", "COLUMNS": "100"}):
        os.close(theirs)
        with suppress(OSError):
            while b"left" not in shown.partition(b"frames/s")[2]:
                shown += os.read(ours, 4096)
    os.close(ours)
    assert f"/{FRAMES}".encode() in shown
    assert b"frames/s" in shown
