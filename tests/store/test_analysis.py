"""Whatever comes from a stored analysis equals a direct run's."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import framehawk
from clips import counting, drifting_portraits, read_clip, write_clip
from footage import PEDESTRIANS, bgr_frame
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import OutputError, SourceError, UsageError
from framehawk.sources import open_source
from framehawk.store.database import Store
from framehawk.store.recall import Recall
from servers import http_server, send_mjpeg, wait_until

TINY = Path(__file__).parents[1] / "release/exported.onnx"
TABLES = ("jsonl", "csv", "json", "txt")
PEOPLE = {"model": "person", "input_size": 256, "confidence": 0.3}
SHAPES = {"line": "gate=190,0,190,288", "zone": "0,0,200,0,200,288,0,288"}


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    with open_source(PEDESTRIANS) as source:
        images = [np.ascontiguousarray(frame.image[::2, ::2]) for frame in islice(source.frames(), 16)]
    return write_clip(tmp_path_factory.mktemp("street") / "street.mp4", images, fps=10, beep_at=0.5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, street):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    shutil.copy(street, "street.mp4")
    write_clip("faces.mp4", drifting_portraits(12))


@pytest.fixture
def forbid(monkeypatch):
    def forbid(*names):
        for name in names:
            monkeypatch.setattr(name, lambda *_, name=name: pytest.fail(f"{name} was called"))

    return forbid


DETECTING, TRACKING = (
    "framehawk.engine.scheduler.open_engine",
    "framehawk.analysis.tracking.matching.Matcher.match",
)
DECODING = "framehawk.jobs.reading.open_source"


def written(source, folder, kinds=TABLES, **options):
    outputs = [f"{folder}/{{stem}}.{kind}" for kind in kinds]
    [summary] = run_all(source, output=outputs, counts=f"{folder}/counts.csv", **options)
    assert summary.error is None
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


@pytest.mark.parametrize(
    ("video", "detectors", "later"),
    [
        ("street", PEOPLE, {}),
        ("street", PEOPLE, SHAPES),
        ("street", {**PEOPLE, "confidence": None}, {"confidence": 0.8, "max_detections": 100, "track": True}),
        ("street", PEOPLE, {**SHAPES, "confidence": 0.8, "classes": "person"}),
        ("street", PEOPLE, {"largest": True, "track": True, "start": 0.5, "frames": 6}),
        ("street", {**PEOPLE, "largest": True}, {"largest": False, "end": 0.8}),
        ("street", {**PEOPLE, "svm": "daimler", "scale": 2, "rotate": 4}, {**SHAPES, "cover": "5,5,40,40"}),
        ("street", {"anonymize": True, "input_size": 128}, {"confidence": 0.9, "cover_style": "fill"}),
        ("faces", {"min_neighbors": 1, "angles": "-10:20:10"}, {"min_neighbors": 9, "track": True}),
        ("faces", {"spin": True}, {"zone": "0,0,90,0,90,90"}),
        (
            "faces",
            {"model": TINY, "confidence": 0.1, "max_detections": 100},
            {"classes": "nut", "track": True},
        ),
    ],
)
def test_every_output_equals_a_direct_runs_without_detecting(device, forbid, video, detectors, later):
    detectors, kinds = {**detectors, "device": device}, (*TABLES, "png", "mkv")
    run_all(f"{video}.mp4", output="a.hawk", **detectors)
    direct = written(f"{video}.mp4", "direct", kinds, **{**detectors, **later})
    assert direct[f"{video}.txt"]
    forbid(DETECTING)
    stored = written("a.hawk", "stored", kinds, **later)
    for name, files in ("direct", direct), ("stored", stored):  # the file has a random id
        times, images = read_clip(f"{name}/{video}.mkv")
        files[f"{video}.mkv"] = times, len(images)
    assert stored == direct
    forbid(DECODING)
    tables = written("a.hawk", "tables", ("jsonl", "csv", "txt"), **later)
    assert tables == {name: direct[name] for name in tables}


def test_a_new_shape_needs_no_tracking_and_the_file_holds_no_pixels(forbid):
    run_all("street.mp4", output="a.hawk", detector="hog", scale=2)
    *_, direct = framehawk.run("street.mp4", detector="hog", scale=2, **SHAPES)
    forbid(DETECTING, TRACKING)
    results = list(framehawk.run("a.hawk", **SHAPES))
    assert results[-1].counts == direct.counts
    assert direct.counts.zones[0].visits
    assert np.array_equal(results[3].frame.image, read_clip("street.mp4")[1][3])
    assert Path("a.hawk").stat().st_size < 40_000


def test_one_of_several_stored_detectors_can_be_chosen(forbid):
    run_all("faces.mp4", output="a.hawk", cascade=["haarcascade_eye", "haarcascade_frontalface_alt"], scale=2)
    direct = written("faces.mp4", "direct", cascade="haarcascade_frontalface_alt", scale=2, track=True)
    forbid(DETECTING)
    assert written("a.hawk", "stored", cascade="haarcascade_frontalface_alt", track=True) == direct


def test_a_class_that_the_cap_crowded_out_is_sought_again():
    options = {"model": TINY, "confidence": 0.1, "max_detections": 2}
    run_all("faces.mp4", output="a.hawk", **options)
    for name in ("bolt", "nut"):
        assert written("a.hawk", f"stored-{name}", classes=name) == written(
            "faces.mp4", name, classes=name, **options
        )


@pytest.mark.parametrize(
    "options", [{"confidence": 0.2}, {"scale": 0.5}, {"detector": "hog"}, {"input_size": 320}]
)
def test_what_was_not_sought_is_refused(options):
    run_all("street.mp4", output="a.hawk", frames=1, **PEOPLE)
    with pytest.raises(
        UsageError, match=r"holds only what --model person --confidence 0\.3 .*run street\.mp4 again"
    ):
        framehawk.run("a.hawk", **options)


def test_a_models_own_confidence_is_a_number_like_any_other():
    run_all("street.mp4", output="a.hawk", frames=1, model="person", input_size=128)
    with pytest.raises(UsageError, match=r"holds only what --model person --confidence 0\.23 "):
        framehawk.run("a.hawk", confidence=0.2)
    options = {"frames": 1, "model": "person", "input_size": 128, "confidence": 0.4}
    assert written("a.hawk", "stored", confidence=0.4) == written("street.mp4", "direct", **options)
    for confidence, is_lacking in (0.3, False), (0.9, True):
        run_all("street.mp4", output="a.hawk", force=True, frames=1, **{**PEOPLE, "confidence": confidence})
        with Store.open(Path("a.hawk")) as store:
            usual = store.description.project.changed(confidence=None)
            assert Recall(store, usual.passes).lacking == is_lacking


def test_anonymizing_seeks_people_whatever_the_analysis_holds():
    run_all("street.mp4", output="a.hawk", frames=3, cascade="haarcascade_eye", cover="0,0,30,30")
    direct = written("street.mp4", "direct", ["png"], frames=3, anonymize=True, cover="0,0,30,30")
    assert written("a.hawk", "stored", ["png"], anonymize=True) == direct


def test_covers_of_the_analysis_stay_when_more_are_added():
    run_all("faces.mp4", output="a.hawk", cover="0,0,30,30")
    result = next(framehawk.run("a.hawk", cover="50,50,30,30"))
    assert result.record.covers.tolist() == [[0, 0, 30, 30], [50, 50, 80, 80]]


@pytest.mark.parametrize("move", ["folder", "flattened", "analysis alone"])
def test_it_finds_a_video_that_moved_with_it(monkeypatch, move):
    run_all(Path("faces.mp4").absolute(), output="out/a.hawk")
    direct = written(Path("faces.mp4").absolute(), "../direct", ["png", "jsonl"])
    monkeypatch.chdir("..")
    if move == "folder":
        Path("here").rename("there")
    else:
        Path("there/out").mkdir(parents=True)
        Path("here/out/a.hawk").rename("there/out/a.hawk")
    if move == "flattened":
        shutil.copy("here/faces.mp4", "there/out")
        Path("here/faces.mp4").unlink()
    assert written("there/out/a.hawk", "stored", ["png", "jsonl"]) == direct


def test_a_changed_video_is_refused_and_a_missing_one_costs_only_the_pictures(capsys):
    run_all("faces.mp4", output="a.hawk")
    assert (main(["a.hawk", "-o", "faces.mp4", "--force"]), "is an input" in capsys.readouterr().err) == (
        1,
        True,
    )
    data = bytearray(Path("faces.mp4").read_bytes())
    data[len(data) // 2] ^= 1
    Path("faces.mp4").write_bytes(data)
    assert (main(["a.hawk", "-o", "a.csv"]), "faces.mp4 has changed" in capsys.readouterr().err) == (1, True)
    assert (main(["faces.mp4", "-o", "a.hawk", "--resume"]), "has changed" in capsys.readouterr().err) == (
        1,
        True,
    )
    Path("faces.mp4").unlink()
    assert (main(["a.hawk", "-o", "a.mp4"]), "faces.mp4 is not there" in capsys.readouterr().err) == (1, True)
    assert (main(["a.hawk", "-o", "a.csv"]), Path("a.mp4").exists()) == (0, False)


@pytest.mark.parametrize(
    "resume", ["long.mp4 -o a.hawk -o a.jsonl --track --spin --resume", "a.hawk --resume"]
)
def test_a_killed_run_goes_on_in_the_middle_of_the_file(resume, capsys):
    write_clip("long.mp4", drifting_portraits(150), options={"g": "25"})
    slowly = (
        "import time, framehawk.outputs.analysis as analysis, framehawk.jobs.summary as summary\n"
        "analysis.COMMIT_SECONDS, add = 0.05, summary.Summary.add\n"
        "summary.Summary.add = lambda self, record: "
        "(time.sleep(60 if record.frame == 110 else 0.005), add(self, record))\n"
        "import framehawk.__main__"
    )
    line = ["long.mp4", "-o", "a.hawk", "-o", "a.jsonl", "--track", "--spin", "--device", "cpu"]
    with subprocess.Popen([sys.executable, "-c", slowly, *line]) as process:
        wait_until(lambda: Path("a.jsonl").exists() and Path("a.jsonl").read_text().count("\n") > 100, 120)
        process.send_signal(signal.SIGKILL)
    assert main(["long.mp4", "-o", "direct.jsonl", "--track", "--spin"]) == 0
    direct = Path("direct.jsonl").read_text()
    assert main(["a.hawk", "-o", "part.jsonl"]) == 3
    assert "continue it with --resume" in capsys.readouterr().err
    part = Path("part.jsonl").read_text()
    assert direct.startswith(part)
    assert 50 < (kept := part.count("\n")) < 150
    assert main([*resume.split(), "--device", "cpu"]) == 0
    assert f"{kept} frames from the stored analysis" in capsys.readouterr().err
    assert main(["a.hawk", "-o", "whole.jsonl"]) == 0
    assert Path("whole.jsonl").read_text() == direct
    assert "a.jsonl" not in resume or Path("a.jsonl").read_text() == direct


def test_resuming_with_pictures_and_hindsight_gives_the_direct_run():
    options = {"anonymize": True, "detector": "cascade", "start": 0.1}
    with closing(framehawk.run("faces.mp4", output="a.hawk", **options)) as results:
        next(results)
    direct = written("faces.mp4", "direct", ["png"], **options)
    [summary] = run_all("faces.mp4", output=["a.hawk", "resumed/faces.png"], resume=True, **options)
    assert 0 < summary.recalled < summary.frames
    assert all(path.read_bytes() == direct[path.name] for path in Path("resumed").glob("*.png"))
    assert written("a.hawk", "stored", ["png"]) == direct


@pytest.mark.parametrize(
    ("options", "cause"), [({"scale": 2}, "other detectors"), ({"start": 0.2}, "--start")]
)
def test_another_run_does_not_continue_it(options, cause):
    run_all("faces.mp4", output="a.hawk")
    before = Path("a.hawk").read_bytes()
    with pytest.raises(OutputError, match=f"Cannot continue a.hawk.*{cause}"):
        run_all("faces.mp4", output="a.hawk", resume=True, **options)
    assert Path("a.hawk").read_bytes() == before
    assert run_all("faces.mp4", output="a.hawk", resume=True, force=True, **options)[0].recalled == 0


def test_a_folder_is_analysed_and_recounted_as_a_whole():
    run_all(["faces.mp4", "street.mp4"], output="out/{stem}.hawk", jobs=2)
    assert [each.skipped for each in run_all("*.mp4", output="out/{stem}.hawk", resume=True)] == [True, True]
    Path("out/bad.hawk").write_text("No analysis. " * 99)
    assert [bool(each.error) for each in run_all("out/*.hawk", counts="stored.csv", track=True)] == [
        True,
        False,
        False,
    ]
    run_all("*.mp4", counts="direct.csv", track=True)
    assert Path("stored.csv").read_text() == Path("direct.csv").read_text()


def test_damage_and_a_change_of_size_are_kept(capsys):
    parts = [
        write_clip(Path("part.ts"), [image] * 9).read_bytes()
        for image in (
            bgr_frame(PEDESTRIANS)[:120, :160].copy(),
            np.repeat(np.repeat(drifting_portraits(1)[0], 2, 0), 2, 1),
        )
    ]
    Path("joined.ts").write_bytes(b"".join(parts))
    run_all("joined.ts", output="joined.hawk", start=0.5)
    options = {"zone": "0,0,80,0,80,120,0,120", "cover": "0,0,9,9"}
    assert written("joined.hawk", "stored", ["png", "jsonl"], **options) == written(
        "joined.ts", "direct", ["png", "jsonl"], start=0.5, **options
    )
    path = Path(write_clip("cut.avi", counting(30), "mjpeg", "yuvj420p"))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 8 // 10])
    assert main(["cut.avi", "-o", "cut.hawk"]) == 3
    capsys.readouterr()
    assert (main(["cut.hawk", "-o", "cut.csv"]), "cut short" in capsys.readouterr().err) == (3, True)


def test_a_streams_analysis_gives_tables_but_no_pictures():
    with http_server(lambda request, closing: send_mjpeg(request, closing, range(999))) as url:
        run_all(url, frames=5, output=["a.hawk", "direct.jsonl"])
    assert main(["a.hawk", "-o", "stored.jsonl"]) == 0
    assert Path("stored.jsonl").read_text() == Path("direct.jsonl").read_text()
    assert "cannot be read again" in run_all("a.hawk", output="a.mp4")[0].error


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("PRAGMA user_version = 3", "format version 3.*Upgrade"),
        ("PRAGMA application_id = 0", "not a Framehawk analysis"),
        (
            "UPDATE frames SET boxes = zeroblob(length(boxes)) WHERE frame = 3",
            "damaged at frame 3",
        ),
        ("UPDATE frames SET time = 9 WHERE frame = 3", "damaged at frame 3"),
        ("UPDATE description SET json = '[]'", "description"),
        ("DROP TABLE tracks", "damaged"),
        ("CREATE VIEW endless AS SELECT 1", "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused_by_name(statement, words):
    run_all("faces.mp4", output="a.hawk")
    with closing(sqlite3.connect("a.hawk")) as connection, connection:
        connection.execute(statement)
    with pytest.raises(SourceError, match=rf"a\.hawk.*{words}"):
        list(framehawk.run("a.hawk"))
