import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorRange

from clips import counting, number_of, numbered, portraits, write_clip
from framehawk.errors import SourceError
from framehawk.sources import open_source

needs_capture = pytest.mark.skipif(not hasattr(cv2, "VideoCapture"), reason="this OpenCV cannot read videos")
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="the ffmpeg program is not installed")

B_FRAMES = {"bf": "2", "g": "16", "b_strategy": "0", "sc_threshold": "1000000000"}
X264_B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:keyint=16:scenecut=0"}
CLIPS = {
    "h264.mp4": ("libx264", X264_B_FRAMES),
    "open-gop.mp4": ("libx264", {"x264-params": X264_B_FRAMES["x264-params"] + ":open-gop=1"}),
    "h264.mkv": ("libx264", X264_B_FRAMES),
    "h264.avi": ("libx264", X264_B_FRAMES),
    "h264.ts": ("libx264", X264_B_FRAMES),
    "h264.flv": ("libx264", X264_B_FRAMES),
    "bare.h264": ("libx264", X264_B_FRAMES),
    "mpeg4.avi": ("mpeg4", B_FRAMES),
    "mpeg2.mpg": ("mpeg2video", B_FRAMES),
    "vp8.webm": ("libvpx", {"g": "16"}),
}


def read_all(path):
    with open_source(path) as source:
        return list(source.frames()), source


def grey_of(picture):
    pixels, levels = picture.brightness()
    if pixels.ndim == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    return pixels if levels is None else levels[pixels]


def check_order_and_seeking(path, count):
    frames, source = read_all(path)
    assert [(frame.index, number_of(frame.image)) for frame in frames] == [(n, n) for n in range(count)]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(count) / 25)
    assert source.damage == []
    with open_source(path) as source:
        for start in (130, 129, 3, 47, 48, 49, count - 1, count - 2, 0):
            for frame, expected in zip(
                islice(source.frames(start), 2), frames[start : start + 2], strict=True
            ):
                assert (frame.index, frame.time) == (expected.index, expected.time)
                assert np.array_equal(frame.image, expected.image)
        assert list(source.frames(count)) == []
        assert source.damage == []
    with open_source(path) as source:
        assert [next(source.frames_from_time(time)).index for time in (4.0, 4.01, 0.5)] == [100, 101, 13]


@pytest.mark.parametrize("name", CLIPS)
def test_every_frame_comes_once_in_order_and_seeking_agrees(tmp_path, name):
    codec, options = CLIPS[name]
    check_order_and_seeking(write_clip(tmp_path / name, counting(150), codec, options=options), 150)


@needs_ffmpeg
def test_packed_b_frames(tmp_path):
    plain, packed = write_clip(tmp_path / "plain.mkv", counting(150)), tmp_path / "packed.avi"
    command = ["ffmpeg", "-v", "error", "-i", plain, "-c:v", "libxvid", "-bf", "2", "-q:v", "3", packed]
    if subprocess.run(command).returncode:
        pytest.skip("this ffmpeg has no Xvid encoder")
    with av.open(packed) as container:  # Xvid may keep its last frames to itself
        count = sum(1 for _ in container.decode(video=0))
    check_order_and_seeking(packed, count)


@needs_ffmpeg
def test_a_clip_trimmed_by_an_edit_list_starts_where_a_player_does(tmp_path):
    whole, cut = write_clip(tmp_path / "a.mp4", counting(150), options=X264_B_FRAMES), tmp_path / "cut.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-ss", "0.4", "-i", whole, "-c", "copy", cut], check=True)
    with open_source(cut) as source:
        assert number_of(next(source.frames(100)).image) == 110
        assert (source.frame_count, number_of(next(source.frames()).image)) == (140, 10)


