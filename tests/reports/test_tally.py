"""The tally, against cases worked out by hand and against counting second by second."""

import json
import pickle
import random
from datetime import UTC, datetime, timedelta

import pytest

from framehawk.analysis.reporting.cameras import cameras_of
from framehawk.analysis.reporting.clock import Clock, clock_of
from framehawk.analysis.reporting.intervals import MOST_INTERVALS
from framehawk.analysis.reporting.observation import Coverage, Observation
from framehawk.analysis.reporting.seams import Spot
from framehawk.analysis.reporting.tally import Figures, Series, tally
from framehawk.errors import SourceError, UsageError
from framehawk.project.inputs import ClockOptions
from framehawk.project.sections import OutputOptions
from framehawk.project.shapes import Layout, Shape
from framehawk.project.times import time_in
from framehawk.record import Event

SHAPES = Layout((Shape("gate", (0, 50, 100, 50)),), (Shape("queue", (0, 0, 50, 0, 50, 50)),))
GATE, QUEUE = Series("crossing", "gate", None), Series("visit", "queue", None)


def crossing(time, label="car", direction="in"):
    return Event("crossing", "gate", label, 1, time, time, direction)


def visit(start, end):
    return Event("visit", "queue", "person", 1, start, end)


def recording(start, seconds, *events, name="a.mp4", zone="Europe/Berlin", shapes=SHAPES):
    clock = start and Clock(datetime.fromisoformat(start), "name", zone)
    return Observation(name, shapes, [(0, seconds)], list(events), clock)


def tallied(length, *observations):
    [camera] = cameras_of(observations)
    return tally(camera, length)


def counts(result, series=GATE):
    return [each and each.count for each in result.figures[series]]


def starts(result, form="%H:%M"):
    return [f"{interval.start:{form}}" for interval in result.intervals]


def test_intervals_lie_on_the_wall_clock_and_tell_nothing_from_no_video():
    result = tallied(
        900,
        recording("2026-05-05T00:45", 900, crossing(899.9, "bus", "out")),
        recording("2026-05-04T23:40", 2100, crossing(0), crossing(299.9), crossing(300, "bus")),
    )
    assert starts(result) == ["23:30", "23:45", "00:00", "00:15", "00:30", "00:45"]
    assert counts(result) == [2, 1, 0, None, None, 1]
    assert counts(result, Series("crossing", "gate", "bus", "in")) == [0, 1, 0, None, None, 0]
    assert [each.video for each in result.intervals] == [300, 900, 900, 0, 0, 900]
    assert [each.coverage for each in result.intervals[:4]] == ["partial", "complete", "complete", "no video"]
    assert result.totals[GATE].count == 4


def test_a_visit_counts_where_it_begins_and_occupies_where_it_lasts():
    result = tallied(60, recording(None, 180, visit(30, 150), visit(45, 55), visit(130, 140)))
    assert result.intervals[1][:2] == (timedelta(minutes=1), timedelta(minutes=2))
    assert result.figures[QUEUE] == [
        Figures(2, 65, 120, 0.667, 2),
        Figures(0, None, None, 1, 1),
        Figures(1, 10, 10, 0.667, 2),
    ]
    assert result.totals[QUEUE] == Figures(3, 46.667, 120, 0.778, 2)


@pytest.mark.parametrize("seed", range(5))
def test_occupancy_is_what_a_look_at_every_second_finds(seed):
    chance = random.Random(seed)
    spans = [(start, start + chance.randrange(1, 90) - 0.25) for start in chance.choices(range(500), k=30)]
    result = tallied(60, recording("2026-05-04T08:00", 600, *(visit(*span) for span in spans)))
    for minute, figures in enumerate(result.figures[QUEUE]):
        quarters = [minute * 60 + quarter / 4 + 0.1 for quarter in range(240)]
        present = [sum(start <= time < end for start, end in spans) for time in quarters]
        assert figures.peak_occupancy == max(present)
        assert figures.mean_occupancy == pytest.approx(sum(present) / 240, abs=0.001)


def test_the_clocks_go_forward_and_back():
    spring = tallied(1800, recording("2026-03-29T01:00", 7200, crossing(3600)))
    assert (starts(spring), counts(spring)) == (["01:00", "01:30", "03:00", "03:30"], [0, 0, 1, 0])
    autumn = tallied(3600, recording("2026-10-25T01:00", 4 * 3600, crossing(7200)))
    assert starts(autumn, "%H%z") == ["01+0200", "02+0200", "02+0100", "03+0100"]
    assert counts(autumn) == [0, 0, 1, 0]
    days = tallied(86400, recording("2026-10-24T00:00", 49 * 3600))
    assert [(each.video / 3600, each.coverage) for each in days.intervals] == [
        (24, "complete"),
        (25, "complete"),
    ]


