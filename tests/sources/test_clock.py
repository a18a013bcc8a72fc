"""Picture and sound keep one clock through joins, strays and gaps."""

from fractions import Fraction
from functools import cache
from itertools import islice

import av
import numpy as np
import pytest

from clips import beep_times, counting, frame_times, number_of, numbered, read_clip, write_clip
from copies import copy
from framehawk.sources import open_source
from framehawk.sources.strays import without_strays

B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:keyint=16:scenecut=0"}
NO_B_FRAMES = {"x264-params": "bframes=0:keyint=16:scenecut=0"}
WRAP = 2**33 / 90_000


def recording(path, numbers, first=1.0, times=None, options=B_FRAMES, **sound):
    """At 25 frames a second, with a beep after one second."""
    times = first + np.arange(len(numbers)) / 25 if times is None else np.asarray(times)
    codec, options = ("mpeg2video", {"g": "12", "bf": "2"}) if path.suffix == ".mpg" else ("libx264", options)
    images = [textured(number, path.suffix == ".mpg") for number in numbers]
    return write_clip(path, images, codec, times=times.tolist(), options=options, **{"beep_at": 1, **sound})


@cache
def textured(number, is_large):
    """A program stream stamps only one frame in each 2 KB."""
    image = numbered(number, (128, 96) if is_large else (64, 48))
    noise = np.random.default_rng(number).integers(0, 100 if is_large else 1, image.shape, np.uint8)
    return image // 5 * 3 + noise


def joined(path, *parts):
    """Two seconds each."""
    files = [
        recording(path.with_stem(str(n)), range(50 * n, 50 * n + 50), **part) for n, part in enumerate(parts)
    ]
    path.write_bytes(b"".join(file.read_bytes() for file in files))
    return path


