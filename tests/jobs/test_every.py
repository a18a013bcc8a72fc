import json
import threading
from datetime import timedelta
from itertools import count

import av
import numpy as np
import pytest

import framehawk
from clips import beep_times, counting, drifting_portraits, frame_times, number_of, read_clip, write_clip
from framehawk import Project
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import OutputError, UsageError
from framehawk.project.inputs import SourceOptions
from framehawk.sources.live import LiveSource
from framehawk.sources.sampler import Sampler
from framehawk.sources.video import VideoFile
from servers import http_server, send_mjpeg

pytestmark = pytest.mark.filterwarnings("ignore:.*has too little contrast", "ignore:.*only those frames")
KEY_FRAMES = {"x264-params": "keyint=20:min-keyint=20:scenecut=0:bframes=3:b-adapt=0:open-gop=1"}


def taken(source, **options):
    return [result.frame.index for result in framehawk.run(source, device="cpu", **options)]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", KEY_FRAMES),
        ("a.ts", "libx264", KEY_FRAMES),
        ("a.avi", "libx264", KEY_FRAMES),
        ("a.mkv", "mpeg4", {}),
        ("a.webm", "libvpx", {}),
    ],
)
def test_frames_are_those_of_a_plain_decode(tmp_path, name, codec, options):
    clip = write_clip(tmp_path / name, counting(150), codec, options=options)
    _, images = read_clip(clip)
    for more, expected in [
        ({"every": 7}, range(0, 150, 7)),
        ({"every": "2.2s"}, range(0, 150, 55)),
        ({"every": 59, "start": 0.8}, [20, 79, 138]),
        ({"every": 3, "start": 1, "end": 1.5}, range(25, 38, 3)),
        ({"every": 10, "frames": 3}, [0, 10, 20]),
    ]:
        [summary] = run_all(clip, device="cpu", **more)
        assert (summary.frames, summary.damage) == (len(expected), [])
        frames = [result.frame for result in framehawk.run(clip, device="cpu", **more)]
        assert [frame.index for frame in frames] == list(expected)
        assert [frame.time for frame in frames] == pytest.approx([index / 25 for index in expected])
        assert all(np.array_equal(frame.image, images[frame.index]) for frame in frames)


def test_frames_far_apart_are_reached_without_decoding_the_rest(tmp_path, monkeypatch):
    clip, decode, stamps = (
        write_clip(tmp_path / "a.mp4", counting(250), options=KEY_FRAMES),
        VideoFile._decode_as_stamped,
        [],
    )

    def watched(self, from_start):
        for stamp, frame in decode(self, from_start):
            stamps.append(stamp)
            yield stamp, frame

    monkeypatch.setattr(VideoFile, "_decode_as_stamped", watched)
    assert taken(clip, every=102) == [0, 102, 204]
    assert len(stamps) < 100


def test_a_time_does_not_drift_and_survives_gaps():
    sampler = Sampler("1s")
    times = [0, 0.7, 1.4, 2.1, 2.8, 3.5, 9.0, 9.7, 10.4]
    assert [time for index, time in enumerate(times) if sampler.takes(index, time)] == [
        0,
        1.4,
        2.1,
        3.5,
        9,
        10.4,
    ]


def test_spellings(tmp_path):
    for given, meant in [
        ("10", 10),
        (10.0, 10),
        ("0.50 s", "0.5s"),
        (timedelta(minutes=1), "60s"),
        ("5min", "5min"),
    ]:
        Project.of("a.mp4", every=given).save(tmp_path / "a.toml", force=True)
        assert Project.load(tmp_path / "a.toml").inputs[0].options.every == meant
    for wrong in (0, -1, 2.5, "0s", "s", "1.2.3s", "nan", "2 weeks", "1,2", []):
        with pytest.raises(UsageError, match="--every takes"):
            Project.of(every=wrong)


