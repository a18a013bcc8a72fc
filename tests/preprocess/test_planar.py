"""Converting only the rows that a resize reads gives the pixels of OpenCV's resize of all."""

import cv2
import numpy as np
import pytest

from framehawk.frame import Yuv420
from framehawk.preprocess import in_numpy
from framehawk.preprocess.planar import PlanarImages
from framehawk.preprocess.sampling import linear_positions, to_taps
from framehawk.preprocess.tables import colour_matrix

BT709 = 0.2126, 0.0722


@pytest.mark.parametrize(
    ("source_wh", "target_wh"),
    [
        ((384, 216), (64, 36)),
        ((192, 108), (64, 36)),
        ((101, 77), (64, 49)),
        ((33, 1), (64, 2)),
        ((65, 37), (65, 37)),
    ],
)
def test_resizing_the_planes_is_resizing_the_converted_image(source_wh, target_wh):
    random, (width, height) = np.random.default_rng(0), source_wh
    luma = random.integers(0, 256, (2, height, width + 3), np.uint8)[..., :width]  # as a decoder pads it
    chroma = random.integers(0, 256, (2, 2, (height + 1) // 2, (width + 1) // 2), np.uint8)
    frames = [Yuv420(y, u, v, False, BT709) for y, (u, v) in zip(luma, chroma, strict=True)]
    images = PlanarImages(frames)
    taps = [to_taps(linear_positions(*axis)) for axis in zip(source_wh, target_wh, strict=True)]
    resized, standing_in = (np.zeros((count, *target_wh[::-1]), np.uint8) for count in (6, 3))

    images.resize(*taps, resized)
    in_numpy.resize_yuv(
        np.zeros(1, np.int64), *frames[0][:3], colour_matrix(False, BT709), *taps, standing_in
    )

    planes = [*images[0], *images[1]]
    expected = [cv2.resize(plane, target_wh, interpolation=cv2.INTER_LINEAR_EXACT) for plane in planes]
    assert np.array_equal(resized, expected)
    assert np.array_equal(standing_in, expected[:3])
