import json
from pathlib import Path

import cv2
import pytest
from PIL import Image

import framehawk
from clips import drifting_portraits, number_of, numbered, read_clip
from framehawk import Project
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import SourceError, UsageError
from framehawk.playback.opening import open_input
from framehawk.sources.cursor import Cursor

pytestmark = pytest.mark.filterwarnings("ignore:.*has too little contrast")
NUMBERS = [1, 2, 3, 10, 11, 100]


@pytest.fixture(autouse=True)
def frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("frames").mkdir()
    for number in NUMBERS:
        cv2.imwrite(f"frames/f{number}.png", numbered(number))


def seen(source, **options):
    results = framehawk.run(source, device="cpu", **options)
    return [(each.frame.index, each.frame.time, number_of(each.frame.image)) for each in results]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("frames/f%d.png", {}),
        ("frames", {"sequence": True}),
        ("frames/*.png", {"fps": 5}),
        ("frames", {"track": True}),
        ("frames", {"output": "a.hawk"}),
    ],
)
def test_pictures_are_one_input_in_natural_order(source, options):
    rate = options.get("fps", 30)
    assert seen(source, **options) == [(index, index / rate, each) for index, each in enumerate(NUMBERS)]


@pytest.mark.parametrize(
    "options", [{}, {"track": True, "sequence": False}, {"track": True, "output": "out/{stem}.csv"}]
)
def test_otherwise_each_picture_stays_an_input(options):
    assert seen("frames", **options) == [(0, 0, number) for number in NUMBERS]


def test_a_choice_is_told_and_a_video_is_written(capsys):
    assert main(["frames", "--device", "cpu", "--every", "2", "--no-overlay", "-o", "a.mp4"]) == 0
    assert "taken as one sequence" in capsys.readouterr().err
    assert list(map(number_of, read_clip("a.mp4")[1])) == NUMBERS[::2]


def test_the_way_is_named():
    cv2.imwrite("frames/other.png", numbered(0))
    for options in ({"every": 2}, {"output": "a.mp4"}):
        with pytest.raises(UsageError, match="--sequence"):
            seen("frames", **options)
    with pytest.raises(UsageError, match="--fps has no effect"):
        seen("frames/f1.png", fps=5)
    with pytest.raises(SourceError, match="no picture"):
        seen("frames/g%04d.png")


def test_damage_sizes_and_orientation():
    Path("frames/f2.png").write_bytes(b"broken")
    Path("frames/f11.png").write_bytes(b"")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(numbered(3, (128, 96))).rotate(90, expand=True).save("frames/f3.png", exif=exif)
    with pytest.warns(UserWarning, match="frame [14] is left out"):
        frames = seen("frames", fps=1)
    assert frames == [(0, 0, 1), (2, 2, 3), (3, 3, 10), (5, 5, 100)]


def test_tracks_go_on_and_an_analysis_finds_its_pictures():
    for number, image in zip(NUMBERS, drifting_portraits(6), strict=True):
        cv2.imwrite(f"frames/f{number}.png", image)
    outputs = ["{stem}.hawk", "{stem}.json"]
    [summary] = run_all("frames", device="cpu", fps=5, track=True, output=outputs)
    assert (summary.detections, summary.counts.tracks) == (12, 2)
    assert run_all("frames", device="cpu", fps=5, track=True, output=outputs, resume=True)[0].skipped
    run_all("frames.hawk", output=["again.json", "a.mp4"])
    coco = json.loads(Path("again.json").read_text())
    assert coco == json.loads(Path("frames.json").read_text())
    assert Path(coco["images"][3]["file_name"]) == Path("frames/f10.png")
    assert read_clip("a.mp4")[0] == pytest.approx([index / 5 for index in range(6)])
    Path("frames/f2.png").unlink()
    with pytest.raises(SourceError, match="has changed"):
        seen("frames.hawk")


def test_the_player_seeks_in_them():
    with open_input(Project.of("frames")).source as source:
        cursor = Cursor(source)
        assert [number_of(cursor.at(index).image) for index in (4, 0, 5)] == [11, 1, 100]
        assert cursor.at(6) is None
