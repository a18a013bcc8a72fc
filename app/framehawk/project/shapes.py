"""Lines, zones and covers: what they may be, and what they are called."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, NamedTuple

from framehawk.project.kinds import Kind, number_text, numbers, plain_number

Coordinates = tuple[float, ...]
FARTHEST = 1e6  # pixels
LONGEST_NAME = 100


class Shape(NamedTuple):
    name: str  # empty until `named` gives it one
    coordinates: Coordinates  # pixels of the source's first frame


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

    def parse(self, value: Any) -> tuple[Shape, ...]:
        if isinstance(value, Mapping):
            value = [Shape(*each) for each in value.items()]
        elif not isinstance(value, list | tuple) or isinstance(value, Shape) or _is_one_row(value):
            value = [value]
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
            + ",".join(map(number_text, coordinates))
            for number, (name, coordinates) in enumerate(value, 1)
        ]

    def stored(self, value: Any) -> Any:
        return {name: list(map(plain_number, coordinates)) for name, coordinates in self.named(value)}

    def _shape(self, value: Any) -> Shape:
        name: Any = ""
        if isinstance(value, Shape):
            name, value = value
        elif isinstance(value, str):
            name, _, value = value.rpartition("=")
        if not isinstance(name, str) or not name.isprintable() or len(name) > LONGEST_NAME:
            raise ValueError(f"names of up to {LONGEST_NAME} printable characters")
        nested = not isinstance(value, str) and hasattr(value, "__iter__")
        values = tuple(number for part in (value if nested else [value]) for number in numbers(part, ","))
        if not all(abs(number) <= FARTHEST for number in values) or not self.fits(values):
            raise ValueError(f"{self.metavar}: {self.expected}")
        return Shape(name.strip(), values)


class Lines(Shapes):
    noun = "line"
    metavar = "[NAME=]X1,Y1,X2,Y2"
    expected = "two different points, in pixels"

    def fits(self, values: Coordinates) -> bool:
        return len(values) == 4 and values[:2] != values[2:]


class Zones(Shapes):
    noun = "zone"
    metavar = "[NAME=]X,Y,X,Y,X,Y,..."
    expected = "three or more corners that enclose an area, in pixels"

    def fits(self, values: Coordinates) -> bool:
        if len(values) < 6 or len(values) % 2:
            return False
        spokes = [(x - values[0], y - values[1]) for x, y in zip(values[::2], values[1::2], strict=True)]
        far_x, far_y = max(spokes, key=lambda spoke: abs(spoke[0]) + abs(spoke[1]))
        return any(x * far_y != y * far_x for x, y in spokes)


class Covers(Shapes):
    noun = "cover"
    metavar = "[NAME=]X,Y,W,H"
    expected = "a corner and a positive size, in pixels"

    def fits(self, values: Coordinates) -> bool:
        return len(values) == 4 and min(values[2:]) > 0

    def outline(self, coordinates: Coordinates) -> Coordinates:
        x, y, width, height = coordinates
        return x, y, x + width, y, x + width, y + height, x, y + height


SHAPE_KINDS = {kind.noun: kind for kind in (Lines(), Zones(), Covers())}


class Layout(NamedTuple):
    """One source's shapes, each with its name."""

    line: tuple[Shape, ...] = ()
    zone: tuple[Shape, ...] = ()
    cover: tuple[Shape, ...] = ()


def merged(earlier: Iterable[Shape], later: Iterable[Shape]) -> tuple[Shape, ...]:
    """Both, except that a later shape replaces an earlier one of its name."""
    later = tuple(later)
    replaced = {shape.name for shape in later if shape.name}
    return (*(shape for shape in earlier if shape.name not in replaced), *later)


def title_of(name: str) -> str:
    """For captions: line1 reads as line 1."""
    return re.sub(r"^(line|zone|cover)(?=\d+$)", r"\1 ", name)


def _is_one_row(values: Any) -> bool:
    """Whether it starts with a number or a point."""
    if not values or isinstance(values[0], str | Shape):
        return False
    return len(parts := numbers(values[0], ",")) <= 2 and not any(map(math.isnan, parts))
