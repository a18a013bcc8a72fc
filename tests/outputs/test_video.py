import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from clips import beep_times, counting, frame_times, number_of, numbered, read_clip, write_clip
from copies import copy
from framehawk import Project
from framehawk.cli.main import main
from framehawk.outputs import open_writer
from framehawk.outputs.base import Context
from framehawk.outputs.remux import put_index_first
from framehawk.render.annotate import annotated
from framehawk.render.marks import PALETTE, SHAPE_COLOURS
from framehawk.sources import open_source
from scenes import analyse, found, result_of

SUFFIXES = [".mp4", ".mkv", ".avi"]


def test_painting_ahead_behind_a_gpu_keeps_the_order_the_boxes_and_the_sound(tmp_path, monkeypatch):
    monkeypatch.setattr("framehawk.outputs.video.CORES", 16)
    original, path = write_clip(tmp_path / "in.mp4", counting(40, (128, 96)), beep_at=1), tmp_path / "out.mp4"
    with open_source(original) as source, open_writer(path, Context(Project(), source)) as writer:
        for frame in source.frames():
            result = result_of([(0, 90, 128, 5)], frame=frame, device="gpu")
            writer.write(result)
            result.detections.xyxy[:] = -99
    times, images = read_clip(path)
    assert [number_of(image[:60]) for image in images] == list(range(40))
    assert all(np.abs(image[90, 100:120].mean(axis=0) - PALETTE[0]).max() < 70 for image in images)
    assert np.diff(times) == pytest.approx(0.04)
    assert beep_times(path) == pytest.approx([1], abs=0.03)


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
        open_writer(tmp_path / "out.mp4", Context(Project(), source)) as writer,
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
    assert beep_times(path) == pytest.approx([2 - start / 25], abs=0.04 if suffix == ".avi" else 0.003)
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
    path = copy(original, tmp_path / "out.mkv", anonymize=anonymize, audio=audio)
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
        open_writer(path, Context(Project(), source)) as writer,
    ):
        for frame in source.frames():
            writer.write(result_of([], frame=frame))
        shutil.copy(path, left)  # what a kill would leave
    numbers = [number_of(image) for image in read_clip(left)[1]]
    assert numbers == list(range(len(numbers)))
    assert len(numbers) >= 75


