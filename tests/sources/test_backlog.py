"""A stream whose decoder falls behind, on a simulated clock and on a real server."""

import time
from itertools import islice, pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from clips import number_of
from framehawk.sources import backlog, open_source
from framehawk.sources.card.live import StreamDecoder
from servers import publishing, rtsp_server

FPS = 25


def simulate(monkeypatch, busy, sent_at=lambda number: number / FPS, group=FPS, stamp=lambda number: number):
    """The numbers that are decoded, how late each is, and how many are said to be left out."""
    clock, skipped, numbers, lags = [0.0], [], [], []
    monkeypatch.setattr(backlog, "monotonic", lambda: clock[0])

    def packets():
        for number in range(60 * FPS):
            clock[0] = max(clock[0] + 0.001, sent_at(number))
            yield SimpleNamespace(number=number, pts=stamp(number), is_keyframe=number % group == 0)

    for packet in backlog.without_backlog(packets(), 1 / FPS, lambda count, _: skipped.append(count)):
        numbers.append(packet.number)
        lags.append(clock[0] - sent_at(packet.number))
        clock[0] += busy(packet.number)
    assert len(numbers) + sum(skipped) == 60 * FPS
    assert all(after == before + 1 or after % group == 0 for before, after in pairwise(numbers))
    return numbers, lags


def test_after_a_hold_up_it_goes_on_from_the_latest_key_frame(monkeypatch):
    numbers, lags = simulate(monkeypatch, lambda number: 7.0 if number == 10 else 0.035)
    assert numbers[10:12] == [10, 7 * FPS]
    assert max(lags) < 1


@pytest.mark.parametrize("group", [5, FPS, 4 * FPS])
def test_a_decoder_that_is_too_slow_does_not_fall_ever_further_behind(monkeypatch, group):
    numbers, lags = simulate(monkeypatch, lambda _: 2 / FPS, group=group)
    assert max(lags) < 2.5 + 2 * group / FPS
    assert len(numbers) > 0.4 * 60 * FPS


@pytest.mark.parametrize(
    "oddity",
    [
        {"sent_at": lambda number: 1.2 * number / FPS},
        {"sent_at": lambda number: number // 50 * 50 / FPS + 2},
        {"stamp": lambda number: number // 100},
        {"stamp": lambda number: number % 300},
        {"stamp": lambda number: number + (0, 2, -1, -1)[number % 4]},
        {"stamp": lambda _: None},
    ],
)
def test_a_decoder_that_keeps_up_loses_nothing_to_an_odd_sender(monkeypatch, oddity):
    pauses = np.random.default_rng(0).uniform(0, 1.6 / FPS, 60 * FPS)
    numbers, _ = simulate(monkeypatch, pauses.__getitem__, **oddity)
    assert len(numbers) == 60 * FPS


def test_frames_that_are_left_out_leave_their_gap_in_numbers_and_times(tmp_path, monkeypatch):
    pauses, decoded, decode = [], [], StreamDecoder.decode

    def held_up(self, packet, prefers_card):
        time.sleep(pauses.pop() if pauses else 0)
        decoded.append(packet)
        return decode(self, packet, prefers_card)

    monkeypatch.setattr(StreamDecoder, "decode", held_up)
    monkeypatch.setattr("framehawk.sources.live.CLOCK_JUMP", 0.2)
    with rtsp_server(tmp_path) as url, publishing(url, (64, 48)), open_source(url) as source:
        frames = source.frames()
        *_, before = islice(frames, 20)
        pauses.append(2.5)
        after = next(frame for frame in frames if frame.index > before.index + 90)
    assert len(decoded) < after.index - 15
    assert source.dropped >= 15
    assert (number_of(after.image) - number_of(before.image)) % 256 == after.index - before.index
    assert after.time - before.time == pytest.approx((after.index - before.index) / 30, abs=0.01)
