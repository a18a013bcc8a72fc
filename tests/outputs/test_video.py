import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from clips import counting, number_of, numbered, read_clip, write_clip
from framehawk.analytics import Analytics
from framehawk.outputs import open_writer
from framehawk.outputs.base import Context
from framehawk.outputs.drawing import LINE_COLOUR, PALETTE, ZONE_COLOUR, annotated
from framehawk.settings import Settings
from framehawk.sources import open_source
from scenes import found, result_of

SUFFIXES = [".mp4", ".mkv", ".avi"]


def copy(original, path, start=0, settings=Settings(), **context):  # noqa: B008
    with open_source(original) as source, open_writer(path, Context(settings, source, **context)) as writer:
        for frame in source.frames(start):
            writer.write(result_of([], frame=frame))
    return path


def test_painting_ahead_behind_a_gpu_keeps_the_order_the_boxes_and_the_sound(tmp_path, monkeypatch):
    monkeypatch.setattr("framehawk.outputs.video.CORES", 16)
    original, path = write_clip(tmp_path / "in.mp4", counting(40, (128, 96)), beep_at=1), tmp_path / "out.mp4"
    with open_source(original) as source, open_writer(path, Context(Settings(), source)) as writer:
        for frame in source.frames():
            result = replace(result_of([(0, 90, 128, 5)], frame=frame), device="gpu")
            writer.write(result)
            result.detections.xyxy[:] = -99
    times, images = read_clip(path)
    assert [number_of(image[:60]) for image in images] == list(range(40))
    assert all(np.abs(image[90, 100:120].mean(axis=0) - PALETTE[0]).max() < 70 for image in images)
    assert np.diff(times) == pytest.approx(0.04)
    assert beep_time(path) == pytest.approx(1, abs=0.03)


def beep_time(path):
    """Seconds from the first video frame."""
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            if (loud := np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.3)).size:
                return (
                    frame.time
                    + loud[0] / frame.rate
                    - (read_clip(path)[0][0] if path.suffix != ".avi" else 0)
                )
    return None


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_odd_rate_and_size_give_a_playable_file_with_every_frame(tmp_path, suffix):
    rate = Fraction(105611, 500)
    original = write_clip(tmp_path / "in.nut", counting(60, (65, 49)), "ffv1", fps=rate)
    path = copy(original, tmp_path / f"out %d{suffix}")
    times, images = read_clip(path)
    assert [number_of(image) for image in images] == list(range(60))
    assert np.subtract(times, times[0]) == pytest.approx(np.arange(60) / float(rate), abs=0.001)
    with av.open(path) as container:
        stream = container.streams.video[0]
        assert (
            stream.name,
            stream.codec_context.pix_fmt,
            stream.codec_context.width,
            stream.codec_context.height,
        ) == ("h264", "yuv420p", 66, 50)
        assert container.duration / av.time_base == pytest.approx(60 / rate, abs=0.002)
    if shutil.which("ffmpeg"):
        command = ["ffmpeg", "-v", "error", "-i", path, "-f", "null", "-"]
        assert subprocess.run(command, capture_output=True, check=True).stderr == b""


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_variable_timing_and_pixel_shape_are_kept(tmp_path, suffix):
    times = np.random.default_rng(0).choice([0.02, 0.04, 0.3], 40).cumsum().round(3)
    original = write_clip(
        tmp_path / "in.mp4",
        counting(40),
        times=times.tolist(),
        prepare=lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(4, 3)),
    )
    path = copy(original, tmp_path / f"out{suffix}")
    assert read_clip(path)[0] == pytest.approx(times - times[0], abs=0.001)
    with av.open(path) as container:
        assert container.streams.video[0].sample_aspect_ratio == Fraction(4, 3)


