"""Judges with hindsight whether what came out of hiding is what went into it."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice, repeat, starmap
from statistics import median_high
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.tracking.appearance import colour_cost
from framehawk.analysis.tracking.matching import kins_of
from framehawk.detections import Detections

MOTION_SPAN, LOOK_SPAN = 0.8, 2.0  # seconds of sightings that tell a speed; a size and colours
MOST_SIGHTINGS, SAMPLES = 60, 12  # that are looked at; that are taken from those

# Standard deviations, in object sizes and seconds.
PLACE_NOISE, DETOUR = 0.25, 0.4  # and more for each second out of sight
SPEED_NOISE, TURNING = 0.8, 0.6  # and more, as a share of the speed
SWERVE = 0.2  # more detour, as a share of the way
SIZE_NOISE = 0.2  # of the logarithm of a height; a width has twice that

UNLINKED = 5.0  # the cost of a track that ends or begins; a link may cost two of them
PLAIN = 4.0  # the cost of a link that is beyond doubt
COLOUR_FACTOR = 1.5  # many frames' colours tell more than one's
UNKNOWN_COLOURS = 3.0  # the cost without any
MARGIN, COLOUR_MARGIN = 2.0, 1.0  # by which hindsight must be better, to overrule the matcher


class Sighting(NamedTuple):
    time: float
    left: float
    top: float
    right: float
    bottom: float
    kin: int
    colours: bytes | None

    @classmethod
    def all_of(cls, found: Detections, time: float) -> list[Self]:
        kins = kins_of(found).tolist()
        colours = repeat(None) if found.appearance is None else _as_bytes(found.appearance)
        rows = zip(repeat(time), *found.xyxy.T.tolist(), kins, colours, strict=False)
        return [tuple.__new__(cls, row) for row in rows]  # `_make` takes three times as long

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    @property
    def xyxy(self) -> tuple[float, float, float, float]:
        return self.left, self.top, self.right, self.bottom

    def may_lead_to(self, later: Self, sizes: float) -> bool:
        """A quick test: within so many of its sizes, and as many more for each second between them."""
        reach = sizes * max(self.right - self.left, self.bottom - self.top) * (1 + later.time - self.time)
        return (
            abs(later.left - self.left) < reach
            and abs(later.top - self.top) < reach
            and self.kin == later.kin
        )


class Tip(NamedTuple):
    """An object at one end of a run of clear sightings. Its vectors are x + iy."""

    time: float
    centre: complex
    speed: complex
    size: complex
    colours: NDArray[np.float64] | None

    @classmethod
    def of(cls, sightings: Iterable[Sighting]) -> Self | None:
        """They come in order, from that end on."""
        if not (near := list(islice(sightings, MOST_SIGHTINGS))):
            return None
        first = near[0]

        def count_within(seconds: float) -> int:
            return bisect_right(near, seconds, key=lambda each: abs(each.time - first.time))

        del near[count_within(LOOK_SPAN) :]
        near = near[:: math.ceil(len(near) / SAMPLES)]
        moving = near[: max(count_within(MOTION_SPAN), 2)]
        elapsed = moving[-1].time - first.time
        width, height = (
            median_high([each.xyxy[axis + 2] - each.xyxy[axis] for each in moving]) for axis in (0, 1)
        )
        colours = zip(*(each.colours for each in near if each.colours), strict=True)
        return cls(
            first.time,
            first.centre,
            (moving[-1].centre - first.centre) / elapsed if elapsed else 0,
            complex(max(width, 1), max(height, 1)),
            np.fromiter(map(median_high, colours), np.float64) if first.colours else None,
        )


def _as_bytes(rows: NDArray[np.uint8]) -> list[bytes]:
    return list(np.ascontiguousarray(rows).view(f"V{rows.shape[1]}").ravel().tolist())


def is_plain(end: Tip | None, start: Tip | None) -> bool:
    """Whether they fit so well that no other object need be tried."""
    return bool(end and start) and _link_cost(end, start) < PLAIN


def gain_of_exchange(
    end: Tip | None, start: Tip | None, other_end: Tip | None, other_start: Tip | None
) -> float:
    """How much likelier it is that each end leads to the other's start. None stands for a missing one."""
    kept, crossed = ((end, start), (other_end, other_start)), ((end, other_start), (other_end, start))
    gain = sum(starmap(_link_cost, kept)) - sum(starmap(_link_cost, crossed))
    if not (end or other_start):
        return gain
    # The matcher has seen the way between them, so only their colours can overrule it.
    return min(
        gain - MARGIN, sum(starmap(_colour_cost, kept)) - sum(starmap(_colour_cost, crossed)) - COLOUR_MARGIN
    )


def _colour_cost(end: Tip | None, start: Tip | None) -> float:
    if end is None or start is None:
        return 0
    if end.colours is None or start.colours is None:
        return UNKNOWN_COLOURS
    return float(COLOUR_FACTOR * colour_cost(end.colours, start.colours))


def _link_cost(end: Tip | None, start: Tip | None) -> float:
    """That these are one object. With only one of them, that it ends or begins there."""
    if end is None or start is None:
        return 0 if end is start else UNLINKED
    gap = start.time - end.time
    size = (end.size.real * end.size.imag * start.size.real * start.size.imag) ** 0.25
    pace = (abs(end.speed) + abs(start.speed)) / 2 / size
    spread = PLACE_NOISE**2 + (DETOUR**2 + (SWERVE * pace) ** 2) * gap**2
    miss = abs(start.centre - end.centre - (end.speed + start.speed) / 2 * gap) / size
    turn = abs(start.speed - end.speed) / size
    return float(
        miss**2 / spread
        + math.log(spread / PLACE_NOISE**2)
        + turn**2 / (SPEED_NOISE**2 + (TURNING * pace) ** 2 * (1 + gap))
        + (math.log(start.size.real / end.size.real) / 2 / SIZE_NOISE) ** 2
        + (math.log(start.size.imag / end.size.imag) / SIZE_NOISE) ** 2
        + _colour_cost(end, start)
    )