def test_a_finished_mp4_has_its_index_first_and_no_fragments(tmp_path):
    data = copy(write_clip(tmp_path / "in.mp4", counting(50), beep_at=1), tmp_path / "out.mp4").read_bytes()
    boxes = []
    while data:
        boxes.append(data[4:8])
        data = data[int.from_bytes(data[:4]) :]
    assert [box for box in boxes if box != b"free"] == [b"ftyp", b"moov", b"mdat"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.mp4", "out.mp4"]


def test_a_disk_that_fills_in_the_last_step_loses_nothing(tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # Python would keep a .pyc that was cut short

    def on_a_full_disk(path):
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size // 2, limits[1]))
        try:
            put_index_first(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    monkeypatch.setattr("framehawk.outputs.video.put_index_first", on_a_full_disk)
    original, path = write_clip(tmp_path / "in.mp4", counting(100), beep_at=1), tmp_path / "out.mp4"
    assert "holds every frame" in warnings_of(original, path)[0]
    assert [number_of(image) for image in read_clip(path)[1]] == list(range(100))
    assert beep_times(path) == pytest.approx([1], abs=0.03)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["in.mp4", "out.mp4"]


def test_a_slow_avi_with_sound_starts_on_time(tmp_path):
    path = copy(write_clip(tmp_path / "in.mkv", counting(15), fps=5, beep_at=1), tmp_path / "out.avi")
    assert frame_times(path) == pytest.approx(np.arange(15) / 5)
    assert beep_times(path) == pytest.approx([1], abs=0.003)


def test_an_avi_takes_a_gap_of_hours(tmp_path):
    times = [*np.arange(30) / 25, *9000 + np.arange(30) / 25]
    path = copy(write_clip(tmp_path / "in.mkv", counting(60), times=times), tmp_path / "out.avi")
    assert frame_times(path) == pytest.approx(times)


def by_ffmpeg(path, *arguments):
    """Three seconds. Input 1 is silence, and input 2 has a beep after two seconds."""
    if not shutil.which("ffmpeg"):
        pytest.skip("the ffmpeg program is not installed")
    inputs = "testsrc2=s=64x48:d=3", "aevalsrc=0:d=3", "aevalsrc='0.8*sin(6000*t)*between(t,2,2.1)':d=3"
    command = ["ffmpeg", "-v", "error", *(word for each in inputs for word in ("-f", "lavfi", "-i", each))]
    subprocess.run([*command, "-map", "0", *arguments, path], check=True)
    return path


def warnings_of(original, path):
    with open_source(original) as source, open_writer(path, Context(Project(), source)) as writer:
        for frame in source.frames():
            writer.write(result_of([], frame=frame))
    return writer.warnings


@pytest.mark.parametrize("codec", ["g726", "adpcm_ima_wav", "pcm_mulaw", "mp2"])
@pytest.mark.parametrize("start", [0, 40])
def test_an_avis_sound_in_any_codec(tmp_path, codec, start):
    original = by_ffmpeg(
        tmp_path / "in.avi", "-map", "2", "-ar", "16000" if codec == "mp2" else "8000", "-c:a", codec
    )
    path = copy(original, tmp_path / "out.mp4", start)
    assert beep_times(path) == pytest.approx([2 - start / 25], abs=0.04)


def test_the_default_sound_track_is_kept(tmp_path):
    flags = "-disposition:a:0", "0", "-disposition:a:1", "default"
    original = by_ffmpeg(tmp_path / "in.mkv", "-map", "1", "-map", "2", "-c:a", "pcm_s16le", *flags)
    assert warnings_of(original, tmp_path / "out.mp4") == []
    assert beep_times(tmp_path / "out.mp4") == pytest.approx([2], abs=0.01)


def test_an_unknown_sound_codec_is_named_to_the_user(tmp_path, capsys):
    original = write_clip(tmp_path / "in.mkv", counting(5), beep_at=0)
    original.write_bytes(original.read_bytes().replace(b"A_PCM/INT/LIT", b"A_QQQ/QQQ/QQQ"))
    assert main([str(original), "-o", str(tmp_path / "out.mp4")]) == 0
    assert "out.mp4 has no sound, as FFmpeg cannot decode" in capsys.readouterr().err


def test_damaged_sound_is_named_and_what_follows_stays_in_step(tmp_path):
    original = write_clip(tmp_path / "in.mp4", counting(75), beep_at=2)
    with av.open(original) as container:
        packets = list(container.demux(audio=0))[50:52]
    data = bytearray(original.read_bytes())
    for packet in packets:
        data[packet.pos : packet.pos + packet.size] = b"\x47" * packet.size
    original.write_bytes(data)
    [warning] = warnings_of(original, tmp_path / "out.mp4")
    assert "damaged, first at 0:01" in warning
    assert beep_times(tmp_path / "out.mp4") == pytest.approx([2], abs=0.003)


def test_the_overlay_shows_boxes_masks_lines_and_zones(tmp_path):
    black = np.zeros((240, 320, 3), np.uint8)
    person = replace(found([200, 100, 60, 60]), box_masks=np.ones((1, 28, 28), np.float32))
    project = Project.of(line="20,200,300,200", zone="20,40,120,40,120,140,20,140")
    [result] = analyse([result_of([], image=black, detections=person)], project)
    image = annotated(result)
    assert not black.any()
    assert tuple(image[130, 200]) == PALETTE[1]
    assert image[130, 230].tolist() == pytest.approx(np.multiply(PALETTE[1], 0.45), abs=1)
    assert (tuple(image[200, 280]), tuple(image[90, 120])) == (SHAPE_COLOURS["line"], SHAPE_COLOURS["zone"])
    for overlay, expected in (True, image), (False, black):
        with open_writer(tmp_path / f"{overlay}.png", Context(project.changed(overlay=overlay))) as writer:
            writer.write(result)
        assert np.array_equal(cv2.imread(tmp_path / f"{overlay}.png"), expected)
