import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO

import framehawk
from clips import drifting_portraits, write_clip
from footage import FACES, PEDESTRIANS
from framehawk.bundled import bundled
from framehawk.cli.main import main
from framehawk.errors import UsageError
from framehawk.project.specs import CascadeSpec, HogSpec, NetworkSpec

FRONTAL, ALT = "haarcascade_frontalface_default", "haarcascade_frontalface_alt2"
TINY = Path(__file__).parents[1] / "release/exported.onnx"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(path):
    return [json.loads(line)["detections"] for line in Path(path).read_text().splitlines()]


def test_together_they_write_what_each_writes_alone(device):
    specs = (
        CascadeSpec(cascade="haarcascade_eye", min_neighbors=8, angles="-10:20:10", scale=0.8),
        NetworkSpec(input_size=192, confidence=0.3, largest=True),
        CascadeSpec(),
        HogSpec(hit_threshold=-2, scale=0.5),
        NetworkSpec(model=TINY, confidence=0.3, max_detections=2, rotate=180),
    )
    common = {"frames": 3, "device": device}
    for name, chosen in {"all": specs, **{place: (spec,) for place, spec in enumerate(specs)}}.items():
        project = framehawk.Project(detectors=chosen).overridden(framehawk.Project.of(FACES, **common))
        results = list(
            framehawk.run(project, output=[f"{name}.{kind}" for kind in ("jsonl", "json", "csv", "mp4")])
        )
        assert all(each.detections for each in results)
    alone = [rows(f"{place}.jsonl") for place in range(len(specs))]
    assert rows("all.jsonl") == [
        [each | {"detector": place} for place, own in enumerate(frame) for each in own]
        for frame in zip(*alone, strict=True)
    ]
    assert [each["name"] for each in COCO("all.json").cats.values()] == [
        "eye",
        "person",
        "face",
        "bolt",
        "nut",
    ]
    assert set(pd.read_csv("all.csv").query("label == 'person'").detector) == {1, 3}


def test_they_share_one_decode_and_one_upload_of_each_plane(device, monkeypatch):
    from framehawk.devices import open_device

    sent, kind = [], type(open_device(device))
    send = kind.send
    monkeypatch.setattr(
        kind, "send", lambda self, array, inbox: sent.append(array.shape) or send(self, array, inbox)
    )
    options = {
        "cascade": [FRONTAL, "haarcascade_eye"],
        "svm": "default",
        "model": "person",
        "input_size": 128,
    }
    list(framehawk.run(FACES, frames=2, device=device, batch=1, **options))
    assert sorted(shape for shape in sent if shape[0] > 100) == [(240, 320)] * 4 + [(480, 640)] * 2


def test_an_option_goes_to_every_detector_that_uses_it():
    project = framehawk.Project.of(
        model="person", cascade=["a.xml", "b.xml"], scale=2, confidence=0.5, min_neighbors=9
    )
    assert project.specs == (
        NetworkSpec(model="person", scale=2, confidence=0.5),
        CascadeSpec(cascade="a.xml", scale=2, min_neighbors=9),
        CascadeSpec(cascade="b.xml", scale=2, min_neighbors=9),
    )


def test_labels_for_two_models_are_ambiguous_and_a_class_need_only_be_known_to_one(capsys):
    shutil.copy(TINY, "tiny.onnx")
    line = [
        str(PEDESTRIANS),
        "--model",
        "person",
        "--model",
        "tiny.onnx",
        "--frames",
        "1",
        "--confidence",
        "0.3",
    ]
    assert main([*line, "--headless", "--labels", "names.txt"]) == 2
    assert "--labels cannot suit 2 models" in capsys.readouterr().err
    assert main([*line, "--classes", "Person", "-o", "a.csv"]) == 0
    assert set(pd.read_csv("a.csv").label) == {"person"}
    with pytest.raises(UsageError, match=r"no class 'blot'.*bolt"):
        framehawk.Detector(model=["person", TINY], classes="blot")


def test_a_face_that_two_cascades_find_is_one_track_and_counts_once():
    clip = write_clip(
        "a.mp4",
        [np.roll(image, 2 * step - 10, axis=1) for step, image in enumerate(drifting_portraits(1) * 9)],
    )
    shapes = {"line": "44,0,44,120", "zone": "0,0,160,0,160,120,0,120", "min_neighbors": 2}
    *_, one = framehawk.run(clip, cascade=FRONTAL, **shapes)
    *_, two = framehawk.run(clip, cascade=[FRONTAL, ALT], output="a.txt", **shapes)
    assert len(two.detections) == 2 * len(one.detections) == 4
    assert (two.counts.tracks, two.counts.lines, two.counts.zones[0][:3]) == (
        2,
        one.counts.lines,
        one.counts.zones[0][:3],
    )
    assert one.counts.lines[0].outward == 1
    assert not pd.read_csv("a.txt", header=None).duplicated([0, 1]).any()


def test_anonymizing_hides_what_any_of_them_finds():
    shutil.copy(bundled("cascades") / "haarcascade_eye.xml", "eyes.xml")
    covers = [
        next(framehawk.run(FACES, frames=1, anonymize=True, cascade=cascades)).record.covers.tolist()
        for cascades in (FRONTAL, "eyes.xml", [FRONTAL, "eyes.xml"])
    ]
    assert all(covers)
    assert covers[2] == covers[0] + covers[1]
