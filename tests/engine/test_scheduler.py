import json
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from itertools import islice
from unittest.mock import Mock, create_autospec

import numpy as np
import pytest

import framehawk
from clips import counting, drifting_portraits, number_of, numbered, portraits, write_clip
from footage import process
from framehawk import Project
from framehawk.batch import run_all
from framehawk.detectors import create_model
from framehawk.detectors.neural.onestage.compiler import Compiler
from framehawk.engine.engine import Engine
from framehawk.engine.feed import Feed
from framehawk.engine.scheduler import Request, Scheduler, Work
from framehawk.errors import DeviceError, SourceError
from framehawk.frame import ArrayPicture, Frame
from framehawk.sources import open_source
from real_models import real_model
from servers import wait_until

pytestmark = [pytest.mark.filterwarnings("error::UserWarning"), pytest.mark.usefixtures("no_thread_is_left")]

PASSES = Project().passes


@pytest.mark.parametrize("options", [{}, {"batch": 5}, {"spin": True}])
def test_overlapping_engines_give_a_serial_loops_results(clip, device, three_engines, options):
    engine, spins = Engine("cpu"), "spin" in options
    with open_source(clip) as source:
        expected = [process(engine, frame, frame.index * spins, **options) for frame in source.frames()]
    results = list(framehawk.run(clip, device=device, **options))
    assert [(each.frame.index, each.device) for each in results] == [(index, device) for index in range(24)]
    assert [each.detections.xyxy.tolist() for each in results] == [
        each.detections.xyxy.tolist() for each in expected
    ]
    assert results[7].record.spin == 7 * spins


def outcome(result):
    return result.detections.corners.tolist(), result.detections.confidence.tolist(), result.record.too_flat


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"spin": True},
        {"angles": "0:30:15", "scale": 0.8},
        {"detector": "hog", "scale": 1.5, "hit_threshold": -2},
    ],
)
def test_batches_that_lengthen_by_themselves_change_no_result(
    tmp_path, device, eager, before_detecting, options
):
    images = drifting_portraits(61)
    images[30] = np.uint8(np.linspace(60, 120, 160))[None, :, None] + 0 * images[30]  # flat, but not dim
    clip, engine, spins = write_clip(tmp_path / "a.mp4", images), Engine(device), "spin" in options
    with open_source(clip) as source:
        expected = [process(engine, frame, frame.index * spins, **options) for frame in source.frames()]
    lengths = []
    before_detecting(lambda frames: lengths.append(len(frames)))
    assert list(map(outcome, framehawk.run(clip, device=device, **options))) == list(map(outcome, expected))
    assert (lengths[0], max(lengths)) == (1, 8)
    assert any(each.detections for each in expected)
    assert options or expected[30].record.too_flat


@pytest.mark.parametrize("batch", [None, 1])
def test_a_networks_batches_keep_one_length(clip, device, batch, eager, before_detecting):
    lengths = set()
    before_detecting(lambda frames: lengths.add(len(frames)))
    frames = 19 if device == "gpu" else 24  # there a short last batch is filled up
    options = {"detector": "maskrcnn", "input_size": 128, "batch": batch, "frames": frames}
    assert [each.frame.index for each in framehawk.run(clip, device=device, **options)] == list(range(frames))
    assert len(lengths) == 1
    assert batch in (None, *lengths)


def test_order_holds_when_an_earlier_frame_takes_longer(clip, three_engines, before_detecting):
    before_detecting(lambda frames: time.sleep(0.02 * (frames[0].index % 3 == 0)))
    assert [each.frame.index for each in framehawk.run(clip)] == list(range(24))


def test_a_device_failure_comes_after_the_frames_before_it(clip, tmp_path, three_engines, before_detecting):
    def fail(frames):
        if frames[0].index == 7:
            raise DeviceError("The GPU failed.")

    before_detecting(fail)
    with pytest.raises(DeviceError):
        list(framehawk.run(clip, output=tmp_path / "a.json"))
    assert len(json.loads((tmp_path / "a.json").read_text())["images"]) == 7


