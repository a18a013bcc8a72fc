"""--clips. Each frame of the scene shows its number, and a beep marks one moment."""

import shutil
from datetime import datetime
from pathlib import Path

import av
import numpy as np
import pytest

import framehawk
from clips import beep_times, number_of, numbered, portraits, read_clip, write_clip
from framehawk.analysis.reporting.clock import clock_of
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import OutputError, SourceError, UsageError
from framehawk.outputs import Output, open_writers
from framehawk.outputs.base import Context
from framehawk.outputs.formats import CLIPS
from framehawk.outputs.names import Target
from framehawk.project.project import Project
from framehawk.sources.arrays import Arrays
from framehawk.sources.video import VideoFile
from scenes import analyse, result_of

FPS, FRAMES, BARS = 10, 150, 24
VISITS = range(30, 45), range(100, 115)  # the frames that have faces
ZONE = {"zone": "0,0,160,0,160,130,0,130", "clip_before": 1, "clip_after": 0.5, "overlay": False}


def scene():
    for index in range(FRAMES):
        room = portraits() if any(index in each for each in VISITS) else np.full_like(portraits(), 90)
        yield np.vstack([room, numbered(index, (160, BARS))])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    video = write_clip(folder / "shop.mp4", list(scene()), fps=FPS, beep_at=10.5, options={"g": "25"})
    run_all(video, output=folder / "shop.hawk", device="cpu")
    return folder / "shop.hawk"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder="clips"):
    """For each clip's name, the numbers of its frames."""
    clips = sorted(Path(folder).glob("*.mp4"))
    return {path.name: [number_of(image[-BARS:]) for image in read_clip(path)[1]] for path in clips}


def has_sound(path):
    with av.open(str(path)) as container:
        return bool(container.streams.audio)


def test_clips_hold_the_frames_around_each_visit_with_sound_in_step(stored):
    [summary] = run_all(stored.with_suffix(".mp4"), clips="clips", device="cpu", **ZONE)
    assert summary.clips == 2
    assert contents() == {
        "shop_00h00m02s.mp4": [*range(20, 50)],
        "shop_00h00m09s.mp4": [*range(90, 120)],
    }
    assert beep_times(Path("clips/shop_00h00m09s.mp4")) == [pytest.approx(1.5, abs=0.01)]


def test_an_analysis_decodes_only_its_clips(stored, monkeypatch):
    decoded, frames = [], VideoFile.frames

    def watched(source, start=0):
        for frame in frames(source, start):
            decoded.append(frame.index)
            yield frame

    monkeypatch.setattr(VideoFile, "frames", watched)
    monkeypatch.setattr("framehawk.engine.scheduler.open_engine", None)
    run_all(stored, clips="clips", **ZONE)
    assert decoded == [*range(20, 50), *range(90, 120)]


def test_without_shapes_appearances_are_taken_and_overlaps_merged(stored, capsys):
    assert main([str(stored), "--clips", "clips", "--no-overlay"]) == 0
    assert "1 clip," in capsys.readouterr().err
    assert contents() == {"shop_00h00m00s.mp4": [*range(145)]}


def test_covers_are_applied_and_sound_is_left_out(stored):
    run_all(stored, clips="clips", anonymize=True, detector="cascade", cover="0,0,30,20", cover_style="fill")
    [clip] = Path("clips").glob("*.mp4")
    images = read_clip(clip)[1]
    assert not has_sound(clip)
    assert all(np.ptp(image[2:16, 2:26]) < 12 for image in images)
    detector = framehawk.Detector(device="cpu")
    assert len(detector(read_clip(stored.with_suffix(".mp4"))[1][35])) > 0
    assert not any(map(len, detector.batch(images[25:50])))


def test_old_clips_go_only_with_force_and_then_all_of_them(stored):
    run_all(stored, clips="clips", **ZONE)
    with pytest.raises(OutputError, match=r"shop_00h00m02s\.mp4 exists; add --force"):
        run_all(stored, clips="clips", **ZONE)
    shutil.copy("clips/shop_00h00m02s.mp4", "clips/shop_kept.mp4")
    run_all(stored, clips="clips", start=8, force=True, **ZONE)
    assert list(contents()) == ["shop_00h00m09s.mp4", "shop_kept.mp4"]
    [summary] = run_all(stored, clips="clips", start=13, force=True, **ZONE)
    assert (summary.clips, list(contents())) == (0, ["shop_kept.mp4"])
    assert not list(Path("clips").glob("*draft*"))


def test_a_clip_that_was_edited_is_never_replaced(stored):
    run_all(stored, clips="clips", **ZONE)
    Path("clips/shop_00h00m09s.mp4").write_bytes(b"my cut")
    with pytest.raises(OutputError, match="Not even --force"):
        run_all(stored, clips="clips", force=True, **ZONE)
    assert Path("clips/shop_00h00m09s.mp4").read_bytes() == b"my cut"


def test_a_folder_shares_the_clips_folder_and_resumes(stored):
    Path("in").mkdir()
    for name in "ab":
        shutil.copy(stored.with_suffix(".mp4"), f"in/{name}.mp4")
    options = {"clips": "clips", "end": 5, "resume": True, "device": "cpu", **ZONE}
    run_all("in", **options)
    assert list(contents()) == ["a_00h00m02s.mp4", "b_00h00m02s.mp4"]
    Path("clips/b_00h00m02s.mp4").unlink()
    with pytest.raises(OutputError, match="exists"):
        run_all("in", **{**options, "clip_before": 2})
    assert [(each.skipped, each.clips) for each in run_all("in", **options)] == [(True, 1), (False, 1)]


def test_a_live_source_gets_its_clips_as_it_runs_and_keeps_earlier_ones():
    project = Project.of(clips="clips", clip_before=1, clip_after=1, overlay=False)
    output = Output(Target(Path("clips/door_{time}.mp4"), CLIPS, False), force=True, continues=True)
    for day in 1, 2:
        source = Arrays([], FPS)
        source.is_live, source.started = True, datetime(2024, 5, day, 23, 59, 50).astimezone()
        clock = clock_of("door", project.input, source.started, is_live=True)
        results = (
            result_of([100, 100, 40, 80] if 125 <= index < 130 else [], index, FPS, numbered(index % 256))
            for index in range(280)
        )
        with open_writers([output], Context(project, source, clock=clock)) as [writer]:
            for result in analyse(results, project):
                writer.write(result)
            numbers = contents()[f"door_2024-05-0{day + 1}_00h00m01s.mp4"]
            assert numbers == [*range(numbers[0], 140)]
            assert 115 <= numbers[0] <= 117  # an id takes up to three frames
    assert len(contents()) == 2


def test_arrays_get_clips_too():
    list(framehawk.run(scene(), fps=FPS, frames=60, clips="clips", device="cpu", **ZONE))
    assert list(contents().values()) == [[*range(20, 50)]]


def test_an_analysis_without_its_video_says_so(stored):
    Path("in").mkdir()
    run_all(shutil.copy(stored.with_suffix(".mp4"), "in"), output="a.hawk", frames=2, device="cpu")
    shutil.rmtree("in")
    with pytest.raises(SourceError, match="is not there"):
        list(framehawk.run("a.hawk", clips="clips"))


def test_its_options_need_it(stored):
    with pytest.raises(UsageError, match="--clip-after has no effect without --clips"):
        run_all(stored, output="a.jsonl", clip_after=1)
