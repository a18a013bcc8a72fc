"""Objects at the frame's edge, fast or half-hidden ones, anchors and events. The frame is 320x240."""

import pytest

from clips import counting, write_clip
from framehawk import Project, Tracker
from framehawk.analysis.analyser import analysed
from framehawk.analysis.counting import Counter
from framehawk.cli.main import main
from framehawk.record import Event
from scenes import box_at, found, result_of

both_ways = pytest.mark.parametrize("hindsight", [False, True])


def count(frames, hindsight=True, fps=25, label="face", **options):
    """The last counts, and all events but the appearances."""
    counter = Counter((320, 240), options.get("anchor"))
    records = (
        result_of([], index, fps, detections=found(each, label=label)).record
        for index, each in enumerate(frames)
    )
    counts = [
        each.counts for each in analysed(records, Project.of(**options), (320, 240), hindsight, counter)
    ]
    events = [event for each in counts for event in each.events] + counter.open_events()
    return counts[-1], [event for event in events if event.kind != "appearance"]


def crossings(frames, *more, **options):
    counts, events = count(frames, *more, **options)
    assert [event.direction for event in events].count("in") == counts.lines[0].inward
    return counts.lines[0][1:3]


def entering(speed, is_cut):
    """From the left. A cascade sees only the whole object, and a network also a part."""
    lefts = range(-35 if is_cut else 3, 150, speed)
    return [[]] * 3 + [[max(left, 0), 90, 51 + min(left, 0), 51] for left in lefts]


@both_ways
def test_one_sighting_before_the_line_is_enough(hindsight):
    frames = [[], *(box_at(160, y, 51, 51) for y in (100, 135, 165, 195))]
    assert crossings(frames, hindsight, fps=5, line="0,120,320,120") == (1, 0)


@both_ways
@pytest.mark.parametrize("x", [10, 40])
@pytest.mark.parametrize("speed", [2, 15])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_line_near_the_edge_counts_what_comes_and_goes_there(hindsight, x, speed, is_cut):
    frames, line = entering(speed, is_cut), (x, 240, x, 0)
    assert crossings(frames, hindsight, line=line) == (1, 0)
    assert crossings(frames[::-1] + [[]] * 60, hindsight, line=line) == (0, 1)


@pytest.mark.parametrize(
    "frames",
    [
        [[]] + [box_at(27, y, 51, 51) for y in range(60, 180, 4)] + [[]] * 60,
        [[]] + [box_at(x, 100, 51, 51) for x in range(60, 160, 4)] + [[]] * 60,
        [box_at(x, 100, 51, 51) for x in range(40, 160, 4)],
        [box_at(x, 100, 51, 51) for x in range(160, 30, -4)],
        [[]] + [box_at(28 + offset, 100, 51, 51) for offset in (0, 3, -2, 1) * 20] + [[]] * 60,
    ],
    ids=[
        "along the edge",
        "appears further in",
        "was there at the start",
        "is there at the end",
        "stands there",
    ],
)
def test_being_near_the_edge_is_no_crossing(frames):
    assert crossings(frames, line="10,240,10,0") == (0, 0)


@pytest.mark.parametrize(("y", "outward"), [(114, 0), (128, 1)])
def test_who_comes_in_where_a_line_meets_the_edge_must_have_been_clear_of_it(y, outward):
    frames = [[], *(box_at(16 + 3 * step, y - 3 * step, 30, 80) for step in range(20))]
    assert crossings(frames, line="0,120,320,120") == (0, outward)


def test_who_steps_out_from_behind_something_near_the_edge_has_not_come_from_that_edge():
    frames = [[], *(box_at(200 - 6 * step, 175 - 3 * step, 30, 80) for step in range(20))]
    assert crossings(frames, line="260,0,260,240") == (0, 0)


def test_a_box_that_slowly_loses_its_lower_part_crosses_nothing():
    frames = [[100, 90, 30, max(min(110 - 6 * index, 80), 30)] for index in range(20)]
    assert count(frames, fps=10, line="0,120,320,120")[1] == []


