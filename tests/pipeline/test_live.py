import threading
import time
from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest

from framehawk.errors import DeviceError, ModelError, SourceError, UsageError
from framehawk.frame import ArrayPicture, Frame
from framehawk.outputs.video import VideoWriter
from framehawk.pipeline.live import Player
from framehawk.pipeline.live_cursor import Cursor
from framehawk.settings import Settings
from framehawk.sources import open_source
from framehawk.sources.base import Source
from gui.stand_ins import (
    FRAMES,
    LONG,
    NO_GPU,
    Bench,
    number_in,
    numbered_image,
    numbers_in_clip,
    our_threads,
    wait_until,
    write_clip,
)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("live") / "numbers.mp4", FRAMES)


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)


class Watcher:
    def __init__(self, settings):
        self.shown, self.reports = [], []
        self.present, self.report = self.shown.append, self.reports.append
        self.player = Player(settings, self)
        self.playback = self.player.playback

    def open(self, spec):
        self.playback.open(lambda _: spec if isinstance(spec, Source) else open_source(spec))

    def until(self, wanted=lambda shown: shown.result):
        """The latest frame, once it is a current one that is `wanted`."""

        def latest():
            return [each for each in self.shown[-1:] if self.player.is_current(each) and wanted(each)]

        return wait_until(latest)[0]

    def next(self, count):
        start = len(self.shown)
        wait_until(lambda: len(self.shown) >= start + count)
        return self.shown[start : start + count]


@pytest.fixture
def watch(bench, clip):
    before, watchers = our_threads(), []

    def start(spec=clip, fast=False, loop=True, **options):
        watchers.append(watcher := Watcher(Settings(**options)))
        watcher.player.set_fast(fast)
        watcher.playback.loop = loop
        watcher.open(spec)
        return watcher

    yield start
    bench.release()
    for watcher in watchers:
        watcher.player.close()
        assert watcher.player.join(LONG)
        for shown in watcher.shown:  # a frame never comes with another's detections
            assert not shown.result or shown.result.detections.confidence[0] == shown.frame.index
    assert our_threads() <= before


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


def test_the_video_plays_bare_while_the_detector_warms_up(watch, bench):
    bench.gates["cpu"].clear()
    watcher = watch()
    assert not any(shown.result for shown in watcher.next(10))
    assert watcher.player.devices.warming == "cpu"
    bench.release()
    watcher.until()
    assert all(shown.result for shown in watcher.next(10))
    assert watcher.player.devices.warming is None


def test_a_paused_frame_gets_its_result_when_the_detector_is_warm(watch, bench):
    bench.gates["cpu"].clear()
    watcher = watch()
    watcher.next(2)
    watcher.playback.pause()
    index = watcher.until(lambda shown: True).frame.index
    bench.release()
    assert watcher.until().frame.index == index


@pytest.mark.parametrize("options", [{"anonymize": True}, {"cover": ["0,130,100,100"]}])
def test_nothing_shows_before_it_can_be_covered(watch, bench, options):
    bench.gates["cpu"].clear()
    watcher = watch(**options)
    assert not any(shown.frame.image.any() for shown in watcher.next(5))
    bench.release()
    assert len(watcher.until().result.covers)


def test_a_frame_under_way_is_covered_too_when_anonymizing_begins(watch, bench):
    watcher = watch()
    watcher.until()
    bench.gates["cpu"].clear()
    wait_until(lambda: bench.held)
    watcher.player.change(anonymize=True)
    start = len(watcher.shown)
    bench.release()
    watcher.next(5)
    for shown in watcher.shown[start:]:
        assert len(shown.result.covers) if shown.result else not shown.frame.image.any()


def test_fast_takes_every_frame_once_and_stops_at_the_end(watch):
    watcher = watch(fast=True, loop=False, line=["150,0,150,240"])
    last = watcher.until(lambda shown: shown.frame.index == FRAMES - 1)
    wait_until(lambda: watcher.playback.paused)
    assert [shown.frame.index for shown in watcher.shown if not shown.is_repeat] == list(range(FRAMES))
    assert last.skipped == 0
    assert sum(last.result.counts.lines[0][1:]) == 1
    watcher.playback.play()
    watcher.until(lambda shown: shown.generation > last.generation)
    assert next(shown for shown in watcher.shown if shown.generation > last.generation).frame.index == 0


def test_leaving_fast_keeps_the_frame_that_was_waiting(watch, bench, tmp_path):
    watcher = watch(write_clip(tmp_path / "slow.mp4", 40, fps=Fraction(1, 1000)), loop=False)
    watcher.until()
    bench.gates["cpu"].clear()
    watcher.player.set_fast(True)
    wait_until(lambda: bench.held)
    time.sleep(0.1)  # one frame is being detected, one waits, and one is decoded
    watcher.player.set_fast(False)
    time.sleep(0.1)
    bench.release()
    assert watcher.until(lambda shown: shown.frame.index >= 2).skipped == 0