def test_names_from_the_hour_that_comes_twice_find_their_turn():
    times = "01:50", "02:15", "02:40", "02:05", "02:30", "02:55"
    files = [recording(f"2026-10-25T{time}", 1500, name=time) for time in times]
    [camera] = cameras_of(sorted(files, key=lambda each: each.source))
    assert tuple(each.observation.source for each in camera.recordings) == times
    assert (len(camera.spans), camera.overlap) == (1, 0)


def test_hours_begin_on_the_local_hour_where_the_offset_is_odd():
    result = tallied(3600, recording("2026-05-04T00:00Z", 3600, zone="Asia/Kathmandu"))
    assert (starts(result), [each.video for each in result.intervals]) == (["05:00", "06:00"], [900, 2700])


def test_what_two_files_both_show_counts_once():
    result = tallied(
        60,
        recording("2026-05-04T08:00:00", 70, crossing(10), crossing(65), visit(40, 70)),
        recording("2026-05-04T08:01:00", 60, crossing(5.4), crossing(8, direction="out"), visit(0, 20)),
    )
    assert counts(result) == [1, 2]
    assert result.totals[QUEUE][:2] == (1, 40)
    assert result.camera.overlap == 10
    assert [each.video for each in result.intervals] == [60, 60]


@pytest.mark.parametrize(("gap", "dwell"), [(0, [180, 15, 0.5, 9]), (5, [50, 10, 0.5, 60, 5, 9, 70])])
def test_a_visit_that_goes_on_in_the_next_file_counts_once(gap, dwell):
    def part(number, *visitors):
        """Each has its start, its end, and its place."""
        events = [visit(*each[:2])._replace(track=track) for track, each in enumerate(visitors)]
        spots = [
            [
                Spot(track, time, x, 0.5, 0.05, 0.2)
                for track, (*times, x) in enumerate(visitors)
                if time in times
            ]
            for time in (0, 60)
        ]
        start = datetime(2026, 5, 4, 8) + timedelta(seconds=number * (60 + gap))
        own = recording(start.isoformat(), 60 + 10 * (number == 2), *events)
        own = own._replace(first_spots=spots[0], last_spots=spots[1])
        return Observation.from_plain(json.loads(json.dumps(own.to_plain())))

    first = part(0, (10, 60, 0.1), (50, 60, 0.18), (59.5, 60, 0.5))
    [camera] = cameras_of([first, part(1, (0, 5, 0.17), (0, 60, 0.11), (0, 9, 0.9)), part(2, (0, 70, 0.1))])
    assert sorted(event.end - event.start for event in camera.events) == sorted(dwell)


def test_cameras_are_kept_apart():
    def files_of(observations):
        return [[each.observation.source for each in one.recordings] for one in cameras_of(observations)]

    names = [[f"cam{number}_20260504_080{minute}00.mp4" for minute in "01"] for number in "12"]
    folder = [recording(f"2026-05-04T08:0{name[-7]}", 60, name=name) for own in names for name in own]
    assert files_of(folder) == names
    other = recording("2026-05-04T09:00", 60, name="yard", shapes=Layout(SHAPES.line))
    assert files_of([folder[0], other, recording(None, 60)]) == [names[0][:1], ["yard"], ["a.mp4"]]


def test_recordings_without_a_clock_follow_one_another():
    assert counts(tallied(60, recording(None, 90, crossing(80)), recording(None, 90, crossing(40)))) == [
        0,
        1,
        1,
    ]


def test_a_long_break_is_one_interval_and_too_many_are_widened():
    result = tallied(900, recording("2016-05-04T08:00", 900), recording("2026-05-04T08:00", 900))
    assert counts(result) == [0, None, 0]
    assert tallied(1, recording(None, MOST_INTERVALS + 1)).length == 10


@pytest.mark.parametrize(
    ("times", "spans"),
    [
        ([0, 0.5, 1, 9, 9.5], [(0, 1.5), (9, 10)]),
        ([0, 10, 20, 30], [(0, 40)]),
        ([5, 6, 7, 50, 90, 91], [(5, 8), (50, 51), (90, 92)]),
    ],
)
def test_spans_with_video(times, spans):
    coverage = Coverage()
    for time in times:
        coverage.add(time)
    assert coverage.spans() == spans


