"""Decoding on the card gives what FFmpeg gives. Without a GPU, a stand-in takes the decoder's place."""

import ctypes
import gc
import sys
from collections import deque
from contextlib import closing
from fractions import Fraction
from functools import cache
from itertools import count, islice

import av
import cv2
import numpy as np
import pytest

import framehawk
from clips import portraits, write_clip
from framehawk import devices
from framehawk.devices import decoder_errors
from framehawk.errors import DeviceError
from framehawk.jobs import waiting
from framehawk.jobs.footage import Footage
from framehawk.record import Record
from framehawk.result import Result
from framehawk.sources import open_source
from framehawk.sources.card import file
from framehawk.sources.card.live import StreamDecoder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the card decodes only on Linux")

COUNT = 160
SIZES = (256, 152), (320, 176)
X264 = {"x264-params": "bframes=3:b-adapt=0:keyint=20:scenecut=0", "preset": "veryfast"}
X265 = "log-level=none:keyint=20:min-keyint=20:scenecut=0:pools=none:open-gop="
CLIPS = {
    "h264.mp4": ("libx264", X264),
    "h264.mkv": ("libx264", X264),
    "h264.ts": ("libx264", X264),
    "h264.flv": ("libx264", X264),
    "all-intra.mp4": ("libx264", {"x264-params": "keyint=1", "preset": "ultrafast"}),
    "hevc.mkv": ("libx265", {"x265-params": X265 + "0", "preset": "ultrafast"}),
    "open-hevc.mp4": ("libx265", {"x265-params": X265 + "1", "preset": "ultrafast"}),
    "av1.mp4": ("libsvtav1", {"g": "20", "preset": "12"}),
}


@cache
def scene(size_wh=(256, 152)):
    image = cv2.resize(portraits(), size_wh)
    return [np.roll(image, (index, 2 * index), axis=(0, 1)) for index in range(COUNT)]


@pytest.fixture(scope="module")
def clip_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    return cache(lambda name: write_clip(folder / name, scene(), CLIPS[name][0], options=CLIPS[name][1]))


def described(frames):
    return [
        (frame.index, frame.time, frame.picture.pixel_aspect, hash(frame.image.tobytes())) for frame in frames
    ]


def share_on_card(path, take=lambda source: source.frames()):
    """Having checked that all is as in software."""
    with open_source(path) as plain, open_source(path) as source:
        source.card_sharing = 1
        frames = list(take(source))
        assert described(frames) == described(take(plain))
        assert source.damage == plain.damage
    return np.mean([frame.picture.yuv420_on_gpu() is not None for frame in frames])


@pytest.mark.parametrize("name", CLIPS)
def test_the_card_decodes_all_but_the_first_group_as_ffmpeg_does(decoder, clip_of, name):
    try:
        devices.nvdec.capacity("av1" if "av1" in name else "h264")
    except DeviceError as error:
        pytest.skip(str(error))
    assert share_on_card(clip_of(name)) > 0.8


@pytest.mark.parametrize("name", ["h264.mp4", "h264.ts"])
def test_a_range_and_chosen_frames_are_the_same(decoder, clip_of, name):
    def every_third(source):
        return source.chosen(range(5, len(source.frame_times()) - 9, 3))

    assert share_on_card(clip_of(name), lambda source: islice(source.frames(70), 60)) > 0.6
    assert share_on_card(clip_of(name), lambda source: source.frames_from_time(3.3)) > 0.6
    assert share_on_card(clip_of(name), every_third) > 0.6


@pytest.mark.parametrize("rotation", [0, 90, 180])
def test_turned_and_tagged_video_is_the_same(decoder, tmp_path, rotation):
    def tag(stream):
        stream.set_display_rotation(rotation, hflip=rotation == 180)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, 2

    path = write_clip(tmp_path / "turned.mp4", scene()[:60], options=X264, prepare=tag)
    assert share_on_card(path) > 0.6
    with open_source(path) as plain, open_source(path) as source:
        source.card_sharing = 1
        ours, theirs = (list(each.frames())[-1].picture for each in (source, plain))
    assert np.array_equal(ours.thinned(4), theirs.thinned(4))
    ours.copy_of_yuv420().pixels[:] = 0
    assert all(map(np.array_equal, ours.copy_of_yuv420().planes, theirs.yuv420()))
    for plane, expected in zip(ours.yuv420_on_gpu()[:3], theirs.yuv420()[:3], strict=True):
        assert np.array_equal(devices.nvdec.download([plane])[0], expected)


