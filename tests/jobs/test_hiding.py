import cv2
import numpy as np
import pytest

import framehawk
from clips import read_clip, write_clip
from footage import FACES, bgr_frame
from framehawk.analysis.covers.planner import CROWDED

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
    clip = FACES.with_name("pedestrians.avi")
    usual, changed = (next(framehawk.run(clip, frames=1, anonymize=True, **each)) for each in ({}, options))
    people = usual.detections.xyxy.astype(int)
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