def test_a_slow_detector_skips_frames_and_says_how_many(watch, bench):
    bench.delay = 0.05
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
    crossings = [sum(shown.result.counts.lines[0][1:]) for shown in watcher.next(2 * FRAMES + 10)]
    assert set(crossings) == {0, 1}


def test_pausing_holds_the_frame_on_show_and_playing_goes_on_from_it(watch):
    watcher = watch(fast=True)
    for _ in range(5):
        watcher.next(3)
        watcher.playback.pause()
        assert watcher.until().frame.index == watcher.playback.position
        watcher.playback.play()
    indices = [shown.frame.index for shown in watcher.shown if not shown.is_repeat]
    assert all(after == (before + 1) % FRAMES for before, after in pairwise(indices))


def test_a_result_from_before_a_seek_is_dropped(watch, bench):
    watcher = watch(fast=True)
    watcher.until()
    watcher.playback.pause()
    watcher.playback.seek(10)
    watcher.until(lambda shown: shown.result and shown.frame.index == 10)
    start = len(watcher.shown)
    bench.gates["cpu"].clear()
    watcher.playback.seek(40)
    wait_until(lambda: bench.held)
    watcher.playback.seek(1000)
    bench.release()
    assert watcher.until().frame.index == FRAMES - 1
    assert 40 not in [shown.frame.index for shown in watcher.shown[start:]]


def test_settings_apply_to_a_paused_frame_and_bad_ones_change_nothing(watch):
    watcher = watch()
    watcher.until()
    watcher.playback.pause()
    index = watcher.until().frame.index
    watcher.player.change(scale=0.5)
    assert (
        watcher.until(lambda shown: shown.result and shown.result.view.output_wh == (160, 120)).frame.index
        == index
    )
    with pytest.raises(UsageError):
        watcher.player.change(scale=1, min_size=90, max_size=30)
    assert watcher.player.settings.scale == 0.5


def test_spin_turns_a_degree_a_frame_and_holds_its_angle(watch):
    watcher = watch(fast=True, spin=True)
    angles = [shown.result.view.angles[0] for shown in watcher.next(6) if not shown.is_repeat]
    assert {(after - before) % 360 for before, after in pairwise(angles)} == {1}
    watcher.player.change(spin=False)
    held = watcher.until(lambda shown: not shown.settings.spin).result.view.angles
    assert {shown.result.view.angles for shown in watcher.next(4)} == {held}


def test_the_angle_is_reset_also_while_a_frame_is_under_way(watch, bench):
    watcher = watch(fast=True, spin=True, device="cpu")
    watcher.next(4)
    bench.gates["cpu"].clear()
    wait_until(lambda: bench.held)
    watcher.player.change(spin=False)
    watcher.player.unspin()
    bench.release()
    assert watcher.next(4)[-1].result.view.angles == (0,)


def test_the_other_device_warms_up_unasked_and_takes_over_within_two_frames(watch, bench):
    bench.usable.add("gpu")
    watcher = watch(device="cpu")
    player = watcher.player
    wait_until(lambda: bench.calls["gpu"] and not player.devices._workers["gpu"].is_busy)
    for wanted in ("gpu", "cpu", "gpu"):
        player.change(device=player.devices.other(player.settings.device))
        assert [shown.result.device for shown in watcher.next(6)][2:] == [wanted] * 4


def test_the_cpu_stands_in_under_its_own_name_while_the_gpu_warms_up(watch, bench):
    bench.usable.add("gpu")
    bench.gates["gpu"].clear()
    watcher = watch(device="cpu")
    watcher.until()
    watcher.player.change(device="auto")
    wait_until(lambda: watcher.player.devices.warming == "gpu")
    assert {shown.result.device for shown in watcher.next(5)} == {"cpu"}
    bench.release()
    watcher.until(lambda shown: shown.result.device == "gpu")


@pytest.mark.parametrize(
    ("usable", "chosen"), [({"gpu", "opencv-cuda"}, "opencv-cuda"), ({"opencv-cuda"}, "cpu")]
)
def test_the_switch_goes_to_the_gpu_last_chosen_or_the_only_one(watch, bench, usable, chosen):
    bench.usable |= usable
    watcher = watch(device=chosen)
    watcher.until()
    wait_until(lambda: watcher.player.devices.other("cpu") == "opencv-cuda")
    assert watcher.player.devices.resolve("auto") != "opencv-cuda"


