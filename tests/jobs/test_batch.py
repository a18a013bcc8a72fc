import json
import os
import pickle
import re
import shutil
from pathlib import Path

import cv2
import pandas as pd
import pytest

from clips import drifting_portraits, portraits, write_clip
from framehawk.batch import run_all
from framehawk.bundled import bundled
from framehawk.engine.engine import Engine
from framehawk.errors import DeviceError, OutputError, UsageError
from framehawk.jobs.run import jobs_for

EACH = "out/{stem}.jsonl"
PICTURES = "out/{stem}.jpg"


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name, frames in ("a", 3), ("b", 4), ("c", 5):
        write_clip(f"in/{name}.mp4", drifting_portraits(frames))


def skipped(**options):
    return [summary.skipped for summary in run_all("in", **{"output": EACH, "resume": True, **options})]


def test_side_by_side_equals_one_by_one_and_a_bad_file_stops_nothing(device):
    Path("in/bad.mp4").write_text("Not a video.")
    summaries = run_all("in", jobs=3, output=EACH, track=True, device=device)
    run_all("in", output="serial/{stem}.jsonl", track=True, device="cpu")
    assert [(each.frames, bool(each.error)) for each in summaries] == [
        (3, False),
        (4, False),
        (0, True),
        (5, False),
    ]
    assert sorted(path.name for path in Path("out").glob("*.jsonl")) == [
        "a.jsonl",
        "b.jsonl",
        "c.jsonl",
    ]
    for name in "abc":
        assert Path(f"out/{name}.jsonl").read_text() == Path(f"serial/{name}.jsonl").read_text()


def test_a_file_whose_colours_cannot_be_converted_fails_alone():
    ictcp = 14
    write_clip("in/b.mp4", [portraits()], prepare=lambda stream: setattr(stream, "colorspace", ictcp))
    summaries = run_all("in", output="out/{stem}.mp4")
    assert [each.finished for each in summaries] == [True, False, True]
    assert "b.mp4: FFmpeg cannot convert" in summaries[1].error


def test_a_table_without_stem_takes_all_inputs():
    cv2.imwrite("in/d.png", portraits())
    run_all("in", jobs=2, output=["all.json", "out/{stem}.jpg"], counts="counts.csv")
    assert pd.read_csv("counts.csv").groupby("source").size().tolist() == [3, 4, 5, 1]
    assert len({image["id"] for image in json.loads(Path("all.json").read_text())["images"]}) == 13
    assert sorted(path.name for path in Path("out").glob("[ad]*")) == [
        *(f"a_00000{n}.jpg" for n in range(3)),
        "d.jpg",
    ]


def test_a_job_is_a_plain_value_that_does_not_show_its_password():
    [job] = jobs_for("rtsp://me:hunter2@camera.example/live", {"line": "0,0,5,5", "output": EACH})
    assert pickle.loads(pickle.dumps(job)) == job
    assert "hunter2" not in f"{job} {job.targets}"


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        (["day1/a.avi", "day2/a.avi"], {"output": EACH}, "day1/a.avi and day2/a.avi would both write"),
        ("in", {"output": "all.mp4"}, "put {stem} in its name"),
        ("in", {"output": "all.txt"}, "put {stem} in its name"),
        ("in/a.mp4", {"output": "x.csv", "counts": "./x.csv"}, "twice"),
        ("in/a.mp4", {"output": "x.docx"}, "which format"),
        ("in/a.mp4", {"output": "{frame}.csv"}, "picture"),
        ("in", {"output": "all.jsonl", "resume": True}, "--resume needs"),
    ],
)
def test_unworkable_names_are_refused_before_any_work(sources, options, message):
    with pytest.raises(UsageError, match=message):
        run_all(sources, **options)
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_nothing_is_replaced_without_force():
    output, existing = EACH, "out/c.jsonl"
    Path("out").mkdir()
    Path(existing).write_text("precious")
    with pytest.raises(OutputError, match="--force"):
        run_all("in", output=output)
    assert [path.read_text() for path in Path("out").iterdir()] == ["precious"]
    run_all("in", output=output, force=True)
    assert Path(existing).read_bytes() != b"precious"


