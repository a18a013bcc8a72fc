"""Preprocessing against OpenCV, and `gpu` against `cpu`."""

import av
import cv2
import numpy as np
import pytest

from footage import FACES, bgr_frame
from framehawk.detections import Detections
from framehawk.devices import open_device
from framehawk.errors import UsageError
from framehawk.frame import ArrayPicture
from framehawk.preprocess.frames import Preprocessor
from framehawk.project.specs.base import PreprocessOptions
from framehawk.scores import PROBABILITY
from framehawk.sources import open_source
from framehawk.view import View


def noise(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def prepared(device_name, *pictures, colour=False, spins=(0,), **options):
    """Runs the pictures once for each spin, as a replayed graph from the third on."""
    device, chosen = open_device(device_name), PreprocessOptions(**options)
    pictures = [ArrayPicture(each) if isinstance(each, np.ndarray) else each for each in pictures]
    preprocess = Preprocessor(device, colour)
    with device.active():
        for spin in spins:
            views = [View.of(picture.size_wh, chosen, spin) for picture in pictures]
            images = device.download(preprocess(pictures, views, chosen))
    return images[0] if len(images) == 1 else images


def decoded():
    with open_source(str(FACES)) as source:
        return next(source.frames()).picture


def furthest(one, other):
    assert one.shape == other.shape
    return np.abs(one.astype(int) - other).max()


def test_grey(device):
    image = noise((37, 53, 3))
    assert furthest(prepared(device, image), cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)) == 0
    with av.open(str(FACES)) as container:
        expected = next(container.decode(video=0)).to_ndarray(format="gray")
    assert furthest(prepared(device, decoded()), expected) == 0


def test_colour(device):
    image = noise((37, 53, 3))
    assert furthest(prepared(device, image, colour=True), image[..., ::-1].transpose(2, 0, 1)) == 0
    assert (
        furthest(prepared(device, decoded(), colour=True), bgr_frame(FACES)[..., ::-1].transpose(2, 0, 1))
        <= 3
    )


@pytest.mark.parametrize("seed", range(12))
def test_resize_is_inter_linear_exact(device, seed):
    rng = np.random.default_rng(seed)
    image = noise(rng.integers(1, 200, 2), seed)
    resized = prepared(device, image, scale=[0.5, 2, 0.02][seed] if seed < 3 else rng.uniform(0.1, 3))
    assert (
        furthest(resized, cv2.resize(image, resized.shape[::-1], interpolation=cv2.INTER_LINEAR_EXACT)) == 0
    )


@pytest.mark.parametrize("turns", [1, 2, 3, -1])
def test_quarter_turns_are_exact(device, turns):
    image = noise((40, 61))
    assert furthest(prepared(device, image, rotate=90 * turns), np.rot90(image, turns)) == 0


@pytest.mark.parametrize("angle", [1, 17.3, 45, 133, 271.5])
def test_rotation_is_within_a_level_of_warp_affine(device, angle):
    image = noise((90, 121))
    matrix = cv2.getRotationMatrix2D((60, 44.5), angle, 1)
    spun = prepared(device, image, spin=True, spins=(0, 5, 10, angle))
    assert furthest(spun, cv2.warpAffine(image, matrix, (121, 90))) <= 1
    enlarged = prepared(device, image, rotate=angle)
    matrix[:, 2] += (np.array(enlarged.shape[::-1]) - (121, 90)) / 2
    assert furthest(enlarged, cv2.warpAffine(image, matrix, enlarged.shape[::-1])) <= 1
    assert int(enlarged.sum()) == pytest.approx(int(image.sum()), rel=0.003)


@pytest.mark.parametrize("seed", range(10))
def test_what_the_detector_sees_maps_back_to_the_source(seed):
    rng = np.random.default_rng(seed)
    image = np.zeros(rng.integers(40, 120, 2), np.uint8)
    x, y = rng.integers(0, 30, 2)
    image[y : y + 10, x : x + 10] = 255
    options = {"rotate": rng.uniform(-360, 360), "scale": rng.uniform(0.5, 3), "resize": "linear"}
    moments = cv2.moments(prepared("cpu", image, **options))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    found = Detections.of_one_class(np.array([[*centre - 2, 4, 4]]), np.ones(1), "dot", PROBABILITY)
    mapped = View.of(image.shape[::-1], PreprocessOptions(**options)).to_source(found)
    assert mapped.polygon[0].mean(axis=0) == pytest.approx((x + 5, y + 5), abs=0.3)


@pytest.mark.parametrize("sigma", [0.3, 0.8, 2.5, 7, 15, 22.2])
@pytest.mark.parametrize("shape", [(120, 130), (5, 1)])
def test_blur_is_gaussian_blur(device, sigma, shape):
    image = cv2.resize(noise((9, 9)), shape[::-1], interpolation=cv2.INTER_NEAREST) // 2 + noise(shape) // 2
    assert furthest(prepared(device, image, blur=sigma), cv2.GaussianBlur(image, (0, 0), sigma)) == 0


def test_equalize_is_equalize_hist(device):
    for image in (noise((50, 70)) // 5 + 30, np.full((4, 4), 7, np.uint8)):
        assert furthest(prepared(device, image, normalize="equalize"), cv2.equalizeHist(image)) == 0
    assert (
        furthest(
            prepared(device, decoded(), normalize="equalize"), cv2.equalizeHist(prepared("cpu", decoded()))
        )
        == 0
    )


@pytest.mark.parametrize(("dtype", "top"), [(np.uint8, 60), (np.uint16, 4096), (np.uint16, 65536)])
def test_stretch_spans_the_percentiles(device, dtype, top):
    image = np.random.default_rng(0).integers(top // 3, top, (100, 100)).astype(dtype)
    image[0, 0] = np.iinfo(dtype).max  # a hot pixel must not set the range
    low, high = np.percentile(image, [0.5, 99.5], method="inverted_cdf").astype(float)
    assert (
        furthest(
            prepared(device, image, normalize="stretch"), ((image - low) * 255 / (high - low)).clip(0, 255)
        )
        <= 0.5
    )


def test_a_batch_of_angles_is_each_picture_alone(device):
    images = [noise((30, 30, 3), seed) for seed in range(2)]
    batch = prepared(device, *images, colour=True, angles="0:360:90", scale=0.7)
    alone = [
        prepared(device, image, colour=True, rotate=90 * turn, scale=0.7)
        for image in images
        for turn in range(4)
    ]
    assert furthest(batch, np.array(alone)) == 0


@pytest.mark.gpu
@pytest.mark.parametrize("seed", range(12))
def test_both_devices_give_identical_pixels(seed):
    rng = np.random.default_rng(seed)
    picture = decoded() if seed % 4 < 2 else noise((*rng.integers(1, 300, 2), 3))
    options = {
        "colour": seed % 2 == 1,
        "rotate": rng.uniform(0, 360),
        "scale": rng.uniform(0.1, 1.3),
        "blur": rng.uniform(0.3, 15),
        "resize": ("linear", "corners", "pyramid")[seed % 3],
        "normalize": rng.choice([None, "stretch", "equalize"]),
        "spins": (1, 2, 3),
    }
    assert furthest(prepared("gpu", picture, **options), prepared("cpu", picture, **options)) == 0


def test_too_many_pixels_are_refused():
    with pytest.raises(UsageError, match="--scale"):
        View.of((7680, 4320), PreprocessOptions(scale=8))
