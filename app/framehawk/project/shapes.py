"""Lines, zones and covers: what they may be, and what they are called."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count, cycle, pairwise, product
from typing import Any, NamedTuple, Self

from framehawk.project.kinds import Kind, Moment, number_text, numbers, plain_number
from framehawk.project.limits import LONGEST_NAME, MOST_CORNERS, MOST_SHAPES

Coordinates = tuple[float, ...]
FARTHEST = 1e6  # pixels
PERCENT_DIGITS, PIXEL_DIGITS = 4, 2  # up to 8K, a pixel that became a share comes back as it was
ANY_SIZE = (1000 * math.pi, 1000 * math.e)  # at which no share falls on a pixel that someone would type


class Percent(float):
    """A share of the frame's width or height. It equals no number of pixels."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Percent) and float(self) == float(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return float.__hash__(self)

    def __repr__(self) -> str:
        return f"{number_text(self)}%"


class Span(NamedTuple):
    """From `start` until before `end`, in seconds of the source."""

    start: float = 0.0
    end: float = math.inf

    @classmethod
    def parse(cls, text: str) -> Self:
        start, dash, end = (part.strip() for part in text.partition("-"))
        with suppress(ValueError):
            span = cls(Moment().parse(start or 0), Moment().parse(end) if end else math.inf)
            if dash and span.start < span.end:
                return span
        raise ValueError("a start and a later end after @, such as @10-1:30, @10- or @-1:30")

    @property
    def suffix(self) -> str:
        """As it follows a cover's coordinates."""
        start, end = (f"{time:.6f}".rstrip("0").rstrip(".") if time < math.inf else "" for time in self)
        return "" if self == Span() else f"@{start}-{end}"

    def holds(self, time: float) -> bool:
        return self.start <= time < self.end


class Shape(NamedTuple):
    name: str  # empty until `named` gives it one
    coordinates: Coordinates  # x, y, x, y...: each is a `Percent`, or pixels of the source's first frame
    during: Span = Span()  # only a cover can have a shorter one

    @property
    def has_pixels(self) -> bool:
        """Whether it would lie elsewhere in a frame of another size."""
        return any(number and not isinstance(number, Percent) for number in self.coordinates)

    def in_pixels(self, size_wh: tuple[float, float]) -> Self:
        return self._replace(
            coordinates=tuple(
                round(number * side / 100, PIXEL_DIGITS) if isinstance(number, Percent) else number
                for number, side in zip(self.coordinates, cycle(size_wh))
            )
        )

    def in_percent(self, size_wh: tuple[int, int]) -> Self:
        return self._replace(
            coordinates=tuple(
                number if isinstance(number, Percent) else Percent(round(100 * number / side, PERCENT_DIGITS))
                for number, side in zip(self.coordinates, cycle(size_wh))
            )
        )


class Shapes(Kind):
    """Each is `[NAME=]X,Y,...`. From Python also a row of numbers or of (x, y) pairs, or a dict by name."""

    is_repeated = True
    noun: str
    expected: str

    def fits(self, values: Coordinates) -> bool:
        raise NotImplementedError

    def outline(self, coordinates: Coordinates) -> Coordinates:
        """Its corners, as x, y, x, y..."""
        return coordinates

    def misfit(self, shape: Shape, size_wh: tuple[int, int]) -> str | None:
        """Why it is of no use in a frame of that size, in words that follow its name."""
        width, height = size_wh
        if _misses(self.outline(coordinates := shape.in_pixels(size_wh).coordinates), width, height):
            return f"lies outside the {width}x{height} frame"
        return None if self.fits(coordinates) else f"has no extent in the {width}x{height} frame"

    def parse(self, value: Any) -> tuple[Shape, ...]:
        if isinstance(value, Mapping):
            value = [Shape(*each) for each in value.items()]
        elif not isinstance(value, list | tuple) or isinstance(value, Shape) or _is_one_row(value):
            value = [value]
        if len(value) > MOST_SHAPES:
            raise ValueError(f"at most {MOST_SHAPES:,} {self.noun}s for a source")
        shapes = tuple(map(self._shape, value))
        names = [shape.name for shape in shapes if shape.name]
        if len(set(names)) < len(names):
            raise ValueError(f"a different name for each {self.noun}")
        return shapes

    def named(self, shapes: Iterable[Shape]) -> tuple[Shape, ...]:
        """Those without a name are line1, line2... by their place, or the next that is free."""
        shapes = list(shapes)
        taken = {shape.name for shape in shapes}
        for place, shape in enumerate(shapes):
            if not shape.name:
                name = next(name for each in count(place + 1) if (name := f"{self.noun}{each}") not in taken)
                taken.add(name)
                shapes[place] = shape._replace(name=name)
        return tuple(shapes)

    def texts(self, value: Any) -> list[str]:
        return [
            (f"{name}=" if name not in ("", f"{self.noun}{number}") else "")
            + ",".join(map(_text, coordinates))
            + during.suffix
            for number, (name, coordinates, during) in enumerate(value, 1)
        ]

    def stored(self, value: Any) -> Any:
        return {
            name: ",".join(map(_text, coordinates)) + during.suffix
            if during.suffix
            else list(map(_stored, coordinates))
            for name, coordinates, during in self.named(value)
        }

    def _shape(self, value: Any) -> Shape:
        name: Any = ""
        if isinstance(value, Shape):
            name, value, _ = value
        elif isinstance(value, str):
            name, _, value = value.rpartition("=")
        if not isinstance(name, str) or not name.isprintable() or len(name) > LONGEST_NAME:
            raise ValueError(f"names of up to {LONGEST_NAME} printable characters")
        nested = not isinstance(value, str) and hasattr(value, "__iter__")
        values = tuple(number for part in (value if nested else [value]) for number in _coordinates(part))
        if len(values) > 2 * MOST_CORNERS:
            raise ValueError(f"at most {MOST_CORNERS:,} corners")
        shape = Shape(name.strip(), values)
        if not (
            all(abs(number) <= FARTHEST for number in values)
            and self.fits(shape.in_pixels(ANY_SIZE).coordinates)
        ):
            raise ValueError(f"{self.metavar}: {self.expected}")
        return shape


