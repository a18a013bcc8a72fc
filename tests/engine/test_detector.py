"""`framehawk.Detector`, `Tracker` and `run` on a caller's own arrays."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import framehawk
from clips import drifting_portraits, portraits, read_clip
from footage import FACES, PEDESTRIANS, bgr_frame
from framehawk.bundled import bundled
from framehawk.errors import ModelError, UsageError

KINDS = {
    "cascade": {},
    "hog": {"detector": "hog"},
    "maskrcnn": {"model": "person", "precision": "fp32", "input_size": 256, "confidence": 0.3},
}


def boxes(found):
    return found.xyxy.tolist(), found.confidence.tolist(), found.labels


def mixed_images():
    street, faces = bgr_frame(PEDESTRIANS), bgr_frame(FACES)
    grey = cv2.cvtColor(faces, cv2.COLOR_BGR2GRAY)
    return [
        street,
        faces,
        street[40:, 101:],
        grey,
        cv2.cvtColor(street, cv2.COLOR_BGR2BGRA),
        faces[:, ::-1],
        faces[:9, :7],
    ]


def test_a_cascade_gives_opencvs_boxes(device):
    rival = cv2.CascadeClassifier(str(bundled("cascades") / "haarcascade_eye.xml"))
    expected = rival.detectMultiScale(cv2.cvtColor(bgr_frame(FACES), cv2.COLOR_BGR2GRAY), 1.2, 6)
    detector = framehawk.Detector(cascade="haarcascade_eye", scale_factor=1.2, min_neighbors=6, device=device)
    assert sorted(detector(bgr_frame(FACES)).xywh.tolist()) == sorted(expected.tolist()) != []
    assert (detector.device, detector.class_names) == (device, ("eye",))


@pytest.mark.parametrize("kind", KINDS)
def test_singly_in_a_batch_of_mixed_sizes_and_through_run(device, kind):
    detector, images = framehawk.Detector(device=device, **KINDS[kind]), mixed_images()
    singly = [detector(image) for image in images]
    assert sum(map(len, singly)) > 3
    through_run = [each.detections for each in framehawk.run(images, device=device, **KINDS[kind])]
    for others in detector.batch(images), detector.batch(iter(images)), through_run:
        for one, other in zip(singly, others, strict=True):
            assert other.xyxy == pytest.approx(one.xyxy, abs=0.5 if kind == "maskrcnn" else 0)
    assert detector.batch([]) == []


@pytest.mark.gpu
@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("options", [*KINDS.values(), {"normalize": "stretch", "scale": 0.7, "rotate": 5}])
def test_cupy_arrays_give_what_numpy_arrays_do(device, options):
    import cupy

    detector, images = framehawk.Detector(device=device, **options), mixed_images()
    expected = [boxes(detector(image)) for image in images]
    with cupy.cuda.Stream(non_blocking=True):
        on_card = [cupy.asarray(np.ascontiguousarray(image[::-1]))[::-1] for image in images]
        assert [boxes(detector(image)) for image in on_card] == expected
        assert list(map(boxes, detector.batch(on_card))) == list(map(boxes, detector.batch(images)))
        results = list(framehawk.run(iter(on_card), device=device, **options))
    assert [boxes(each.detections) for each in results] == expected
    assert np.array_equal(results[1].frame.image, images[1])


def test_a_buffer_that_is_filled_again_and_threads_that_take_turns(device):
    detector, frames = framehawk.Detector(device=device), drifting_portraits(8)
    expected = [boxes(detector(frame)) for frame in frames]
    assert expected[0] != expected[7]
    buffer, threads = np.empty_like(frames[0]), set()

    def refilled():
        for frame in frames:
            buffer[:] = frame
            threads.add(threading.current_thread())
            yield buffer

    assert [boxes(detector(image)) for image in refilled()] == expected
    assert list(map(boxes, detector.batch(refilled()))) == expected
    results = list(framehawk.run(refilled(), device=device))
    assert [boxes(each.detections) for each in results] == expected
    assert np.array_equal([each.frame.image for each in results], frames)
    assert threads == {threading.current_thread()}
    with ThreadPoolExecutor(4) as pool:
        assert list(map(boxes, pool.map(detector, frames * 3))) == expected * 3


def test_two_models_take_turns_without_loading_again(monkeypatch):
    from framehawk.engine import models
    from framehawk.engine.engine import Engine
    from framehawk.frame import ArrayPicture, Frame

    loaded, create = [], models.create_model
    monkeypatch.setattr(models, "create_model", lambda *given: loaded.append(given) or create(*given))
    engine, frame = Engine("cpu"), Frame("", 0, 0, ArrayPicture(portraits()))
    for name in ["haarcascade_eye", "lbpcascade_frontalface"] * 3:
        engine.process([frame], framehawk.Project.of(cascade=name).passes)
    assert len(loaded) == 2


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (lambda: portraits() / 255, "astype"),
        (lambda: portraits().astype(np.int64), "not one of int64"),
        (lambda: portraits().transpose(2, 0, 1), "transpose"),
        (lambda: portraits()[..., :2], "shape"),
        (lambda: portraits()[:0], "shape"),
        (lambda: portraits()[None], "Detector.batch"),
        (lambda: Image.fromarray(portraits()), "numpy.asarray"),
        (lambda: None, "imread"),
        (lambda: (True, portraits()), "second part"),
    ],
)
def test_a_wrong_image_is_told_what_to_pass(make, advice):
    detector = framehawk.Detector(device="cpu")
    for use in detector, lambda image: detector.batch([image]), lambda image: framehawk.run([image]):
        with pytest.raises(UsageError, match=f"array of uint8.*{advice}"):
            use(make())


@pytest.mark.skipif(not hasattr(cv2, "VideoCapture"), reason="this OpenCV cannot read videos")
def test_a_videocapture_is_told_what_to_pass():
    detector, capture = framehawk.Detector(device="cpu"), cv2.VideoCapture(str(FACES))
    for use in detector, detector.batch, framehawk.run:
        with pytest.raises(UsageError, match=r"VideoCapture.*read\(\)"):
            use(capture)


def test_mistakes_in_the_keywords_are_raised_at_once():
    for options, error, words in (
        ({"track": True}, UsageError, "Tracker"),
        ({"anonymize": True}, UsageError, "framehawk.run"),
        ({"confidence": 0.5}, UsageError, "no effect"),
        ({"scael": 2}, UsageError, "did you mean 'scale'"),
        ({"cascade": "missing.xml"}, ModelError, "missing.xml"),
    ):
        with pytest.raises(error, match=words):
            framehawk.Detector(**options)
    with pytest.raises(UsageError, match=r"\[image\]"):
        framehawk.Detector().batch(portraits())


def test_arrays_have_times_spans_and_outputs(tmp_path):
    frames = np.stack(drifting_portraits(10))
    results = list(framehawk.run(frames, fps=5, start=0.4, track=True, output=tmp_path / "a.mp4"))
    assert [(each.frame.index, each.frame.time) for each in results] == [(n, n / 5) for n in range(2, 10)]
    assert results[-1].counts.tracks == 2
    assert np.diff(read_clip(tmp_path / "a.mp4")[0]) == pytest.approx([0.2] * 7)


def test_a_tracker_follows_the_objects_of_a_run():
    """A run also has ids for their first sightings, so it numbers them in another order."""
    detector, tracker, pairs = framehawk.Detector(detector="hog"), framehawk.Tracker(), set()
    for result in framehawk.run(PEDESTRIANS, detector="hog", grey="opencv", track=True, frames=15):
        found = detector(result.frame.image)
        ids = tracker.update(found, time=result.frame.time).tracker_id
        pairs.update(pair for pair in zip(ids, result.detections.tracker_id, strict=True) if min(pair) > 0)
        assert found.tracker_id is None
    own, runs = map(sorted, zip(*pairs, strict=True))
    assert own == runs == list(range(1, result.counts.tracks + 1)) != [1]
    with pytest.raises(UsageError, match="new Tracker"):
        tracker.update(found, time=0)


def test_a_tracker_follows_another_detectors_boxes():
    tracker = framehawk.Tracker()
    for step in range(5):
        xyxy = np.array([[0, 0, 40, 40], [200, 0, 240, 40]])[:: (-1) ** step] + 3.0 * step
        found = tracker.update(framehawk.Detections(xyxy, np.array([0.9, 0.9]), np.array([0, 0]), ("car",)))
        assert found.tracker_id[xyxy[:, 0].argsort()].tolist() == [1, 2]
    with pytest.raises(UsageError, match=r"framehawk\.Detections"):
        tracker.update(xyxy)


def test_the_manuals_hand_over_to_supervision(monkeypatch):
    sv = pytest.importorskip("supervision")
    monkeypatch.chdir(root := Path(__file__).parents[2])
    examples = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.S)
    names = {}
    exec(next(each for each in examples if "import supervision" in each), names)
    ours, theirs = names["found"], names["detections"]
    assert isinstance(theirs, sv.Detections)
    assert len(theirs) == len(ours) > 2
    assert theirs.box_area == pytest.approx(ours.areas)
    assert (theirs.tracker_id.tolist(), list(theirs["class_name"])) == (ours.tracker_id.tolist(), ours.labels)
    assert np.abs(sv.mask_to_xyxy(theirs.mask) - ours.xyxy).mean() < 6
    assert (names["marked"] != names["image"]).any()
