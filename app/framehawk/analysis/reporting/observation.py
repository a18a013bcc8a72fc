"""What one input adds to a report."""

from base64 import b64decode, b64encode
from collections import deque
from datetime import datetime
from statistics import median_low
from typing import Any, NamedTuple, Self

from framehawk.analysis.reporting.clock import Clock
from framehawk.analysis.reporting.seams import Spot
from framehawk.project.shapes import Layout, Shape
from framehawk.record import Event

Span = tuple[float, float]  # seconds

ROUNDING = 0.05  # seconds by which a source's times may be off
SHORTEST_GAP = 2.0  # seconds between two frames that are still taken for unbroken video
GAP_STEPS = 3  # or so many times the usual distance, if that is longer


class Observation(NamedTuple):
    """Plain and small, so that it can come from another machine or an earlier run."""

    source: str  # never holds a password
    shapes: Layout  # its lines and zones, in percent of the frame
    spans: list[Span]  # with video, in seconds of the source; none if it could not be read
    events: list[Event]
    clock: Clock | None = None
    notes: tuple[str, ...] = ()  # what went wrong, in sentences
    settings: tuple[tuple[str, str], ...] = ()  # titles and values
    size_wh: tuple[int, int] = (0, 0)
    picture: bytes = b""  # one frame as a JPEG, with its covers
    heat: bytes = b""  # see `Heat.packed`
    first_spots: tuple[Spot, ...] = ()  # with a clock, where its tracks stood as it began
    last_spots: tuple[Spot, ...] = ()

    @classmethod
    def lacking(cls, source: str, reason: str) -> Self:
        return cls(source, Layout(), [], [], notes=(reason,))

    def to_plain(self) -> dict[str, Any]:
        """For JSON."""
        return self._asdict() | {
            "clock": self.clock and (self.clock.start.isoformat(), *self.clock[1:]),
            "picture": b64encode(self.picture).decode(),
            "heat": b64encode(self.heat).decode(),
        }

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        clock = plain["clock"]
        return cls(
            plain["source"],
            Layout(*(tuple(Shape(name, tuple(at)) for name, at, *_ in kind) for kind in plain["shapes"])),
            [(start, end) for start, end in plain["spans"]],
            [Event(*event) for event in plain["events"]],
            clock and Clock(datetime.fromisoformat(clock[0]), *clock[1:]),
            tuple(plain["notes"]),
            tuple((title, value) for title, value in plain["settings"]),
            (plain["size_wh"][0], plain["size_wh"][1]),
            b64decode(plain["picture"]),
            b64decode(plain["heat"]),
            *(tuple(map(Spot.from_plain, plain.get(name, ()))) for name in ("first_spots", "last_spots")),
        )


class Coverage:
    """Learns from the times of a source's frames which spans have video."""

    def __init__(self) -> None:
        self._closed: list[Span] = []
        self._steps: deque[float] = deque(maxlen=5)
        self._start: float | None = None
        self._last = 0.0

    def add(self, time: float) -> float:
        """Returns the seconds of video since the frame before."""
        step, last, self._last = time - self._last, self._last, time
        if self._start is None:
            self._start = time
            return 0.0
        covered = step
        if step > SHORTEST_GAP and self._steps and step > GAP_STEPS * (usual := median_low(self._steps)):
            self._closed.append((self._start, last + usual))
            self._start, covered = time, usual
        self._steps.append(step)
        return covered

    def spans(self, limit: float | None = None) -> list[Span]:
        """The last frame lasts as long as the others, but not beyond `limit`."""
        if self._start is None:
            return []
        end = self._last + median_low(self._steps or [0.0])
        return [*self._closed, (self._start, min(end, limit) if limit and limit > self._last else end)]
