"""Runs with `--find`: stand-ins for models that cannot be had, and real models."""

import json
from pathlib import Path

import numpy as np
import pytest

import framehawk
from footage import FACES, PEDESTRIANS
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import ModelUnavailableError, UsageError
from framehawk.project.vocabulary import CLASSES
from framehawk.render.marks import marks_of
from model_shelf import empty_machine, serve_all_from
from real_models import real_model
from servers import http_server


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    empty_machine(monkeypatch, tmp_path)


def rows(source, **options):
    return [
        (each.detections.labels, each.detections.xyxy.tolist(), each.detections.confidence.tolist())
        for each in framehawk.run(source, **options)
    ]


def test_a_stand_in_is_chosen_once_named_and_stored(no_models, monkeypatch, caplog, capsys):
    asked = []

    def refuse(request, _):
        asked.append(Path(request.path).name)
        request.send_error(404)

    words = [str(FACES), str(PEDESTRIANS), "--find", "faces", "--confidence", "0.6", "--frames", "2"]
    with http_server(refuse) as url:
        serve_all_from(monkeypatch, url)
        assert main([*words, "--jobs", "2", "-o", "{stem}.hawk"]) == 0
        direct = rows(FACES, frames=2)
        assert rows("faces.hawk") == rows("faces.hawk", find="face") == direct
    assert direct[0][0]
    assert asked == ["yunet_n_dynamic.onnx", "face_detection_yunet_2023mar.onnx"]
    assert caplog.text.count("Using haarcascade_frontalface_default, as yunet cannot be had.") == 1
    assert capsys.readouterr().err.count("model: haarcascade_frontalface_default") == 2


def test_a_class_without_a_stand_in_names_the_preferred_file(no_models):
    with pytest.raises(ModelUnavailableError, match=r"yolox_nano\.onnx"):
        framehawk.run(PEDESTRIANS, find="person,car", offline=True, output="a.jsonl")
    assert not Path("a.jsonl").exists()
    with pytest.raises(ModelUnavailableError, match="yunet"):
        framehawk.Detector(find="face", model="yunet", offline=True)
    assert framehawk.Detector(find="people", offline=True, device="cpu").class_names == ("person",)


def test_resume_and_the_benchmark_go_by_what_ran(no_models):
    options = {"offline": True, "frames": 2, "output": "{stem}.jsonl", "resume": True}
    assert [run_all(FACES, find=word, **options)[0].skipped for word in ("face", "faces")] == [False, True]
    assert (
        main([str(FACES), "--find", "face", "--offline", "--benchmark", "--frames", "2", "-o", "b.json"]) == 0
    )
    assert json.loads(Path("b.json").read_text())["detector"] == "cascade"


@pytest.mark.parametrize("angles", [None, "0:20:10"])
def test_a_narrower_find_comes_from_the_analysis_without_the_model(monkeypatch, tmp_path, angles):
    real_model("yolox_nano.onnx")
    common = {"offline": True, "frames": 2, "device": "cpu", "angles": angles}
    [summary] = run_all(PEDESTRIANS, find="vehicle,person", output="a.hawk", **common)
    assert summary.models == ["yolox-nano"]
    later = [{"find": "cars"}, {"find": "truck"}, {"find": "people", "confidence": 0.6, "track": True}]
    direct = [rows(PEDESTRIANS, **common, **options) for options in later]
    assert {label for frames in direct for labels, *_ in frames for label in labels} >= {"person", "car"}
    empty_machine(monkeypatch, tmp_path)
    monkeypatch.setattr("framehawk.engine.scheduler.open_engine", None)
    assert [rows("a.hawk", **options) for options in later] == direct
    for options in {"find": "dog"}, {"find": "face"}, {"confidence": 0.01}:
        with pytest.raises(
            UsageError, match=r"what --find vehicle,person .*--model yolox-nano --confidence [.\d]+ finds"
        ):
            framehawk.run("a.hawk", **options)


def test_other_vehicles_do_not_use_up_the_cap():
    real_model("yolox_nano.onnx")
    options = {"offline": True, "frames": 1, "confidence": 0.1}
    [(labels, *_)] = rows(PEDESTRIANS, find="vehicle", **options)
    later = next(label for label in labels if label != labels[0])
    assert rows(PEDESTRIANS, find=later, max_detections=1, **options)[0][0] == [later]


def test_every_class_has_a_colour_of_its_own():
    count = len(CLASSES)
    found = framehawk.Detections(np.zeros((count, 4)), np.ones(count), np.arange(count), CLASSES)
    assert len({mark.colour for mark in marks_of(found, None)}) == count


def test_a_users_model_finds_the_classes_that_are_asked_for():
    options = {"model": real_model("yolov5n_fp16.onnx"), "frames": 1}
    [(everything, *_)] = rows(PEDESTRIANS, **options)
    [(people, *_)] = rows(PEDESTRIANS, find="people", **options)
    assert people == [label for label in everything if label == "person"] != everything
