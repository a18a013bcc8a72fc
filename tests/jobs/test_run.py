import gc
import json
import threading
import time
from itertools import count, islice

import cv2
import numpy as np
import pytest
from framehawk.pipeline.engines import Engines
from framehawk.pipeline.stages import detect_source
from framehawk.settings import Settings

import framehawk
from clips import counting, drifting_portraits, number_of, portraits, read_clip, write_clip
from footage import as_frame
from framehawk.bundled import bundled
from framehawk.engine.engine import Engine
from framehawk.errors import DeviceError, ModelError, OutputError, SourceError, UsageError
from framehawk.project.inputs import SpanOptions
from framehawk.sources import open_source
from framehawk.sources.video import VideoFile
from servers import http_server, send_mjpeg, wait_until

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def no_thread_is_left():
    yield
    assert not [
        each for each in threading.enumerate() if each.name.startswith(("framehawk-dec", "framehawk-det"))
    ]


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "faces.mp4", drifting_portraits(24))


@pytest.fixture
def three_engines(monkeypatch):
    """As on a GPU."""
    start = Engines.__init__

    def with_three(self, *arguments):
        start(self, *arguments)
        self.most = 3
        for _ in range(2):
            self.add([as_frame(portraits())], [0])

    monkeypatch.setattr(Engines, "__init__", with_three)


def before_detecting(monkeypatch, act):
    process = Engine.process_batch

    def watched(self, frames, *arguments):
        act(frames)
        return process(self, frames, *arguments)

    monkeypatch.setattr(Engine, "process_batch", watched)


@pytest.mark.skipif(not hasattr(cv2, "VideoCapture"), reason="this OpenCV cannot read videos")
def test_grey_opencv_gives_a_videocapture_scripts_boxes(clip, device):
    classifier = cv2.CascadeClassifier(
        str(next(bundled("cascades").rglob("haarcascade_frontalface_default.xml")))
    )
    capture, expected = cv2.VideoCapture(str(clip)), []
    while (read := capture.read())[0]:
        boxes = classifier.detectMultiScale(cv2.cvtColor(read[1], cv2.COLOR_BGR2GRAY), 1.1, 4)
        expected.append(sorted(np.reshape(boxes, (-1, 4)).tolist()))
    assert all(expected)
    assert [
        sorted(each.detections.xywh.tolist()) for each in framehawk.run(clip, grey="opencv", device=device)
    ] == expected


@pytest.mark.parametrize("options", [{}, {"batch": 5}, {"spin": True}])
def test_overlapping_engines_give_a_serial_loops_results(clip, device, three_engines, options):
    engine, settings = Engine("cpu"), Settings(**options)
    with open_source(clip) as source:
        expected = [engine.process(frame, settings, frame.index * settings.spin) for frame in source.frames()]
    results = list(framehawk.run(clip, device=device, **options))
    assert [(each.frame.index, each.device) for each in results] == [(index, device) for index in range(24)]
    assert [each.detections.xyxy.tolist() for each in results] == [
        each.detections.xyxy.tolist() for each in expected
    ]
    assert results[7].view.angles == (7 * settings.spin,)


@pytest.fixture
def eager(monkeypatch):
    """Engines are added and passes lengthened however slow this machine is."""
    for name, value in {"ALONE_SECONDS": 0, "SINGLE_FRAMES": 4, "PASS_SECONDS": 60}.items():
        monkeypatch.setattr(f"framehawk.pipeline.engines.{name}", value)


def outcome(result):
    return result.detections.corners.tolist(), result.detections.confidence.tolist(), result.too_flat


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"spin": True},
        {"angles": "0:30:15", "scale": 0.8},
        {"detector": "hog", "scale": 1.5, "hit_threshold": -2},
    ],
)
def test_passes_that_lengthen_by_themselves_change_no_result(tmp_path, device, eager, monkeypatch, options):
    images = drifting_portraits(61)
    images[30] = np.uint8(np.linspace(60, 120, 160))[None, :, None] + 0 * images[30]  # flat, but not dim
    clip, engine, settings = write_clip(tmp_path / "a.mp4", images), Engine(device), Settings(**options)
    with open_source(clip) as source:
        expected = [engine.process(frame, settings, frame.index * settings.spin) for frame in source.frames()]
    lengths = []
    before_detecting(monkeypatch, lambda frames: lengths.append(len(frames)))
    assert list(map(outcome, framehawk.run(clip, device=device, **options))) == list(map(outcome, expected))
    assert (lengths[0], max(lengths)) == (1, 8)
    assert any(each.detections for each in expected)
    assert options or expected[30].too_flat


def test_a_networks_passes_never_lengthen(clip, device, eager, monkeypatch):
    lengths = set()
    before_detecting(monkeypatch, lambda frames: lengths.add(len(frames)))
    assert len(list(framehawk.run(clip, device=device, detector="maskrcnn", input_size=128))) == 24
    assert lengths == {1}


