"""A stream whose decoder falls behind, on a simulated clock and on a real server."""

import time
from itertools import count, islice, pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from clips import counting, number_of, write_clip
from framehawk.sources import backlog, open_source
from framehawk.sources.card.live import StreamDecoder
from framehawk.sources.live import LiveSource
from servers import http_server, publishing, rtsp_server, wait_until

FPS = 25


def simulate(
    monkeypatch,
    busy,
    sent_at=lambda number: number / FPS,
    group=FPS,
    stamp=lambda number: number,
    reading=0.001,
):
    """The numbers that are decoded, how late each is, and how many are said to be left out."""
    clock, skipped, numbers, lags = [0.0], [], [], []
    monkeypatch.setattr(backlog, "monotonic", lambda: clock[0])

    def packets():
        for number in range(60 * FPS):
            clock[0] = max(clock[0] + reading, sent_at(number))
            yield SimpleNamespace(number=number, pts=stamp(number), is_keyframe=number % group == 0)

    for packet in backlog.without_backlog(packets(), 1 / FPS):
        if isinstance(packet, backlog.Gap):
            skipped.append(packet.frames)
            continue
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


@pytest.mark.parametrize("hold_up", [0, 5])
def test_it_catches_up_when_reading_takes_half_of_the_time(monkeypatch, hold_up):
    _, lags = simulate(monkeypatch, lambda number: hold_up if number == 10 else 0.55 / FPS, reading=0.5 / FPS)
    assert max(lags[11:]) < 2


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


@pytest.mark.parametrize("held_up_at", [30, 32])
@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("libx264", {"x264-params": "keyint=24:b-adapt=0:scenecut=0"}),
        ("libx264", {"x264-params": "keyint=24:b-adapt=0:scenecut=0:open-gop=1"}),
        ("libx265", {"x265-params": "log-level=none:keyint=24:b-adapt=0:scenecut=0:pools=none"}),
        ("mpeg2video", {"g": "15", "bf": "2", "sc_threshold": "1000000000"}),
    ],
)
def test_with_b_frames_each_keeps_its_number_and_time(tmp_path, monkeypatch, codec, options, held_up_at):
    clip = write_clip(tmp_path / "live.ts", counting(250), codec, fps=FPS, options=options)
    clock, calls, arrived, decode = [0.0], count(), [], StreamDecoder.decode

    def held_up(self, packet, prefers_card):
        clock[0] += 7 * (next(calls) == held_up_at)
        return decode(self, packet, prefers_card)

    def answer(request, closing):
        request.send_response(200)
        request.end_headers()
        request.wfile.write(clip.read_bytes())
        closing.wait()

    monkeypatch.setattr(backlog, "monotonic", lambda: clock[0])
    monkeypatch.setattr(StreamDecoder, "decode", held_up)
    monkeypatch.setattr(LiveSource, "_offer", lambda _, *frame: arrived.append(frame))
    with http_server(answer) as url, open_source(url):
        wait_until(lambda: arrived and number_of(arrived[-1][2].bgr()) >= 240)
        numbers, times, pictures = zip(*arrived.copy(), strict=True)
    assert len(numbers) < 125
    assert list(numbers) == [number_of(picture.bgr()) for picture in pictures]
    assert times == pytest.approx([number / FPS for number in numbers])
