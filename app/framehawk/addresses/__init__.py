"""What kind of thing a source's name stands for, and the form of it that may be shown."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from framehawk.addresses.urls import is_url as is_url
from framehawk.addresses.urls import public_url

Spec = str | int | os.PathLike[str]


def is_camera(spec: str) -> bool:
    return re.fullmatch("[0-9]{1,4}", spec) is not None


def is_file(spec: str) -> bool:
    return not is_url(spec) and not is_camera(spec)


def spec_text(spec: Spec) -> str:
    """A path object is always a file, even if its name is a number."""
    if isinstance(spec, os.PathLike) and is_camera(os.fspath(spec)):
        return os.curdir + os.sep + os.fspath(spec)
    text = os.fspath(spec) if isinstance(spec, os.PathLike) else str(spec)
    return text.strip() if is_url(text) else text


def public_name(spec: str) -> str:
    """The name to show and store: a URL loses its user, password and tokens."""
    if is_url(spec):
        return public_url(spec)
    return f"camera {spec}" if is_camera(spec) else spec


def twin_numbers(specs: Iterable[str]) -> Iterator[int]:
    """1 for each, and from 2 on for URLs that would otherwise be shown like an earlier one."""
    seen: Counter[str] = Counter()
    for name in map(public_name, specs):
        seen[name] += 1
        yield seen[name]


def with_twin_number(name: str, number: int) -> str:
    return name if number == 1 else f"{name} ({number})"


def is_project(spec: str) -> bool:
    return spec.lower().endswith(".toml") and not is_url(spec)


def is_analysis(spec: str) -> bool:
    return spec.lower().endswith(".hawk") and not is_url(spec)
