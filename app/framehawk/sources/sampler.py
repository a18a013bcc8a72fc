"""Chooses the frames of `--every`. It cuts a source into equal periods, and takes the first frame of each."""

from math import floor

from framehawk.project.every import Every, seconds_of

ROUNDING = 1e-6  # seconds


def period_of(every: Every, frames: int, seconds: float) -> int:
    """For a frame that comes that long after the first."""
    return frames // every if isinstance(every, int) else floor((seconds + ROUNDING) / seconds_of(every))


class Sampler:
    """Ask it about frames in their order. The periods count from the first, so they never drift."""

    def __init__(self, every: Every) -> None:
        self._every = every
        self._first: tuple[int, float] | None = None
        self._taken = -1

    def takes(self, index: int, time: float) -> bool:
        first_index, first_time = self._first = self._first or (index, time)
        period = period_of(self._every, index - first_index, time - first_time)
        is_new, self._taken = period > self._taken, max(period, self._taken)
        return is_new
