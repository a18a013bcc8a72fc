"""Playing, pausing, seeking and changing settings or sources."""

import threading
import time
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from framehawk.errors import SourceError, UsageError
from framehawk.frame import ArrayPicture, Frame
from framehawk.sources import open_source
from framehawk.sources.base import Source
from framehawk.sources.cursor import Cursor
from gui.stand_ins import (
    FRAMES,
    LONG,
    number_in,
    numbered_image,
    wait_until,
    write_clip,
)


class Feed(Source):
    """A live source that gives a frame for each `send`."""

    is_live = True

    def __init__(self):
        super().__init__("feed")
        self._sent, self._ended, self.passed = threading.Semaphore(0), False, 0

    def send(self, count):
        goal = self.passed + count
        self._sent.release(count)
        wait_until(lambda: self.passed == goal)

    def frames(self, start=0):
        while self._sent.acquire() and not self._ended:
            yield Frame(self.name, self.passed, self.passed / 30, ArrayPicture(numbered_image(self.passed)))
            self.passed += 1

    def interrupt(self):
        self._ended = True
        self._sent.release()

    close = interrupt


def test_the_cursor_gives_any_frame_in_any_order(clip):
    with open_source(clip) as source:
        cursor = Cursor(source)
        for index in [0, 1, 2, 1, 60, 59, 99, 98, *np.random.default_rng(1).integers(0, FRAMES, 20).tolist()]:
            frame = cursor.at(index)
            assert frame.index == number_in(frame.image) == index
        assert cursor.at(500) is None
        assert cursor.last_before(500).index == FRAMES - 1


def test_the_video_plays_bare_while_the_detector_warms_up(watch, engines):
    engines.gates["cpu"].clear()
    watcher = watch()
    assert not any(shown.result for shown in watcher.next(10))
    assert watcher.player.devices.warming == "cpu"
    engines.release()
    watcher.until()
    assert all(shown.result for shown in watcher.next(10))
    assert watcher.player.devices.warming is None


def test_a_paused_frame_gets_its_result_when_the_detector_is_warm(watch, engines):
    engines.gates["cpu"].clear()
    watcher = watch()
    watcher.next(2)
    watcher.transport.pause()
    index = watcher.until(lambda shown: True).frame.index
    engines.release()
    assert watcher.until().frame.index == index


@pytest.mark.parametrize("options", [{"anonymize": True}, {"cover": ["0,130,100,100"]}])
def test_nothing_shows_before_it_can_be_covered(watch, engines, options):
    engines.gates["cpu"].clear()
    watcher = watch(**options)
    assert not any(shown.frame.image.any() for shown in watcher.next(5))
    engines.release()
    assert len(watcher.until().result.record.covers)


def test_a_frame_under_way_is_covered_too_when_anonymizing_begins(watch, engines):
    watcher = watch()
    watcher.until()
    engines.gates["cpu"].clear()
    wait_until(lambda: engines.held)
    watcher.change(anonymize=True)
    start = len(watcher.shown)
    engines.release()
    watcher.next(5)
    for shown in watcher.shown[start:]:
        assert len(shown.result.record.covers) if shown.result else not shown.frame.image.any()


def test_fast_takes_every_frame_once_and_stops_at_the_end(watch):
    watcher = watch(fast=True, loop=False, line=["150,0,150,240"])
    last = watcher.until(lambda shown: shown.frame.index == FRAMES - 1)
    wait_until(lambda: watcher.transport.paused)
    assert [shown.frame.index for shown in watcher.shown if not shown.is_repeat] == list(range(FRAMES))
    assert last.skipped == 0
    assert sum(last.result.counts.lines[0][1:3]) == 1
    watcher.transport.play()
    watcher.until(lambda shown: shown.generation > last.generation)
    assert next(shown for shown in watcher.shown if shown.generation > last.generation).frame.index == 0


def test_leaving_fast_keeps_the_frame_that_was_waiting(watch, engines, tmp_path):
    watcher = watch(write_clip(tmp_path / "slow.mp4", 40, fps=Fraction(1, 1000)), loop=False)
    watcher.until()
    engines.gates["cpu"].clear()
    watcher.player.set_fast(True)
    wait_until(lambda: engines.held)
    time.sleep(0.1)  # one frame is being detected, one waits, and one is decoded
    watcher.player.set_fast(False)
    time.sleep(0.1)
    engines.release()
    assert watcher.until(lambda shown: shown.frame.index >= 2).skipped == 0


def test_a_slow_detector_skips_frames_and_says_how_many(watch, engines):
    engines.delay = 0.05
    watcher = watch(loop=False)
    last = watcher.until(lambda shown: shown.result and shown.frame.index == FRAMES - 1)
    seen = {shown.frame.index for shown in watcher.shown if shown.result}
    assert 0 < last.skipped == FRAMES - watcher.shown[0].frame.index - len(seen)


