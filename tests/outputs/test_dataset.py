import random
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

import framehawk
from clips import drifting_portraits, portraits, read_clip, write_clip
from footage import as_frame
from framehawk import Detections, Project
from framehawk.batch import run_all
from framehawk.errors import OutputError
from framehawk.masks import frame_masks
from framehawk.outputs import open_writer
from framehawk.outputs.base import Context
from framehawk.outputs.split import Sample, Split
from framehawk.record import Record
from framehawk.result import Result

SET = {"device": "cpu", "output": "set/data.yaml"}


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_clip(Path("a.mp4"), drifting_portraits(12))


def loaded(folder="set"):
    """As a trainer does: for each part, the labels by the picture's path."""
    described = yaml.safe_load(Path(folder, "data.yaml").read_text(encoding="utf-8"))
    parts = {}
    for part in ("train", "val"):
        pictures = sorted(Path(folder, described[part]).iterdir())
        assert pictures
        labels = [Path(folder, "labels", path.parent.name, f"{path.stem}.txt") for path in pictures]
        rows = [[np.array(line.split(), float) for line in path.read_text().splitlines()] for path in labels]
        parts[part] = dict(zip(pictures, rows, strict=True))
    return list(described["names"].values()), parts


def snapshot():
    return {path: path.read_bytes() for path in Path("set").rglob("*") if path.is_file()}


def test_pictures_are_clean_and_labels_are_the_boxes(clip):
    results, images = list(framehawk.run(clip, track=True, **SET)), read_clip(clip)[1]
    names, parts = loaded()
    assert names == ["face"]
    assert [[int(path.stem[2:]) for path in part] for part in parts.values()] == [list(range(9)), [10, 11]]
    for path, rows in (parts["train"] | parts["val"]).items():
        index = int(path.stem[2:])
        assert cv2.PSNR(cv2.imread(str(path)), images[index]) > 35
        x, y, width, height = np.array(rows)[:, 1:].T * [[160], [120], [160], [120]]
        boxes = np.column_stack([x - width / 2, y - height / 2, width, height])
        assert boxes == pytest.approx(results[index].detections.xywh, abs=0.01)
    assert "model-labelled" in Path("set/data.yaml").read_text()


def test_it_loads_after_every_frame(clip):
    with pytest.warns(UserWarning, match="too few pictures"):
        list(framehawk.run(clip, frames=1, device="cpu", output="one/data.yaml"))
    for result in framehawk.run(iter(drifting_portraits(8)), **SET):
        _, parts = loaded()
        assert result.frame.index == 0 or not parts["train"].keys() & parts["val"].keys()


def test_covers_square_pixels_several_inputs_and_an_analysis(clip):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    Path("day2").mkdir()
    write_clip("day2/a.mp4", [np.zeros_like(portraits())] * 3, prepare=widen)
    run_all(clip, device="cpu", output="a.hawk")
    run_all(["a.hawk", "day2/a.mp4"], cover="0,0,40,40", cover_style="fill", **SET)
    pictures = {path.stem: cv2.imread(str(path)) for path in Path("set/images").glob("*/*")}
    assert sorted(image.shape[1] for image in pictures.values()) == [160] * 12 + [320] * 3
    assert all(np.ptp(image[:30, :30]) < 4 for image in pictures.values())
    assert Path("set/labels/train/a_000000-2.txt").read_text() == ""


def test_replacing_takes_force_and_removes_only_its_own(clip):
    run_all(clip, **SET)
    Path("set/images/train/mine.jpg").write_bytes(b"mine")
    Path("set/data.yaml").unlink()
    before = snapshot()
    with pytest.raises(OutputError, match="--force"):
        run_all(clip, **SET)
    with pytest.raises(OutputError, match="is an input"):
        run_all("set/images/val", force=True, **SET)
    assert snapshot() == before
    run_all(clip, every=6, force=True, **SET)
    assert {path.as_posix() for path in snapshot() if not path.name.startswith(".")} == {
        "set/data.yaml",
        "set/images/train/mine.jpg",
        *("set/images/train/a_000000.jpg", "set/labels/train/a_000000.txt"),
        *("set/images/val/a_000006.jpg", "set/labels/val/a_000006.txt"),
    }
    Path("set/labels/val/a_000006.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    before = snapshot()
    with pytest.raises(OutputError, match="changed since"):
        run_all(clip, force=True, **SET)
    assert snapshot() == before


def write(detections):
    with open_writer(Path("set/data.yaml"), Context(Project(), stem="a", is_still=True)) as writer:
        for found in detections:
            record = Record("a", 0, 0, (160, 120), (found,), (False,), found, "cpu")
            writer.write(Result(as_frame(portraits()), record))
    return loaded()


def one_object(names=("a",), **more):
    return Detections(np.float32([[20, 10, 120, 110]]), np.float32([1]), np.int32([0]), names, **more)


def test_class_names_stay_text():
    names = ("no", "1", "1e3", "null", "a: b # c", 'q"\\', "two\nlines", "猫🐈", "!!python/none", " x" * 99)
    assert write([one_object(names)] * 2)[0] == list(names)


def test_a_mask_in_pieces_is_one_polygon():
    mask = np.zeros((1, 28, 28), np.float32)
    mask[0, 2:12, 3:20] = mask[0, 18:26, 10:27] = 1
    found = one_object(box_masks=mask)
    [[row]] = write([found, found])[1]["val"].values()
    drawn = cv2.fillPoly(np.zeros((960, 1280), np.uint8), [np.int32(row[1:].reshape(-1, 2) * (1280, 960))], 1)
    drawn, true = drawn[4::8, 4::8] > 0, frame_masks(found, (160, 120))[0]
    assert (drawn & true).sum() / (drawn | true).sum() > 0.95


def test_one_object_without_a_mask_makes_all_labels_boxes():
    masked = one_object(box_masks=np.ones((1, 28, 28), np.float32))
    _, parts = write([masked, masked, one_object(), masked])
    assert [len(row) for part in parts.values() for rows in part.values() for row in rows] == [5] * 4


@pytest.mark.parametrize("seed", range(20))
def test_neighbours_never_straddle_the_parts(seed):
    chance = random.Random(seed)
    count, fps = chance.choice([5, 9, 40, 300, 9000]) + chance.randrange(5), chance.choice([10, 25, 60])
    split, parts = Split(), {}
    for index in range(count):
        for name, origin, part in split.add(Sample(index, index, index / fps)):
            assert parts.get(name) == origin
            parts[name] = part
    order = list(parts.values())
    assert len(order) == count
    assert {"train", "val"} not in map(set, pairwise(order))
    assert 0.13 <= order.count("val") / count <= 0.26
    assert order.count("between") <= max(0.06 * count, 1)
