"""Recording while playing."""

import threading

import av
import numpy as np
import pytest

from framehawk.outputs.video import VideoWriter
from gui.stand_ins import (
    FRAMES,
    LONG,
    numbers_in_clip,
    wait_until,
)


def test_a_recording_loses_no_frame_to_a_slow_detector_a_pause_or_a_loop(watch, engines, tmp_path):
    watcher = watch()
    watcher.until()
    watcher.transport.seek(FRAMES - 12)
    watcher.until()
    engines.delay = 0.02
    watcher.player.record(path := tmp_path / "recorded.mp4")
    recorder = watcher.player.recorder
    wait_until(lambda: recorder.frames >= 4)
    watcher.transport.pause()
    watcher.change(largest=True)
    watcher.until(lambda shown: shown.project.specs[0].largest)
    watcher.transport.play()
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