@pytest.mark.parametrize("has_room", [True, False])
def test_frames_flow_while_another_engine_starts(tmp_path, eager, monkeypatch, has_room):
    engines, may_start = Engines(Settings(device="cpu")), threading.Event()
    engines.most = 2

    def slow_to_start(device):
        assert may_start.wait(30)
        if not has_room:
            raise DeviceError("The GPU failed: out of memory.")
        return Engine(device)

    monkeypatch.setattr("framehawk.pipeline.engines.Engine", slow_to_start)
    with open_source(write_clip(tmp_path / "a.mp4", counting(200))) as source:
        results = detect_source(source, engines, SpanOptions(), threading.Event())
        early = list(islice(results, 100))
        may_start.set()
        assert [number_of(each.frame.image) for each in [*early, *results]] == list(range(200))
    assert len(engines) == engines.most == 1 + has_room


@pytest.mark.parametrize("options", [{"batch": 5}, {"anonymize": True, "detector": "cascade"}])
def test_a_read_error_loses_no_frame_that_was_held_back(clip, monkeypatch, options):
    read = VideoFile.frames

    def fail_after_seven(source):
        yield from islice(read(source), 7)
        raise SourceError("The disk is gone.")

    monkeypatch.setattr(VideoFile, "frames", fail_after_seven)
    indices = []
    with pytest.raises(SourceError, match="disk is gone"):
        indices.extend(each.frame.index for each in framehawk.run(clip, **options))
    assert indices == list(range(7))


def test_order_holds_when_an_earlier_frame_takes_longer(clip, three_engines, monkeypatch):
    before_detecting(monkeypatch, lambda frames: time.sleep(0.02 * (frames[0].index % 3 == 0)))
    assert [each.frame.index for each in framehawk.run(clip)] == list(range(24))


def test_a_batch_never_mixes_sizes(tmp_path):
    parts = [
        write_clip(tmp_path / "part.ts", counting(5, size)).read_bytes() for size in ((64, 48), (96, 64))
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    sizes = [
        each.view.source_wh for each in framehawk.run(tmp_path / "joined.ts", batch=4, normalize="stretch")
    ]
    assert sizes == [(64, 48)] * 5 + [(96, 64)] * 5


def test_start_end_and_frames(clip):
    assert [each.frame.index for each in framehawk.run(clip, start=0.2, end="0:00.4")] == [5, 6, 7, 8, 9]
    assert [each.frame.time for each in framehawk.run(clip, start=0.4, frames=2)] == [0.4, 0.44]
    with pytest.raises(SourceError, match=r"no frame from 1:00\.00 on"):
        list(framehawk.run(clip, start=60))


def test_an_abandoned_run_reads_little_and_finishes_its_outputs(clip, tmp_path, monkeypatch):
    detected = []
    before_detecting(monkeypatch, detected.extend)
    results = framehawk.run(clip, device="cpu", output=[tmp_path / "a.json", tmp_path / "a.mp4"])
    assert len(list(islice(results, 3))) == 3
    time.sleep(0.1)
    del results
    gc.collect()
    assert len(detected) <= 6
    assert (
        len(json.loads((tmp_path / "a.json").read_text())["images"])
        == len(read_clip(tmp_path / "a.mp4")[0])
        == 3
    )


def test_a_device_failure_comes_after_the_frames_before_it(clip, tmp_path, three_engines, monkeypatch):
    def fail(frames):
        if frames[0].index == 7:
            raise DeviceError("The GPU failed.")

    before_detecting(monkeypatch, fail)
    with pytest.raises(DeviceError):
        list(framehawk.run(clip, output=tmp_path / "a.json"))
    assert len(json.loads((tmp_path / "a.json").read_text())["images"]) == 7


def test_mistakes_are_raised_by_the_call_itself(clip):
    for error, options in (
        (UsageError, {"scael": 2}),
        (UsageError, {"jobs": 2}),
        (ModelError, {"cascade": "missing.xml"}),
        (OutputError, {"output": clip, "force": True}),
    ):
        with pytest.raises(error):
            framehawk.run(clip, **options)
    with pytest.raises(UsageError, match="A source is"):
        framehawk.run(portraits())


def test_a_bad_input_is_raised_after_the_others(clip, tmp_path):
    sources = []
    with pytest.raises(SourceError, match=r"missing\.avi"):
        sources.extend(each.frame.source for each in framehawk.run([tmp_path / "missing.avi", clip]))
    assert sources == [str(clip)] * 24


def test_twelve_bits_in_sixteen_are_never_a_silent_empty_result(tmp_path, device):
    cv2.imwrite(tmp_path / "deep.png", cv2.cvtColor(portraits(), cv2.COLOR_BGR2GRAY).astype(np.uint16) * 16)
    with pytest.warns(UserWarning, match="--normalize"):
        list(framehawk.run(tmp_path / "deep.png", device=device))
    assert next(framehawk.run(tmp_path / "deep.png", device=device, normalize="stretch")).detections


def test_a_slow_detector_on_a_live_source_takes_only_fresh_frames(clip, monkeypatch):
    list(framehawk.run(clip, frames=1, device="cpu"))
    sent = []

    def numbers():
        for number in count():
            sent.append(number)
            yield number

    def take_six_frames_time(_):
        begun = len(sent)
        wait_until(lambda: len(sent) >= begun + 6)

    before_detecting(monkeypatch, take_six_frames_time)
    with http_server(lambda request, closing: send_mjpeg(request, closing, numbers())) as url:
        behind = [
            (sent[-1] - number_of(each.frame.image)) % 256
            for each in framehawk.run(url, frames=5, device="cpu")
        ]
    assert min(behind[2:]) < 15  # half a second's frames; a queue would add six for every result
