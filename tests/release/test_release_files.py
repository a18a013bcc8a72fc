import lzma
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import framehawk
from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.analysis.review.edits import Edit, Edits
from framehawk.batch import run_all
from framehawk.store.database import Store
from framehawk.store.saving import save_edits

HERE = Path(__file__).parent
RUNS = {
    "plain": {"output": "plain/{stem}.jsonl"},
    "counted": {
        "output": ["counted/{stem}.csv", "counted/{stem}.jpg"],
        "counts": "counted/{stem}-counts.csv",
        "cascade": "lbpcascade_frontalface",
        "device": "cpu",
        "scale": 1.5,
        "min_size": 20,
        "min_neighbors": 2,
        "line": "80,0,80,120",
        "zone": ["0,0,160,0,160,120,0,120", "0,0,9,0,9,9"],
        "cover": "1,2,3,4",
        "cover_style": "fill",
        "frames": 2,
        "overlay": False,
        "largest": True,
    },
    "people": {
        "output": "people/{stem}.txt",
        "detector": "maskrcnn",
        "confidence": 0.7,
        "input_size": 128,
        "track": True,
        "batch": 2,
    },
    "hidden": {"output": "hidden/{stem}.json", "anonymize": True, "input_size": 128, "min_neighbors": 3},
}


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A manifest knows its inputs by their full paths, so this folder passes for theirs."""
    with tarfile.open(HERE / "archive.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)

    class InArchive(type(tmp_path)):
        def resolve(self):
            return InArchive("/archive", self)

        def stat(self, **options):
            return Path(str(self).removeprefix("/archive/")).stat(**options)

    monkeypatch.setattr("framehawk.jobs.manifest.Path", InArchive)


@pytest.mark.parametrize("name", RUNS)
def test_a_manifest_resumes(archive, name):
    summaries = run_all("in", resume=True, **RUNS[name])
    assert [each.skipped for each in summaries] == [True, True]
    assert [each.frames for each in summaries] == ([2, 2] if name == "counted" else [3, 4])
    if name == "counted":
        counts = summaries[0].counts
        assert [each.name for each in (*counts.lines, *counts.zones)] == ["line1", "zone1", "zone2"]
        assert counts.zones[0].visits == pd.read_csv("counted/a-counts.csv").zone1_visits.iloc[-1]


@pytest.mark.parametrize("name", ["plain", "counted"])
def test_an_input_whose_output_is_gone_gets_the_same_again(archive, name):
    lost = next(Path(name).glob("b.*"))
    before = {path: path.read_bytes() for path in Path(name).glob("b*")}
    lost.unlink()
    assert [each.skipped for each in run_all("in", resume=True, **RUNS[name])] == [True, False]
    assert {path: path.read_bytes() for path in before} == before


def test_an_exported_model_finds_what_it_found(archive):
    options = {"confidence": 0.3, "max_detections": 3, "frames": 1, "device": "cpu", "output": "now.csv"}
    [result] = framehawk.run("in/a.mp4", model=HERE / "exported.onnx", **options)
    assert (result.detections.class_names, len(result.detections)) == (("bolt", "nut"), 3)
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(HERE / "exported.csv"), atol=0.02)


def test_a_checkpoint_keeps_every_tensor_and_its_place_in_the_schedule(tmp_path):
    pytest.importorskip("torchvision")
    from framehawk.training.checkpoint import read_checkpoint

    (path := tmp_path / "a.pt").write_bytes(lzma.decompress((HERE / "checkpoint.pt.xz").read_bytes()))
    checkpoint = read_checkpoint(path)
    assert (checkpoint.labels, checkpoint.step, checkpoint.fraction) == (["bolt", "nut"], 120, 0.25)
    tensors = checkpoint.model.state_dict().values()
    assert all((tensor == position).all() for position, tensor in enumerate(tensors, 1))
    assert checkpoint.model.transform.max_size == 128


@pytest.fixture
def version1(tmp_path, monkeypatch):
    with tarfile.open(HERE / "version1.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def test_an_analysis_of_version_1_is_counted_again_and_left_as_it_is(version1, monkeypatch):
    monkeypatch.setattr("framehawk.engine.scheduler.open_engine", lambda *_: pytest.fail("it detected"))
    before = Path("street.hawk").read_bytes()
    [summary] = run_all("street.hawk", output="now.csv", zone="0,0,100%,0,100%,100%")
    now, then = (pd.read_csv(name) for name in ("now.csv", "street.csv"))
    columns = ["frame", "label", "x", "y", "score"]
    pd.testing.assert_frame_equal(now[columns], then[columns])
    assert summary.counts.lines[0][:3] == (
        (190, 0, 190, 288),
        *map(then.gate_crossed.tolist().count, ("in", "out")),
    )
    assert Path("street.hawk").read_bytes() == before


def test_an_analysis_of_version_1_takes_a_drawn_cover_and_is_then_refused_by_its_release(version1):
    with Store.open(path := Path("street.hawk")) as store:
        stored = store.description
    save_edits(path, stored, Edits(), Edits((Edit("draw", FrameBoxes.of({1: (10, 10, 50, 50)})),)))
    assert [len(result.record.covers) for result in framehawk.run(path, frames=3)] == [0, 1, 0]
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)


def test_a_project_with_shapes_in_pixels_keeps_them(version1):
    [result] = framehawk.run("street.toml", frames=1)
    assert result.counts.lines[0].xyxy == (190, 0, 190, 288)


@pytest.mark.parametrize("source", ["street.hawk", "street.toml"])
def test_an_unfinished_analysis_of_version_1_is_continued(version1, source):
    run_all("street.hawk", output="whole.txt")
    with closing(sqlite3.connect("street.hawk")) as database, database:
        database.execute(
            """UPDATE description SET json = replace(json, 'complete": true', 'complete": false')"""
        )
        for table in ("frames", "masks", "tracks"):
            database.execute(f"DELETE FROM {table} WHERE frame >= 23")
    more = {"output": "street.hawk"} if source == "street.toml" else {}
    [summary] = run_all(source, resume=True, device="cpu", **more)
    assert (summary.finished, summary.frames, summary.recalled) == (True, 24, 23)
    run_all("street.hawk", output="continued.txt")
    whole, continued = (pd.read_csv(name, header=None)[[0, 1]] for name in ("whole.txt", "continued.txt"))
    pd.testing.assert_frame_equal(whole[whole[0] < 20], continued[continued[0] < 20])
