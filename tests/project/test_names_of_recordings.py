"""`--clock` reads names as recorders and operating systems write them."""

from datetime import datetime

import pytest

from framehawk import Project
from framehawk.errors import UsageError
from framehawk.project.times import time_in


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("Screen Recording 2026-05-04 at 7.30.00\u202fPM.mov", "%Y-%m-%d at %I.%M.%S %p"),
        ("Cafe\u0301_20260504_1930.mp4", "Caf\u00e9_%Y%m%d_%H%M"),
        (r"D:\door\2026-05-04\19-30.mp4", r"%Y-%m-%d\%H-%M"),
        (r"D:\door\2026-05-04\19-30.mp4", "%Y-%m-%d/%H-%M"),
    ],
)
def test_a_name_gives_its_time(name, pattern):
    assert time_in(name, Project.of(clock=pattern).input.clock) == datetime(2026, 5, 4, 19, 30)


@pytest.mark.parametrize("pattern", ["%Y-%m-%d %I.%M", "%Y-%m-%d %H.%M %p"])
def test_a_pattern_that_would_be_twelve_hours_off_is_refused(pattern):
    with pytest.raises(UsageError, match="both %I and %p"):
        Project.of(clock=pattern)
