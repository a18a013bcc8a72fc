"""Covers, lines and zones stay on the same part of the scene."""

import cv2
import numpy as np
import pytest

import framehawk
from clips import portraits, write_clip

FILL = 96


@pytest.fixture
def joined(tmp_path):
    """Two faces go down a pixel in every frame. From frame 12 on, the picture is twice as large."""
    images = [cv2.copyMakeBorder(portraits(), n, 24 - n, 0, 0, cv2.BORDER_REPLICATE) for n in range(24)]
    images[12:] = [cv2.resize(image, None, fx=2, fy=2) for image in images[12:]]
    parts = [
        write_clip(
            tmp_path / "part.ts",
            images[first : first + 12],
            muxing={"mpegts_flags": "initial_discontinuity"},
            times=[n / 25 for n in range(first, first + 12)],
        ).read_bytes()
        for first in (0, 12)
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    return tmp_path / "joined.ts"


@pytest.mark.parametrize("start", [0, 0.6])
def test_a_cover_follows_the_scene(joined, start):
    *_, last = framehawk.run(joined, cover="100,20,50,30", cover_style="fill", start=start, device="cpu")
    assert last.record.covers.tolist() == [[200, 40, 300, 100]]
    assert (last.frame.image[40:100, 200:300] == FILL).all()


def test_tracks_and_counts_carry_on(joined, tmp_path):
    zone, picture = "0,0,160,0,160,140,0,140", tmp_path / "{frame}.png"
    results = list(framehawk.run(joined, line="0,130,160,130", zone=zone, output=picture, device="cpu"))
    before, last = results[11], results[-1]
    assert sorted(last.detections.tracker_id) == sorted(before.detections.tracker_id) == [1, 2]
    assert (last.counts.zones[0].occupancy, last.counts.zones[0].visits) == (2, 2)
    assert cv2.imread(tmp_path / "000023.png")[260, 300].tolist() == [0, 215, 255]


def test_a_face_that_is_missed_at_the_change_stays_covered(joined):
    results = list(framehawk.run(joined, anonymize=True, detector="cascade", max_size=48, device="cpu"))
    before, after = results[11:13]
    assert before.detections
    for box in before.detections.xyxy * 2:
        assert np.any(
            (after.record.covers[:, :2] <= box[:2]).all(1) & (after.record.covers[:, 2:] >= box[2:]).all(1)
        )