def test_a_frame_waits_for_its_time_unless_fast(watch, tmp_path):
    watcher = watch(write_clip(tmp_path / "slow.mp4", 3, fps=Fraction(1, 1000)), loop=False)
    watcher.until()
    assert {shown.frame.index for shown in watcher.shown} == {0}
    watcher.player.set_fast(True)
    watcher.until(lambda shown: shown.frame.index == 2)


def test_counts_start_again_with_each_loop(watch):
    watcher = watch(fast=True, line=["150,0,150,240"])
    crossings = [sum(shown.result.counts.lines[0][1:3]) for shown in watcher.next(2 * FRAMES + 10)]
    assert set(crossings) == {0, 1}


def test_pausing_holds_the_frame_on_show_and_playing_goes_on_from_it(watch):
    watcher = watch(fast=True)
    for _ in range(5):
        watcher.next(3)
        watcher.transport.pause()
        assert watcher.until().frame.index == watcher.transport.position
        watcher.transport.play()
    indices = [shown.frame.index for shown in watcher.shown if not shown.is_repeat]
    assert all(after == (before + 1) % FRAMES for before, after in pairwise(indices))


def test_a_result_from_before_a_seek_is_dropped(watch, engines):
    watcher = watch(fast=True)
    watcher.until()
    watcher.transport.pause()
    watcher.transport.seek(10)
    watcher.until(lambda shown: shown.result and shown.frame.index == 10)
    start = len(watcher.shown)
    engines.gates["cpu"].clear()
    watcher.transport.seek(40)
    wait_until(lambda: engines.held)
    watcher.transport.seek(1000)
    engines.release()
    assert watcher.until().frame.index == FRAMES - 1
    assert 40 not in [shown.frame.index for shown in watcher.shown[start:]]


def test_settings_apply_to_a_paused_frame_and_bad_ones_change_nothing(watch):
    watcher = watch()
    watcher.until()
    watcher.transport.pause()
    index = watcher.until().frame.index
    watcher.change(scale=0.5)
    assert (
        watcher.until(lambda shown: shown.result and shown.view.output_wh == (160, 120)).frame.index == index
    )
    with pytest.raises(UsageError):
        watcher.change(scale=1, min_size=90, max_size=30)
    assert watcher.player.project.specs[0].scale == 0.5


def test_spin_turns_a_degree_a_frame_and_holds_its_angle(watch):
    watcher = watch(fast=True, spin=True)
    angles = [shown.view.angles[0] for shown in watcher.next(6) if not shown.is_repeat]
    assert {(after - before) % 360 for before, after in pairwise(angles)} == {1}
    watcher.change(spin=False)
    held = watcher.until(lambda shown: not shown.project.specs[0].spin).view.angles
    assert {shown.view.angles for shown in watcher.next(4)} == {held}


def test_the_angle_is_reset_also_while_a_frame_is_under_way(watch, engines):
    watcher = watch(fast=True, spin=True, device="cpu")
    watcher.next(4)
    engines.gates["cpu"].clear()
    wait_until(lambda: engines.held)
    watcher.change(spin=False)
    watcher.player.unspin()
    engines.release()
    assert watcher.next(4)[-1].view.angles == (0,)


def test_a_source_that_cannot_be_opened_leaves_the_old_one_playing(watch, clip, tmp_path):
    watcher = watch()
    watcher.until()
    watcher.open(tmp_path / "missing.avi")
    assert "missing.avi" in wait_until(lambda: watcher.reports)[0]
    assert {shown.frame.source for shown in watcher.next(3)} == {clip}
    assert not watcher.transport.is_opening


def test_a_slow_open_gives_way_to_a_later_one(watch):
    def silent(give_up):
        assert give_up.wait(LONG)
        raise SourceError("timed out")

    watcher = watch()
    watcher.player.open(silent)
    watcher.open(feed := Feed())
    feed.send(1)
    assert watcher.until().frame.source == "feed"
    assert not watcher.reports


def test_a_live_source_keeps_only_its_newest_frame(watch, engines):
    watcher = watch(feed := Feed())
    feed.send(1)
    watcher.until()
    engines.gates["cpu"].clear()
    feed.send(20)
    engines.release()
    assert watcher.until(lambda shown: shown.frame.index == 20).skipped >= 18
    watcher.transport.pause()
    feed.send(5)
    assert watcher.until().frame.index == 20
    feed.interrupt()
    assert "feed has ended" in wait_until(lambda: watcher.reports)[0]
