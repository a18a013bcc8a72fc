"""Kinds of video file, and the checks that reading them shares."""

from itertools import islice

import cv2
import numpy as np
import pytest

from clips import number_of
from framehawk.sources import open_source

B_FRAMES = {"bf": "2", "g": "16", "b_strategy": "0", "sc_threshold": "1000000000"}
X264_B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:keyint=16:scenecut=0"}
CLIPS = {
    "h264.mp4": ("libx264", X264_B_FRAMES),
    "open-gop.mp4": ("libx264", {"x264-params": X264_B_FRAMES["x264-params"] + ":open-gop=1"}),
    "h264.mkv": ("libx264", X264_B_FRAMES),
    "h264.avi": ("libx264", X264_B_FRAMES),
    "h264.ts": ("libx264", X264_B_FRAMES),
    "h264.flv": ("libx264", X264_B_FRAMES),
    "bare.h264": ("libx264", X264_B_FRAMES),
    "mpeg4.avi": ("mpeg4", B_FRAMES),
    "mpeg2.mpg": ("mpeg2video", B_FRAMES),
    "vp8.webm": ("libvpx", {"g": "16"}),
}


def read_all(path):
    with open_source(path) as source:
        return list(source.frames()), source


def grey_of(picture):
    pixels, levels = picture.brightness()
    if pixels.ndim == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    return pixels if levels is None else levels[pixels]


def check_order_and_seeking(path, count):
    frames, source = read_all(path)
    assert [(frame.index, number_of(frame.image)) for frame in frames] == [(n, n) for n in range(count)]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(count) / 25)
    assert source.damage == []
    with open_source(path) as source:
        for start in (130, 129, 3, 47, 48, 49, count - 1, count - 2, 0):
            for frame, expected in zip(
                islice(source.frames(start), 2), frames[start : start + 2], strict=True
            ):
                assert (frame.index, frame.time) == (expected.index, expected.time)
                assert np.array_equal(frame.image, expected.image)
        assert list(source.frames(count)) == []
        assert source.damage == []
    with open_source(path) as source:
        assert [next(source.frames_from_time(time)).index for time in (4.0, 4.01, 0.5)] == [100, 101, 13]
