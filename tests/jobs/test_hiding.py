import shutil
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import pytest

import framehawk
from clips import portraits, read_clip, write_clip
from footage import FACES, PEDESTRIANS, bgr_frame
from framehawk.analysis.covers.planner import CROWDED
from framehawk.batch import run_all
from framehawk.bundled import bundled
from framehawk.cli.report import summary_lines
from framehawk.detectors.neural.detail import OVERLAP, spread
from framehawk.errors import ModelUnavailableError
from framehawk.render.covers import FILL_GREY
from model_shelf import empty_machine

FACE_CENTRES = [(180, 120), (465, 180)]  # in the demo's first frame


def is_covered(result, x, y, reach):
    hidden = np.zeros(result.record.size_wh[::-1], bool)
    for left, top, right, bottom in result.record.covers:
        hidden[top:bottom, left:right] = True
    return hidden[max(y - reach, 0) : y + reach, x - reach : x + reach].all()


def test_tilted_faces_that_the_cascade_misses_are_covered_in_what_is_written(tmp_path, device):
    turn = cv2.getRotationMatrix2D((320, 200), 30, 0.8)
    tilted = cv2.warpAffine(bgr_frame(FACES), turn, (640, 480), borderValue=(200, 200, 200))
    centres = cv2.transform(np.float32([FACE_CENTRES]), turn)[0].astype(int)
    clip = write_clip(tmp_path / "in.mp4", [tilted])
    by_cascade = next(framehawk.run(clip, anonymize=True, detector="cascade", device=device))
    assert not all(is_covered(by_cascade, *centre, 35) for centre in centres)

    options = {"output": tmp_path / "out.mp4", "overlay": False, "cover_style": "fill"}
    results = list(framehawk.run(clip, anonymize=True, device=device, **options))
    assert all(each.detections.confidence.min(initial=1) >= 0.7 for each in results)
    for result, written in zip(results, read_clip(tmp_path / "out.mp4")[1], strict=True):
        for x, y in centres:
            assert is_covered(result, x, y, 35)
            assert np.ptp(written[y - 30 : y + 30, x - 30 : x + 30]) < 8


def test_a_crowd_beyond_the_cap_hides_the_whole_picture_and_is_reported(device):
    [result] = framehawk.run(FACES, frames=1, anonymize=True, max_detections=1, device=device)
    assert [0, 0, 640, 480] in result.record.covers.tolist()
    assert result.record.doubt == CROWDED.reason


@pytest.mark.parametrize("options", [{"detector": "hog"}, {"detector": "maskrcnn"}])
def test_every_detector_tracks_and_writes(tmp_path, device, options):
    clip = FACES.with_name("pedestrians.avi")
    results = list(
        framehawk.run(clip, frames=3, track=True, output=tmp_path / "a.txt", device=device, **options)
    )
    rows = np.loadtxt(tmp_path / "a.txt", delimiter=",")
    assert len(set(rows[:, 1])) == results[-1].counts.tracks < len(rows)


