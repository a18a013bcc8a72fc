"""The `opencv-cuda` device. Its boxes are OpenCV's own, so they are only near the CPU's."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from footage import FACES, as_frame, bgr_frame, process
from framehawk.engine.engine import Engine
from framehawk.errors import DeviceError

pytestmark = pytest.mark.opencv_cuda

KINDS = ["haarcascade_frontalface_default", "lbpcascade_frontalface"]


def detect(device, image, **options):
    result = process(Engine(device), as_frame(image), keep_seen=True, **options)
    assert result.device == device
    return result


def assert_near(found, expected):
    assert len(expected) > 0
    for box in expected.xyxy:
        assert np.abs(found.xyxy - box).max(axis=1).min() < 0.25 * (box[2] - box[0])


@pytest.mark.parametrize("cascade", KINDS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": 0.7},
        {"rotate": 90},
        {"largest": True},
        {"min_size": 160},
        {"max_size": 150},
        {"normalize": "equalize"},
    ],
)
def test_finds_the_faces_that_the_cpu_finds(cascade, options):
    image = np.rot90(bgr_frame(FACES), -1).copy() if "rotate" in options else bgr_frame(FACES)
    theirs, ours = (
        detect(device, image, cascade=cascade, min_neighbors=2, **options).detections
        for device in ("opencv-cuda", "cpu")
    )
    assert_near(theirs, ours[ours.confidence >= 8])
    assert np.isnan(theirs.confidence).all() == ("lbp" in cascade)
    assert len(theirs) == 1 or "largest" not in options
    assert (
        options.get("min_size", 0)
        <= theirs.xywh[:, 2].min()
        <= theirs.xywh[:, 2].max()
        <= options.get("max_size", 480)
    )


def test_a_band_without_a_whole_scale():
    small = cv2.resize(bgr_frame(FACES), None, fx=0.27, fy=0.27, interpolation=cv2.INTER_AREA)
    theirs, ours = (
        detect(device, small, min_size=30, max_size=34).detections for device in ("opencv-cuda", "cpu")
    )
    assert_near(theirs, ours)


def test_without_the_filter_more_than_a_hundred_hits_come_back():
    crowd = np.tile(cv2.resize(bgr_frame(FACES), (256, 192), interpolation=cv2.INTER_AREA), (4, 4, 1))
    assert len(detect("opencv-cuda", crowd, filter=False).detections) > 100


@pytest.mark.parametrize("cascade", KINDS)
@pytest.mark.parametrize("shape", [(1, 1), (24, 24), (100, 100)])
def test_tiny_and_black_frames(cascade, shape):
    assert len(detect("opencv-cuda", np.zeros(shape, np.uint8), cascade=cascade).detections) == 0


def test_its_rotation_is_ours():
    theirs, ours = (
        detect(device, bgr_frame(FACES), rotate=33, grey="opencv").seen.pixels
        for device in ("opencv-cuda", "cpu")
    )
    assert np.abs(theirs.astype(int) - ours).mean() < 0.5


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"cascade": "haarcascade_frontalface_alt2"}, "trees"),
        ({"cascade": "haarcascade_smile"}, "tilted"),
        ({"cascade": KINDS[1], "filter": False}, "without the filter"),
        ({"normalize": "stretch"}, "--normalize stretch"),
        ({"resize": "corners"}, "--resize corners"),
        ({"blur": 15}, "--blur 15"),
    ],
)
def test_what_it_cannot_honour_is_refused(options, reason):
    with pytest.raises(DeviceError, match=reason):
        detect("opencv-cuda", bgr_frame(FACES), **options)


def test_it_needs_no_cupy():
    script = (
        "import sys; sys.modules['cupy'] = None; import framehawk;"
        "print(len(next(iter(framehawk.run(sys.argv[1], device='opencv-cuda'))).detections))"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script, FACES])) >= 2
