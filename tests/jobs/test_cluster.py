"""--cluster, against a real Dask scheduler and workers on loopback, and the same run without them."""

import json
import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import framehawk
from clips import drifting_portraits, read_clip, write_clip
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import ClusterError, ProjectError, UsageError
from framehawk.jobs.job import Job
from framehawk.jobs.pools import pool_for
from servers import Receiver, http_server, wait_until

pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")  # comes with it

FRAMES = 12
OPTIONS = {"zone": "0,0,160,0,160,130,0,130", "device": "cpu"}


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        self._start(
            "scheduler",
            "scheduler",
            "--port",
            "0",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "s.json",
        )
        self._wait_for("scheduler", "Scheduler at")
        wait_until(lambda: (file := folder / "s.json").exists() and file.stat().st_size)  # written later
        self.address = json.loads((folder / "s.json").read_text())["address"]

    def add(self, *names, first_on_path=None):
        paths = list(filter(None, [first_on_path, os.environ.get("PYTHONPATH")]))
        for name in names:
            words = "worker", self.address, "--name", name, "--no-nanny", "--nthreads", "4"
            self._start(
                name,
                *words,
                "--dashboard-address",
                "127.0.0.1:0",
                PYTHONPATH=os.pathsep.join(map(str, paths)),
            )
        for name in names:
            self._wait_for(name, "Registered to")

    def kill(self, *names):
        for name in names:
            (process := self.processes.pop(name)).kill()
            process.wait()

    def _start(self, name, *words, **variables):
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        environment = {**os.environ, "DASK_TEMPORARY_DIRECTORY": str(self.folder), **variables}
        with (self.folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(command, cwd=self.folder, stderr=log, env=environment)

    def _wait_for(self, name, words):
        wait_until(lambda: words in (self.folder / f"{name}.log").read_text(), 60)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        yield cluster
    finally:
        cluster.kill(*list(cluster.processes))


@pytest.fixture
def workers(cluster):
    cluster.add(*{"one", "two"} - cluster.processes.keys())
    return cluster


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    """In another working folder than the workers'."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name, frames in {"a": 5 * FRAMES, "b": FRAMES, "c": FRAMES}.items():
        write_clip(f"in/{name}.mp4", drifting_portraits(frames), beep_at=0.1)


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def test_outputs_are_those_of_a_local_run(workers, capsys):
    Path("in/broken.mp4").write_bytes(b"no video")
    words = [
        "in",
        "--zone",
        OPTIONS["zone"],
        "--cover",
        "0,0,20,20",
        "--device",
        "cpu",
        "--clips",
        "out/clips",
    ]
    words += ["--events", "out/events.csv", "--counts", "out/counts.csv", "--heatmap", "out/heat.png"]
    for name in "all.jsonl", "all.csv", "all.json", "set/data.yaml", "{stem}.mp4", "{stem}.txt":
        words += ["-o", f"out/{name}"]
    assert main(words) == 3
    Path("out").rename("local")
    assert main([*words, "--cluster", workers.address]) == 3
    assert "3 done, 1 failed" in capsys.readouterr().err.split("Wrote")[1]
    assert files_in("out") == files_in("local")
    assert sorted(path.name for path in Path().iterdir()) == ["in", "local", "out"]


def test_the_command_posts_each_event_once(workers):
    with http_server(receiver := Receiver()) as url:
        run_all(
            "in",
            zone=OPTIONS["zone"],
            webhook=url,
            events="events.jsonl",
            device="cpu",
            cluster=workers.address,
        )
    assert sorted(map(json.dumps, receiver.bodies)) == sorted(Path("events.jsonl").read_text().splitlines())
    assert receiver.bodies


def test_a_project_resumes_with_one_report(workers):
    framehawk.Project.of("in", output="out/{stem}.jsonl", events="out/events.csv", **OPTIONS).save("p.toml")
    run_all("p.toml", cluster=workers.address)
    whole = files_in("out")
    Path("out/c.jsonl").unlink()
    assert [each.skipped for each in run_all("p.toml", cluster=workers.address, resume=True)] == [
        True,
        True,
        False,
    ]
    for name in "c.jsonl", "events.csv":
        assert Path("out", name).read_bytes() == whole[name]
    assert all(each.skipped for each in run_all("p.toml", resume=True))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_an_input_that_no_worker_sees_fails_alone(workers):
    """Only this process has the file that the link leads to."""
    with Path("in/b.mp4").open() as held:
        private = os.dup2(held.fileno(), 900)
        Path("in/mine.mp4").symlink_to(f"/proc/self/fd/{private}")
        unseen, seen = run_all(["in/mine.mp4", "in/c.mp4"], output="{stem}.csv", cluster=workers.address)
        os.close(private)
    assert seen.finished
    assert re.search(r"Worker one \(tcp://.*\) lacks \S*in/mine\.mp4", unseen.error)
    assert "Worker two" in unseen.error


def test_a_worker_without_the_model_is_named(workers):
    with pytest.raises(ClusterError, match=r"Worker (one|two) \(tcp://.*\) cannot detect: .*gone\.xml"):
        run_all("in", cascade="gone.xml", output="out/{stem}.csv", cluster=workers.address)


def test_stopping_finishes_the_outputs(workers):
    write_clip("long.mp4", drifting_portraits(300), options={"preset": "ultrafast"})
    project = framehawk.Project.of("long.mp4", output=["a.json", "a.mp4"], scale=4, cluster=workers.address)
    with pool_for([Job("long.mp4", project)]) as pool:
        pool.start()
        wait_until(lambda: pool.summaries[0].frames, 60)
        assert pool.runners[0].reading.expected_frames == 300
    [summary] = pool.summaries
    assert not summary.finished
    assert (
        len(json.loads(Path("a.json").read_text())["images"]) == len(read_clip("a.mp4")[0]) == summary.frames
    )


def test_a_lost_workers_input_is_done_again_once_and_whole(workers, caplog):
    options = {"output": ["out/{stem}.jsonl", "out/{stem}.mp4", "out/all.csv"], "scale": 2, **OPTIONS}
    run_all("in", **options)
    local = files_in("out")
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run_all, "in", cluster=workers.address, force=True, **options)
        draft = Path("out/a.draft.jsonl")
        wait_until(lambda: draft.exists() and draft.stat().st_size, 60)
        [name] = [name for name in ("one", "two") if has_open(workers.processes[name], draft)]
        workers.kill(name)
        assert all(summary.finished for summary in running.result(60))
    assert re.search(rf"Worker {name} \S+ was lost, so in/a\.mp4 is done again", caplog.text)
    assert files_in("out") == local
    assert len(list(Path("out").iterdir())) == len(local)


def has_open(process, path):
    return str(path.resolve()) in [each.path for each in psutil.Process(process.pid).open_files()]


def test_a_worker_of_another_version_is_named_and_none_at_all_is_an_error(cluster, tmp_path, monkeypatch):
    cluster.kill(*cluster.processes.keys() - {"scheduler"})
    monkeypatch.setattr("framehawk.jobs.cluster.workers.FIRST_WORKER_SECONDS", 0)
    with pytest.raises(ClusterError, match="has no workers"):
        run_all("in", output="out/{stem}.csv", cluster=cluster.address)
    (info := tmp_path / "old/framehawk-0.0.7.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: framehawk\nVersion: 0.0.7\n")
    cluster.add("old", first_on_path=info.parent)
    with pytest.raises(ClusterError, match=r"Worker old \(tcp://.*\) has Framehawk 0\.0\.7, not "):
        run_all("in", output="out/{stem}.csv", cluster=cluster.address)
    cluster.kill("old")
    assert not Path("out").exists()


def test_no_scheduler(monkeypatch, capsys):
    monkeypatch.setattr("framehawk.jobs.cluster.workers.CONNECT_SECONDS", 0.2)
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        assert main(["in", "-o", "out/{stem}.csv", "--cluster", address]) == 1
    assert f"Cannot reach a Dask scheduler at {address}" in capsys.readouterr().err


def test_what_is_refused_before_connecting():
    address = "127.0.0.1:1"
    Path("p.toml").write_text(f'[[sources]]\npath = "in"\n[run]\ncluster = "{address}"\n')
    with pytest.raises(ProjectError, match="only --cluster can name one"):
        run_all("p.toml")
    with pytest.raises(UsageError, match="only recordings"):
        run_all(0, output="a.csv", cluster=address)
    with pytest.raises(UsageError, match="one input at a time"):
        run_all("in", output="a.csv", cluster=address, jobs=2)
    with pytest.raises(UsageError, match="host and port"):
        run_all("in", output="a.csv", cluster="head")
    with pytest.raises(ClusterError, match="no TLS certificate"):
        run_all("in", output="a.csv", cluster=f"tls://{address}")
    with pytest.raises(UsageError, match="run_all"):
        framehawk.run("in", cluster=address)