@pytest.mark.parametrize(
    "options",
    [{"confidence": 0.99}, {"rotate": 180}, {"scale": 0.05, "blur": 9}, {"scale": 0.05, "model": "person"}],
)
def test_no_option_uncovers_what_the_default_covers(options):
    changed = next(framehawk.run(PEDESTRIANS, frames=1, anonymize=True, **options))
    people = framehawk.Detector(model="person")(bgr_frame(PEDESTRIANS)).xyxy.astype(int)
    assert len(people) >= 3
    assert all(is_covered(changed, (left + right) // 2, top + 10, 8) for left, top, right, _ in people)


def test_faces_too_are_sought_in_the_frame_as_it_was_filmed():
    faces = next(framehawk.run(FACES, frames=1)).detections.xyxy.tolist()
    found = next(framehawk.run(FACES, frames=1, anonymize=True, scale=0.1)).record.found
    assert faces
    assert faces in [each.xyxy.tolist() for each in found]


def test_a_confidence_that_equals_the_default_is_still_given():
    def weakest(**given):
        project = framehawk.Project.of(anonymize=True, detector="maskrcnn", **given)
        return min(each.search.least_score for each in project.passes)

    assert weakest() < weakest(confidence=0.7) == 0.7


@pytest.fixture
def no_models(tmp_path, monkeypatch):
    empty_machine(monkeypatch, tmp_path)


@pytest.mark.parametrize(
    ("hide", "file"), [("faces", "yunet_n_dynamic.onnx"), ("people,plates", "y5fu_640x")]
)
def test_without_a_fitting_network_nothing_weaker_is_used(no_models, tmp_path, hide, file):
    with pytest.raises(ModelUnavailableError, match=f"nothing weaker.*Download {file}.*--model"):
        list(framehawk.run(FACES, hide=hide, offline=True, output=tmp_path / "out.mp4"))
    assert not (tmp_path / "out.mp4").exists()


def test_the_bundled_models_cover_small_people_in_a_large_frame(no_models, caplog):
    street = cv2.resize(bgr_frame(PEDESTRIANS), None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    people = 0.75 * framehawk.Detector(model="person")(bgr_frame(PEDESTRIANS)).xyxy
    frame = np.full((600, 3840, 3), 120, np.uint8)
    left = 1920 - round(people[0, 0]) - 10  # one of them stands where two windows meet
    frame[: len(street), left : left + street.shape[1]] = street
    [result] = framehawk.run([frame], anonymize=True, offline=True, cover_style="fill")
    assert "Going on without yunet and yolox-nano" in caplog.text
    assert len(people) >= 3
    assert min(people[:, 3] - people[:, 1]) < 65
    for x1, y1, x2, y2 in np.add(people, (left, 0, left, 0)):
        spine = result.frame.image[round(y1) + 2 : round(y1 + 0.6 * (y2 - y1)), round((x1 + x2) / 2)]
        assert (spine == FILL_GREY).all()


@pytest.mark.parametrize("length", [1, 640, 641, 1920, 3841, 8000])
def test_the_windows_of_a_frame_overlap_and_reach_its_end(length):
    window, starts = spread(length, 640)
    assert window <= 640
    assert (starts[0], starts[-1] + window) == (0, length)
    assert all(np.diff(starts) <= window - OVERLAP)


@pytest.fixture
def portraits_hidden(tmp_path, monkeypatch):
    """`--hide` of a class that needs no download: a cascade's, whose file gives it its name."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(bundled("cascades") / "haarcascade_frontalface_default.xml", "mug.xml")
    write_clip("in.mp4", [portraits()] * 12, beep_at=0.1)
    return {"cascade": "mug.xml", "hide": "mugs", "cover_style": "fill"}


def is_bare(image):
    return any(
        image[y // 4 - 6 : y // 4 + 6, x // 4 - 6 : x // 4 + 6].std(axis=(0, 1)).max() > 8
        for x, y in FACE_CENTRES
    )


@pytest.mark.filterwarnings("ignore:--skip-still spared no frame")
@pytest.mark.parametrize("source", ["in.mp4", "plain.hawk"])
@pytest.mark.parametrize("narrowing", [{"skip_still": True}, {"every": 3}])
def test_every_picture_that_leaves_is_covered(portraits_hidden, source, narrowing):
    list(framehawk.run("in.mp4", detector="hog", output="plain.hawk"))
    outputs = {"output": ["out.mp4", "set/data.yaml", "one/{frame}.png"], "clips": "clips"}
    results = list(framehawk.run(source, **outputs, **portraits_hidden, **narrowing))
    assert is_bare(portraits())
    assert not any(result.record.is_spared or is_bare(result.frame.image) for result in results)
    videos = [read_clip(path)[1] for path in ("out.mp4", *Path("clips").glob("*.mp4"))]
    pictures = [cv2.imread(path) for path in (*Path("set/images").rglob("*.*g"), *Path("one").glob("*.png"))]
    assert (len(videos), len(pictures)) == (2, 2 * len(results))
    assert not any(map(is_bare, chain(pictures, *videos)))


def test_marks_and_sound_stay_out_unless_asked_for(portraits_hidden):
    def run(**options):
        [summary] = run_all(
            "in.mp4", output=["a.mkv", "{frame}.png"], frames=1, force=True, **portraits_hidden, **options
        )
        return "\n".join(summary_lines(summary)), cv2.imread(next(Path().glob("*.png")))

    covered = next(framehawk.run("in.mp4", frames=1, **portraits_hidden)).frame.image
    words, picture = run()
    assert np.array_equal(picture, covered)
    assert "hidden: mugs\n  sound: left out" in words
    words, picture = run(overlay=True, audio=True)
    assert not np.array_equal(picture, covered)
    assert "sound" not in words


def test_an_analysis_keeps_its_cuts(portraits_hidden):
    street = cv2.resize(bgr_frame(PEDESTRIANS), (160, 120))
    write_clip("cut.mp4", [portraits()] * 4 + [street] * 4)
    for source, options in (("cut.mp4", {"output": "a.hawk", **portraits_hidden}), ("a.hawk", {})):
        assert [len(each.record.covers) for each in framehawk.run(source, **options)] == [2] * 4 + [0] * 4


def test_an_analysis_that_searched_less_is_completed_for_pictures_only(portraits_hidden):
    options = {"anonymize": True, "model": "person", "frames": 1}
    list(
        framehawk.run(
            replace(framehawk.Project.of("in.mp4", output="a.hawk", **options), searches_further=False)
        )
    )
    recalled = [run_all("a.hawk", output=name)[0].recalled for name in ("a.csv", "a.png")]
    assert recalled == [1, 0]
