"""Options for tracking, counting and anonymizing."""

import math
from dataclasses import dataclass
from typing import Any

from framehawk.errors import UsageError
from framehawk.settings.declare import flag_of, option
from framehawk.settings.detection import DetectorOptions, PreprocessOptions, ScanOptions
from framehawk.settings.kinds import Choice, Flag, Kind, Repeated, numbers

Coordinates = tuple[float, ...]
FARTHEST = 1e6  # pixels


class Shape(Kind):
    """Source pixels, separated by commas. From Python also as (x, y) pairs."""

    expected: str

    def parse(self, value: Any) -> Coordinates:
        nested = not isinstance(value, str) and hasattr(value, "__iter__")
        values = tuple(number for part in (value if nested else [value]) for number in numbers(part, ","))
        if not all(abs(number) <= FARTHEST for number in values) or not self.fits(values):
            raise ValueError(f"{self.metavar}: {self.expected}")
        return values

    def fits(self, values: Coordinates) -> bool:
        raise NotImplementedError

    def text(self, value: Any) -> str:
        return ",".join(f"{number:.12g}" for number in value)


class Segment(Shape):
    metavar = "X1,Y1,X2,Y2"
    expected = "two different points, in pixels"

    def fits(self, values: Coordinates) -> bool:
        return len(values) == 4 and values[:2] != values[2:]


class Polygon(Shape):
    metavar = "X,Y,X,Y,X,Y,..."
    expected = "three or more corners that enclose an area, in pixels"

    def fits(self, values: Coordinates) -> bool:
        if len(values) < 6 or len(values) % 2:
            return False
        spokes = [(x - values[0], y - values[1]) for x, y in zip(values[::2], values[1::2], strict=True)]
        far_x, far_y = max(spokes, key=lambda spoke: abs(spoke[0]) + abs(spoke[1]))
        return any(x * far_y != y * far_x for x, y in spokes)


class Rectangle(Shape):
    metavar = "X,Y,W,H"
    expected = "a corner and a positive size, in pixels"

    def fits(self, values: Coordinates) -> bool:
        return len(values) == 4 and min(values[2:]) > 0


def _is_number_or_point(value: Any) -> bool:
    return (
        not isinstance(value, str)
        and len(parts := numbers(value, ",")) <= 2
        and not any(map(math.isnan, parts))
    )


class Shapes(Repeated):
    """From Python, a flat row of numbers or of (x, y) pairs is one shape."""

    def parse(self, value: Any) -> tuple[Any, ...]:
        is_one = isinstance(value, list | tuple) and value and _is_number_or_point(value[0])
        return super().parse([value] if is_one else value)


@dataclass(frozen=True, kw_only=True)
class AnalyticsOptions(ScanOptions, PreprocessOptions, DetectorOptions):
    track: bool = option(False, Flag(), "Analytics", "Give each object an id that it keeps.")
    line: tuple[Coordinates, ...] = option(
        (), Shapes(Segment()), "Analytics", "Count the objects that cross this line. May be repeated."
    )
    zone: tuple[Coordinates, ...] = option(
        (), Shapes(Polygon()), "Analytics", "Measure occupancy and dwell time in here. May be repeated."
    )
    anonymize: bool = option(
        False, Flag(), "Analytics", "Hide whole people or, if you name a detector, what that finds."
    )
    cover: tuple[Coordinates, ...] = option(
        (), Shapes(Rectangle()), "Analytics", "Hide this region in every frame. May be repeated."
    )
    cover_style: str = option("mosaic", Choice(("mosaic", "fill")), "Analytics", "How things are hidden.")

    @property
    def is_tracking(self) -> bool:
        return self.track or bool(self.line or self.zone)

    @property
    def is_covering(self) -> bool:
        return self.anonymize or bool(self.cover)

    @property
    def hides_people(self) -> bool:
        """Anonymizing with no detector named, which runs both the network and the cascade."""
        return self.anonymize and not self.detector

    def check(self) -> None:
        super().check()
        # Whoever names a detector chooses what to hide, and may choose its sizes too.
        for name in ("largest", "spin") if self.detector else ("largest", "spin", "min_size", "max_size"):
            if self.anonymize and getattr(self, name):
                raise UsageError(
                    f"{flag_of(name)} would leave people uncovered, so it cannot go with --anonymize."
                )
