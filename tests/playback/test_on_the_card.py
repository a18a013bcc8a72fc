"""As fast as possible on a GPU, the card decodes. Each frame shows its number, and the engine reads that."""

import sys
from itertools import pairwise

import pytest

from framehawk import devices
from framehawk.errors import DeviceError
from framehawk.sources import cursor
from gui.stand_ins import FRAMES, our_threads, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the card decodes only on Linux")


def is_on_card(shown):
    return bool(shown.result and shown.original.yuv420_on_gpu())


def has_lost_no_frame(watcher):
    indices = [shown.frame.index for shown in watcher.shown if shown.result and not shown.is_repeat]
    return all(after == (before + 1) % FRAMES for before, after in pairwise(indices))


@pytest.fixture
def watcher(decoder, watch, engines, monkeypatch):
    monkeypatch.setattr(cursor, "KEPT_FRAMES", 12)  # as at 1080p; or the loop would play from memory
    engines.usable.add("gpu")
    watcher = watch(fast=True, device="gpu", batch=4)
    watcher.until(is_on_card)
    return watcher


def test_the_card_comes_and_goes_with_the_device_and_no_frame_is_lost(watcher):
    for _ in range(2):
        watcher.change(device="cpu")
        watcher.next(FRAMES // 2)  # those that were read ahead
        assert not any(map(is_on_card, watcher.next(FRAMES)))
        watcher.change(device="gpu")
        watcher.until(is_on_card)
    assert has_lost_no_frame(watcher)


def test_a_pause_frees_the_decoders_and_steps_need_none(watcher):
    watcher.transport.pause()
    wait_until(lambda: "framehawk-card" not in our_threads())
    for index in (70, 69, 30, 31):
        watcher.transport.seek(index)
        assert not is_on_card(watcher.until(lambda shown, index=index: shown.frame.index == index))
        assert "framehawk-card" not in our_threads()
    watcher.transport.play()
    watcher.until(is_on_card)


def test_a_pause_also_frees_decoders_that_have_yet_to_take_over(decoder, watch, engines, monkeypatch):
    monkeypatch.setattr(cursor, "KEPT_FRAMES", 12)
    monkeypatch.setattr("framehawk.sources.card.file.CardFile._may_change_at", lambda *_: False)
    engines.usable.add("gpu")
    engines.delay = 0.02
    watcher = watch(fast=True, device="gpu", batch=2)
    wait_until(lambda: "framehawk-card" in our_threads())
    watcher.transport.pause()
    wait_until(lambda: "framehawk-card" not in our_threads())


def test_a_file_at_its_own_pace_is_decoded_in_software(watcher):
    watcher.player.set_fast(False)
    watcher.next(FRAMES // 2)
    assert not any(map(is_on_card, watcher.next(FRAMES // 2)))


def test_frames_that_were_lost_with_the_card_are_read_again(watcher, engines, monkeypatch):
    download, failure = devices.nvdec.download, DeviceError("The GPU has gone.")

    def failing(planes):
        if engines.faults or watcher.shown[-1].frame.index in range(50, 70):
            engines.faults["gpu"] = failure
            raise failure
        return download(planes)

    monkeypatch.setattr(devices.nvdec, "download", failing)
    watcher.until(lambda shown: shown.result and shown.result.device == "cpu")
    assert all(shown.result for shown in watcher.next(FRAMES))
    assert has_lost_no_frame(watcher)
    assert (watcher.reports, watcher.player.problem) == ([f"{failure}\nCarrying on with the CPU."], None)