@pytest.mark.parametrize("has_room", [True, False])
def test_frames_flow_while_another_engine_starts(tmp_path, eager, monkeypatch, before_detecting, has_room):
    scheduler, is_starting, may_start = Scheduler("cpu"), threading.Event(), threading.Event()
    scheduler.load(PASSES)
    before_detecting(lambda _: is_starting.wait(0.05))  # so that requests have to wait

    def slow_to_start(device):
        is_starting.set()
        assert may_start.wait(30)
        if not has_room:
            raise DeviceError("The GPU failed: out of memory.")
        return Engine(device)

    monkeypatch.setattr(Scheduler, "most_engines", 2)
    monkeypatch.setattr("framehawk.engine.scheduler.open_engine", opening := Mock(wraps=slow_to_start))
    with closing(scheduler), open_source(write_clip(tmp_path / "a.mp4", counting(200))) as source:
        results = Feed(scheduler, source, PASSES).results(source.frames(), threading.Event())
        early = list(islice(results, 100))
        may_start.set()
        assert [number_of(each.frame.image) for each in [*early, *results]] == list(range(200))
    assert (len(scheduler), opening.call_count) == (1 + has_room, 1)


@pytest.mark.parametrize("options", [{}, {"detector": "maskrcnn", "input_size": 128}])
def test_jobs_side_by_side_share_one_loaded_model(tmp_path, monkeypatch, before_detecting, options):
    clips = [write_clip(tmp_path / f"{name}.mp4", drifting_portraits(4)) for name in "abc"]
    monkeypatch.setattr("framehawk.engine.scheduler.CORES", 2)
    monkeypatch.setattr("framehawk.engine.models.create_model", loading := Mock(wraps=create_model))
    submit, sources = Scheduler.submit, set()

    def noted(self, request):
        sources.add(request.frames[0].source)
        return submit(self, request)

    monkeypatch.setattr(Scheduler, "submit", noted)
    before_detecting(lambda _: wait_until(lambda: len(sources) == 3))
    assert [each.frames for each in run_all(clips, jobs=3, device="cpu", **options)] == [4] * 3
    assert loading.call_count == 1


def request_of(source, picture, passes=PASSES, spin=0.0):
    frame = Frame(source, 0, 0.0, picture)
    return Request(source, Work.on(frame, passes), [frame], [spin])


@pytest.fixture
def all_at_once(device, eager, monkeypatch, before_detecting):
    """Lets requests pile up behind a busy engine. Gives the sources of each batch that followed."""
    monkeypatch.setattr(Scheduler, "most_engines", 1)
    with closing(Scheduler(device)) as scheduler:

        def serve(requests):
            batches, may_go = [], threading.Event()
            first = requests[0]
            for _ in range(5):
                scheduler.submit(Request(first.client, first.work, first.frames, first.spins)).result(60)
            before_detecting(
                lambda frames: (may_go.wait(30), batches.append([each.source for each in frames]))
            )
            for request in Request(first.client, first.work, first.frames, first.spins), *requests:
                scheduler.submit(request)
            may_go.set()
            assert not wait([request.results for request in requests], 60).not_done
            return batches[1:]

        yield serve


@pytest.mark.parametrize("options", [{}, {"spin": True}])
def test_lone_frames_of_several_sources_share_a_batch_and_keep_their_own_results(all_at_once, options):
    images, passes = drifting_portraits(5), Project.of(**options).passes
    requests = [
        request_of(name, ArrayPicture(image), passes, number * len(options))
        for number, (name, image) in enumerate(zip("abcde", images, strict=True))
    ]
    engine = Engine("cpu")
    expected = [outcome(process(engine, *each.frames, *each.spins, **options)) for each in requests]
    assert len(set(map(str, expected))) == 5
    assert all_at_once(requests) == [list("abcd"), ["e"]]
    for request, own in zip(requests, expected, strict=True):
        [result] = request.results.result()
        assert (result.frame, result.record.source, outcome(result)) == (*request.frames, request.client, own)


class Unreadable(ArrayPicture):
    def brightness(self, deep=False):
        raise SourceError("FFmpeg cannot convert it.")


def test_a_bad_picture_in_a_shared_batch_fails_alone(all_at_once):
    requests = [
        request_of(name, (Unreadable if name == "c" else ArrayPicture)(portraits())) for name in "abcd"
    ]
    assert all_at_once(requests)[0] == list("abcd")
    with pytest.raises(SourceError, match="cannot convert"):
        requests.pop(2).results.result()
    for request in requests:
        [result] = request.results.result()
        assert result.record.source == request.client
        assert result.detections


