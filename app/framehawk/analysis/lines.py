"""Counts the tracks that cross one line."""

import math
from dataclasses import dataclass
from typing import Literal

from framehawk.project.shapes import Coordinates

CLEARANCE = 0.2  # of an object's extent: how far past a line it must be to count as across
STRIDE = 0.25  # of its size: a move that tells its heading
EDGE_GAP = 0.35  # of its size: a box this near the frame's edge, or within a step of it, comes or goes there
NEAR = 2.0  # of its size: a line further away than this cannot lie between it and that edge
STEEP = 0.5  # the sine of the least angle to the line at which an unseen way is trusted
SHRINKING = 0.5  # a box that shrinks faster, in its logarithm a second, has lost a part behind something

Direction = Literal["in", "out"]
# The point that shapes test, and the box's width and height. An hour of video has a million of them.
Place = tuple[float, float, float, float]


@dataclass(slots=True)
class _Approach:
    """One track's way towards the line."""

    place: Place
    across: float
    side: int = 0  # where it last stood clear of the line: 1 to the right, -1 to the left
    is_far: bool = False  # then only its place is kept up
    between_ends: bool = False  # whether it last met the line between its two points
    whole: float = 0.0  # its extent, if no part were hidden
    time: float = 0.0
    before: Place | None = None  # the place before the present one
    first: Place | None = None  # until it is known where it came from
    # While it is near the line, its places at the last two strides.
    stride: Place | None = None
    earlier_stride: Place | None = None


class Line:
    """Takes each track from its `begin`, `step` by step, to its `end`.

    No detector sees an object from its very first pixel. So one that appears at the frame's edge and
    moves away from it has come from that edge, and one that vanishes there has gone on to it.
    """

    def __init__(self, xyxy: Coordinates, size_wh: tuple[int, int]) -> None:
        self._start, self._size_wh = xyxy[:2], size_wh
        self._length = math.dist(xyxy[:2], xyxy[2:])
        self._heading = (xyxy[2] - xyxy[0]) / self._length, (xyxy[3] - xyxy[1]) / self._length
        self._slant = abs(self._heading[1]), abs(self._heading[0])
        self._offset = xyxy[1] * self._heading[0] - xyxy[0] * self._heading[1]
        self.totals = {"in": 0, "out": 0}
        self._approaches: dict[int, _Approach] = {}

    def begin(self, track: int, place: Place, was_there: bool) -> None:
        """What `was_there` when the input began can have come only over a line that it still touches."""
        across = self.across(place)
        reach = 0.5 * self.extent(place) if was_there else NEAR * max(place[2:])
        self._approaches[track] = _Approach(place, across, first=place if abs(across) < reach else None)

    def step(self, track: int, place: Place, time: float, counts: bool) -> Direction | None:
        """The crossing that this completes. Unless it `counts`, that is put off."""
        x, y, width, height = place
        cos, sin = self._heading
        across = y * cos - x * sin - self._offset
        if (state := self._approaches.get(track)) is None:
            state = self._approaches[track] = _Approach(place, across)
        near = NEAR * (width if width > height else height)
        if across * state.side > near and state.is_far and not state.first:  # as most are, most of the time
            state.place, state.across = place, across
            return None
        if state.first and _is_stride(state.first, place):
            self._trace_back(state, state.first, place)
        side = 1 if across > 0 else -1
        if (side > 0) != (state.across > 0):
            state.between_ends = self._passes_between_ends(state.place, place)
        if state.is_far:
            state.stride, state.earlier_stride, state.whole = state.place, None, 0.0
        if state.stride is None or _is_stride(state.stride, place):
            state.stride, state.earlier_stride = place, state.stride
        extent = self._slant[0] * width + self._slant[1] * height
        whole = state.whole
        if whole > extent:
            whole *= math.exp(-SHRINKING * abs(time - state.time))
        state.whole = whole = whole if whole > extent else extent
        state.before, state.place = state.place, place
        state.across, state.time = across, time
        state.is_far = across * side > near
        if side == state.side or across * side <= CLEARANCE * whole + (whole - extent) / 2:
            return None
        return self._arrive(state, side) if counts or not state.side else None

    def end(self, track: int, counts: bool) -> Direction | None:
        """The crossing of an object that has left the frame."""
        state = self._approaches.pop(track, None)
        if not (counts and state and state.earlier_stride and state.before) or state.is_far:
            return None
        step = math.dist(state.before[:2], state.place[:2])
        if not (gone := self._edge_ahead(state.earlier_stride, state.place, step)):
            return None
        side = 1 if self.across(gone) > 0 else -1
        if (side > 0) != (state.across > 0):
            state.between_ends = self._passes_between_ends(state.place, gone)
        return None if side == state.side else self._arrive(state, side)

    def _trace_back(self, state: _Approach, first: Place, place: Place) -> None:
        state.first = None
        if origin := self._edge_ahead(place, first, math.dist(state.place[:2], place[:2])):
            state.side = 1 if self.across(origin) > 0 else -1
            if (state.side > 0) != (state.across > 0):
                state.between_ends = self._passes_between_ends(origin, state.place)

    def _arrive(self, state: _Approach, side: int) -> Direction | None:
        has_crossed, state.side = state.side and state.between_ends, side
        if not has_crossed:
            return None
        direction: Direction = "in" if side > 0 else "out"
        self.totals[direction] += 1
        return direction

    def _edge_ahead(self, behind: Place, place: Place, step: float) -> Place | None:
        """Where the way from `behind` through `place` leaves the frame, if the box is almost there."""
        if not (length := math.dist(behind[:2], place[:2])):
            return None
        shares = (place[0] - behind[0]) / length, (place[1] - behind[1]) / length
        is_steep = abs(self.across(place) - self.across(behind)) > STEEP * length
        for axis, (side, share, size) in enumerate(zip(self._size_wh, shares, place[2:], strict=True)):
            gap = side - place[axis] if share > 0 else place[axis]
            if not share or gap > size / 2 + max(EDGE_GAP * size, step) * abs(share):
                continue
            far = gap / abs(share) + 1
            ahead = place[0] + shares[0] * far, place[1] + shares[1] * far, *place[2:]
            is_along_edge = abs(self._heading[axis]) < STEEP  # so there may be no room to clear the line
            is_clear = is_steep and abs(self.across(ahead)) > CLEARANCE * self.extent(ahead)
            if far <= NEAR * max(place[2:]) and (is_along_edge or is_clear):
                return ahead
        return None

    def across(self, place: Place) -> float:
        """Its distance, which is positive on the side that is "in"."""
        return place[1] * self._heading[0] - place[0] * self._heading[1] - self._offset

    def extent(self, place: Place) -> float:
        """Of its box, across the line."""
        return self._slant[0] * place[2] + self._slant[1] * place[3]

    def _passes_between_ends(self, one: Place, other: Place) -> bool:
        """For places on opposite sides."""
        share = self.across(one) / (self.across(one) - self.across(other))
        x, y = (one[axis] + share * (other[axis] - one[axis]) - self._start[axis] for axis in (0, 1))
        return 0 <= x * self._heading[0] + y * self._heading[1] <= self._length


def _is_stride(one: Place, other: Place) -> bool:
    return abs(other[0] - one[0]) > STRIDE * other[2] or abs(other[1] - one[1]) > STRIDE * other[3]
