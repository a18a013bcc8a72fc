"""All that is known of a frame, without its pixels."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from framehawk.covers import Covers
from framehawk.detections import Detections, whole_pixels
from framehawk.project.shapes import Coordinates, Layout
from framehawk.project.specs import DetectorSpec, Passes

NO_ID = -1


class Timings(NamedTuple):
    """Seconds spent on one frame. `preprocess` includes the upload to a GPU."""

    decode: float = 0.0
    preprocess: float = 0.0
    detect: float = 0.0


class LineCount(NamedTuple):
    """Crossings so far. Inward is to the right, seen from the first point: down, for a line to the right."""

    xyxy: Coordinates
    inward: int
    outward: int
    name: str


class Crossing(NamedTuple):
    row: int  # in the frame's detections
    line: int  # in `Counts.lines`
    direction: Literal["in", "out"]
    track: int  # also if that row has no id, as its box surrounds another object too


class ZoneCount(NamedTuple):
    """`visits` and the dwell times, in seconds, cover everything so far, the present visitors too."""

    corners: Coordinates  # x, y, x, y, ...
    occupancy: int
    visits: int
    total_dwell: float
    longest_dwell: float
    dwell: dict[int, float]  # of the tracked objects now inside, by row in the frame's detections
    name: str

    @property
    def mean_dwell(self) -> float:
        return self.total_dwell / max(self.visits, 1)


class Event(NamedTuple):
    """A line's crossing, a zone's visit, or a track from its first sighting to its last."""

    kind: Literal["crossing", "visit", "appearance"]
    name: str  # of the line or zone; empty for an appearance
    label: str
    track: int
    start: float  # seconds of the source
    end: float  # for a crossing, the same
    direction: Literal["in", "out"] | None = None  # of a crossing


class Counts(NamedTuple):
    tracks: int  # distinct ones so far
    lines: tuple[LineCount, ...] = ()
    zones: tuple[ZoneCount, ...] = ()
    crossings: tuple[Crossing, ...] = ()  # those completed in this frame
    events: tuple[Event, ...] = ()  # likewise; they may have happened some seconds earlier

    @classmethod
    def blank(cls, layout: Layout) -> Self:
        return cls(
            0,
            tuple(LineCount(xyxy, 0, 0, name) for name, xyxy, _ in layout.line),
            tuple(ZoneCount(corners, 0, 0, 0, 0, {}, name) for name, corners, _ in layout.zone),
        )


class Tracks(NamedTuple):
    """What tracking made of a frame. An object has a serial from its first sighting, and an id later."""

    # For each detection: its row in the frame's pool, its id, its class, and its object's serial, which
    # is negative for a second box on an object.
    table: NDArray[np.int64]
    ended: tuple[int, ...] = ()  # the serials of objects that will not be seen again


class Record(NamedTuple):
    """Positions are pixels of the upright source frame."""

    source: str  # never holds a password
    frame: int
    time: float
    size_wh: tuple[int, int]
    found: tuple[Detections, ...]  # by each pass, weak ones too
    capped: tuple[bool, ...]  # for each pass, whether it found as many as it may
    detections: Detections  # those that are reported
    device: str  # the one that did the work
    spin: float = 0.0  # degrees
    too_flat: bool = False  # nothing was found, and the frame has too little contrast to tell
    timings: Timings = Timings()
    defaults: tuple[Mapping[str, Any], ...] = ()  # for each pass, its model's own values
    counts: Counts | None = None  # when tracking; a `tracker_id` of -1 is an object without an id yet
    thumbnail: bytes | None = None  # when hiding, a few grey values, which tell where the cuts are
    planned: Covers | None = None  # what is to be hidden
    tracks: Tracks | None = None
    is_spared: bool = False  # nothing moved, so it repeats the last frame that was detected
    by_opencv: bool = False  # it stood in on the CPU while kernels compiled, so the timings are not ours

    def with_counts(self, counts: Counts) -> "Record":
        """As `_replace`, in a third of the time."""
        fields: list[Any] = list(self)
        fields[_COUNTS] = counts
        return Record(*fields)

    @property
    def covers(self) -> NDArray[np.int32] | None:
        """The xyxy of the pixels that each planned cover lies in."""
        return None if self.planned is None else whole_pixels(self.planned.xyxy, self.size_wh)

    @property
    def doubt(self) -> str | None:
        """The worst reason why a person should check this frame."""
        worst = None if self.planned is None else self.planned.worst_doubt
        return worst.reason if worst else None


_COUNTS = Record._fields.index("counts")


def reported(passes: Passes, found: tuple[Detections, ...]) -> Detections:
    """A record's `detections`."""
    return Detections.joined(
        [
            own if report is search else _taken(own, np.flatnonzero(selection(own, report)))
            for (search, report, _), own in zip(passes, found, strict=True)
            if report
        ]
    )


def pool_of(found: tuple[Detections, ...], passes: Passes) -> Detections:
    """All that the passes with a report found. They come first."""
    if len(passes) == 1 and passes[0].report:
        return found[0]
    return Detections.joined([own for each, own in zip(passes, found, strict=False) if each.report])


def followed(pool: Detections, tracks: Tracks) -> Detections:
    """A tracked record's `detections`."""
    table = tracks.table
    return _taken(pool, table[:, 0]).changed(tracker_id=table[:, 1], class_id=table[:, 2].astype(np.int32))


def _taken(found: Detections, rows: NDArray[np.int64]) -> Detections:
    """`rows` ascend, and mostly are the first ones. A slice is quicker, and keeps the GIL."""
    if (count := len(rows)) == len(found.xyxy):
        return found
    return found[:count] if not count or rows[-1] == count - 1 < len(found.xyxy) else found[rows]


@lru_cache(maxsize=64)
def _is_wanted(spec: DetectorSpec, class_names: tuple[str, ...]) -> NDArray[np.bool_]:
    wanted = spec.wanted_classes
    return np.array([wanted is None or name.casefold() in wanted for name in class_names], bool)


def selection(found: Detections, spec: DetectorSpec) -> NDArray[np.bool_]:
    """The rows that `spec` would have given, among those of a search that includes it."""
    least = (
        spec.least_score if "confidence" in spec.given else max(spec.least_score, found.score_kinds[0].usual)
    )
    kept: NDArray[Any] = (
        ~(found.confidence < least) & _is_wanted(spec, found.class_names)[found.class_id.astype(np.intp)]
    )
    if spec.largest and kept.any():
        kept = np.arange(len(found)) == np.where(kept, found.areas, -1).argmax()
    return kept
