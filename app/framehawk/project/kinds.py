"""The kinds of value that an option can take.

`parse` accepts a value as typed on the command line or as passed from Python, and returns its one
canonical form or raises `ValueError` with what was expected. `text` is its inverse.
"""

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from framehawk.addresses.urls import public_url, server_of
from framehawk.project.limits import LONGEST_PATH, MOST_NAMES


class Mover(Protocol):
    """Takes paths from one folder's point of view to another's."""

    @property
    def origin(self) -> Path: ...

    def __call__(self, path: str) -> str: ...

    def source(self, source: str) -> str: ...


class Kind:
    metavar = "TEXT"
    is_repeated = False  # may be typed several times
    is_secret = False  # a value that is refused must not be quoted

    def parse(self, value: Any) -> Any:
        raise NotImplementedError

    def text(self, value: Any) -> str:
        return str(value)

    def texts(self, value: Any) -> list[str]:
        """One for each time that the option is typed."""
        return [self.text(value)]

    def stored(self, value: Any) -> Any:
        """As a project file holds it, which `parse` also takes."""
        return self.text(value) if isinstance(value, tuple) else value

    def moved(self, value: Any, move: Mover) -> Any:
        """With `move` applied to the paths in it."""
        return value


class Flag(Kind):
    def parse(self, value: Any) -> bool:
        if value not in (True, False):
            raise ValueError("True or False")
        return bool(value)


@dataclass(frozen=True)
class File(Kind):
    metavar: str = "FILE"

    def parse(self, value: Any) -> str:
        if not isinstance(value, str | os.PathLike) or not value or "\0" in str(value):
            raise ValueError(self.metavar)
        return short_enough(str(os.fspath(value)))

    def moved(self, value: Any, move: Mover) -> Any:
        return move(value)


@dataclass(frozen=True)
class Model(File):
    """One of the built-in `names`, or a file."""

    names: Callable[[], Sequence[str]] = tuple
    suffix: str = ""  # by which a dropped file is known for one of these
    prefixes: tuple[str, ...] = ()  # of other names that are no paths

    def parse(self, value: Any) -> str:
        text = super().parse(value)
        is_file = isinstance(value, os.PathLike) and os.path.isfile(text)  # noqa: PTH113 (Path raises on long names)
        return self._as_path(text) if is_file else text  # a Path drops its ./

    def is_built_in(self, value: str, folder: Path) -> bool:
        """A name may be typed with the suffix, unless the folder has a file of that name."""
        is_named = value.removesuffix(self.suffix) in self.names()
        return is_named and not (value.endswith(self.suffix) and self.suffix and (folder / value).is_file())

    def moved(self, value: Any, move: Mover) -> Any:
        is_name = value.startswith(self.prefixes) or self.is_built_in(value, move.origin)
        return value if is_name else self._as_path(move(value))

    def _as_path(self, path: str) -> str:
        """So that a file is not taken for the model of the same name."""
        return f"./{path}" if path.startswith(self.prefixes) or path in self.names() else path


class _Address(str):
    def __repr__(self) -> str:
        return repr(public_url(self))


class WebAddress(Kind):
    """It may hold secrets, or `${FRAMEHAWK_NAME}` in their place, and is shown and stored as a source is."""

    metavar = "URL"
    is_secret = True

    def parse(self, value: Any) -> str:
        text = value.strip() if isinstance(value, str) else ""
        if not (text.startswith("${") or (re.match("https?://", text, re.I) and server_of(text))):
            raise ValueError("a whole address that begins with https:// or http://")
        return _Address(text)

    def text(self, value: Any) -> str:
        return public_url(value)

    def stored(self, value: Any) -> str:
        return str.__str__(value)

    def moved(self, value: Any, move: Mover) -> Any:
        return move.source(value)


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
            raise ValueError(
                f"a {'whole number' if self.whole else 'number'} from {self.low:g} to {self.high:g}"
            )
        return int(number) if self.whole else number

    def text(self, value: Any) -> str:
        return number_text(value)

    def stored(self, value: Any) -> Any:
        return plain_number(value)


class Moment(Kind):
    """Seconds from a source's first frame."""

    metavar = "[[H:]M:]S"

    def parse(self, value: object) -> float:
        parts = numbers(value, ":")
        if not 1 <= len(parts) <= 3 or not all(0 <= part < 1e9 for part in parts):
            raise ValueError("a time, such as 90, 1:30 or 1:02:03.5")
        return float(sum(part * 60**place for place, part in enumerate(reversed(parts))))

    def text(self, value: float) -> str:
        return number_text(value)


class Endpoint(Kind):
    metavar = "ADDRESS"

    def parse(self, value: Any) -> str:
        if not (isinstance(value, str) and re.fullmatch(r"((tcp|tls)://)?[^\s/@]+:[0-9]{1,5}", value)):
            raise ValueError("a host and port, such as tcp://head:8786")
        return value


class Names(Kind):
    metavar = "NAME,..."

    def parse(self, value: Any) -> tuple[str, ...]:
        parts = value.split(",") if isinstance(value, str) else value
        if isinstance(parts, list | tuple | set) and all(isinstance(part, str) for part in parts):
            names = tuple(part.strip() for part in parts if part.strip())
            if len(names) > MOST_NAMES:
                raise ValueError(f"at most {MOST_NAMES:,} names")
            if names:
                return names
        raise ValueError("class names, such as person,car")

    def text(self, value: Any) -> str:
        return ",".join(value)

    def stored(self, value: Any) -> Any:
        return list(value)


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
        return ":".join(map(number_text, value))


@dataclass(frozen=True)
class Repeated(Kind):
    """An option that may be given several times. From Python it is a list."""

    each: Kind
    is_repeated = True

    @property
    def metavar(self) -> str:  # type: ignore[override]
        return self.each.metavar

    def parse(self, value: Any) -> tuple[Any, ...]:
        return tuple(map(self.each.parse, value if isinstance(value, list | tuple) else [value]))

    def texts(self, value: Any) -> list[str]:
        return list(map(self.each.text, value))

    def stored(self, value: Any) -> Any:
        return list(map(self.each.stored, value))

    def moved(self, value: Any, move: Mover) -> Any:
        return tuple(self.each.moved(each, move) for each in value)


def short_enough(path: str) -> str:
    if len(path) > LONGEST_PATH:
        raise ValueError(f"at most {LONGEST_PATH:,} characters")
    return path


def number_text(number: float) -> str:
    return f"{number:.12g}"


def plain_number(number: float) -> float:
    """Without a point if it is whole."""
    return int(number) if number == int(number) else number


def numbers(value: Any, separator: str) -> tuple[float, ...]:
    """The numbers in a text or a sequence, with NaN, which fails every range check, for the rest."""
    if isinstance(value, str):
        value = value.lower().split(separator)
    return tuple(map(_number, value)) if hasattr(value, "__iter__") else (_number(value),)


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
