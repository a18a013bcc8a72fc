"""How far apart the frames of a run are: a number of frames, or a time such as `2s`."""

import re
from datetime import timedelta
from typing import Any

from framehawk.project.kinds import Kind, number_text, numbers

Every = int | str

UNITS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600}
_TIME = re.compile(rf"([0-9.]+(?:e[-+]?[0-9]+)?) ?({'|'.join(UNITS)})")


class Spacing(Kind):
    metavar = "N|2s"

    def parse(self, value: Any) -> Every:
        if isinstance(value, timedelta):
            value = f"{value.total_seconds()}s"
        if isinstance(value, str) and (time := _TIME.fullmatch(value.strip().lower())):
            if 0.001 <= (amount := numbers(time[1], ",")[0]) * UNITS[time[2]] < 1e9:
                return number_text(amount) + time[2]
        elif len(count := numbers(value, ",")) == 1 and 1 <= count[0] < 1e9 and count[0] % 1 == 0:
            return int(count[0])
        raise ValueError("a whole number of frames, such as 10, or a time, such as 2s, 500ms or 5min")


def seconds_of(every: str) -> float:
    time = _TIME.fullmatch(every)
    assert time
    return float(time[1]) * UNITS[time[2]]


def frames_apart(every: Every, fps: float) -> float:
    return every if isinstance(every, int) else max(seconds_of(every) * fps, 1)


def is_among(wanted: Every, held: Every) -> bool:
    """Whether all frames that are `wanted` are among those that are `held`."""
    if isinstance(wanted, str) and isinstance(held, str):
        ratio = seconds_of(wanted) / seconds_of(held)
        return abs(ratio - round(ratio)) < 1e-9 * ratio
    return held == 1 or (isinstance(wanted, int) and isinstance(held, int) and wanted % held == 0)
