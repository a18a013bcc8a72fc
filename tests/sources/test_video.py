import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorRange

from clips import counting, number_of, portraits, write_clip
from framehawk.sources import open_source
from video_files import CLIPS, X264_B_FRAMES, check_order_and_seeking, grey_of, read_all

needs_capture = pytest.mark.skipif(not hasattr(cv2, "VideoCapture"), reason="this OpenCV cannot read videos")
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="the ffmpeg program is not installed")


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