def test_a_box_that_loses_its_lower_half_crosses_nothing():
    frames = [[100 + 2 * index, 90, 30, 40 if 10 <= index < 16 else 80] for index in range(30)]
    counts, events = count(frames, line="0,120,320,120")
    assert (counts.tracks, events) == (1, [])


@both_ways
@pytest.mark.parametrize("fps", [5, 30])
def test_an_object_that_moves_more_than_its_size_in_a_frame_is_tracked(hindsight, fps):
    frames = [[], *([box_at(x, 60, 30, 30), box_at(320 - x, 180, 30, 30)] for x in range(20, 310, 36))]
    counts, _ = count(frames, hindsight, fps, line="160,0,160,240")
    assert (counts.tracks, *counts.lines[0][1:3]) == (2, 1, 1)


def test_the_public_tracker_follows_a_fast_object_too():
    tracker = Tracker()
    assert [tracker.update(found(box_at(36 * index, 60, 30, 30))).tracker_id[0] for index in range(6)] == [
        1
    ] * 6


@both_ways
def test_a_step_over_a_thin_zone_is_a_visit(hindsight):
    frames = [box_at(x, 100) for x in range(100, 260, 20)]
    counts, events = count(
        frames, hindsight, fps=10, zone=["145,0,155,0,155,240,145,240", "145,0,155,0,150,90"]
    )
    assert [zone.visits for zone in counts.zones] == [1, 0]
    assert events == [Event("visit", "zone1", "face", 1, pytest.approx(0.225), pytest.approx(0.275))]


@pytest.mark.parametrize(
    ("label", "anchor", "visits"),
    [
        ("person", None, 1),
        ("Lorry", None, 1),
        ("face", None, 0),
        ("person", "centre", 0),
        ("face", "feet", 1),
    ],
)
def test_people_and_vehicles_stand_in_a_floor_zone(label, anchor, visits):
    frames = [[140, 100, 40, 140]] * 3  # down to the frame's edge
    counts, _ = count(frames, label=label, anchor=anchor, zone="0,200,319,200,319,239,0,239")
    assert (counts.zones[0].visits, counts.zones[0].occupancy) == (visits, visits)


@pytest.mark.parametrize(("anchor", "inward"), [(None, 0), ("feet", 1)])
def test_a_line_tests_the_centre_unless_told_otherwise(anchor, inward):
    frames = [box_at(160, y, 40, 100) for y in range(60, 140, 4)]
    assert crossings(frames, label="person", anchor=anchor, line="0,150,320,150") == (inward, 0)


@both_ways
def test_each_event_is_told_once_also_if_the_input_ends_in_it(hindsight):
    project, counter = (
        Project.of(line="gate=0,120,320,120", zone="till=0,150,320,150,320,240,0,240"),
        Counter((320, 240)),
    )
    first = [[box_at(60, y)] for y in range(60, 200, 10)] + [[]] * 66
    frames = first + [[box_at(260, 180)]] * 5
    records = (result_of(each, index, 10).record for index, each in enumerate(frames))
    told = [
        event
        for each in analysed(records, project, (320, 240), hindsight, counter)
        for event in each.counts.events
    ]
    assert told + counter.open_events() == [
        ("crossing", "gate", "person", 1, 0.7, 0.7, "in"),
        ("visit", "till", "person", 1, 0.7, 1.3, None),
        ("appearance", "", "person", 1, 0.0, 1.3, None),
        ("visit", "till", "person", 2, 8.0, 8.4, None),
        ("appearance", "", "person", 2, 8.0, 8.4, None),
    ]


@pytest.mark.parametrize(("options", "is_told"), [([], True), (["--detector", "hog"], False)])
def test_a_line_with_the_default_detector_says_what_it_counts(tmp_path, capsys, options, is_told):
    clip = write_clip(tmp_path / "road.mp4", counting(2))
    assert main([str(clip), "--line", "0,20,64,20", "--headless", *options]) == 0
    words = capsys.readouterr().err
    assert ("default detector haarcascade_frontalface" in words and "--find vehicle" in words) == is_told
