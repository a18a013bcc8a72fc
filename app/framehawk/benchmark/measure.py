"""Times each stage on its own, then the whole overlapped pipeline, and compares the boxes."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np

from framehawk.addresses import public_name
from framehawk.benchmark.report import STAGES, Report, Row, Spread
from framehawk.benchmark.rival import Rival, opencv_detector, opencv_images
from framehawk.detections import Detections
from framehawk.detectors.angles import in_source
from framehawk.devices import availability
from framehawk.devices.base import Device
from framehawk.devices.stand_in import waiting_for_kernels
from framehawk.engine.feed import Feed
from framehawk.engine.scheduler import Request, Scheduler, Work
from framehawk.errors import DeviceError, SourceError
from framehawk.frame import Frame
from framehawk.preprocess.frames import Preprocessor
from framehawk.project.project import Project
from framehawk.project.sections import DEVICES
from framehawk.project.specs import Passes, detector_name
from framehawk.record import Timings, reported
from framehawk.result import Result
from framehawk.sources import open_source
from framehawk.sources.names import demo_clip
from framehawk.view import View, spin_of, view_of

# Without --frames, the reference runs for this long, and the others on the frames that it did.
REFERENCE_SECONDS = 8.0
MOST_FRAMES = 500
PIPELINE_SECONDS = 3.0
ENGINE_START_SECONDS = 1.5
CHECK_SECONDS = 5.0
MOST_CHECKED = 20
WARM_UP_FRAMES = 3  # the GPU records its graphs on the second
NETWORK_TOLERANCE = 0.05  # of a box's size: devices differ in precision


@waiting_for_kernels()
def measure(
    source: str | None,
    project: Project,
    frames: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """`progress` is told each row's name before it is timed, and may raise to cancel."""
    spec = source or str(demo_clip(project))
    announce = progress or (lambda _name: None)
    devices = [name for name in DEVICES if availability(name).usable]
    left_out = {name: availability(name).detail for name in DEVICES if name not in devices}
    checks = _Checks(spec, project.passes)
    rows: list[Row] = []
    count = frames
    if checks.rivals:
        announce("OpenCV")
        row, count = _opencv_row(spec, project.passes, checks.rivals, frames)
        rows.append(row)
    else:
        left_out["OpenCV"] = "it cannot run this model with these options"
    for name in devices:
        announce(name)
        try:
            row, count = _device_row(spec, project, name, count, frames, checks)
        except DeviceError as error:
            left_out[name] = str(error)
        else:
            rows.append(row if rows else replace(row, frames_matched=None))
    size_wh = checks.frames[0].picture.size_wh
    return Report(
        Path(public_name(spec)).name,
        size_wh,
        " + ".join(map(detector_name, project.specs)),
        count or 0,
        len(checks.frames),
        rows,
        left_out,
    )


class _Checks:
    """The first frames, with OpenCV's boxes for the grey that our devices see, or else `cpu`'s."""

    def __init__(self, spec: str, passes: Passes) -> None:
        self.frames: list[Frame] = []
        self._expected: list[Detections] = []
        self._passes = passes
        with closing(Scheduler("cpu")) as scheduler, open_source(spec) as source:
            scheduler.load(passes)  # reports a bad model in our words
            rivals = list(filter(None, (opencv_detector(each.search) for each in passes)))
            self.rivals = rivals if len(rivals) == len(passes) else []
            for frame in _for_at_most(CHECK_SECONDS, islice(source.frames(), MOST_CHECKED)):
                self._expected.append(
                    self._by_rivals(frame) if self.rivals else _detect(scheduler, passes, frame).detections
                )
                self.frames.append(frame)
        if not self.frames:
            raise SourceError(f"{public_name(spec)} has no frames to time.")

    def matched(self, scheduler: Scheduler) -> int:
        tolerance = 0.0 if self.rivals else NETWORK_TOLERANCE
        found = (_detect(scheduler, self._passes, frame).detections for frame in self.frames)
        return sum(_same_boxes(*pair, tolerance) for pair in zip(found, self._expected, strict=True))

    def _by_rivals(self, frame: Frame) -> Detections:
        found = []
        for (search, *_), rival, view in zip(
            self._passes, self.rivals, _views(frame, self._passes), strict=True
        ):
            images = Preprocessor(Device(), colour=False)([frame.picture], [view], search)
            found.append(in_source(list(map(rival, images)), view, search))
        return reported(self._passes, tuple(found))


