"""A short video of each stretch around events.

Records wait here until the events around them are known. A file's pixels do not wait with them: only
the frames of a clip are decoded, a second time. Those of a source that cannot be read again wait as JPEG.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from framehawk.analysis.moments import Moments
from framehawk.errors import OutputError, SourceError
from framehawk.frame import ArrayPicture, Frame
from framehawk.outputs import sequence
from framehawk.outputs.base import Context, Writer
from framehawk.outputs.video import VideoWriter
from framehawk.record import Event, Record
from framehawk.render.covers import covered
from framehawk.result import Result
from framehawk.sources.base import Source

# Seconds by which an event may be told late, and still get all the frames before it.
FILE_PATIENCE, LIVE_PATIENCE = 30.0, 10.0
JPEG_QUALITY = 92


class _Reread:
    """Gives a file's frames for their records, covered as the run's own are."""

    patience = FILE_PATIENCE

    def __init__(self, source: Source, cover_style: str) -> None:
        self.source, self._cover_style = source, cover_style
        self._frames: Iterator[Frame] = iter(())

    def keep(self, result: Result) -> None:
        pass

    def skip(self) -> None:
        self._frames = iter(())

    def take(self, record: Record) -> Result:
        frame = next((each for each in self._frames if each.index >= record.frame), None)
        if frame is None:
            self._frames = self.source.frames(record.frame)
            frame = next(self._frames, None)
        if frame is None or frame.index != record.frame:  # another frame would not fit the covers
            raise SourceError(f"Frame {record.frame} of {record.source} cannot be read again for its clip.")
        result = Result(frame, record)
        return result if record.planned is None else covered(result, self._cover_style)


class _Compressed:
    """Keeps frames, which are covered already, until each is taken or skipped."""

    patience = LIVE_PATIENCE

    def __init__(self, source: Source) -> None:
        self.source = source
        self._kept: deque[tuple[np.ndarray, Fraction]] = deque()

    def keep(self, result: Result) -> None:
        frame = result.frame
        is_encoded, data = cv2.imencode(".jpg", frame.image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))
        if not is_encoded:
            raise OutputError(f"Cannot keep frame {frame.index} of {frame.source} for a clip.")
        self._kept.append((data, frame.picture.pixel_aspect))

    def skip(self) -> None:
        self._kept.popleft()

    def take(self, record: Record) -> Result:
        data, pixel_aspect = self._kept.popleft()
        picture = ArrayPicture(np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR)))
        picture.pixel_aspect = pixel_aspect
        return Result(Frame(record.source, record.frame, record.time, picture), record)


class ClipsWriter(Writer):
    def __init__(self, path: Path, context: Context, clips: sequence.Sequence) -> None:
        self._clips = clips
        super().__init__(path, context, path)

    def _open(self) -> None:
        context, project = self.context, self.context.project
        self._before = project.outputs.clip_before
        has_shapes = bool(project.layout.line or project.layout.zone)
        self._moments = Moments(self._before, project.outputs.clip_after, has_shapes)
        self._waiting: deque[Record] = deque()
        self._stretch: int | None = None
        self._open_clip = ExitStack()
        self._video: VideoWriter | None = None
        self._numbers: set[int] = set()  # in the clips' names
        self._footage: _Reread | _Compressed
        if context.open_again:
            self._footage = _Reread(context.open_again(), project.analysis.cover_style)
        else:
            assert context.source
            self._footage = _Compressed(context.source)

    def _write(self, result: Result) -> None:
        record = result.record
        self._moments.learn(record)
        self._footage.keep(result)
        # The caller may go on to change the detections.
        detections = record.detections.copy() if record.detections else record.detections
        self._waiting.append(record._replace(detections=detections, found=()))
        while record.time - self._waiting[0].time > self._before + self._footage.patience:
            self._pass_on(self._waiting.popleft())

    def _end_input(self, events: Sequence[Event]) -> None:
        self._moments.learn_events(events)
        while self._waiting:
            self._pass_on(self._waiting.popleft())
        self._clips.begin()  # even without a clip, an earlier run's must go

    def _pass_on(self, record: Record) -> None:
        stretch = self._moments.stretch_at(record.time)
        if stretch != self._stretch:
            self._finish_clip()
            self._stretch = stretch
        if stretch is None:
            self._footage.skip()
            return
        result = self._footage.take(record)
        self._video = self._video or self._start_clip(record.time)
        self._video.write(result)

    def _start_clip(self, time: float) -> VideoWriter:
        source = self._footage.source
        if source.is_live and (clock := self.context.clock):
            number = int(f"{clock.at(time):%Y%m%d%H%M%S}")
        else:
            minutes, seconds = divmod(int(time), 60)
            number = int(f"{minutes // 60}{minutes % 60:02}{seconds:02}")
        while number in self._numbers:  # the clock was put back
            number += 1
        self._numbers.add(number)
        self.clip_count += 1
        location = self._open_clip.enter_context(self._clips.adding(number))
        path = sequence.picture_path(self.path, number)
        return self._open_clip.enter_context(
            VideoWriter(path, self.context._replace(source=source), location)
        )

    def _finish_clip(self) -> None:
        video, self._video = self._video, None
        self._open_clip.close()
        self.warnings += video.warnings if video else []

    def _close(self) -> None:
        try:
            self._finish_clip()
        finally:
            if self.context.open_again:
                self._footage.source.close()