def test_a_far_seek_decodes_few_frames(tmp_path, monkeypatch):
    from framehawk.sources.video import VideoFile

    decode, decoded = VideoFile._decode, []

    def counted(self, from_start):
        for item in decode(self, from_start):
            decoded.append(item[0])
            yield item

    monkeypatch.setattr(VideoFile, "_decode", counted)
    for name in ("a.mp4", "a.avi", "a.mkv", "a.ts"):
        decoded.clear()
        with open_source(write_clip(tmp_path / name, counting(250), options=X264_B_FRAMES)) as source:
            assert number_of(next(source.frames(230)).image) == 230
        assert len(decoded) < 80, name


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_variable_rate_and_a_late_first_timestamp(tmp_path, name):
    times = (7 + np.random.default_rng(0).choice([0.02, 0.04, 0.3], 100).cumsum()).round(3)
    path = write_clip(tmp_path / name, counting(100), times=times.tolist())
    frames, source = read_all(path)
    assert [frame.time for frame in frames] == pytest.approx(times - times[0], abs=1e-4)
    assert source.damage == []
    with open_source(path) as source:
        assert number_of(next(source.frames(90)).image) == 90


def test_joined_recordings_keep_time_running_forwards(tmp_path):
    parts = [write_clip(tmp_path / f"{n}.ts", counting(160)[n : n + 80]).read_bytes() for n in (0, 80)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    with open_source(tmp_path / "joined.ts") as source:
        frame = next(source.frames(120))
    assert (number_of(frame.image), frame.time) == (120, pytest.approx(4.8))


def test_a_webm_without_a_frame_count(tmp_path):
    frames, source = read_all(write_clip(tmp_path / "a.webm", counting(20), "libvpx", muxing={"live": "1"}))
    assert (len(frames), source.frame_count, source.damage) == (20, None, [])


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_phone_clip_is_upright(tmp_path, turns):
    stored = np.ascontiguousarray(np.rot90(portraits(), -turns))
    path = write_clip(tmp_path / "a.mp4", [stored] * 2, prepare=lambda s: s.set_display_rotation(90 * turns))
    picture = read_all(path)[0][1].picture
    assert picture.size_wh == (160, 120)
    assert cv2.absdiff(picture.bgr(), portraits()).mean() < 8
    assert cv2.absdiff(grey_of(picture), cv2.cvtColor(portraits(), cv2.COLOR_BGR2GRAY)).mean() < 6
    assert picture.yuv420().u.shape == (60, 80)


@needs_ffmpeg
@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (0, True), (90, True), (270, True)])
def test_orientation_is_ffmpegs(tmp_path, degrees, mirrored):
    path = write_clip(
        tmp_path / "a.mp4", [portraits()], prepare=lambda s: s.set_display_rotation(degrees, mirrored)
    )
    command = ["ffmpeg", "-v", "error", "-i", path, "-pix_fmt", "gray", "-f", "rawvideo", "-"]
    shown = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.uint8)
    assert np.array_equal(grey_of(read_all(path)[0][0].picture).ravel(), shown)


@pytest.mark.parametrize(
    ("codec", "pix_fmt", "name"),
    [
        *[
            ("ffv1", each, "a.mkv")
            for each in ("gray", "gray12le", "yuv420p", "yuv422p", "yuv444p", "yuva420p")
        ],
        *[("ffv1", each, "a.mkv") for each in ("yuv420p10le", "yuv444p16le", "bgra", "gbrp10le")],
        *[("rawvideo", each, "a.nut") for each in ("nv12", "yuyv422", "uyvy422", "rgb24", "gray16be", "ya8")],
        ("rawvideo", "bgr24", "bottom-up.avi"),
        ("mjpeg", "yuvj420p", "a.avi"),
        ("gif", "rgb8", "palette.gif"),
    ],
)
def test_pixel_formats_at_an_odd_size(tmp_path, codec, pix_fmt, name):
    image = np.ascontiguousarray(portraits()[:119, :157])
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    picture = read_all(write_clip(tmp_path / name, [image], codec, pix_fmt))[0][0].picture
    tolerance = 16 if codec == "gif" else 4
    assert picture.size_wh == (157, 119)
    assert cv2.absdiff(grey_of(picture), grey).mean() < tolerance
    expected = np.dstack([grey] * 3) if pix_fmt.startswith(("gray", "ya")) else image
    assert cv2.absdiff(picture.bgr(), expected).mean() < tolerance + 3


