"""Cascade files as people have them, and broken ones."""

import gzip
import os
import re

import cv2
import numpy as np
import pytest

import framehawk
from cascade_files import random_cascade, stock_file
from footage import FACES, grey_frame
from framehawk.detectors.cascade.reader import read_cascade
from framehawk.detectors.cascade.writer import cascade_xml, old_haar_xml
from framehawk.detectors.storage import MAX_FILE_BYTES
from framehawk.errors import ModelError

LBP = "lbpcascade_frontalface"
OLD_FORMAT = "haarcascade_license_plate_rus_16stages"
FUZZ_ROUNDS = int(os.environ.get("FRAMEHAWK_FUZZ_ROUNDS", 400))

SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines first": lambda text: b"\n\n" + text.encode(),
    "licence first": lambda text: "<!-- © someone -- MIT -->\n".encode("latin-1") + text.encode(),
    "no declaration": lambda text: text.split("\n", 1)[1].encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("name", [LBP, OLD_FORMAT])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it(tmp_path, name, form):
    path = tmp_path / "лицо 100%d.XML"
    path.write_bytes(SAVED_AS[form](stock_file(name).read_text(errors="ignore")))
    assert read_cascade(path).stages == read_cascade(stock_file(name)).stages


def test_gzip_and_yaml(tmp_path):
    packed, yaml = tmp_path / "face.xml.gz", tmp_path / "plate.yml"
    packed.write_bytes(gzip.compress(stock_file(LBP).read_bytes()))
    assert read_cascade(packed).stages == read_cascade(stock_file(LBP)).stages
    assert cv2.CascadeClassifier.convert(str(stock_file(OLD_FORMAT)), str(yaml))
    ours, theirs = (read_cascade(path).nodes for path in (yaml, stock_file(OLD_FORMAT)))
    assert [node.feature for node in ours] == [node.feature for node in theirs]
    assert [np.float32(node.threshold) for node in ours] == [np.float32(node.threshold) for node in theirs]


def test_old_format_trees(device, tmp_path):
    def node(rects, threshold, left, right, tilted=0):
        feature = f"<rects><_>{rects[0]}</_><_>{rects[1]}</_></rects><tilted>{tilted}</tilted>"
        return f"<_><feature>{feature}</feature><threshold>{threshold}</threshold>{left}{right}</_>"

    tree = node(
        ["2 2 12 8 -1.", "2 2 12 4 2."], 0.01, "<left_node>1</left_node>", "<right_val>0.7</right_val>"
    )
    tree += node(
        ["8 1 6 6 -1.", "8 1 3 6 2."],
        -0.02,
        "<left_val>0.4</left_val>",
        "<right_val>-1.</right_val>",
        tilted=1,
    )
    path = tmp_path / "old.xml"
    path.write_text(
        '<?xml version="1.0"?>\n<opencv_storage>'
        '<old type_id="opencv-haar-classifier"><size>18 14</size><stages><_>'
        f"<trees><_>{tree}</_></trees><stage_threshold>0.4</stage_threshold></_></stages></old></opencv_storage>\n"
    )
    image = grey_frame(FACES, 0, (90, 70))
    expected = cv2.CascadeClassifier(str(path)).detectMultiScale(image, 1.3, 0)
    found = framehawk.CascadeClassifier(path, device).detectMultiScale(image, 1.3, 0)
    assert len(expected) > 100
    assert sorted(found.tolist()) == sorted(expected.tolist())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "empty"),
        (lambda text: "\n<!DOCTYPE html><html><body>Sign in</body></html>", "web page"),
        (lambda text: "version https://git-lfs.github.com/spec/v1", "not one OpenCV"),
        (lambda text: text.replace(">LBP<", ">HOG<"), "HOG cascades"),
        (lambda text: text.replace("<width>24", "<width>20"), "outside the 20x24 window"),
        (lambda text: text.replace("<width>24", "<width>99999"), "not between 1 and"),
        (lambda text: text.replace("0 -1 46 ", "0 -1 4600 "), "feature index 4600 is out of range"),
        (lambda text: text.replace("0 -1 46 ", "0 7 46 "), "node index 7 is out of range"),
        (lambda text: text.replace("0 -1 46 ", "0 -1 "), "numbers in its nodes"),
        (lambda text: re.sub("(<stageThreshold>)[^<]*", r"\1.Nan", text), "finite number"),
        (lambda text: text.replace("stages>", "steps>"), "<stages> is missing"),
        (lambda text: text.replace("</height>", "</hight>"), r"line \d+"),
        (lambda text: "%YAML 1.2\n---\ncascade:\n   a: !!binary | [ 0, -1 ]\n", "base64"),
        (lambda text: "%YAML 1.2\n---\ncascade:\n   a: 1\n...   -\n      b: 2\n", "not one OpenCV"),
        (lambda text: text + " " * MAX_FILE_BYTES, "limit"),
    ],
)
def test_a_broken_file_gets_one_line_with_its_name_and_the_cause(tmp_path, damage, cause):
    path = tmp_path / "broken.xml"
    path.write_text(damage(stock_file(LBP).read_text()))
    with pytest.raises(ModelError, match=f"broken.xml.*{cause}") as caught:
        framehawk.CascadeClassifier(path, "cpu")
    assert "\n" not in str(caught.value)


