"""Puts stray timestamps back between their neighbours, and leaves real gaps as they are."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from math import inf
from typing import TypeVar

Item = TypeVar("Item")
FAR = 10  # times the longest interval so far
LAST_STRAYS = 2


def without_strays(
    items: Iterator[tuple[int | None, Item]],
    step: int,
    look_ahead: int,
    *,
    previous: int | None = None,
    harmless_leap: float = 0,
    last_leap: float = inf,
    keeps_pace: bool = False,
) -> Iterator[tuple[int, Item, bool]]:
    """Each item with a stamp that never runs backwards, and whether its own was wrong.

    Items come in the order in which they are played, usually `step` apart. Only after a longer leap
    than that and `harmless_leap` are `look_ahead` more of them read, to see whether the stamps come back.
    Nothing follows the last ones, so they are strays if they leap further than `last_leap`.
    Strays crowd together to meet the next good stamp, unless `keeps_pace`.
    """
    ahead: deque[tuple[int | None, Item]] = deque()
    interval = before = longest = step
    while entry := ahead.popleft() if ahead else next(items, None):
        stamp, item = entry
        is_stray = False
        if previous is None:
            is_stray, stamp = stamp is None, stamp or 0
        elif stamp is None:
            stamp = previous + step
        elif (leap := stamp - previous) == interval == before:
            pass
        elif leap:
            usual = min(interval, before)  # one gap does not set the pace
            if not 0 < leap <= max(1.5 * usual, harmless_leap):
                ahead.extend(islice(items, look_ahead - len(ahead)))
                following = [each for each, _ in ahead]
                is_last = len(ahead) < LAST_STRAYS and leap > max(last_leap, FAR * longest)
                if is_stray := leap < 0 or is_last or _comes_back(previous, stamp, following):
                    stamp = previous + (usual if keeps_pace else _share(previous, following, usual))
            if not is_stray:
                interval, before, longest = leap, interval, max(longest, leap)
        previous = stamp
        yield stamp, item, is_stray


def _comes_back(previous: int, stamp: int, following: list[int | None]) -> bool:
    """Whether more of the following stamps are in order without this one than with it."""
    known = [each for each in following if each is not None]
    between = [place for place, each in enumerate(known) if previous < each < stamp]
    return bool(between) and len(between) >= between[0]


def _share(previous: int, following: list[int | None], usual: int) -> int:
    """The usual interval, or less if the next good stamp leaves no room for it."""
    shares = (
        (each - previous) // count
        for count, each in enumerate(following, 2)
        if each is not None and each > previous
    )
    return min([usual, *shares])
