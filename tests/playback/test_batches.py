"""As fast as possible, frames are detected ahead in batches, and still each is shown once and in order."""

from itertools import pairwise

import pytest

from framehawk.errors import DeviceError
from gui.stand_ins import FRAMES, _Engine, wait_until

BATCH = 8


@pytest.fixture
def lengths(monkeypatch):
    """Of each batch that reaches an engine."""
    seen, process = [], _Engine.process

    def noting(self, frames, *others):
        seen.append(len(frames))
        return process(self, frames, *others)

    monkeypatch.setattr(_Engine, "process", noting)
    return seen


def indices_of(watcher):
    return [shown.frame.index for shown in watcher.shown if shown.result and not shown.is_repeat]


def follow_each_other(indices):
    return all(after == (before + 1) % FRAMES for before, after in pairwise(indices))


def test_each_frame_is_detected_once_and_the_counts_are_those_of_single_frames(watch, lengths):
    counts = []
    for batch in (1, BATCH):
        lengths.clear()
        watcher = watch(fast=True, loop=False, batch=batch, line=["150,0,150,240"])
        watcher.until(lambda shown: shown.result and shown.frame.index == FRAMES - 1)
        wait_until(lambda watcher=watcher: watcher.transport.paused)
        assert indices_of(watcher) == list(range(FRAMES))
        assert sum(lengths) == FRAMES
        counts.append([shown.result.counts.lines for shown in watcher.shown if not shown.is_repeat])
    assert lengths.count(BATCH) >= FRAMES // BATCH - 1
    assert counts[0] == counts[1]


def test_pauses_and_new_options_lose_no_frame_and_bring_no_stale_result(watch, engines):
    watcher = watch(fast=True, batch=BATCH)
    engines.usable.add("gpu")
    for device in ("gpu", "cpu", "gpu"):
        watcher.next(3 * BATCH)
        watcher.transport.pause()
        assert watcher.until().frame.index == watcher.transport.position
        watcher.transport.play()
        watcher.next(3 * BATCH)
        watcher.change(device=device)
        watcher.until(lambda shown, device=device: shown.project.run.device == device)
    assert follow_each_other(indices_of(watcher))
    shown = [each for each in watcher.shown if each.result and each.project.run.device != "auto"]
    assert all(each.result.device == each.project.run.device for each in shown)


def test_a_seek_drops_what_was_read_ahead(watch):
    watcher = watch(fast=True, batch=BATCH)
    watcher.next(3 * BATCH)
    watcher.transport.seek(70)
    generation = watcher.transport.generation
    watcher.next(6 * BATCH)
    after = [shown.frame.index for shown in watcher.shown if shown.generation == generation]
    assert after[0] == 70
    assert follow_each_other(list(dict.fromkeys(after)))


def test_a_device_that_has_no_room_for_a_batch_goes_on_with_single_frames(watch, monkeypatch):
    process = _Engine.process

    def refusing(self, frames, *others):
        if len(frames) > 1:
            raise DeviceError("Out of memory.")
        return process(self, frames, *others)

    monkeypatch.setattr(_Engine, "process", refusing)
    watcher = watch(fast=True, loop=False, batch=BATCH)
    watcher.until(lambda shown: shown.result and shown.frame.index == FRAMES - 1)
    assert indices_of(watcher) == list(range(FRAMES))
    assert (watcher.reports, watcher.player.problem) == ([], None)