def test_an_input_is_never_replaced_under_any_name(monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    Path("link.mp4").symlink_to("in/a.mp4")
    os.link("in/a.mp4", "hard.mp4")
    cv2.imwrite("in/a_000001.png", portraits())
    Path("model.json").write_text("{}")
    for sources, options in (
        *[("in/a.mp4", {"output": name}) for name in ("in/../in/a.mp4", "link.mp4", "hard.mp4")],
        ("in", {"output": "in/{stem}.png"}),
        *[("in/a.mp4", {"output": "model.json", "cascade": name}) for name in ("model.json", "~/model.json")],
    ):
        with pytest.raises(OutputError, match="is an input"):
            run_all(sources, force=True, **options)


def test_a_run_that_cannot_start_leaves_the_old_output():
    Path("old.jsonl").write_text("precious")
    assert run_all("missing.avi", output="old.jsonl", force=True)[0].error
    with pytest.raises(UsageError):
        run_all("in/a.mp4", output="old.jsonl", force=True, max_size=10)
    assert Path("old.jsonl").read_text() == "precious"


def test_resume_redoes_only_what_is_unfinished(monkeypatch):
    process = Engine.process

    def fail_in_b(self, frames, *arguments):
        if (frames[0].source, frames[0].index) == (str(Path("in/b.mp4")), 2):
            raise DeviceError("The GPU failed.")
        return process(self, frames, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "process", fail_in_b)
        with pytest.raises(DeviceError):
            run_all("in", output=EACH)
    with Path("out/.framehawk-manifest").open("a") as manifest:
        manifest.write('\n{"version": 1, "outp')
    assert skipped() == [True, False, False]
    assert len(Path("out/b.jsonl").read_text().splitlines()) == 4
    Path("out/c.jsonl").unlink()
    assert skipped() == [True, True, False]


def test_resuming_lists_the_folder_of_pictures_once(monkeypatch):
    run_all("in", output=PICTURES)
    listed = []
    for name in "listdir", "scandir":
        list_folder = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path, real=list_folder: listed.append(path) or real(path))
    assert skipped(output=PICTURES) == [True] * 3
    assert [Path(path).name for path in listed].count("out") == 1


def test_pictures_resume_that_were_written_before_there_were_ledgers():
    run_all("in", output=PICTURES)
    for ledger in Path("out").glob(".*.pictures"):
        ledger.unlink()
    manifest = Path("out/.framehawk-manifest")
    *entries, _c_finished = re.sub(r', "(has_ledger|checksum)": \w+', "", manifest.read_text()).split("\n")
    manifest.write_text("\n".join(entries))
    Path("out/c_000004.jpg").rename("out/c_20240101.jpg")
    with pytest.raises(OutputError, match="not known to have written"):
        skipped(output=PICTURES)
    Path("out/c_20240101.jpg").unlink()
    assert skipped(output=PICTURES) == [True, True, False]
    assert len(list(Path("out").glob("*.jpg"))) == 12
    assert skipped(output=PICTURES, force=True, frames=2) == [False] * 3
    assert len(list(Path("out").glob("*.jpg"))) == 6


def test_resume_notices_another_input_model_setting_or_output():
    shutil.copy(next(bundled("cascades").rglob("lbpcascade_frontalface.xml")), "mine.xml")
    mine = {"cascade": "mine.xml", "zone": "0,0,160,0,160,120,0,120"}
    [first, *_] = run_all("in", output=EACH, **mine)
    [again, *_] = run_all("in", output=EACH, resume=True, jobs=2, **mine)
    assert (again.skipped, again.frames, again.counts.zones[0].visits) == (
        True,
        3,
        first.counts.zones[0].visits,
    )
    write_clip("in/a.mp4", drifting_portraits(6))
    Path("out/b.jsonl").write_text("edited")
    with pytest.raises(OutputError, match="--force"):
        skipped(**mine)
    assert skipped(force=True, **mine) == [False, False, True]
    assert skipped(force=True, frames=2, **mine) == [False] * 3
    assert skipped(force=True, frames=2, scale=2, **mine) == [False] * 3
    Path("mine.xml").write_text(Path("mine.xml").read_text() + "\n")
    assert skipped(force=True, frames=2, scale=2, **mine) == [False] * 3
