"""`framehawk.resize` and `framehawk.blur` on NumPy and CuPy arrays."""

import cv2
import numpy as np
import pytest

import framehawk
from framehawk.devices import open_device
from framehawk.errors import UsageError

DTYPES = pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 1.5), (np.float32, 0.01)])


@pytest.fixture
def apply(device):
    def call(function, image, *arguments, **keywords):
        given = open_device(device).constant(image)
        result = function(given, *arguments, **keywords)
        assert type(result) is type(given)
        assert result.dtype == image.dtype
        return (result if device == "cpu" else result.get()).astype(np.float64)

    return call


def noise(shape, dtype):
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


@DTYPES
@pytest.mark.parametrize("size", [(50, 31), (9, 70), (1, 1), (1, 12), (33, 21)])
def test_corners_is_pytorchs_align_corners(apply, dtype, tolerance, size):
    torch = pytest.importorskip("torch")
    image = noise((21, 33, 3), dtype)
    batch = torch.from_numpy(image).double().permute(2, 0, 1)[None]
    expected = torch.nn.functional.interpolate(batch, size[::-1], mode="bilinear", align_corners=True)
    assert (
        np.abs(
            apply(framehawk.resize, image, size, mode="corners") - expected[0].permute(1, 2, 0).numpy()
        ).max()
        < tolerance
    )


@DTYPES
def test_linear_and_pyramid(apply, dtype, tolerance):
    image = noise((96, 160), dtype)
    assert np.abs(apply(framehawk.resize, image, (71, 130)) - cv2.resize(image, (71, 130))).max() < tolerance
    halved = image
    for _ in range(2):
        halved = cv2.resize(halved, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert (
        np.abs(apply(framehawk.resize, image, (30, 18), mode="pyramid") - cv2.resize(halved, (30, 18))).max()
        < tolerance
    )


def test_pyramid_does_not_alias(apply):
    stripes = np.tile(np.array([0, 255], np.uint8), (64, 256))
    assert apply(framehawk.resize, stripes, (70, 9)).std() > 50
    assert apply(framehawk.resize, stripes, (70, 9), mode="pyramid").std() == 0


def test_shrink_zoom_and_crop(apply):
    image = noise((20, 28), np.float32)
    kept = image[1:-2:4, 1:-2:4]
    assert apply(framehawk.resize, image, mode="corners", shrink=4, crop=(1, 2)) == pytest.approx(kept)
    zoomed = apply(framehawk.resize, image, mode="corners", zoom=3)
    assert zoomed.shape == (58, 82)
    assert zoomed[::3, ::3] == pytest.approx(image, abs=1e-3)
    assert apply(framehawk.resize, image, shrink=3, zoom=2).shape == (13, 19)


@DTYPES
@pytest.mark.parametrize("sigma", [0.3, 2, 15])
def test_blur(apply, dtype, tolerance, sigma):
    image = noise((60, 140, 3), dtype)
    assert (
        np.abs(apply(framehawk.blur, image, sigma) - cv2.GaussianBlur(image, (0, 0), sigma)).max() < tolerance
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"size": (0, 4)}, "0x4"),
        ({"size": (4, 4), "zoom": 2}, "either"),
        ({"crop": (4, 4)}, "crop"),
        ({"mode": "cubic"}, "cubic"),
    ],
)
def test_bad_targets(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        framehawk.resize(noise((8, 8), np.uint8), **arguments)


def test_other_types_are_refused():
    with pytest.raises(UsageError, match="float64"):
        framehawk.blur(noise((8, 8), np.float64), 1)