def test_an_observation_travels():
    sent = recording("2026-05-04T08:00", 60, crossing(1), visit(2, 3))._replace(picture=b"\xff", notes=("a",))
    assert (
        Observation.from_plain(json.loads(json.dumps(sent.to_plain())))
        == sent
        == pickle.loads(pickle.dumps(sent))
    )


@pytest.mark.parametrize(
    ("name", "pattern", "time"),
    [
        ("day/cam12_20260504_073000.mp4", "%Y%m%d_%H%M%S", "2026-05-04T07:30"),
        ("ch1_20260504073000_20260504074500.mp4", "%Y%m%d%H%M%S", "2026-05-04T07:30"),
        ("99999999_999999_20260504_073000.mp4", "%Y%m%d_%H%M%S", "2026-05-04T07:30"),
        ("a/2026-05-04/07.30 (door).mkv", "%Y-%m-%d/%H.%M", "2026-05-04T07:30"),
        ("door-1777879800.mp4", "%s", "2026-05-04T07:30Z"),
        ("20260504_073000/clip.mp4", "%Y%m%d_%H%M%S", None),
        ("20261304_073000.mp4", "%Y%m%d_%H%M%S", None),
    ],
)
def test_a_pattern_reads_the_name(name, pattern, time):
    assert time_in(name, ClockOptions(clock=pattern).clock) == (time and datetime.fromisoformat(time))


def test_the_option_comes_before_the_tag_and_an_unset_tag_is_none():
    tag = datetime(2026, 5, 4, 6, tzinfo=UTC)
    berlin = ClockOptions(timezone="Europe/Berlin")
    assert clock_of("a", berlin, tag, False).at(60).isoformat() == "2026-05-04T08:01:00+02:00"
    given = clock_of("a", ClockOptions(clock="2026-01-01 07:00-05:00"), tag, False)
    assert given.at(0).isoformat() == "2026-01-01T07:00:00-05:00"
    for year in 1904, 1970, 1980, 2000, 2106:
        assert clock_of("a", berlin, datetime(year, 1, 1, tzinfo=UTC), False) is None
    with pytest.raises(SourceError, match="holds no time like %Y%m%d"):
        clock_of("a", ClockOptions(clock="%Y%m%d"), tag, False)


@pytest.mark.parametrize(
    "clock", ["noon", "07:30", "%H%M%S", "%Y%m%d%Q", "%Y%m%d%d", "%Y%m%d%", "0001-01-01"]
)
def test_bad_clocks_are_refused(clock):
    with pytest.raises(UsageError, match="--clock takes"):
        ClockOptions(clock=clock)


def test_intervals_and_zones_are_checked():
    for given in "15min", "15 m", "900s", "0.25h", timedelta(minutes=15):
        assert OutputOptions(interval=given).interval == "15min"
    for bad in "15", 15, "0s", "1.5s", "25h", "1..s":
        with pytest.raises(UsageError, match="--interval takes"):
            OutputOptions(interval=bad)
    for bad in "Mars/Olympus", "Europe", "../x", "":
        with pytest.raises(UsageError, match="--timezone takes"):
            ClockOptions(timezone=bad)


@pytest.mark.parametrize("seed", range(40))
def test_intervals_tile_the_time_around_any_change_of_the_clocks(seed):
    chance = random.Random(seed)
    zone, day = chance.choice(
        [
            ("America/New_York", "2026-11-01"),
            ("Europe/London", "2026-03-29"),
            ("Australia/Lord_Howe", "2026-04-05"),  # by half an hour
            ("America/Santiago", "2026-09-06"),  # there is no midnight
            ("America/Havana", "2026-11-01"),  # there are two
        ]
    )
    start = datetime.fromisoformat(day) + timedelta(seconds=chance.uniform(-2, 26) * 3600)
    length, seconds = chance.choice([420, 900, 5400, 7200, 86400]), chance.uniform(1, 100_000)
    events = [crossing(time) for time in (0, seconds / 3, seconds)]
    result = tallied(length, recording(start.isoformat(), seconds, *events, zone=zone))
    assert sum(each.video for each in result.intervals) == pytest.approx(seconds, abs=0.1)
    for interval, count in zip(result.intervals, counts(result), strict=True):
        begin, end = interval.start.timestamp(), interval.end.timestamp()
        assert 0 < end - begin <= length + 3600
        assert count == sum(begin <= event.start < end for event in result.camera.events)
