"""Recordings that follow one another give the crossings of the uncut video."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from framehawk import Detections, Project
from framehawk.analysis.counting import Counter
from framehawk.analysis.reporting.cameras import cameras_of
from framehawk.analysis.reporting.clock import Clock
from framehawk.analysis.reporting.observation import Observation
from framehawk.analysis.reporting.seams import Ends
from framehawk.project.shapes import Layout, Shape
from framehawk.record import Record, Tracks

SIZE_WH, FPS, RADIUS = (800, 400), 10, 25
DOOR = Layout((Shape("door", (0.0, 50.0, 100.0, 50.0)),))


def recording(walkers, start, end):
    """A walker gives its centre at a time, or None while it is out of sight."""
    counter, ends, events = Counter(SIZE_WH), Ends(None), []
    layout = Project.of(line="door=0,200,800,200").layout
    for index in range((end - start) * FPS):
        seen = {track: at for track, walk in enumerate(walkers, 1) if (at := walk(start + index / FPS))}
        centres, tracks = np.array([*seen.values()], np.float32).reshape(-1, 2), np.array([*seen], np.int64)
        xyxy = np.hstack([centres - RADIUS, centres + RADIUS])
        found = Detections(xyxy, np.ones(len(seen)), np.zeros(len(seen), int), ("person",), tracker_id=tracks)
        table = np.column_stack([np.arange(len(seen)), tracks, found.class_id, tracks])
        events += counter.update(found, Tracks(table), index / FPS, layout).events
        ends.add(Record("", index, index / FPS, SIZE_WH, (found,), (False,), found, "cpu"))
    clock = Clock(datetime(2026, 5, 4, tzinfo=UTC) + timedelta(seconds=start), "name", "UTC")
    own = Observation("", DOOR, [(0, end - start)], events + counter.open_events(), clock, size_wh=SIZE_WH)
    own = own._replace(first_spots=ends.first_spots(), last_spots=ends.last_spots())
    return Observation.from_plain(json.loads(json.dumps(own.to_plain())))


def directions(walkers, *spans):
    [camera] = cameras_of(recording(walkers, *span) for span in spans)
    return [event.direction for event in camera.events if event.kind == "crossing"]


@pytest.mark.parametrize("second_start", [5, 6, 7], ids=["overlap", "seamless", "gap"])
@pytest.mark.parametrize("speed", [-40, 15, 40])
def test_a_walker_crosses_once_wherever_the_cut_is(second_start, speed):
    for moment in np.arange(4.5, 7.6, 0.25):
        walkers = [lambda time, moment=moment: (400, 200 + speed * (time - moment))]
        assert directions(walkers, (0, 6), (second_start, 12)) == ["in" if speed > 0 else "out"], moment


@pytest.mark.parametrize(
    "walkers",
    [
        [lambda time: (400 + 70 * (time - 6.5), 175), lambda time: (400 - 70 * (time - 6.5), 225)],
        [lambda time: (400, 175) if time < 5.5 else None, lambda time: (410, 230) if time > 7.2 else None],
    ],
    ids=["passing", "standing"],
)
def test_two_people_on_either_side_make_no_crossing(walkers):
    assert directions(walkers, (3, 6), (7, 10)) == []


@pytest.mark.parametrize("seed", range(20))
def test_a_cut_adds_no_crossing_to_a_random_way(seed):
    heights = np.random.default_rng(seed).uniform(140, 260, 13)
    walkers = [lambda time: (400, np.interp(time, range(13), heights))]
    assert len(directions(walkers, (0, 6), (6, 12))) <= len(directions(walkers, (0, 12)))
