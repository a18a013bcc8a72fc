"""Cascade boxes against `cv2.CascadeClassifier`, which they must equal exactly."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import framehawk
from cascade_files import random_cascade, stock_file
from footage import FACES, PEDESTRIANS, as_frame, bgr_frame, grey_frame, process
from framehawk.engine.engine import Engine
from framehawk.errors import ModelError, UsageError
from framehawk.project.specs.cascade import stock_cascades

FACE = "haarcascade_frontalface_default"


def scene():
    """Faces, people and clutter, at an odd size."""
    return np.hstack([grey_frame(FACES, 0, (241, 181)), grey_frame(PEDESTRIANS, 50)[345:526, 140:300]])


def face(size):
    """A picture in which the cascade sees a face of about `size` pixels."""
    return cv2.resize(
        grey_frame(FACES)[25:215, 75:265], None, fx=size / 118, fy=size / 118, interpolation=cv2.INTER_AREA
    )


def on_ground(size_wh, *placed):
    ground = np.full(size_wh[::-1], 110, np.uint8)
    for picture, x, y in placed:
        ground[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return ground


def rows(boxes, neighbours=None):
    return sorted(
        map(tuple, np.column_stack([boxes, *([] if neighbours is None else [neighbours])]).tolist())
    )


def assert_same(ours, theirs, image, *arguments, **keywords):
    expected = theirs.detectMultiScale2(image, *arguments, **keywords)
    assert rows(*ours.detectMultiScale2(image, *arguments, **keywords)) == rows(*expected)
    return len(expected[0])


def both(path, device):
    return framehawk.CascadeClassifier(path, device), cv2.CascadeClassifier(str(path))


@pytest.mark.parametrize("name", stock_cascades())
def test_every_stock_cascade(device, name, tmp_path):
    pair = both(stock_file(name), device)
    assert_same(*pair, scene(), 1.1, 0)
    assert_same(*pair, scene(), 1.25, 2)
    # Most find nothing in one scene, so also compare what passes their first stages.
    assert assert_same(*both(stock_file(name, tmp_path, stages=3), device), scene(), 1.3, 0) > 0


@pytest.mark.parametrize("seed", range(24))
def test_random_cascades_sizes_and_limits(device, seed, tmp_path):
    rng = np.random.default_rng(seed)
    window = rng.integers(3, 48, 2) if seed % 8 < 6 else rng.integers(90, 170, 2)
    pair = both(
        random_cascade(tmp_path, rng, window, lbp=seed % 3 == 0, trees=seed % 2, tilted=seed % 3 == 1), device
    )
    found = 0
    for _ in range(3):
        image = grey_frame(PEDESTRIANS, 50, tuple(map(int, window + rng.integers(0, 220, 2))))
        low = tuple(map(int, window * rng.uniform(0, 2.5)))
        high = tuple(map(int, np.multiply(low, rng.choice([0, 1, 1.7]))))
        found += assert_same(*pair, image, rng.uniform(1.1, 2.2), int(rng.integers(0, 3)), 0, low, high)
        found += assert_same(*pair, image, 1.5, 0)
    assert found > 0


def test_sums_of_squares_beyond_31_bits(device, tmp_path):
    rng = np.random.default_rng(4)
    path = random_cascade(tmp_path, rng, (250, 240), lbp=False, trees=False, tilted=False)
    assert assert_same(*both(path, device), 255 - grey_frame(PEDESTRIANS, 50, (340, 320)) // 3, 1.05, 0) > 0


def test_a_grid_of_150_faces_and_noise_come_back_whole(device, tmp_path):
    assert assert_same(*both(stock_file(FACE), device), np.tile(face(30), (10, 15)), 1.1, 3) >= 150
    noise = np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)
    assert assert_same(*both(stock_file(FACE, tmp_path, stages=1), device), noise, 1.1, 0) > 20_000


def test_one_classifier_on_changing_sizes_and_layouts(device):
    pair = both(stock_file(FACE), device)
    for size in [(320, 240), (960, 540), (321, 241), (320, 240), (320, 240), (320, 240)]:
        assert assert_same(*pair, grey_frame(FACES, size[0] % 7, size), 1.3, 0) >= 2
    colour = cv2.resize(bgr_frame(FACES), (320, 240))
    for image in (
        colour,
        colour[10:200, 20:300],
        colour[:, ::-1],
        cv2.cvtColor(colour, cv2.COLOR_BGR2BGRA),
        colour[..., 1],
    ):
        assert assert_same(*pair, image, scaleFactor=1.3, minSize=(30, 30)) >= 1


@pytest.mark.parametrize("shape", [(1, 1), (23, 200), (200, 23), (24, 24), (90, 120), (0, 0)])
def test_tiny_and_black_frames_have_no_detections(device, shape):
    assert framehawk.CascadeClassifier(FACE, device).detectMultiScale(np.zeros(shape, np.uint8), 1.1, 0) == ()


def test_two_classifiers_on_several_threads(device):
    pairs = [both(stock_file(name), device) for name in (FACE, "lbpcascade_frontalface")]
    images = [grey_frame(FACES, 0, size) for size in ((200, 150), (160, 120))]
    jobs = [
        (ours, image, rows(theirs.detectMultiScale(image, 1.2, 0)))
        for ours, theirs in pairs
        for image in images
    ]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda job: rows(job[0].detectMultiScale(job[1], 1.2, 0)) == job[2], jobs * 4))


def test_loading_later_and_bad_arguments():
    classifier = framehawk.CascadeClassifier(device="cpu")
    assert classifier.empty()
    with pytest.raises(ModelError, match="No cascade"):
        classifier.detectMultiScale(scene())
    assert classifier.load(FACE + ".xml")
    assert not classifier.empty()
    assert classifier.getOriginalWindowSize() == (24, 24)
    with pytest.raises(UsageError, match="not NoneType"):
        classifier.detectMultiScale(None)
    with pytest.raises(UsageError, match="scaleFactor"):
        classifier.detectMultiScale(scene(), 1.0)
    with pytest.raises(UsageError, match="levels"):
        classifier.detectMultiScale(scene(), 1.0000001)


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({}, [40, 160]),
        ({"min_size": 100}, [160]),
        ({"max_size": 80}, [40]),
        ({"max_size": 80, "scale": 0.8}, [40]),
        ({"min_size": 150, "max_size": 150, "min_neighbors": 1}, [150]),
        ({"largest": True}, [160]),
    ],
)
def test_size_limits_are_in_source_pixels(device, options, sizes):
    image = on_ground((360, 270), (face(40), 5, 100), (face(160), 90, 5))
    found = framehawk.Detector(device=device, **options)(image)
    assert sorted(found.xywh[:, 2]) == pytest.approx(sizes, rel=0.15)
    assert set(found.labels) == {"face"}


def test_impossible_size_limits_are_errors():
    with pytest.raises(UsageError, match="larger than --max-size"):
        framehawk.Detector(device="cpu", min_size=100, max_size=80)
    with pytest.raises(UsageError, match=r"--scale 1\.5"):
        framehawk.Detector(device="cpu", max_size=16)(scene())


def test_a_small_face_is_found_once_at_every_orientation(device):
    detect = framehawk.Detector(device=device, angles="0:360:15", min_size=30, max_size=34)
    upright = on_ground((100, 80), (face(32), 32, 14))
    [box] = framehawk.Detector(device=device, min_size=30, max_size=34)(upright).xyxy
    for angle in range(0, 360, 11):
        matrix = cv2.getRotationMatrix2D((49.5, 39.5), -angle, 1)
        found = detect(cv2.warpAffine(upright, matrix, (100, 80), borderValue=110))
        assert len(found) == 1
        assert abs((found.angle[0] - angle + 180) % 360 - 180) <= 15
        assert found.polygon[0].mean(axis=0) == pytest.approx(matrix @ [*(box[:2] + box[2:]) / 2, 1], abs=4)


def test_dim_footage_is_reported_and_normalize_recovers_it(device):
    engine = Engine(device)
    image = grey_frame(FACES, 0, (240, 180))
    assert not process(engine, as_frame(image)).record.too_flat
    for dim in (image // 10 + 20, image.astype(np.uint16) << 4):
        assert process(engine, as_frame(dim)).record.too_flat
        for method in ("stretch", "equalize"):
            assert len(process(engine, as_frame(dim), normalize=method).detections) == 2