def _same_boxes(found: Detections, expected: Detections, tolerance: float) -> bool:
    def all_among(boxes: Detections, others: Detections) -> bool:
        slack = tolerance * boxes.xywh[:, 2:].max(axis=1)
        return all(
            np.abs(others.xyxy - box).max(axis=1).min() <= most
            for box, most in zip(boxes.xyxy, slack, strict=True)
        )

    return len(found) == len(expected) and all_among(found, expected) and all_among(expected, found)


def _views(frame: Frame, passes: Passes) -> list[View]:
    return [view_of(frame.picture, passes, each.search, spin_of(passes, frame.index)) for each in passes]


def _detect(scheduler: Scheduler, passes: Passes, frame: Frame) -> Result:
    request = Request(None, Work.on(frame, passes), [frame], [spin_of(passes, frame.index)])
    return scheduler.submit(request).result()[0]


def _for_at_most(seconds: float, frames: Iterator[Frame]) -> Iterator[Frame]:
    """The clock starts after the first frame, which may have had to wait for a compiler."""
    deadline = None
    for frame in frames:
        yield frame
        deadline = deadline or perf_counter() + seconds
        if perf_counter() > deadline:
            return


def _stage_times(
    spec: str, count: int | None, work: Callable[[Frame], Timings]
) -> tuple[list[Spread], int, float]:
    """One frame after another: the spread of each stage, the number of frames, and their rate."""
    timings = []
    with open_source(spec) as source:
        frames: Iterator[Frame] = islice(source.frames(), count or MOST_FRAMES)
        started = asked = perf_counter()
        for frame in frames if count else _for_at_most(REFERENCE_SECONDS, frames):
            decoding = perf_counter() - asked
            timing = work(frame)
            timings.append(timing._replace(decode=timing.decode + decoding))
            asked = perf_counter()
    spreads = [Spread.of([getattr(each, stage) for each in timings]) for stage in STAGES]
    return spreads, len(timings), len(timings) / (asked - started)


def _opencv_row(spec: str, passes: Passes, rivals: list[Rival], frames: int | None) -> tuple[Row, int]:
    def work(frame: Frame) -> Timings:
        started = perf_counter()
        bgr = frame.image
        converted = perf_counter()
        images = [
            opencv_images(bgr, view, each.search)
            for view, each in zip(_views(frame, passes), passes, strict=True)
        ]
        prepared = perf_counter()
        for rival, own in zip(rivals, images, strict=True):
            for image in own:
                rival(image)
        return Timings(converted - started, prepared - converted, perf_counter() - prepared)

    started = perf_counter()
    _stage_times(spec, 1, work)
    warm_up = perf_counter() - started
    spreads, count, fps = _stage_times(spec, frames, work)
    hardware = f"{cv2.__version__}, {cv2.getNumThreads()} threads"
    return Row(
        "OpenCV", hardware, round(warm_up, 3), spreads[0], spreads[1], spreads[2], round(fps, 2)
    ), count


def _device_row(
    spec: str, project: Project, device: str, count: int | None, frames: int | None, checks: _Checks
) -> tuple[Row, int]:
    started, passes = perf_counter(), project.passes
    with closing(Scheduler(device)) as scheduler:
        for _ in range(WARM_UP_FRAMES):
            _detect(scheduler, passes, checks.frames[0])
        warm_up = perf_counter() - started
        spreads, count, _ = _stage_times(spec, count, lambda frame: _detect(scheduler, passes, frame).timings)
        if scheduler.most_engines > 1:  # further engines start under load
            _pipeline_rate(spec, scheduler, project, None, ENGINE_START_SECONDS)
        fps = _pipeline_rate(spec, scheduler, project, frames, PIPELINE_SECONDS)
        matched = checks.matched(scheduler)
    hardware = availability(device).detail
    row = Row(
        device,
        hardware,
        round(warm_up, 3),
        spreads[0],
        spreads[1],
        spreads[2],
        round(fps, 2),
        matched,
    )
    return row, count


def _pipeline_rate(
    spec: str, scheduler: Scheduler, project: Project, frames: int | None, seconds: float
) -> float:
    """A short source is played again and again, so that a fast device is timed for long enough."""
    done, spent = 0, 0.0
    while not done or (not frames and spent < seconds):
        with open_source(spec) as source:
            started = perf_counter()
            feed = Feed(scheduler, source, project.passes, project.run.given.get("batch"))
            with closing(feed.results(islice(source.frames(), frames), threading.Event())) as results:
                for _ in results:
                    done += 1
                    elapsed = perf_counter() - started
                    if not frames and spent + elapsed > seconds:
                        break
        spent += elapsed
    return done / spent