class Lines(Shapes):
    noun = "line"
    metavar = "[NAME=]X1,Y1,X2,Y2"
    expected = "two different points, in pixels or percent"

    def fits(self, values: Coordinates) -> bool:
        return len(values) == 4 and values[:2] != values[2:]


class Zones(Shapes):
    noun = "zone"
    metavar = "[NAME=]X,Y,X,Y,X,Y,..."
    expected = "three or more corners that enclose an area, in pixels or percent"

    def fits(self, values: Coordinates) -> bool:
        if len(values) < 6 or len(values) % 2:
            return False
        spokes = [(x - values[0], y - values[1]) for x, y in zip(values[::2], values[1::2], strict=True)]
        far_x, far_y = max(spokes, key=lambda spoke: abs(spoke[0]) + abs(spoke[1]))
        return any(x * far_y != y * far_x for x, y in spokes)


class Covers(Shapes):
    noun = "cover"
    metavar = "[NAME=]X,Y,W,H[@START-END]"
    expected = "a corner and a positive size, in pixels or percent"

    def fits(self, values: Coordinates) -> bool:
        return len(values) == 4 and min(values[2:]) > 0

    def outline(self, coordinates: Coordinates) -> Coordinates:
        x, y, width, height = coordinates
        return x, y, x + width, y, x + width, y + height, x, y + height

    def _shape(self, value: Any) -> Shape:
        name, place, during = value if isinstance(value, Shape) else ("", value, Span())
        if isinstance(place, str) and "@" in place.rpartition("=")[2]:
            place, _, times = place.rpartition("@")
            during = Span.parse(times)
        return (
            super()._shape(Shape(name, place) if isinstance(value, Shape) else place)._replace(during=during)
        )


SHAPE_KINDS = {kind.noun: kind for kind in (Lines(), Zones(), Covers())}


class Layout(NamedTuple):
    """One source's shapes, each with its name."""

    line: tuple[Shape, ...] = ()
    zone: tuple[Shape, ...] = ()
    cover: tuple[Shape, ...] = ()

    def in_pixels(self, first_wh: tuple[int, int]) -> "Layout":
        return Layout(*(tuple(shape.in_pixels(first_wh) for shape in shapes) for shapes in self))


def merged(earlier: Iterable[Shape], later: Iterable[Shape]) -> tuple[Shape, ...]:
    """Both, except that a later shape replaces an earlier one of its name."""
    later = tuple(later)
    replaced = {shape.name for shape in later if shape.name}
    return (*(shape for shape in earlier if shape.name not in replaced), *later)


def title_of(name: str) -> str:
    """For captions: line1 reads as line 1."""
    return re.sub(r"^(line|zone|cover)(?=\d+$)", r"\1 ", name)


def _misses(outline: Coordinates, width: int, height: int) -> bool:
    """Whether a side of the frame, or one of its own, keeps it apart from the frame."""
    xs, ys = outline[::2], outline[1::2]
    if min(xs) >= width or min(ys) >= height or max(xs) <= 0 or max(ys) <= 0:
        return True
    corners = list(zip(xs, ys, strict=True))
    for (x1, y1), (x2, y2) in pairwise([*corners, corners[0]]):
        own, frame = (
            [x * (y2 - y1) - y * (x2 - x1) for x, y in points]
            for points in (corners, product((0, width), (0, height)))
        )
        if max(own) < min(frame) or max(frame) < min(own):
            return True
    return False


def _coordinates(value: Any) -> Coordinates:
    """Those in a text or a sequence, with NaN for what is none."""
    if isinstance(value, str):
        value = value.split(",")
    return tuple(map(_coordinate, value if hasattr(value, "__iter__") else [value]))


def _coordinate(value: Any) -> float:
    if isinstance(value, str) and value.rstrip().endswith("%"):
        return Percent(numbers([value.rstrip()[:-1]], ",")[0])
    return value if isinstance(value, Percent) else numbers([value], ",")[0]


def _text(number: float) -> str:
    return repr(number) if isinstance(number, Percent) else number_text(number)


def _stored(number: float) -> float | str:
    return repr(number) if isinstance(number, Percent) else plain_number(number)


def _is_one_row(values: Any) -> bool:
    """Whether it starts with a number or a point."""
    if not values or isinstance(values[0], Shape):
        return False
    most = 1 if isinstance(values[0], str) else 2
    return len(parts := _coordinates(values[0])) <= most and not any(map(math.isnan, parts))
