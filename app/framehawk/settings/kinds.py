"""The kinds of value that an option can take.

`parse` accepts a value as typed on the command line or as passed from Python, and returns its one
canonical form or raises `ValueError` with what was expected. `text` is its inverse.
"""

import math
import os
from dataclasses import dataclass
from typing import Any


class Kind:
    metavar = "TEXT"

    def parse(self, value: Any) -> Any:
        raise NotImplementedError

    def text(self, value: Any) -> str:
        return str(value)


class Flag(Kind):
    def parse(self, value: Any) -> bool:
        if value not in (True, False):
            raise ValueError("True or False")
        return bool(value)


@dataclass(frozen=True)
class Text(Kind):
    """A name or a path."""

    metavar: str = "TEXT"

    def parse(self, value: Any) -> str:
        if not isinstance(value, str | os.PathLike) or not value:
            raise ValueError(self.metavar)
        return str(os.fspath(value))


@dataclass(frozen=True)
class Choice(Kind):
    choices: tuple[str, ...]

    @property
    def metavar(self) -> str:  # type: ignore[override]
        return "|".join(self.choices)

    def parse(self, value: Any) -> str:
        if value not in self.choices:
            raise ValueError("one of " + ", ".join(self.choices))
        return str(value)


@dataclass(frozen=True)
class Number(Kind):
    """From `low` to `high` inclusive. `step` is what an arrow key adds in the window."""

    low: float
    high: float
    step: float = 1
    whole: bool = False
    metavar: str = "N"

    def parse(self, value: Any) -> float:
        number = _number(value)
        if not self.low <= number <= self.high or (self.whole and number != int(number)):
            raise ValueError(f"a {'whole ' * self.whole}number from {self.low:g} to {self.high:g}")
        return int(number) if self.whole else number

    def text(self, value: Any) -> str:
        return f"{value:.12g}"


class Size(Kind):
    metavar = "N|WxH"

    def parse(self, value: Any) -> tuple[int, int]:
        sides = numbers(value, "x")
        if len(sides) not in (1, 2) or not all(1 <= side <= 100_000 and side % 1 == 0 for side in sides):
            raise ValueError("a size in pixels, as N or WxH")
        return int(sides[0]), int(sides[-1])

    def text(self, value: Any) -> str:
        return f"{value[0]}x{value[1]}"


class Sweep(Kind):
    """Degrees from FROM up to, but not including, TO."""

    metavar = "FROM:TO:STEP"
    MOST = 360

    def parse(self, value: Any) -> tuple[float, ...]:
        sweep = numbers(value, ":")
        if len(sweep) != 3 or not (0 < sweep[2] <= sweep[1] - sweep[0] <= min(360, self.MOST * sweep[2])):
            raise ValueError(
                f"FROM:TO:STEP in degrees, such as 0:360:15, for 1 to {self.MOST} angles in one turn"
            )
        return sweep

    def text(self, value: Any) -> str:
        return ":".join(f"{each:.12g}" for each in value)


@dataclass(frozen=True)
class Repeated(Kind):
    """An option that may be given several times. From Python it is a list."""

    each: Kind

    @property
    def metavar(self) -> str:  # type: ignore[override]
        return self.each.metavar

    def parse(self, value: Any) -> tuple[Any, ...]:
        return tuple(map(self.each.parse, value if isinstance(value, list | tuple) else [value]))


def numbers(value: Any, separator: str) -> tuple[float, ...]:
    """The numbers in a text or a sequence, with NaN, which fails every range check, for the rest."""
    if isinstance(value, str):
        value = value.lower().split(separator)
    return tuple(map(_number, value)) if hasattr(value, "__iter__") else (_number(value),)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