def test_a_client_with_many_requests_takes_turns_with_the_others(all_at_once):
    sizes = {"f": (64, 48), "c": (96, 64)}
    requests = [request_of(name, ArrayPicture(numbered(1, sizes[name]))) for name in "fffc"]
    assert all_at_once(requests) == [["f"], ["c"], ["f"], ["f"]]


def live_request(camera, passes, size_wh=(64, 48)):
    frame = Frame(camera, 0, 0.0, ArrayPicture(numbered(1, size_wh)))
    return Request(camera, Work.on(frame, passes, is_live=True), [frame], [0.0])


def test_a_gpu_takes_cameras_in_batches_of_one_length(monkeypatch):
    batches, passes = [], Project.of(model="person").passes

    def process(frames, *_):
        batches.append([frame.source for frame in frames])
        return frames

    monkeypatch.setattr(
        "framehawk.engine.scheduler.open_engine", lambda _: Mock(process=process, device="gpu")
    )
    with closing(Scheduler("gpu")) as scheduler:

        def ask(cameras):
            batches.clear()
            requests = [live_request(camera, passes) for camera in cameras]
            answers = [scheduler.submit(request) for request in requests]
            assert [answer.result(60) for answer in answers] == [request.frames for request in requests]

        scheduler.expect_cameras(8)
        ask("c")
        assert batches == [list("cccc")]
        monkeypatch.setattr("framehawk.engine.scheduler.GATHER_SECONDS", 60)
        ask("hgfedcba")
        assert batches == [list("hgfe"), list("dcba")]
        assert len(scheduler) == 1


def test_cameras_go_on_while_a_network_is_compiled_for_anothers_new_size(monkeypatch):
    passes = Project.of(model=real_model("yolox_nano.onnx")).passes
    compile, is_compiling, may_compile = Compiler.compile, threading.Event(), threading.Event()

    def held_up(self, shape):
        is_compiling.set()
        assert may_compile.wait(60)
        return compile(self, shape)

    with closing(Scheduler("cpu")) as scheduler, ThreadPoolExecutor(1) as thread:
        scheduler.submit(live_request("steady", passes, (128, 128))).result(60)
        monkeypatch.setattr(Compiler, "compile", compiling := create_autospec(compile, side_effect=held_up))
        changed = thread.submit(scheduler.submit, live_request("changed", passes, (128, 32)))
        assert is_compiling.wait(60)
        assert scheduler.submit(live_request("steady", passes, (128, 128))).result(30)
        may_compile.set()
        assert changed.result(60).result(60)[0].record.size_wh == (128, 32)
    assert compiling.call_count == 1


@pytest.mark.parametrize("engines", [1, 2, 3])
def test_sources_of_different_sizes_do_not_starve_each_other(device, eager, monkeypatch, engines):
    """Each keeps several requests waiting, as a file does, until all have had their share."""
    monkeypatch.setattr(Scheduler, "most_engines", engines)
    served = dict.fromkeys([(64, 48), (96, 64), (128, 96)], 0)

    def keep_asking(size_wh):
        pending = deque()
        while min(served.values()) < 30 and served[size_wh] < 20_000:
            pending.append(scheduler.submit(request_of(str(size_wh), ArrayPicture(numbered(1, size_wh)))))
            if len(pending) > 3:
                assert pending.popleft().result(60)[0].record.size_wh == size_wh
                served[size_wh] += 1
        wait(pending, 60)
        scheduler.leave(str(size_wh))

    with closing(Scheduler(device)) as scheduler, ThreadPoolExecutor(3) as threads:
        list(threads.map(keep_asking, served))
    assert max(served.values()) < 20_000


@pytest.mark.parametrize("ending", ["finished", "left early", "failed", "never started"])
def test_no_thread_is_left_however_a_run_ends(clip, three_engines, before_detecting, ending):
    def fail(frames):
        if ending == "failed" and frames[0].index == 7:
            raise DeviceError("The GPU failed.")

    before_detecting(fail)
    with suppress(DeviceError), closing(framehawk.run([clip], device="cpu")) as results:
        list(islice(results, {"left early": 3, "never started": 0}.get(ending)))
