import cv2
import numpy as np
import pytest

from framehawk import Project
from framehawk.analysis.analyser import counted, new_identities
from framehawk.analysis.counting import Counter
from framehawk.analysis.zones import Zone
from framehawk.errors import UsageError
from framehawk.project.shapes import Shape
from scenes import analyse, box_at, result_of

ACROSS = "0,120,320,120"
SQUARE = "100,80,200,80,200,160,100,160"


def follow(frames, **options):
    results = (result_of(boxes, index) for index, boxes in enumerate(frames))
    return list(analyse(results, Project.of(**options)))


def walk(*points, speed=3):
    """Boxes along a path, one for each frame."""
    reach = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    steps = np.arange(0, reach[-1], speed)
    return [
        box_at(*at)
        for at in zip(*(np.interp(steps, reach, axis) for axis in np.transpose(points)), strict=True)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_crowd_is_counted_in_each_direction(seed):
    random = np.random.default_rng(seed)
    frames = [[] for _ in range(500)]
    for number in range(19):
        x, downward = 30 + 50 * (number % 6), number < 12
        path = walk((x, 10), (x, 230)) if downward else walk((x, 230), (x, 10))
        for index, box in enumerate(path, number * 22):
            if random.random() > 0.15:
                frames[index].append(box + random.normal(0, 1.5, 4))
    results = follow(frames, line=[ACROSS, "320,60,0,60"])
    counts = results[-1].counts
    assert [line[1:3] for line in counts.lines] == [(12, 7), (7, 12)]
    assert counts.tracks == 19
    assert sum(len(result.counts.crossings) for result in results) == 38


def test_jitter_on_the_line_counts_nothing_and_then_once():
    dither = [box_at(160, 120 + offset) for offset in np.random.default_rng(0).uniform(-6, 6, 200)]
    arrive = walk((160, 60), (160, 120), speed=1)
    assert follow(arrive + dither + arrive[::-1], line=ACROSS)[-1].counts.lines[0][1:3] == (0, 0)
    onward = walk((160, 120), (160, 180), speed=1)
    assert follow(arrive + dither + onward, line=ACROSS)[-1].counts.lines[0][1:3] == (1, 0)


def test_walking_round_the_end_of_a_line_is_no_crossing():
    path = walk((200, 60), (200, 180), (50, 180), (50, 60), speed=2)
    assert follow(path, line="0,120,100,120")[-1].counts.lines[0][1:3] == (0, 1)


def test_a_crossing_during_an_occlusion_counts():
    path = [box if abs(box[1] + 20 - 120) > 25 else [] for box in walk((160, 10), (160, 230))]
    assert follow(path, line=ACROSS)[-1].counts.lines[0][1:3] == (1, 0)


def test_occupancy_and_dwell():
    passing = walk((1, 100), (301, 100), speed=2)  # inside for 50 frames
    frames = [[box, box_at(150, 150, 10, 10)] if index < 76 else [box] for index, box in enumerate(passing)]
    frames[70] = []
    results = follow(frames, zone=[SQUARE, "0,200,50,200,0,240"])
    occupancy = [result.counts.zones[0].occupancy for result in results]
    assert occupancy == [1] * 50 + [2] * 20 + [0] + [2] * 5 + [1] * 24 + [0] * 50
    assert results[60].counts.zones[0].dwell == pytest.approx({0: 0.4, 1: 2.4})
    busy, empty = results[-1].counts.zones
    assert (busy.visits, busy.longest_dwell, busy.total_dwell) == pytest.approx((2, 3.0, 3.0 + 1.96))
    assert (empty.visits, empty.mean_dwell) == (0, 0)


def test_jitter_on_a_zones_edge_is_one_visit_and_a_return_is_another():
    dither = [box_at(100 + offset, 120) for offset in np.random.default_rng(0).uniform(-4, 4, 100)]
    assert follow(dither, zone=SQUARE)[-1].counts.zones[0].visits == 1
    path = walk((150, 120), (40, 120), (150, 120), speed=2)
    assert follow(path, zone=SQUARE)[-1].counts.zones[0].visits == 2


def test_a_line_keeps_its_count_when_another_is_added():
    identities, counter = new_identities(Project().passes, (320, 240), False), Counter((320, 240))

    def lines_after(boxes, index, line):
        [record] = identities.add(result_of(boxes, index).record)
        return counted(record, counter, Project.of(line=line).layout).counts.lines

    for index, box in enumerate(walk((160, 60), (160, 180))):
        lines_after(box, index, ACROSS)
    assert [line.inward for line in lines_after([], 99, ["0,0,9,9", ACROSS])] == [0, 1]


def test_a_zone_contains_what_opencv_says():
    random = np.random.default_rng(0)
    for _ in range(100):
        corners = random.integers(0, 8, (random.integers(3, 8), 2)).astype(np.float32)
        zone = Zone(tuple(corners.ravel().tolist()))
        for x, y in (random.integers(-1, 17, (30, 2)) / 2).tolist():
            assert zone.contains(x, y) == (cv2.pointPolygonTest(corners, (x, y), False) >= 0)


def test_shapes_from_python():
    for line in (0, 1, 2, 3), [[(0, 1), (2, 3)]]:
        assert Project.of(line=line).layout.line == (Shape("line1", (0, 1, 2, 3)),)
    corners = np.array([[0, 0], [9, 0], [0, 9]])
    assert Project.of(zone=corners).layout.zone == (Shape("zone1", (0, 0, 9, 0, 0, 9)),)


@pytest.mark.parametrize(
    "options",
    [
        {"line": "1,1,1,1"},
        {"line": "1,2,3"},
        {"line": "0,0,nan,1"},
        {"zone": "0,0,1,1,2,2"},
        {"cover": "0,0,0,5"},
    ],
)
def test_shapes_that_mean_nothing_are_refused(options):
    with pytest.raises(UsageError, match=f"--{next(iter(options))} takes"):
        Project.of(**options)