def test_a_live_source_keeps_the_wanted_frame_and_drops_none():
    begin, ended = threading.Event(), threading.Event()

    def connection():
        begin.wait()
        picture = next(framehawk.run(counting(1), device="cpu")).frame.picture
        yield from ((index / 25, picture) for index in range(5))
        ended.set()
        source._stopped.wait()

    class Live(LiveSource):
        _reconnect = None

    with Live("live", SourceOptions(), connection()) as source:
        frames = source.sampled(source.frames(), Sampler(10).takes)
        begin.set()
        ended.wait()
        assert (next(frames).index, source.dropped) == (0, 0)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_video_keeps_its_length_and_its_sound(tmp_path, suffix):
    clip, output = write_clip(tmp_path / "a.mp4", counting(90), beep_at=3.3), tmp_path / f"b{suffix}"
    assert taken(clip, every="1s", output=output, overlay=False) == [0, 25, 50, 75]
    assert list(map(number_of, read_clip(output)[1])) == [0, 25, 50, 75]
    assert np.diff(frame_times(output)) == pytest.approx([1, 1, 1], abs=0.002)
    assert beep_times(output) == pytest.approx([3.3], abs=0.03)
    taken(clip, every="1s", output=output, audio=False, force=True)
    with av.open(output) as container:
        assert container.duration / av.time_base == pytest.approx(3.6, abs=0.01)


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return str(write_clip(tmp_path / "a.mp4", drifting_portraits(30)))


def lines(source, *words):
    assert main([source, "--device", "cpu", "--track", "--force", "-o", "out.jsonl", *words]) == 0
    with open("out.jsonl") as file:  # noqa: PTH123
        return list(map(json.loads, file))


def test_analyses_give_what_a_direct_run_does(clip, capsys):
    lines(clip, "-o", "whole.hawk")
    sparse = lines(clip, "--every", "3", "-o", "sparse.hawk")
    assert [line["frame"] for line in sparse] == list(range(0, 30, 3))
    assert lines("whole.hawk", "--every", "3") == lines("whole.hawk", "--every", "3", "-o", "b.mp4") == sparse
    assert lines("sparse.hawk", "-o", "copy.hawk") == lines("copy.hawk", "-o", "b.mp4") == sparse
    assert "copy.hawk was made with --every 3" in capsys.readouterr().err
    assert lines("sparse.hawk", "--every", "6") == lines(clip, "--every", "6")
    for every in ("1", "4", "1s"):
        assert main(["sparse.hawk", "--every", every, "-o", "other.csv"]) == 2
    with pytest.raises(OutputError, match="--every"):
        run_all(clip, device="cpu", track=True, output="sparse.hawk", resume=True)


def test_resuming_keeps_the_spacing(clip):
    results = framehawk.run(clip, device="cpu", every="0.3s", start=0.1, output="a.hawk")
    next(results), next(results), results.close()
    assert main(["a.hawk", "--resume", "--device", "cpu"]) == 0
    assert taken("a.hawk") == taken(clip, every="0.3s", start=0.1) == [3, 11, 18, 26]
    run_all(clip, device="cpu", every=5, output="{stem}.csv")
    with pytest.raises(OutputError, match="exists"):
        run_all(clip, device="cpu", output="{stem}.csv", resume=True)


def test_a_stream_gives_a_data_set(tmp_path):
    with http_server(lambda request, closing: send_mjpeg(request, closing, count())) as url:
        numbers = taken(url, every=3, frames=4, output=tmp_path / "data.yaml")
    assert len(numbers) == 4
    assert all((number - numbers[0]) % 3 == 0 for number in numbers)
    assert [len(list(tmp_path.glob(f"images/{part}/*.jpg"))) for part in ("train", "val")] == [3, 1]


def test_a_cut_file_is_still_reported(tmp_path):
    whole = write_clip(tmp_path / "a.mkv", counting(150), options=KEY_FRAMES).read_bytes()
    (tmp_path / "a.mkv").write_bytes(whole[: len(whole) * 2 // 3])
    [summary] = run_all(tmp_path / "a.mkv", device="cpu", every=40)
    assert summary.frames
    assert summary.damage
