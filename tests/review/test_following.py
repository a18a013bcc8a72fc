"""A drawn cover stays on its object, and a person can correct it."""

from functools import partial

import numpy as np
import pytest

from clips import write_clip
from framehawk.playback.review.following import Following
from framehawk.sources import open_source
from interview import BADGE, CUT, badge_at, write_interview


@pytest.fixture(scope="module")
def following(tmp_path_factory):
    clip = write_interview(tmp_path_factory.mktemp("following") / "clip.mp4")
    return partial(Following, partial(open_source, clip))


@pytest.fixture(scope="module")
def cover(following):
    return following(None).with_key(11, np.array(badge_at(11), float))


def test_it_follows_both_ways_and_stops_at_the_cut(cover):
    assert cover.boxes.frames.tolist() == list(range(CUT))
    assert np.abs(cover.boxes.xyxy - [badge_at(frame) for frame in range(CUT)]).max() <= 3
    assert (cover.keys, cover.loose_ends) == ((11,), ())


def test_ends_move_both_ways_and_hold_when_a_key_frame_is_added(following, cover):
    short = following(following(cover).with_end(14, 1)).with_end(9, -1)
    corrected = following(short).with_key(12, np.add(badge_at(12), (-2.0, -2, 2, 2)))
    assert (corrected.boxes.first, corrected.boxes.last, corrected.keys) == (9, 14, (11, 12))
    longer = following(corrected).with_end(CUT + 2, 1)
    assert longer.boxes.frames.tolist() == list(range(9, CUT + 3))
    assert np.abs(longer.boxes.at(18) - badge_at(18)).max() <= 5


def test_an_end_before_the_start_leaves_one_frame(following, cover):
    assert following(following(cover).with_end(9, -1)).with_end(3, 1).boxes.frames.tolist() == [3]


def test_between_key_frames_that_it_cannot_join_it_goes_straight(following, cover):
    moved = following(cover).with_key(15, np.array([220.0, 20, 250, 50]))
    assert np.allclose(moved.boxes.at(13), np.mean([badge_at(11), (220, 20, 250, 50)], axis=0))
    assert np.array_equal(moved.boxes.at(5), cover.boxes.at(5))


def test_an_object_that_vanishes_leaves_a_loose_end(tmp_path):
    images = np.full((30, 120, 160, 3), 90, np.uint8)
    images[:5, 40:70, 60:90] = BADGE
    clip = write_clip(tmp_path / "clip.mp4", list(images), fps=10)
    cover = Following(partial(open_source, clip), None).with_key(0, np.array([60.0, 40, 90, 70]))
    assert cover.loose_ends == (cover.boxes.last,)
    assert 5 <= cover.boxes.last <= 15


@pytest.mark.parametrize(
    "box", [(0, 0, 320, 240), (318, 238, 320, 240), (-20, 100, 5, 102), (0, 100, 320, 102), (400, 9, 450, 50)]
)
def test_any_box_can_be_drawn(following, box):
    cover = following(None).with_key(CUT + 8, np.array(box, float))
    assert cover.boxes.at(CUT + 8).tolist() == [list(box)]


def test_a_stop_keeps_the_box_and_marks_its_ends(following):
    stopped = following(None)
    stopped.is_stopped.set()
    cover = stopped.with_key(4, np.array(badge_at(4), float))
    assert (cover.boxes.frames.tolist(), cover.loose_ends) == ([4], (4,))