def test_a_change_of_size_is_fitted_in_and_colours_hold(tmp_path):
    images = [numbered(1), numbered(2, (128, 96)), np.full((48, 16, 3), (40, 200, 90), np.uint8)]
    with (
        open_source(write_clip(tmp_path / "in.mp4", counting(1))) as source,
        open_writer(tmp_path / "out.mp4", Context(Settings(), source)) as writer,
    ):
        for index, image in enumerate(images):
            writer.write(result_of([], index, image=image))
    written = read_clip(tmp_path / "out.mp4")[1]
    assert [number_of(image) for image in written[:2]] == [1, 2]
    assert written[2][24, 32].tolist() == pytest.approx([40, 200, 90], abs=5)
    assert written[2][:, :16].max() < 10


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("name", "first_time", "start"), [("in.mp4", 0, 0), ("in.mkv", 7, 40), ("in.ts", 3, 10)]
)
def test_sound_stays_in_step(tmp_path, suffix, name, first_time, start):
    times = (first_time + np.arange(75) / 25).tolist()
    path = copy(
        write_clip(tmp_path / name, counting(75), times=times, beep_at=2), tmp_path / f"out{suffix}", start
    )
    assert beep_time(path) == pytest.approx(2 - start / 25, abs=0.04 if suffix == ".avi" else 0.003)
    assert len(read_clip(path)[0]) == 75 - start
    with av.open(path) as container:
        assert container.duration / av.time_base == pytest.approx(3 - start / 25, abs=0.08)


@pytest.mark.parametrize(
    ("anonymize", "audio", "tracks"), [(True, None, 0), (True, True, 1), (False, None, 1), (False, False, 0)]
)
def test_sound_only_as_asked_and_never_metadata(tmp_path, anonymize, audio, tracks):
    def tag(stream):
        stream.container.metadata.update(location="+48.8577+002.2950/", title="Private")
        stream.metadata["title"] = "Private"

    original = write_clip(tmp_path / "in.mkv", counting(9), beep_at=0, prepare=tag)
    path = copy(original, tmp_path / "out.mkv", settings=Settings(anonymize=anonymize), audio=audio)
    with av.open(path) as container:
        assert len(container.streams.audio) == tracks
    for secret in b"48.8577", b"Private":
        assert secret in original.read_bytes()
        assert secret not in path.read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_unfinished_file_opens_up_to_about_the_last_second(tmp_path, suffix):
    path, left = tmp_path / f"out{suffix}", tmp_path / f"left{suffix}"
    with (
        open_source(write_clip(tmp_path / "in.mp4", counting(100), beep_at=1)) as source,
        open_writer(path, Context(Settings(), source)) as writer,
    ):
        for frame in source.frames():
            writer.write(result_of([], frame=frame))
        shutil.copy(path, left)  # what a kill would leave
    numbers = [number_of(image) for image in read_clip(left)[1]]
    assert numbers == list(range(len(numbers)))
    assert len(numbers) >= 75


def test_the_overlay_shows_boxes_masks_lines_and_zones(tmp_path):
    black = np.zeros((240, 320, 3), np.uint8)
    person = replace(found([200, 100, 60, 60]), box_masks=np.ones((1, 28, 28), np.float32))
    settings = Settings(line="20,200,300,200", zone="20,40,120,40,120,140,20,140")
    result = Analytics().step(result_of([], image=black, detections=person), settings)
    image = annotated(result)
    assert not black.any()
    assert tuple(image[130, 200]) == PALETTE[1]
    assert image[130, 230].tolist() == pytest.approx(np.multiply(PALETTE[1], 0.45), abs=1)
    assert (tuple(image[200, 280]), tuple(image[90, 120])) == (LINE_COLOUR, ZONE_COLOUR)
    for overlay, expected in (True, image), (False, black):
        with open_writer(tmp_path / f"{overlay}.png", Context(settings, None, overlay)) as writer:
            writer.write(result)
        assert np.array_equal(cv2.imread(tmp_path / f"{overlay}.png"), expected)
