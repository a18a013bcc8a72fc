"""A cascade's own code must give OpenCV's boxes too, and a scan must never depend on having it."""

import cv2
import numpy as np
import pytest

import framehawk
from cascade_files import random_cascade, stock_file
from footage import PEDESTRIANS, grey_frame
from framehawk.detectors.cascade import formulas
from framehawk.devices.specialised.code_file import CodeFile, wait_for_background


@pytest.fixture(autouse=True)
def code_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("framehawk.devices.specialised.code_file.cache_folder", lambda: tmp_path / "code")
    monkeypatch.setattr(formulas, "WORTH_COMPILING", 1)
    return tmp_path / "code"


@pytest.fixture
def changeovers(monkeypatch):
    """For each scan, whether it was the first with the cascade's own code."""
    answers, is_due = [], formulas.Changeover.is_due
    monkeypatch.setattr(
        formulas.Changeover, "is_due", lambda *each: answers.append(is_due(*each)) or answers[-1]
    )
    return answers


def windows(classifier, size_wh=(301, 223)):
    return sorted(map(tuple, classifier.detectMultiScale(grey_frame(PEDESTRIANS, 50, size_wh), 1.3, 0)))


@pytest.mark.parametrize(
    ("lbp", "trees", "tilted", "width"),
    [(False, False, True, 23), (False, True, False, 23), (True, False, False, 23), (True, True, False, 140)],
)
def test_random_cascades(device, lbp, trees, tilted, width, tmp_path, monkeypatch, changeovers):
    """The wide LBP cascade has cells whose sums need more than 16 bits."""
    monkeypatch.setattr(
        f"framehawk.detectors.cascade.{device}.KNOWN_STAGES", 3
    )  # the last is left to the tables
    monkeypatch.setattr(CodeFile, "build_in_background", CodeFile.read_or_build)
    path = random_cascade(
        tmp_path, np.random.default_rng(1), (width, 14), lbp=lbp, trees=trees, tilted=tilted
    )
    ours, expected = framehawk.CascadeClassifier(path, device), windows(cv2.CascadeClassifier(str(path)))
    assert expected
    assert [windows(ours) for _ in range(3)] == [expected] * 3
    assert changeovers == [False, False, True]


def test_another_process_compiles_for_this_run_and_the_next(device, tmp_path, changeovers, code_folder):
    path = stock_file("haarcascade_frontalface_default", tmp_path, stages=2)
    ours, expected = framehawk.CascadeClassifier(path, device), windows(cv2.CascadeClassifier(str(path)))
    for _ in range(3):
        assert windows(ours) == expected
        wait_for_background()
    assert windows(framehawk.CascadeClassifier(path, device)) == expected
    for file in code_folder.iterdir():
        file.write_bytes(file.read_bytes()[:-100])
    assert windows(framehawk.CascadeClassifier(path, device)) == expected
    assert changeovers == [False, False, True, True, False]


def test_a_cache_that_cannot_be_written_is_no_error(device, code_folder):
    code_folder.touch()
    path = stock_file("lbpcascade_frontalface")
    ours, expected = framehawk.CascadeClassifier(path, device), windows(cv2.CascadeClassifier(str(path)))
    assert [windows(ours) for _ in range(3)] == [expected] * 3


@pytest.mark.gpu
@pytest.mark.parametrize("size_wh", [(1501, 1003), (150, 5000), (9001, 70)])
def test_an_image_is_scanned_as_its_strips_arrive(size_wh, tmp_path, monkeypatch):
    monkeypatch.setattr(formulas, "WORTH_COMPILING", 2**62)
    path = stock_file("lbpcascade_frontalface", tmp_path, stages=8)
    ours, theirs = framehawk.CascadeClassifier(path, "gpu"), cv2.CascadeClassifier(str(path))
    image = grey_frame(PEDESTRIANS, 50, size_wh)
    for each in (image, image[::-1], image[:, ::-1], image):
        found, expected = ours.detectMultiScale(each, 1.3, 0), theirs.detectMultiScale(each.copy(), 1.3, 0)
        assert sorted(map(tuple, found)) == sorted(map(tuple, expected))