def with_strays(path, kind, places, seconds):
    """Moves those stamps in a transport stream's bytes, as no muxer would write them."""
    data = bytearray(path.read_bytes())
    start_code = b"\0\0\1" + {"video": b"\xe0", "sound": b"\xc0"}[kind]
    headers = [data.find(start_code, at, at + 188) for at in range(0, len(data), 188) if data[at + 1] & 0x40]
    headers = [at for at in headers if at >= 0]
    for header in (headers[place] for place in places):
        for at in (header + 9, header + 14)[: 1 + (data[header + 7] >> 6 & 1)]:
            bits = int.from_bytes(data[at : at + 5])
            stamp = (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF
            stamp = (stamp + round(seconds * 90_000)) % 2**33
            moved = (stamp >> 30) << 33 | (stamp >> 15 & 0x7FFF) << 17 | (stamp & 0x7FFF) << 1
            data[at : at + 5] = (bits & 0xF100010001 | moved).to_bytes(5)
    path.write_bytes(data)
    return path


def check_picture(path, times):
    with open_source(path) as source:
        frames = list(source.frames())
        assert [number_of(frame.image) for frame in frames] == list(range(len(times)))
        assert [frame.time for frame in frames] == pytest.approx(list(times), abs=0.002)
        assert source.damage == []
    starts = len(times) - 2, 33, 49, 70, 0
    for order in starts, sorted(starts):
        with open_source(path) as source:
            for start in order:
                for found, read in zip(
                    islice(source.frames(start), 2), frames[start : start + 2], strict=True
                ):
                    assert (found.index, found.time) == (read.index, read.time)
                    assert np.array_equal(found.image, read.image)
    with open_source(path) as source:
        assert next(source.frames_from_time(times[-10] - 0.01)).index == len(times) - 10


def check_sound(path, beeps, start=0):
    output = copy(path, path.with_name("out.mp4"), start)
    assert beep_times(output) == pytest.approx(beeps, abs=0.015)
    output.unlink()


@pytest.mark.parametrize(
    ("suffix", "parts"),
    [
        (".ts", [{}, {}, {}]),
        (".ts", [{"options": NO_B_FRAMES}, {}, {"options": NO_B_FRAMES}]),
        (".ts", [{}, {"first": 1000}, {"first": 500}]),
        (".ts", [{"first": 5000}, {}, {"first": 2.5}]),
        (".ts", [{"first": WRAP - 0.3}, {}, {}]),
        (".ts", [{}, {"sound_form": (16_000, "stereo")}, {"sound_form": (44_100, "5.1")}]),
        (".mpg", [{}, {}, {}]),
        (".mpg", [{"first": 5000}, {}, {}]),
        (".mkv", [{"first": 0}, {"first": 0}]),
    ],
)
def test_joined_recordings_play_one_after_the_other(tmp_path, suffix, parts):
    path = joined(tmp_path / f"joined{suffix}", *parts)
    check_picture(path, np.arange(50 * len(parts)) / 25)
    check_sound(path, [1, 3, 5][: len(parts)])
    check_sound(path, [0.6, 2.6][: len(parts) - 1], start=60)
    if len(parts) == 3:
        check_sound(path, [0.2], start=120)


def test_seeking_agrees_after_a_join_between_key_frames(tmp_path):
    options = {"x264-params": B_FRAMES["x264-params"] + ":open-gop=1"}
    data = recording(path := tmp_path / "a.ts", range(100), options=options).read_bytes()
    path.write_bytes(data + data[len(data) // 188 // 7 * 188 :])
    with open_source(path) as source:
        frames = list(source.frames())
        for start in range(95, len(frames), 9):
            found = next(source.frames(start))
            assert (found.time, found.image.tobytes()) == (frames[start].time, frames[start].image.tobytes())


def test_a_part_without_sound_stays_silent(tmp_path):
    check_sound(joined(tmp_path / "joined.ts", {}, {"beep_at": None}, {}), [1, 5])


def test_a_far_seek_in_joined_recordings_decodes_few_frames(tmp_path):
    with open_source(joined(tmp_path / "joined.ts", *[{}] * 5)) as source:
        decode, decoded = source._decode, []
        source._decode = lambda from_start: (decoded.append(0) or each for each in decode(from_start))
        assert number_of(next(source.frames(230)).image) == 230
    assert len(decoded) < 80


@pytest.mark.parametrize(("suffix", "count"), [(".flv", 2), (".mkv", 3)])
def test_an_appended_recording_that_ffmpeg_does_not_reach_is_named(tmp_path, suffix, count):
    with open_source(joined(tmp_path / f"joined{suffix}", *[{"first": 0}] * count)) as source:
        assert len(list(source.frames())) == 50 * count or "another recording" in source.damage[0]


@pytest.mark.parametrize("options", [B_FRAMES, NO_B_FRAMES], ids=["b-frames", "plain"])
@pytest.mark.parametrize(
    ("places", "seconds"),
    [
        *[(places, seconds) for places in ([32], [30, 31], [0], [-1]) for seconds in (60, -60)],
        ([30], 0.5),
        ([32], -0.5),
        ([30], -90),
        (range(32, 48), 60),
        (range(32, 48), -60),
    ],
)
def test_stray_frames_take_their_place(tmp_path, options, places, seconds):
    path = with_strays(
        recording(tmp_path / "a.ts", range(100), 100, options=options), "video", places, seconds
    )
    check_picture(path, np.arange(100) / 25)
    check_sound(path, [1])


@pytest.mark.parametrize("suffix", [".mkv", ".flv"])
def test_a_stray_frame_in_other_containers(tmp_path, suffix):
    plain = recording(tmp_path / f"plain{suffix}", range(100), 0, options=NO_B_FRAMES)
    with av.open(plain) as old, av.open(path := tmp_path / f"a{suffix}", "w") as new:
        streams = [new.add_stream_from_template(each) for each in old.streams]
        for packet in filter(lambda each: each.size, old.demux()):
            packet.pts += 60_000 * (packet.stream_index == 0 and packet.pts == 800)
            packet.stream = streams[packet.stream_index]
            new.mux(packet)
    check_picture(path, np.arange(100) / 25)
    check_sound(path, [1])


@pytest.mark.parametrize("seconds", [60, -60, 3])
@pytest.mark.parametrize("places", [[0], [2, 3], range(2, 9)])
def test_strays_in_the_sound_alone(tmp_path, places, seconds):
    path = with_strays(recording(tmp_path / "a.ts", range(100), 100), "sound", places, seconds)
    check_sound(path, [1])


def test_the_stamps_wrap_around(tmp_path):
    path = recording(tmp_path / "a.ts", range(150), WRAP - 2, beep_at=5)
    check_picture(path, np.arange(150) / 25)
    check_sound(path, [0.2], start=120)


@pytest.mark.parametrize("suffix", [".ts", ".mkv", ".flv", ".mp4"])
@pytest.mark.parametrize(
    "times",
    [
        np.arange(100) / 25 + np.arange(100) // 32 * 60,
        np.arange(100) / 25 + np.arange(100) // 7 * 15,
        np.arange(100) * 30.0,
        np.random.default_rng(0).choice([0.02, 0.04, 0.3, 12], 100).cumsum(),
    ],
    ids=["motion", "short-bursts", "time-lapse", "variable"],
)
def test_real_gaps_keep_their_times(tmp_path, suffix, times):
    check_picture(recording(tmp_path / f"a{suffix}", range(100), times=times, beep_at=None), times - times[0])


def test_sound_stays_in_step_across_a_real_gap(tmp_path):
    times = 1 + np.arange(100) / 25 + np.arange(100) // 48 * 11
    check_sound(recording(tmp_path / "a.ts", range(100), times=times, beep_at=13.5), [13.5])


def test_a_long_loss_in_a_transport_stream_is_no_join(tmp_path):
    path = recording(tmp_path / "a.ts", range(100), times=1 + np.arange(100) / 2, beep_at=None)
    with av.open(path) as container:
        keys = [packet.pos for packet in container.demux() if packet.is_keyframe]
    data = path.read_bytes()
    path.write_bytes(data[: keys[1] - 188 * 5] + data[keys[4] :])
    with open_source(path) as source:
        assert list(source.frames())[-1].time == 49.5
        assert source.damage


@pytest.mark.parametrize("suffix", [".avi", ".mp4", ".mkv"])
def test_a_rate_that_rises_keeps_every_frame_and_the_length(tmp_path, suffix):
    slow = write_clip(tmp_path / "a.ts", counting(60), fps=10, beep_at=1)
    fast = write_clip(tmp_path / "b.ts", counting(150)[60:], fps=30, beep_at=2)
    slow.write_bytes(slow.read_bytes() + fast.read_bytes())
    output = copy(slow, tmp_path / f"out{suffix}")
    times, images = frame_times(output), read_clip(output)[1]
    assert [number_of(image) for image in images] == list(range(150))
    assert np.subtract(times, times[0]) == pytest.approx(
        [*np.arange(60) / 10, *6 + np.arange(90) / 30], abs=0.02
    )
    assert beep_times(output) == pytest.approx([1, 8], abs=0.03)
    with av.open(output) as container:
        assert Fraction(container.duration, av.time_base) == pytest.approx(9, abs=0.15)


def test_any_stamps_come_out_in_order_and_ordered_ones_unchanged():
    random = np.random.default_rng(0)
    for _ in range(300):
        ordered = random.choice([1, 40, 41, 60_000], 30).cumsum().tolist()
        assert [each[0] for each in without_strays(((n, 0) for n in ordered), 40, 8)] == ordered
        wild = [random.choice([n, n, n, None, int(random.integers(-(10**6), 10**6))]) for n in ordered]
        stamps, items, _ = zip(*without_strays(zip(wild, range(30), strict=True), 40, 8), strict=True)
        assert (list(stamps), items) == (sorted(stamps), tuple(range(30)))
