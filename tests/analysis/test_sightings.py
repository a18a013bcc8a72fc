"""The quick recount gives exactly the events of a plain run."""

import numpy as np
import pytest

from framehawk.analysis.analyser import analysed
from framehawk.analysis.counting import Counter
from framehawk.analysis.sightings import Sightings
from framehawk.project.project import Project
from scenes import found, result_of

SIZE = 320, 240


def wanderers(random, frames=500):
    """Objects that enter, linger, turn, blink, leave, and end in mid-frame."""
    boxes = [[] for _ in range(frames)]
    for _ in range(30):
        size, place = random.uniform(6, 30, 2), random.uniform(0, SIZE)
        if random.random() < 0.5:
            axis = random.integers(2)
            place[axis] = random.choice([0, SIZE[axis]])
        speed = random.normal(0, random.choice([0.3, 3]), 2)
        first = max(random.integers(-60, frames), 0)
        for frame in range(first, min(first + random.integers(2, 250), frames)):
            speed += random.normal(0, 0.3, 2)
            place += speed
            size *= random.uniform(0.98, 1.02)
            if (place >= 0).all() and (place < SIZE).all() and random.random() < 0.9:
                boxes[frame].append([*(place - size / 2), *size])
    return [result_of([], index, detections=found(own)).record for index, own in enumerate(boxes)]


@pytest.mark.parametrize("seed", range(3))
def test_lines_zones_and_appearances_equal_the_counters(seed):
    random = np.random.default_rng(seed)
    anchor = [None, "feet", "centre"][seed % 3]
    lines = [(8, 0, 8, 240), (0, 230, 320, 225), *random.uniform(0, SIZE * 2, (5, 4)).round()]
    zones = [(0, 0, 320, 0, 320, 240, 0, 240), (150, -9, 152, -9, 152, 300, 150, 300)]
    zones += [random.uniform(-20, SIZE * corners).round() for corners in (3, 4, 6, 8)]
    project = Project.of(line=list(map(tuple, lines)), zone=list(map(tuple, zones)), anchor=anchor)
    counter = Counter(SIZE, anchor)
    records = list(analysed(wanderers(random), project, SIZE, True, counter))
    expected = [event for record in records for event in record.counts.events] + counter.open_events()

    sightings = Sightings(records, SIZE)
    events = sightings.appearances()
    events += [event for line in project.layout.line for event in sightings.crossings(line, anchor)]
    events += [event for zone in project.layout.zone for event in sightings.visits(zone, anchor)]
    assert {event.kind for event in events} == {"appearance", "crossing", "visit"}
    assert sorted(events) == sorted(expected)


@pytest.mark.parametrize("frames", [0, 3])
def test_a_file_in_which_nothing_was_found_has_no_events(frames):
    project = Project.of(line="9,0,9,99", zone="0,0,99,0,99,99")
    sightings = Sightings(
        analysed([result_of([], each).record for each in range(frames)], project, SIZE, True), SIZE
    )
    [line], [zone], _ = project.layout
    assert sightings.appearances() == sightings.crossings(line, None) == sightings.visits(zone, None) == []
