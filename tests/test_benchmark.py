"""`--benchmark` and `--doctor`. Nothing here asserts a speed."""

import json
import subprocess
import sys
from dataclasses import replace
from importlib import metadata

import pytest

from footage import FACES
from framehawk import Project, doctor
from framehawk.benchmark import measure as measuring
from framehawk.detectors.cascade import detector as cascade_detector


@pytest.fixture(autouse=True)
def few_checks(monkeypatch):
    monkeypatch.setattr(measuring, "MOST_CHECKED", 2)


def test_the_command_prints_a_table_writes_figures_and_leaves_qt_alone(tmp_path):
    script = "import sys; sys.modules['PySide6'] = None; import framehawk.__main__"
    options = [FACES, "--benchmark", "--frames", "3", "--scale", "0.3", "-o", tmp_path / "figures.json"]
    table = subprocess.check_output([sys.executable, "-c", script, *options], text=True)
    figures = json.loads((tmp_path / "figures.json").read_text())
    opencv, cpu = figures["rows"][:2]
    assert (figures["version"], figures["frames"], opencv["name"], cpu["name"]) == (1, 3, "OpenCV", "cpu")
    assert cpu["frames_matched"] == figures["frames_checked"] > 0
    assert cpu["speed_up"] == pytest.approx(cpu["fps"] / opencv["fps"], abs=0.01)
    assert {row["name"] for row in figures["rows"][1:]} | set(figures["left_out"]) == {
        "cpu",
        "gpu",
        "opencv-cuda",
    }
    for words in ("Detect, p99 ms", "End to end, FPS", "Warm-up", "yes, "):
        assert words in table


@pytest.mark.parametrize(
    "options",
    [
        {"detector": "hog", "scale": 0.7},
        {"scale": 0.2, "angles": "0:40:20", "blur": 1, "normalize": "stretch", "resize": "pyramid"},
    ],
)
def test_other_detectors_and_options_match_too(options):
    report = measuring.measure(None, Project.of(**options), frames=2)
    assert all(row.frames_matched == 2 for row in report.rows if row.name in ("cpu", "gpu"))
    assert report.rows[1].name == "cpu"


def test_wrong_boxes_are_reported(monkeypatch):
    detect = cascade_detector.CascadeDetector.detect

    def shifted(*arguments):
        found = detect(*arguments)
        return found._replace(per_image=[replace(each, xyxy=each.xyxy + 1) for each in found.per_image])

    monkeypatch.setattr(cascade_detector.CascadeDetector, "detect", shifted)
    assert measuring.measure(None, Project.of(scale=0.3), frames=2).rows[1].frames_matched == 0


def test_doctor_names_devices_and_packages_that_clash(monkeypatch, capsys):
    monkeypatch.setattr(metadata, "packages_distributions", lambda: {"cv2": ["numba", "numpy"]})
    monkeypatch.setattr(doctor, "display_problem", lambda: "There is no display.")
    doctor.report()
    text = capsys.readouterr().out
    for words in (
        "cpu          yes",
        "opencv-cuda",
        "There is no display.",
        "numba and numpy both provide cv2",
    ):
        assert words in text
