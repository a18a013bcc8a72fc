import cv2
import numpy as np
import pytest

import framehawk
from clips import drifting_portraits, portraits, write_clip
from framehawk.bundled import bundled
from framehawk.errors import ModelError, OutputError, SourceError, UsageError

pytestmark = [pytest.mark.filterwarnings("error::UserWarning"), pytest.mark.usefixtures("no_thread_is_left")]


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "faces.mp4", drifting_portraits(24))


@pytest.mark.skipif(not hasattr(cv2, "VideoCapture"), reason="this OpenCV cannot read videos")
def test_grey_opencv_gives_a_videocapture_scripts_boxes(clip, device):
    classifier = cv2.CascadeClassifier(
        str(next(bundled("cascades").rglob("haarcascade_frontalface_default.xml")))
    )
    capture, expected = cv2.VideoCapture(str(clip)), []
    while (read := capture.read())[0]:
        boxes = classifier.detectMultiScale(cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY), 1.1, 4)
        expected.append(sorted(np.reshape(boxes, (-1, 4)).tolist()))
    assert all(expected)
    assert [
        sorted(each.detections.xywh.tolist()) for each in framehawk.run(clip, grey="opencv", device=device)
    ] == expected


def test_start_end_and_frames(clip):
    assert [each.frame.index for each in framehawk.run(clip, start=0.2, end="0:00.4")] == [5, 6, 7, 8, 9]
    assert [each.frame.time for each in framehawk.run(clip, start=0.4, frames=2)] == [0.4, 0.44]
    with pytest.raises(SourceError, match=r"no frame from 1:00\.00 on"):
        list(framehawk.run(clip, start=60))


def test_mistakes_are_raised_by_the_call_itself(clip):
    for error, options in (
        (UsageError, {"scael": 2}),
        (UsageError, {"jobs": 2}),
        (ModelError, {"cascade": "missing.xml"}),
        (OutputError, {"output": clip, "force": True}),
    ):
        with pytest.raises(error):
            framehawk.run(clip, **options)
    with pytest.raises(UsageError, match="not one image"):
        framehawk.run(portraits())


def test_a_bad_input_is_raised_after_the_others(clip, tmp_path):
    sources = []
    with pytest.raises(SourceError, match=r"missing\.avi"):
        sources.extend(each.frame.source for each in framehawk.run([tmp_path / "missing.avi", clip]))
    assert sources == [str(clip)] * 24


def test_twelve_bits_in_sixteen_are_never_a_silent_empty_result(tmp_path, device):
    cv2.imwrite(tmp_path / "deep.png", cv2.cvtColor(portraits(), cv2.COLOR_BGR2GRAY).astype(np.uint16) * 16)
    with pytest.warns(UserWarning, match="--normalize"):
        list(framehawk.run(tmp_path / "deep.png", device=device))
    assert next(framehawk.run(tmp_path / "deep.png", device=device, normalize="stretch")).detections
