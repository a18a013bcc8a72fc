"""Damaged projects, manifests and model metadata are refused in our words, or do no harm."""

import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import pytest
import tomlkit

import framehawk
from clips import drifting_portraits, write_clip
from framehawk.cli.main import main
from framehawk.errors import FramehawkError, ModelError
from framehawk.jobs.job import plan
from framehawk.jobs.manifest import FILE_NAME, OBSERVATIONS
from framehawk.project.command import command_line
from fuzzing import fuzz, mutated, mutated_json, spoilt
from real_models import real_model

PROJECT = Path(__file__).with_name("everything.toml").read_bytes()
IMAGE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a_20260504_073000.mp4", "b_20260504_073100.mp4"):
        write_clip(name, drifting_portraits(5))


def test_a_mutated_project_is_refused_or_planned_and_saved():
    def attempt(chance):
        content = spoilt(PROJECT, chance)
        if chance.random() < 0.7:
            with suppress(TypeError, ValueError):  # TOML cannot say it
                content = tomlkit.dumps(mutated(tomllib.loads(PROJECT.decode()), chance)).encode()
        Path("odd.toml").write_bytes(content)
        try:
            project = framehawk.Project.load("odd.toml")
            project.save("again.toml", force=True, like="odd.toml")
            for job in plan(project):
                command_line(job.project)
        except FramehawkError:
            return "refused"
        return "planned"

    assert fuzz(attempt, 60) == {"refused", "planned"}


def test_a_mutated_manifest_or_observation_costs_at_most_the_work_that_it_vouched_for(capsys):
    line = "*.mp4 -o out/{stem}.csv --events out/events.csv --heatmap out/heat.png --interval 1min --resume"
    words = [*line.split(), "--line=50%,0,50%,99%", "--zone=0,0,99%,0,99%,99%", "--clock=%Y%m%d_%H%M%S"]
    assert main(words) == 0
    shutil.copytree("out", "original")

    def attempt(chance):
        shutil.copytree("original", "out", dirs_exist_ok=True)
        path = chance.choice([Path("out", FILE_NAME), min(Path("out", OBSERVATIONS).iterdir())])
        lines = path.read_bytes().split(b"\n")
        place = chance.choice([place for place, line in enumerate(lines) if line])
        lines[place] = mutated_json(lines[place], chance)
        path.write_bytes(b"\n".join(lines))
        status = main(words)
        told = capsys.readouterr().err
        assert status == 0 or "--force" in told, told[-200:]
        return status

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FRAMEHAWK_DEBUG", "1")
        assert 0 in fuzz(attempt, 15)


def outcome_of(model):
    onnx.save(model, "odd.onnx")
    try:
        assert np.isfinite(framehawk.Detector(model="odd.onnx", device="cpu")(IMAGE).xyxy).all()
    except ModelError:
        return "refused"
    return "ran"


def test_a_mutated_description_of_a_mask_rcnn_is_refused_or_runs():
    model = onnx.load(Path(__file__).parents[1] / "release/exported.onnx")
    [entry] = model.metadata_props
    original = entry.value.encode()
    assert outcome_of(model) == "ran"

    def attempt(chance):
        entry.value = mutated_json(original, chance).decode(errors="replace")
        return outcome_of(model)

    assert "refused" in fuzz(attempt, 30)


def test_mutated_metadata_of_a_yolo_is_refused_or_runs():
    model = onnx.load(real_model("yolov8n_plates.onnx"))
    original = {"names": {0: "plate"}, "imgsz": [64, 64], "task": "detect", "stride": 32, "end2end": False}
    assert outcome_of(model) == "ran"

    def attempt(chance):
        plain = {
            key: mutated(value, chance) if chance.random() < 0.5 else value for key, value in original.items()
        }
        onnx.helper.set_model_props(model, {key: ascii(value) for key, value in plain.items()})
        return outcome_of(model)

    assert "ran" in fuzz(attempt, 2)