def test_a_missing_file_or_name(tmp_path):
    with pytest.raises(ModelError, match=r"gone\.xml: No such file"):
        framehawk.CascadeClassifier(tmp_path / "gone.xml", "cpu")
    with pytest.raises(ModelError, match="Did you mean haarcascade_smile"):
        framehawk.CascadeClassifier("smile", "cpu")


def test_a_users_file_names_the_label_and_is_read_again_when_changed(tmp_path):
    path, image = tmp_path / "my faces.xml", grey_frame(FACES, 0, (200, 150))
    path.write_bytes(stock_file(LBP).read_bytes())
    assert set(framehawk.Detector(device="cpu", cascade=path, filter=False)(image).labels) == {"my faces"}
    path.write_text("broken")
    with pytest.raises(ModelError):
        framehawk.Detector(device="cpu", cascade=path)


def test_mutated_files_are_refused_or_run(tmp_path):
    rng = np.random.default_rng(0)
    seeds = [
        random_cascade(tmp_path, rng, (12, 9), lbp=lbp, trees=True, tilted=not lbp).read_text()
        for lbp in (False, True)
    ] + [stock_file(OLD_FORMAT, tmp_path, stages=2).read_text()]
    splices = [
        "",
        "-1",
        "0",
        "1",
        "3",
        "70",
        "2147483647",
        "1e39",
        ".Inf",
        "x",
        "<_>",
        "</_>",
        "1 1",
        '"',
        "<!--",
    ]
    image, path, outcomes = grey_frame(FACES, 0, (80, 40)), tmp_path / "mutant.xml", set()
    for round_number in range(FUZZ_ROUNDS):
        tokens = re.split(r"(<[^>]*>|\s+)", seeds[round_number % len(seeds)])
        for place in rng.integers(len(tokens), size=rng.integers(1, 3)):
            tokens[place] = rng.choice(splices)
        path.write_text("".join(tokens))
        try:
            boxes = framehawk.CascadeClassifier(path, "cpu").detectMultiScale(image, 1.5, 0)
        except ModelError:
            outcomes.add("refused")
        else:
            outcomes.add("ran")
            assert all(x + width <= 80 and y + height <= 40 for x, y, width, height in boxes)
    assert outcomes == {"refused", "ran"}


@pytest.mark.parametrize(
    ("name", "write"), [(LBP, cascade_xml), ("haarcascade_frontalface_alt", old_haar_xml)]
)
def test_what_is_written_for_cv2_cuda_is_the_same_cascade(tmp_path, name, write):
    path = tmp_path / "written.xml"
    path.write_text(write(read_cascade(stock_file(name))))
    image = grey_frame(FACES, 0, (200, 150))
    original, written = (
        cv2.CascadeClassifier(str(each)).detectMultiScale(image, 1.1, 0) for each in (stock_file(name), path)
    )
    assert len(original) > 0
    assert sorted(written.tolist()) == sorted(original.tolist())
