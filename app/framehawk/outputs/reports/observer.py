"""Gathers from one input's results what the reports need."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

import cv2

from framehawk.analysis.reporting.heat import Heat
from framehawk.analysis.reporting.observation import Coverage, Observation
from framehawk.analysis.reporting.seams import Ends
from framehawk.errors import SourceError
from framehawk.frame import resized
from framehawk.outputs.base import Context
from framehawk.outputs.formats import EVENTS, HEAT_MAP, Format
from framehawk.project.inputs import ShapeOptions, SpanOptions
from framehawk.project.project import Project
from framehawk.project.shapes import Layout, Shape
from framehawk.project.specs.base import FetchOptions
from framehawk.project.times import period_seconds
from framehawk.record import Event, Record
from framehawk.result import Result

LONGEST_SIDE = 1280  # of the picture that is kept
JPEG_QUALITY = 85
BLANK = 8  # the deviation of a picture's pixels, below which a later one is tried
PICTURE_TIMES = (0, 1, 4, 16)  # seconds from the first frame
FIRST_FRAME = 1e-3  # seconds that it counts for in a heat map, as it may be the only one
LONGEST_WAIT = 900  # seconds between two updates of a live source's counts
SETTLING = 3.0  # seconds after an interval's end, by which its crossings are known


class Observer:
    def __init__(self, project: Project, context: Context, kinds: Collection[Format]) -> None:
        """`project` has its shapes as they were given, and `context` in pixels."""
        self._project, self._context = project, context
        lines, zones = (_in_percent(shapes, context.first_wh) for shapes in project.layout[:2])
        self._known = Observation(
            context.name, Layout(lines, zones), [], [], context.clock, size_wh=context.first_wh
        )
        interval = project.outputs.interval
        is_tallied = interval or {kind for kind in kinds if kind.is_report} - {HEAT_MAP, *EVENTS.values()}
        self._keeps_events = bool(is_tallied) or not context.is_endless  # or they would pile up for nothing
        self._events: list[Event] = []
        self._coverage, self._ends = Coverage(), Ends(project.analysis.anchor)
        self._may_be_joined = bool(is_tallied and context.clock) and not context.is_endless
        self._heat = Heat(project.analysis.anchor) if any(kind.shows_frame for kind in kinds) else None
        self._picture_times = list(PICTURE_TIMES) if self._heat else []
        self._start: float | None = None
        self._update = min(period_seconds(interval), LONGEST_WAIT) if interval and context.is_endless else 0
        self._turn: float | None = None
        self._origin = context.clock.timestamp if context.clock else 0.0

    def add(self, result: Result) -> bool:
        """Returns whether an interval of an endless source is over, so that its counts are due."""
        record = result.record
        seconds = self._coverage.add(record.time)
        if record.counts and self._keeps_events:
            self._events += record.counts.events
        if self._may_be_joined:
            self._ends.add(record)
        if self._heat:
            self._heat.add(record, seconds or FIRST_FRAME)
        if self._start is None:
            self._start = record.time
            self._known = self._known._replace(settings=tuple(_settings(self._project, record)))
        if self._picture_times and record.time - self._start >= self._picture_times[0]:
            self._take_picture(result)
        if not self._update:
            return False
        before, self._turn = self._turn, (self._origin + record.time - SETTLING) // self._update
        return before not in (None, self._turn)

    def observation(self, still_open: Sequence[Event], notes: Sequence[str] = ()) -> Observation:
        source = self._context.source
        limits = self._context.project.input.end, source.duration if source else None
        events = [*self._events, *still_open] if self._keeps_events else []
        return self._known._replace(
            spans=self._coverage.spans(min(filter(None, limits), default=None)),
            events=sorted(events, key=lambda event: (event.start, event.track)),
            notes=tuple(notes),
            heat=self._heat.packed() if self._heat else b"",
            first_spots=self._ends.first_spots(),
            last_spots=self._ends.last_spots(),
        )

    def _take_picture(self, result: Result) -> None:
        times, self._picture_times = self._picture_times, []
        with suppress(SourceError):  # an analysis whose video is gone
            picture = result.frame.picture
            width, height = picture.size_wh[0] * float(picture.pixel_aspect), picture.size_wh[1]
            scale = min(LONGEST_SIDE / max(width, height), 1)
            pixels = resized(picture.bgr(), (max(round(width * scale), 1), max(round(height * scale), 1)))
            _, data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
            self._known = self._known._replace(picture=data.tobytes())
            if cv2.meanStdDev(pixels)[1].max() < BLANK:
                self._picture_times = times[1:]


def _in_percent(shapes: Sequence[Shape], size_wh: tuple[int, int]) -> tuple[Shape, ...]:
    return tuple(
        Shape(shape.name, tuple(map(float, shape.in_percent(size_wh).coordinates))) for shape in shapes
    )


def _settings(project: Project, record: Record) -> Iterator[tuple[str, str]]:
    """With each model's threshold, also where that is its default."""
    if project.find:
        yield "Looked for", ", ".join(project.find)
    implied = ("find", "classes", "suppress_across") if project.find else ()
    for place, each in enumerate(project.passes):
        if spec := each.report:
            settled = spec.settled(record.defaults[place] if record.defaults else {})
            spec = spec.changed(**{name: value for name in spec.filters if (value := getattr(settled, name))})
            options = shlex.join(spec.without(spec.model_option, *implied, *FetchOptions.declared).words())
            yield "Model", f"{spec.short_model_name} {options}".strip()
    shapes = ShapeOptions(**ShapeOptions.picked(project.input.given))
    if words := shapes.words():
        yield "Shapes", shlex.join(words)
    if words := SpanOptions(**SpanOptions.picked(project.input.given)).words() + project.analysis.words():
        yield "Options", shlex.join(words)