def test_without_a_gpu_the_switch_says_why(watch):
    devices = watch().player.devices
    devices._found_gpu.result(LONG)
    with pytest.raises(DeviceError, match=NO_GPU):
        devices.other("auto")


def test_after_a_gpu_error_the_cpu_carries_on(watch, bench):
    bench.usable.add("gpu")
    watcher = watch()
    watcher.until(lambda shown: shown.result and shown.result.device == "gpu")
    bench.faults["gpu"] = DeviceError("The GPU failed: out of memory.")
    watcher.until(lambda shown: shown.result and shown.settings.device == shown.result.device == "cpu")
    assert watcher.reports == ["The GPU failed: out of memory.\nCarrying on with the CPU."]


def test_a_bad_model_stops_detection_until_the_settings_change(watch, bench):
    bench.faults["cpu"] = ModelError("bad.xml is cut short.")
    watcher = watch()
    assert wait_until(lambda: watcher.player.problem) == "bad.xml is cut short."
    calls = bench.calls["cpu"]
    assert not any(shown.result for shown in watcher.next(5))
    assert bench.calls["cpu"] == calls
    bench.faults.clear()
    watcher.player.change(cascade="other.xml")
    watcher.until()
    assert watcher.player.problem is None


def test_a_source_that_cannot_be_opened_leaves_the_old_one_playing(watch, clip, tmp_path):
    watcher = watch()
    watcher.until()
    watcher.open(tmp_path / "missing.avi")
    assert "missing.avi" in wait_until(lambda: watcher.reports)[0]
    assert {shown.frame.source for shown in watcher.next(3)} == {clip}
    assert not watcher.playback.is_opening


def test_a_slow_open_gives_way_to_a_later_one(watch):
    def silent(give_up):
        assert give_up.wait(LONG)
        raise SourceError("timed out")

    watcher = watch()
    watcher.playback.open(silent)
    watcher.open(feed := Feed())
    feed.send(1)
    assert watcher.until().frame.source == "feed"
    assert not watcher.reports


def test_a_live_source_keeps_only_its_newest_frame(watch, bench):
    watcher = watch(feed := Feed())
    feed.send(1)
    watcher.until()
    bench.gates["cpu"].clear()
    feed.send(20)
    bench.release()
    assert watcher.until(lambda shown: shown.frame.index == 20).skipped >= 18
    watcher.playback.pause()
    feed.send(5)
    assert watcher.until().frame.index == 20
    feed.interrupt()
    assert "feed has ended" in wait_until(lambda: watcher.reports)[0]


def test_a_recording_loses_no_frame_to_a_slow_detector_a_pause_or_a_loop(watch, bench, tmp_path):
    watcher = watch()
    watcher.until()
    watcher.playback.seek(FRAMES - 12)
    watcher.until()
    bench.delay = 0.02
    watcher.player.record(path := tmp_path / "recorded.mp4")
    recorder = watcher.player.recorder
    wait_until(lambda: recorder.frames >= 4)
    watcher.playback.pause()
    watcher.player.change(largest=True)
    watcher.until(lambda shown: shown.settings.largest)
    watcher.playback.play()
    wait_until(lambda: recorder.frames >= 25)
    watcher.player.stop_recording().join()
    numbers = numbers_in_clip(path)
    assert numbers == [(numbers[0] + step) % FRAMES for step in range(recorder.frames)]
    with av.open(str(path)) as container:
        assert np.diff([frame.time for frame in container.decode(video=0)]) == pytest.approx(0.01, abs=1e-3)
    assert not watcher.reports


def test_a_recording_that_cannot_be_written_says_so_and_playback_goes_on(watch, tmp_path):
    (tmp_path / "file").touch()
    watcher = watch()
    watcher.until()
    watcher.player.record(tmp_path / "file" / "recorded.mp4")
    assert "Cannot write" in wait_until(lambda: watcher.reports)[0]
    assert watcher.player.recorder is None
    assert all(shown.result for shown in watcher.next(20))


def test_an_earlier_recording_that_fails_at_its_end_does_not_stop_the_next(watch, tmp_path, monkeypatch):
    next_began, close = threading.Event(), VideoWriter._close

    def fail_late(writer):
        close(writer)
        if writer.path.name == "first.mp4":
            next_began.wait(LONG)
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(VideoWriter, "_close", fail_late)
    watcher = watch()
    watcher.until()
    watcher.player.record(tmp_path / "first.mp4")
    wait_until(lambda: watcher.player.recorder.frames)
    watcher.player.record(tmp_path / "second.mp4")
    next_began.set()
    assert "first.mp4" in wait_until(lambda: watcher.reports)[0]
    assert watcher.player.recorder.path.name == "second.mp4"
