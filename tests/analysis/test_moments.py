"""The stretches around events, against cases worked by hand."""

from itertools import groupby

import numpy as np
import pytest

from framehawk.analysis.moments import Moments
from framehawk.record import Counts, Event, ZoneCount
from scenes import found, result_of

LATER = 10  # frames, of one a second


def crossing(time):
    return Event("crossing", "door", "person", 1, time, time, "in")


def stretches(told=None, inside=(), seen=(), before=2, after=1, has_shapes=True):
    """First and last frames. `told` has the events by the frame that tells them."""
    moments, numbers = Moments(before, after, has_shapes), []
    for time in range(100 + LATER):
        zone = ZoneCount((), 0, 0, 0, 0, {0: time - inside[0]} if time in inside else {}, "queue")
        boxes = found([0, 0, 9, 9]).changed(tracker_id=np.array([1 if time in seen else -1]))
        counts = Counts(1, zones=(zone,), events=tuple((told or {}).get(time, ())))
        moments.learn(result_of([], time, fps=1, detections=boxes, counts=counts).record)
        if time >= LATER:
            numbers.append(moments.stretch_at(time - LATER))
    runs = [list(run) for number, run in groupby(range(100), numbers.__getitem__) if number is not None]
    return [(run[0], run[-1]) for run in runs]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([20], [(18, 21)]),
        ([1, 99], [(0, 2), (97, 99)]),
        ([20, 23], [(18, 24)]),
        ([20, 25], [(18, 21), (23, 26)]),
        ([24, 20, 22], [(18, 25)]),
    ],
)
def test_overlaps_are_merged(times, expected):
    told = {max(time, times[0]) + place: [crossing(time)] for place, time in enumerate(times)}
    assert stretches(told) == expected


def test_a_long_visit_is_whole_although_it_is_told_at_its_end():
    visit = Event("visit", "queue", "person", 1, 20, 70)
    assert stretches({90: [visit]}, inside=[*range(20, 40), *range(47, 71)]) == [(18, 71)]


def test_appearances_count_only_without_shapes():
    told, seen = {60: [Event("appearance", "", "person", 1, 20, 40)]}, [*range(20, 30), *range(36, 41)]
    assert stretches(told, seen=seen) == []
    assert stretches(told, seen=seen, has_shapes=False) == [(18, 41)]


def test_a_crossing_between_two_frames_gets_the_next():
    assert stretches({22: [crossing(20.5)]}, before=0, after=0) == [(21, 21)]


def test_a_crossing_that_is_told_too_late_is_shown_where_it_ended():
    assert stretches({50: [crossing(20)]}) == [(48, 51)]
