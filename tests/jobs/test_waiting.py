"""Frames whose records wait for later ones are decoded again, and must be the same ones."""

from contextlib import closing

import numpy as np
import pytest

import framehawk
from clips import counting, number_of, read_clip, write_clip
from framehawk.errors import SourceError
from framehawk.jobs import waiting
from framehawk.jobs.footage import Footage
from framehawk.sources import open_source


@pytest.mark.parametrize("every", [1, 3, 40])
@pytest.mark.parametrize("writes", [False, True])
def test_each_result_has_its_own_picture_though_few_are_kept(tmp_path, monkeypatch, every, writes):
    monkeypatch.setattr(waiting, "KEPT_PIXELS", 2 * 64 * 48)
    clip, video = write_clip(tmp_path / "in.mp4", counting(200), options={"g": "25"}), tmp_path / "out.mkv"
    results = framehawk.run(
        clip,
        track=True,
        every=every,
        start=0.4,
        overlay=False if writes else None,
        output=video if writes else None,
    )
    numbers = [(result.frame.index, number_of(result.frame.image)) for result in results]
    assert len(numbers) >= 4
    assert np.array_equal(*zip(*numbers, strict=True))
    if writes:
        assert [number_of(image) for image in read_clip(video)[1]] == [index for index, _ in numbers]


def test_a_frame_that_cannot_be_decoded_again_is_not_replaced_by_the_next(tmp_path):
    source = open_source(str(write_clip(tmp_path / "in.mp4", counting(5))))
    frames = source.frames
    source.frames = lambda start: (frame for frame in frames(start) if frame.index != 2)
    with closing(Footage(lambda: source)) as footage:
        assert number_of(footage.picture_at(1).bgr()) == 1
        with pytest.raises(SourceError, match="no frame 2"):
            footage.picture_at(2)
