"""Several live sources in one run."""

import json
import socket
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack, closing
from itertools import count, islice
from unittest.mock import Mock

import pytest

import framehawk
from clips import counting, write_clip
from framehawk import Project
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.detectors import create_model
from framehawk.engine.engine import Engine
from framehawk.errors import SourceError
from framehawk.jobs.job import plan
from framehawk.jobs.pool import JobPool
from framehawk.project.inputs import Input, InputOptions
from servers import PASSWORD, files_in, http_server, publishing, rtsp_server, send_mjpeg, wait_until

pytestmark = pytest.mark.filterwarnings("ignore:.*too little contrast")

CPU = {"device": "cpu"}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("framehawk.sources.live.RETRY_PAUSE", 0.05)


@pytest.fixture
def webcams():
    """Gives the address of a camera by its name, which may end in its width."""

    def answer(request, closing):
        width = request.path.partition("?")[0].rpartition("-")[2]
        send_mjpeg(request, closing, count(), (int(width) if width.isdigit() else 64, 48))

    with http_server(answer) as url:
        yield lambda name: f"{url}/{name}"


@pytest.fixture
def nobody():
    """The address of a port that refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"rtsp://admin:{PASSWORD}@127.0.0.1:{reserved.getsockname()[1]}/dead"


def status_of(runner):
    return (source := runner.reading.source) and source.status


def last_part(name):
    return name.rpartition("/")[2]


def test_they_run_at_once_through_one_model_whatever_their_sizes(webcams, monkeypatch):
    monkeypatch.setattr("framehawk.engine.scheduler.ALONE_SECONDS", 0)
    monkeypatch.setattr("framehawk.engine.scheduler.CORES", 16)
    monkeypatch.setattr("framehawk.engine.models.create_model", loading := Mock(wraps=create_model))
    names, seen = ["a-64", "b-64", "c-96", "d-128"], Counter()
    with closing(framehawk.run(list(map(webcams, names)), model="person", input_size=64, **CPU)) as results:
        while min(seen[name] for name in names) < 3:
            result = next(results)
            seen[name := last_part(result.frame.source)] += 1
            assert result.record.size_wh == (int(name[2:]), 48)
    assert loading.call_count == 1


def test_many_begin_once_the_first_have_warmed_the_detector_up(monkeypatch):
    events, process = [], Engine.process

    def answer(request, closing):
        events.append(last_part(request.path))
        send_mjpeg(request, closing, count())

    def noted(*arguments):
        results = process(*arguments)
        events.append("result")
        return results

    monkeypatch.setattr(Engine, "process", noted)
    monkeypatch.setattr("framehawk.jobs.cameras.CONNECT_PATIENCE", 120)
    monkeypatch.setattr("framehawk.jobs.cameras.COMPILE_PATIENCE", 120)
    with http_server(answer) as url:
        summaries = run_all([f"{url}/{name}" for name in "abcdef"], frames=2, **CPU)
    assert [each.frames for each in summaries] == [2] * 6
    assert set(events[: events.index("result")]) <= set("abcd")


def test_each_has_its_own_shapes_and_files_go_on_beside_them(webcams, tmp_path):
    sources = (
        Input(webcams("door"), InputOptions(line="door=0,20,64,20", frames=3)),
        Input(webcams("yard"), InputOptions(line="gate=0,10,64,10", frames=4)),
        Input(str(write_clip(tmp_path / "a.mp4", counting(5)))),
    )
    door, yard, clip = run_all(Project(sources), **CPU)
    assert [(each.frames, each.counts.lines[0].name) for each in (door, yard)] == [(3, "door"), (4, "gate")]
    assert (clip.frames, clip.counts) == (5, None)


def test_one_that_is_killed_and_one_that_comes_late_disturb_no_other(tmp_path, caplog):
    with rtsp_server(tmp_path) as url, ExitStack() as stack, ExitStack() as killed_publisher:
        stack.enter_context(publishing(f"{url}/steady", (64, 48)))
        killed_publisher.enter_context(publishing(f"{url}/killed", (64, 48)))
        sizes = {}
        project = Project.of(*(f"{url}/{name}" for name in ("late", "killed", "steady")), **CPU)
        with JobPool(plan(project)) as pool:
            pool.start(lambda result: sizes.update({last_part(result.frame.source): result.record.size_wh}))
            late, killed, steady = pool.summaries
            wait_until(lambda: killed.frames and steady.frames, 60)
            killed_publisher.close()
            wait_until(lambda: status_of(pool.runners[1]) == "Reconnecting")
            before = steady.frames
            wait_until(lambda: steady.frames > before + 5)
            stack.enter_context(publishing(f"{url}/killed", (128, 96)))
            stack.enter_context(publishing(f"{url}/late", (96, 64)))
            wait_until(lambda: sizes == {"steady": (64, 48), "killed": (128, 96), "late": (96, 64)}, 60)
    assert [each.error for each in pool.summaries] == [None] * 3
    assert not steady.damage
    assert "connection was lost" in killed.damage[0]
    assert "could not be reached" in late.damage[0]
    assert "live/late: Server returned 404" in caplog.text
    assert PASSWORD not in caplog.text


@pytest.mark.parametrize("options", [{}, {"reconnect": 0}])
def test_one_that_stalls_is_tried_without_limit_unless_one_is_given(webcams, monkeypatch, options):
    monkeypatch.setattr(InputOptions, "reconnect", 0)  # the usual limit has passed at once
    connections, may_return = count(), threading.Event()

    def stalling(request, closing):
        if next(connections) and not may_return.is_set():
            return request.send_error(503)
        send_mjpeg(request, closing, count() if may_return.is_set() else range(20))
        return closing.wait()

    with (
        http_server(stalling) as url,
        JobPool(plan(Project.of(url, webcams("steady"), timeout=1, **CPU, **options))) as pool,
    ):
        pool.start()
        stalled, steady = pool.summaries
        wait_until(lambda: stalled.error or status_of(pool.runners[0]) == "Reconnecting", 60)
        may_return.set()
        before = stalled.frames, steady.frames
        wait_until(lambda: (stalled.error or stalled.frames > before[0]) and steady.frames > before[1], 60)
    assert ("Gave up" in stalled.error) if options else not stalled.error


def test_one_that_never_answers_is_named_and_lets_the_run_end(webcams, nobody, tmp_path, capsys):
    output = tmp_path / "all.jsonl"
    assert main([nobody, webcams("a"), webcams("b"), "--frames=3", "--device=cpu", f"-o{output}"]) == 3
    rows = [json.loads(line) for line in output.read_text().splitlines()]
    assert Counter(last_part(row["source"]) for row in rows) == {"a": 3, "b": 3}
    printed = capsys.readouterr().err
    assert "/dead: Connection refused" in printed
    assert PASSWORD not in printed


def test_a_run_fails_at_once_if_none_answers(nobody):
    with pytest.raises(SourceError, match=r"dead: Connection refused.\n.*dead/too: Connection refused"):
        list(framehawk.run([nobody, f"{nobody}/too"], **CPU))


def test_addresses_that_differ_only_in_their_secrets_are_told_apart(webcams, tmp_path):
    urls = [webcams(f"live?token={PASSWORD}{number}") for number in range(2)]
    results = list(framehawk.run(urls, frames=2, output=tmp_path / "{stem}.jsonl", **CPU))
    assert Counter(last_part(each.record.source) for each in results) == {
        "live?token=***": 2,
        "live?token=*** (2)": 2,
    }
    assert len(list(tmp_path.glob("*.jsonl"))) == 2


def test_web_addresses_that_turn_out_to_be_files_keep_their_order(tmp_path):
    for name in "abc":
        write_clip(tmp_path / "clip.mkv", counting(4)).rename(tmp_path / f"video-{name}")
    with http_server(files_in(tmp_path)) as url:
        results = list(framehawk.run([f"{url}-{name}" for name in "abc"], **CPU))
    assert [(each.frame.source[-1], each.frame.index) for each in results] == [
        (name, index) for name in "abc" for index in range(4)
    ]


def test_leaving_early_finishes_the_outputs(webcams, tmp_path):
    with closing(framehawk.run([webcams("a"), webcams("b")], output=tmp_path / "a.json", **CPU)) as results:
        taken = len(list(islice(results, 4)))
    assert taken <= len(json.loads((tmp_path / "a.json").read_text())["images"]) <= taken + 4
    assert not [each for each in threading.enumerate() if each.name == "framehawk-job"]


def test_a_program_may_end_in_the_middle_of_a_run(webcams, tmp_path):
    program = "import framehawk, sys; next(results := framehawk.run(sys.argv[2:], output=sys.argv[1]))"
    words = [sys.executable, "-c", program, tmp_path / "a.json", webcams("a"), webcams("b")]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert json.loads((tmp_path / "a.json").read_text())["images"]
