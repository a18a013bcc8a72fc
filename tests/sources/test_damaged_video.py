"""Video files that are cut short, damaged or unusable."""

from contextlib import suppress

import av
import numpy as np
import pytest

from clips import counting, number_of, numbered, write_clip
from framehawk.errors import SourceError
from framehawk.sources import open_source
from video_files import check_order_and_seeking, read_all


def noisy(count):
    random = np.random.default_rng(0)
    return [numbered(n) // 2 + random.integers(0, 128, (48, 64, 3), np.uint8) for n in range(count)]


@pytest.mark.parametrize("beep_at", [None, 1])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.avi", "mpeg4"), ("a.avi", "libx264"), ("a.mkv", "libx264"), ("a.mp4", "libx264")]
)
def test_a_file_cut_at_60_percent_gives_its_frames_and_says_where(tmp_path, name, codec, beep_at):
    muxing = {"movflags": "faststart"} if name == "a.mp4" else None
    path = write_clip(
        tmp_path / name,
        noisy(100),
        codec,
        options={"g": "1"} if codec == "mpeg4" else {},
        muxing=muxing,
        beep_at=beep_at,
    )
    assert read_all(path)[1].damage == []
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    frames, source = read_all(path)
    assert 30 < len(frames) < 70
    assert [number_of(frame.image) for frame in frames[:-4]] == list(range(len(frames) - 4))
    assert len(source.damage) == 1
    assert source.damage[0].startswith(("the file is cut short at 0:02", "the file is cut short at 0:01"))


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_zeroed_bytes_are_noticed_and_shift_no_times(tmp_path, name):
    path = write_clip(tmp_path / name, noisy(100), "mjpeg", "yuvj420p", muxing={"cluster_time_limit": "200"})
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 4096] = bytes(4096)
    path.write_bytes(data)
    frames, source = read_all(path)
    assert 80 < len(frames) < 100
    assert (number_of(frames[-1].image), frames[-1].time) == (99, pytest.approx(99 / 25))
    assert source.damage[0].startswith("frames are unreadable at 0:01")
    with open_source(path) as source:
        assert next(source.frames(75)).time == frames[75].time


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv", "a.flv"])
def test_no_frame_goes_missing_in_silence(tmp_path, name):
    data = write_clip(tmp_path / name, noisy(40), muxing={"movflags": "faststart"}).read_bytes()
    for percent in range(20, 96, 3):
        at = len(data) * percent // 100
        (tmp_path / name).write_bytes(data[:at] + bytes(1500) + data[at + 1500 :])
        frames, source = read_all(tmp_path / name)
        assert len(frames) == 40 or source.damage, percent


@pytest.mark.parametrize("name", ["a.mkv", "a.flv"])
def test_damage_in_the_last_frames_is_found_on_every_read(tmp_path, name):
    path = write_clip(tmp_path / name, noisy(40))
    data = path.read_bytes()
    with av.open(path) as container:
        last = [packet for packet in container.demux() if packet.size][-3:]
    drained = last[1:]  # their frames come out only as the decoder drains
    inside = [(packet.pos + at, 300) for packet in drained for at in range(20, 600, 60)]
    headers = [(packet.pos - 4, 12) for packet in last]
    for at, size in inside + headers:
        path.write_bytes(data[:at] + bytes(size) + data[at + size :])
        whole = 0
        with av.open(path) as container, suppress(av.InvalidDataError):
            container.streams.video[0].codec_context.thread_count = 1
            whole = sum(not frame.is_corrupt for frame in container.decode(video=0))
        assert whole == 40 or all(read_all(path)[1].damage for _ in range(5)), (at, size)


@pytest.mark.parametrize("first_zeroed", [0, 60])
def test_an_avi_whose_index_points_nowhere_gives_every_frame(tmp_path, first_zeroed):
    path = write_clip(tmp_path / "a.avi", counting(150), "mpeg4", beep_at=1)
    data = bytearray(path.read_bytes())
    for entry in range(data.rindex(b"idx1") + 8 + 16 * first_zeroed, len(data), 16):
        data[entry + 8 : entry + 12] = bytes(4)
    path.write_bytes(data)
    check_order_and_seeking(path, 150)


def test_a_cut_gif_is_noticed(tmp_path):
    path = write_clip(tmp_path / "a.gif", noisy(10), "gif", "rgb8")
    data = path.read_bytes()
    for whole in data, data + bytes(100):
        path.write_bytes(whole)
        assert read_all(path)[1].damage == []
    for length in range(len(data) // 5, len(data), 997):
        path.write_bytes(data[:length])
        assert any("cut short" in note for note in read_all(path)[1].damage), length


def test_a_lack_of_memory_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    def exhausted(*_):
        raise av.error.MemoryError(12, "Cannot allocate memory")

    with open_source(write_clip(tmp_path / "a.mp4", counting(30))) as source:
        monkeypatch.setattr("framehawk.sources.video.with_ending", lambda *_: iter(exhausted, None))
        with pytest.raises(MemoryError) as failure:
            list(source.frames(0)) + list(source.frames(0))
    assert (failure.type, source.damage) == (MemoryError, [])


def test_a_broken_jpeg_is_noticed_and_holds_nothing_of_an_earlier_frame(tmp_path):
    path = write_clip(tmp_path / "a.avi", noisy(20), "mjpeg", "yuvj420p")
    whole, data = [frame.image for frame in read_all(path)[0]], bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        packet = list(container.demux())[12]
    middle = packet.pos + packet.size * 2 // 3
    data[middle : middle + 2] = b"\xff\xd9"  # the picture ends early
    path.write_bytes(data)
    with open_source(path) as source:
        images = [frame.image for frame in source.frames()]
    assert [np.array_equal(*pair) for pair in zip(images, whole, strict=True)] == [n != 12 for n in range(20)]
    assert np.array_equal(images[12][:8, :8], whole[12][:8, :8])
    assert np.ptp(images[12][-8:], axis=(0, 1)).max() == 0
    assert len(source.damage) == 1


def test_a_hole_in_a_transport_stream_is_noticed(tmp_path):
    path = write_clip(tmp_path / "a.ts", noisy(100))
    data = path.read_bytes()
    middle = len(data) // 376 * 188
    path.write_bytes(data[:middle] + data[middle + 188 * 41 :])
    assert read_all(path)[1].damage[0].startswith("frames are unreadable at 0:0")


def sound_only(path):
    with av.open(path, "w", "wav") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        frame.rate = 8000
        container.mux(stream.encode(frame))


def unknown_codec(path):
    write_clip(path, counting(3), "mpeg4")
    path.write_bytes(path.read_bytes().replace(b"FMP4", b"QQQQ"))


def too_wide(path):
    write_clip(path, [numbered(0, (16_400, 16))], "ffv1")


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.avi", lambda path: None, "No such file"),
        ("a.avi", lambda path: path.touch(), "is empty"),
        ("a.avi", lambda path: path.mkdir(), "is a folder"),
        ("a.avi", lambda path: path.write_text("Not a video.\n" * 500), "not a video"),
        ("a.txt", lambda path: path.write_text("Not a video.\n" * 500), "holds no video"),
        ("a.avi", sound_only, "only sound"),
        ("a.avi", unknown_codec, "codec"),
        ("a.mkv", too_wide, "16400x16, above the limit"),
    ],
)
def test_unusable_files_are_refused_by_name(tmp_path, name, make, message):
    make(tmp_path / name)
    with pytest.raises(SourceError, match=message) as refusal:
        open_source(tmp_path / name)
    assert name in str(refusal.value)
