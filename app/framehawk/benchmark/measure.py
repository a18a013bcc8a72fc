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

from framehawk.benchmark.report import STAGES, Report, Row, Spread
from framehawk.benchmark.rival import Rival, opencv_detector, opencv_images
from framehawk.detections import Detections
from framehawk.devices import availability
from framehawk.devices.base import Device
from framehawk.errors import DeviceError, SourceError
from framehawk.frame import Frame
from framehawk.pipeline.engine import in_source
from framehawk.pipeline.engines import Engines
from framehawk.pipeline.stages import detect_source
from framehawk.preprocess.frames import Preprocessor
from framehawk.result import Timings
from framehawk.settings import Settings
from framehawk.settings.detection import DEVICES
from framehawk.settings.job import SpanOptions
from framehawk.sources import demo_clip, open_source, public_name
from framehawk.view import View

# Without --frames, the reference runs for this long, and the others on the frames that it did.
REFERENCE_SECONDS = 8.0
MOST_FRAMES = 500
PIPELINE_SECONDS = 3.0
CHECK_SECONDS = 5.0
MOST_CHECKED = 20
WARM_UP_FRAMES = 3  # the GPU records its graphs on the second
NETWORK_TOLERANCE = 0.05  # of a box's size: devices differ in precision


def measure(
    source: str | None,
    settings: Settings,
    frames: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """`progress` is told each row's name before it is timed, and may raise to cancel."""
    spec = source or str(demo_clip(settings))
    announce = progress or (lambda _name: None)
    devices = [name for name in DEVICES if availability(name).usable]
    left_out = {name: availability(name).detail for name in DEVICES if name not in devices}
    checks = _Checks(spec, settings)
    rows: list[Row] = []
    count = frames
    if checks.rival:
        announce("OpenCV")
        row, count = _opencv_row(spec, settings, checks.rival, frames)
        rows.append(row)
    else:
        left_out["OpenCV"] = "it cannot run this model with these options"
    for name in devices:
        announce(name)
        try:
            row, count = _device_row(spec, replace(settings, device=name), count, frames, checks)
        except DeviceError as error:
            left_out[name] = str(error)
        else:
            rows.append(row if rows else replace(row, frames_matched=None))
    size_wh = checks.frames[0].picture.size_wh
    return Report(
        Path(public_name(spec)).name,
        size_wh,
        settings.detector_name,
        count or 0,
        len(checks.frames),
        rows,
        left_out,
    )


class _Checks:
    """The first frames, with OpenCV's boxes for the grey that our devices see, or else `cpu`'s."""

    def __init__(self, spec: str, settings: Settings) -> None:
        engines = Engines(replace(settings, device="cpu"))  # reports a bad model in our words
        self.rival = opencv_detector(settings)
        self.frames: list[Frame] = []
        self._expected: list[Detections] = []
        preprocess = Preprocessor(Device(), colour=False)
        with open_source(spec) as source:
            for frame in _for_at_most(CHECK_SECONDS, islice(source.frames(), MOST_CHECKED)):
                if self.rival:
                    view = _view(frame, settings)
                    images = preprocess([frame.picture], [view], settings)
                    self._expected.append(in_source([self.rival(image) for image in images], view, settings))
                else:
                    self._expected.append(_detect(engines, frame)[0])
                self.frames.append(frame)
        if not self.frames:
            raise SourceError(f"{public_name(spec)} has no frames to time.")

    def matched(self, engines: Engines) -> int:
        tolerance = 0.0 if self.rival else NETWORK_TOLERANCE
        found = (_detect(engines, frame)[0] for frame in self.frames)
        return sum(_same_boxes(*pair, tolerance) for pair in zip(found, self._expected, strict=True))


def _same_boxes(found: Detections, expected: Detections, tolerance: float) -> bool:
    def all_among(boxes: Detections, others: Detections) -> bool:
        slack = tolerance * boxes.xywh[:, 2:].max(axis=1)
        return all(
            np.abs(others.xyxy - box).max(axis=1).min() <= most
            for box, most in zip(boxes.xyxy, slack, strict=True)
        )

    return len(found) == len(expected) and all_among(found, expected) and all_among(expected, found)


def _spin(frame: Frame, settings: Settings) -> float:
    return frame.index % 360 if settings.spin else 0.0


def _view(frame: Frame, settings: Settings) -> View:
    return View.of(frame.picture.size_wh, settings, _spin(frame, settings), frame.picture.pixel_aspect)


def _detect(engines: Engines, frame: Frame) -> tuple[Detections, Timings]:
    [result] = engines.detect(0, [frame], [_spin(frame, engines.settings)])
    return result.detections, result.timings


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
            timings.append(replace(timing, decode=timing.decode + decoding))
            asked = perf_counter()
    spreads = [Spread.of([getattr(each, stage) for each in timings]) for stage in STAGES]
    return spreads, len(timings), len(timings) / (asked - started)


def _opencv_row(spec: str, settings: Settings, rival: Rival, frames: int | None) -> tuple[Row, int]:
    def work(frame: Frame) -> Timings:
        started = perf_counter()
        bgr = frame.image
        converted = perf_counter()
        images = opencv_images(bgr, _view(frame, settings), settings)
        prepared = perf_counter()
        for image in images:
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
    spec: str, settings: Settings, count: int | None, frames: int | None, checks: _Checks
) -> tuple[Row, int]:
    started = perf_counter()
    engines = Engines(settings)
    for _ in range(WARM_UP_FRAMES):
        _detect(engines, checks.frames[0])
    while len(engines) < engines.most:
        engines.add(checks.frames[:1], [0])
    warm_up = perf_counter() - started
    spreads, count, _ = _stage_times(spec, count, lambda frame: _detect(engines, frame)[1])
    fps = _pipeline_rate(spec, engines, frames)
    hardware = availability(settings.device).detail
    row = Row(
        settings.device,
        hardware,
        round(warm_up, 3),
        spreads[0],
        spreads[1],
        spreads[2],
        round(fps, 2),
        checks.matched(engines),
    )
    return row, count


def _pipeline_rate(spec: str, engines: Engines, frames: int | None) -> float:
    """A short source is played again and again, so that a fast device is timed for long enough."""
    done, spent = 0, 0.0
    while not done or (not frames and spent < PIPELINE_SECONDS):
        with open_source(spec) as source:
            started = perf_counter()
            with closing(
                detect_source(source, engines, SpanOptions(frames=frames), threading.Event())
            ) as results:
                for _ in results:
                    done += 1
                    elapsed = perf_counter() - started
                    if not frames and spent + elapsed > PIPELINE_SECONDS:
                        break
        spent += elapsed
    return done / spent