@pytest.mark.parametrize("levels", [ColorRange.MPEG, ColorRange.JPEG])
def test_grey_is_ffmpegs_at_every_level_without_a_copy(tmp_path, levels):
    path = tmp_path / "ramp.mkv"
    planes = np.full((24, 16), 128, np.uint8)
    planes[:16] = np.arange(256).reshape(16, 16)
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 25, width=16, height=16, color_range=levels)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.color_range = levels
        container.mux(stream.encode(frame) + stream.encode(None))
    with av.open(path) as container:
        expected = next(container.decode(video=0)).to_ndarray(format="gray", dst_color_range=ColorRange.JPEG)
    picture = read_all(path)[0][0].picture
    assert np.array_equal(grey_of(picture), expected)
    assert np.shares_memory(picture.brightness().pixels, picture.yuv420().y)
    assert picture.yuv420().full_range == (levels == ColorRange.JPEG)


def test_deep_video_keeps_its_bits_on_request(tmp_path):
    image = np.arange(4096, dtype=np.uint16).reshape(64, 64)
    picture = read_all(write_clip(tmp_path / "a.mkv", [image], "ffv1", "gray16le"))[0][0].picture
    assert np.array_equal(picture.brightness(deep=True).pixels, image)
    assert picture.brightness().pixels.max() in (15, 16)


@needs_capture
@pytest.mark.parametrize(
    ("codec", "pix_fmt", "matrix"),
    [
        ("libx264", "yuv420p", 2),
        ("libx264", "yuv420p", 1),
        ("mjpeg", "yuvj422p", 2),
        ("libx264", "yuv444p", 2),
    ],
)
def test_colour_is_videocaptures_from_any_thread(tmp_path, codec, pix_fmt, matrix):
    images = [np.roll(portraits(), index, axis=1) for index in range(12)]
    path = write_clip(
        tmp_path / "a.mkv",
        images,
        codec,
        pix_fmt,
        prepare=lambda s: setattr(s.codec_context, "colorspace", matrix),
    )
    capture = cv2.VideoCapture(str(path))
    expected = [capture.read()[1] for _ in images]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lambda frame: frame.image, read_all(path)[0] * 3)), expected * 3)


@pytest.mark.parametrize("size_wh", [(160, 120), (101, 77), (39, 30), (1, 1), (241, 180)])
@pytest.mark.parametrize(
    ("codec", "pix_fmt", "matrix", "turns"),
    [
        ("libx264", "yuv420p", 1, 0),
        ("libx264", "yuv420p", 2, 1),
        ("mjpeg", "yuvj420p", 2, 0),
        ("libx264", "yuv444p", 2, 3),
    ],
)
def test_the_screen_gets_the_frames_own_colours_at_any_size(tmp_path, codec, pix_fmt, matrix, turns, size_wh):
    def tag(stream):
        stream.codec_context.colorspace = matrix
        stream.set_display_rotation(90 * turns)

    colours = cv2.resize(np.uint8([[(20, 30, 220), (30, 210, 40)], [(230, 40, 30), (9, 9, 9)]]), (160, 120))
    stored = np.ascontiguousarray(np.rot90(colours, -turns))
    picture = read_all(write_clip(tmp_path / "a.mov", [stored], codec, pix_fmt, prepare=tag))[0][0].picture
    shown = picture.for_screen(size_wh)
    expected = cv2.resize(picture.bgr(), size_wh, interpolation=cv2.INTER_AREA)
    assert cv2.absdiff(shown[..., :3], expected).mean() < (4 if size_wh[0] > 1 else 25)
    assert (shown[..., 3] == 255).all()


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


@pytest.mark.parametrize(
    "name", ["a b.avi", "a%d.avi", "take:1.avi", "映像 é.avi", "LOUD.AVI", "[1].avi", "7"]
)
def test_awkward_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = write_clip(tmp_path / "plain.avi", counting(3), "mpeg4").rename(name)
    assert [number_of(frame.image) for frame in read_all(path)[0]] == [0, 1, 2]


def test_tags_that_are_not_utf8(tmp_path):
    path = tmp_path / "tagged.avi"
    images = [np.zeros((32, 32, 3), np.uint8)] * 3
    write_clip(path, images, prepare=lambda stream: stream.container.metadata.update(title="cafe-marker"))
    path.write_bytes(path.read_bytes().replace(b"cafe-marker", "café-marker".encode("latin-1")))
    with open_source(str(path)) as source:
        assert len(list(source.frames())) == 3