@pytest.mark.parametrize(
    ("pix_fmt", "settings"),
    [
        ("yuv420p10le", ""),
        ("yuv444p", ""),
        ("yuv420p", ":interlaced=1"),
        ("yuv420p", ":open-gop=1"),
        ("yuv420p", ":intra-refresh=1:bframes=0"),
    ],
)
def test_other_video_stays_in_software(decoder, tmp_path, pix_fmt, settings):
    options = {**X264, "x264-params": X264["x264-params"] + settings}
    assert share_on_card(write_clip(tmp_path / "a.mp4", scene()[:60], pix_fmt=pix_fmt, options=options)) == 0


def test_a_small_card_does_what_it_has_room_for(decoder, clip_of, monkeypatch):
    frame_bytes, nvdec = scene()[0].size // 2, devices.nvdec
    monkeypatch.setattr(nvdec, "capacity", lambda _: nvdec.Capacity(1, 200 * frame_bytes))
    assert share_on_card(clip_of("h264.mp4")) > 0.8
    monkeypatch.setattr(nvdec, "capacity", lambda _: nvdec.Capacity(1, 50 * frame_bytes))
    assert share_on_card(clip_of("h264.mp4")) == 0


@pytest.mark.gpu
@pytest.mark.parametrize("decoder", ["gpu"], indirect=True)
def test_frames_that_are_kept_fill_the_card_only_up_to_its_limit(decoder, clip_of):
    usual = devices.nvdec.capacity("h264").memory
    gc.collect()
    devices.nvdec._pool.free_all_blocks()  # a pool hands out what earlier tests left, whatever its limit
    devices.nvdec._pool.set_limit(devices.nvdec._pool.used_bytes() + 130 * scene()[0].size // 2)
    try:
        assert share_on_card(clip_of("h264.mp4")) < 130 / COUNT
    finally:
        devices.nvdec._pool.set_limit(usual)


@pytest.mark.parametrize(("room", "fewest", "most"), [(60, 120, 140), (40, 0, 21)])
def test_frames_wait_on_the_card_if_they_fit(decoder, clip_of, monkeypatch, room, fewest, most):
    monkeypatch.setattr(waiting, "KEPT_PIXELS", 0)
    frame_bytes = scene()[0].size // 2
    capacity = devices.nvdec.capacity("h264")._replace(memory=2 * (room + 64) * frame_bytes)
    monkeypatch.setattr(devices.nvdec, "capacity", lambda _: capacity)
    path = clip_of("h264.mp4")
    with open_source(path) as source, closing(Footage(lambda: open_source(path), True)) as footage:
        source.card_sharing = 1
        frames = waiting.WaitingFrames(footage, needed=True, likely=True)
        records = frames.records(
            Result(each, Record("", each.index, each.time, each.picture.size_wh, (), (), None, "gpu"))
            for each in source.frames()
        )
        ahead, given = deque(islice(records, 50)), []
        while ahead:
            given.append(frames.result_of(ahead.popleft()).frame)
            ahead += islice(records, 1)
    with open_source(path) as plain:
        assert described(given) == described(plain.frames())
    assert fewest <= sum(bool(each.picture.yuv420_on_gpu()) for each in given) <= most


def test_a_decoder_that_fails_midway_costs_no_frame(decoder, clip_of, monkeypatch):
    calls, decode = count(), devices.nvdec.Decoder.decode

    def failing(*arguments):
        if next(calls) == 12:
            raise DeviceError("The GPU has gone.")
        return decode(*arguments)

    monkeypatch.setattr(devices.nvdec.Decoder, "decode", failing)
    assert 0 < share_on_card(clip_of("h264.mp4")) < 0.8


def test_joined_recordings_of_two_sizes_are_the_same(decoder, clip_of, tmp_path):
    other = write_clip(tmp_path / "other.ts", scene((320, 176)), options=X264).read_bytes()
    (path := tmp_path / "joined.ts").write_bytes(clip_of("h264.ts").read_bytes() * 2 + other)
    assert share_on_card(path) > 0.6


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.ts"])
@pytest.mark.parametrize("place", [0.3, 0.55, 0.8, None])
def test_damage_is_reported_as_in_software(decoder, clip_of, tmp_path, name, place):
    data = bytearray(clip_of(name).read_bytes())
    if place:
        start = int(len(data) * place)
        data[start : start + 600] = np.random.default_rng(1).bytes(600)
    elif name.endswith(".mp4"):
        pytest.skip("its index is at the end")
    else:
        del data[len(data) * 3 // 4 :]
    (path := tmp_path / name).write_bytes(data)
    with open_source(path) as plain, open_source(path) as source:
        source.card_sharing = 1
        ours, theirs = list(source.frames()), list(plain.frames())
        assert [(each.index, each.time) for each in ours] == [(each.index, each.time) for each in theirs]
        assert source.damage == plain.damage
    # What spoilt bytes turn into is up to each decoder, and FFmpeg's own threads vary from run to run.
    with open_source(clip_of(name)) as whole:
        right = {pixels for *_, pixels in described(whole.frames())}
    assert all(
        our == their
        for our, their in zip(described(ours), described(theirs), strict=True)
        if their[-1] in right
    )


@pytest.mark.parametrize("bframes", [0, 3])
def test_a_live_stream_changes_over_and_back_without_losing_a_frame(decoder, tmp_path, bframes):
    options = {**X264, "x264-params": f"{X264['x264-params']}:bframes={bframes}"}
    parts = [write_clip(tmp_path / "a.ts", scene(size)[:60], options=options).read_bytes() for size in SIZES]
    (path := tmp_path / "live.ts").write_bytes(b"".join(parts))
    decoded = {}
    for prefers_card in (False, True):
        with av.open(path) as container:
            stream = StreamDecoder(container.streams.video[0], 25)
            decoded[prefers_card] = [
                picture for packet in container.demux() for _, picture in stream.decode(packet, prefers_card)
            ]
            stream.close()
    assert np.mean([picture.yuv420_on_gpu() is not None for picture in decoded[True]]) > 0.9
    assert [each.bgr().tobytes() for each in decoded[True]] == [
        each.bgr().tobytes() for each in decoded[False]
    ]


@pytest.mark.parametrize("bframes", [0, 3])
def test_a_live_stream_gives_all_that_it_holds_before_a_gap(decoder, tmp_path, bframes):
    options = {**X264, "x264-params": f"{X264['x264-params']}:bframes={bframes}"}
    with av.open(write_clip(tmp_path / "live.ts", scene()[:100], options=options)) as container:
        packets = list(container.demux())
        with closing(StreamDecoder(container.streams.video[0], 25)) as stream:
            for part in (packets[:33], packets[60:93]):
                stamped = [each for packet in part for each in stream.decode(packet, True)] + stream.rest()
                assert [stamp for stamp, _ in stamped] == sorted(packet.pts for packet in part)
                assert stamped[-1][1].yuv420_on_gpu()


def test_the_decoders_messages_are_counted_and_kept_from_stdout(capfd):
    before = decoder_errors.count()
    decoder_errors.listen()
    ctypes.CDLL(None).printf(b"Decode Error occurred for picture %d\nfrom another library\n", 7)
    decoder_errors.stop_listening()
    assert decoder_errors.count() == before + 1
    assert capfd.readouterr().out == "from another library\n"


@pytest.mark.gpu
@pytest.mark.parametrize("options", [{}, {"rotate": 10, "scale": 0.8}, {"model": "person"}])
@pytest.mark.parametrize("decoder", ["gpu"], indirect=True)
def test_detections_are_those_of_frames_from_the_host(decoder, clip_of, monkeypatch, options):
    def results():
        return list(framehawk.run(clip_of("h264.mp4"), device="gpu", frames=100, **options))

    ours = results()
    monkeypatch.setattr(file, "FEWEST_PIXELS", 10**9)
    theirs = results()
    assert ours[-1].frame.picture.yuv420_on_gpu()
    assert not theirs[-1].frame.picture.yuv420_on_gpu()
    assert any(result.detections for result in ours[20:])
    assert [each.detections.xyxy.tolist() for each in ours] == [
        each.detections.xyxy.tolist() for each in theirs
    ]
