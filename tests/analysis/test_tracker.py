from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from framehawk.analysis.tracker import Tracker
from framehawk.analysis.tracking.assignment import best_rows
from framehawk.project.specs.cascade import NEIGHBOURS
from framehawk.project.specs.hog import MARGIN
from framehawk.record import NO_ID
from framehawk.scores import PROBABILITY
from scenes import box_at, found

STRONG_AND_WEAK = {NEIGHBOURS: (30, 5), MARGIN: (1.5, 0.1), PROBABILITY: (0.9, 0.3)}


@pytest.mark.parametrize("kind", STRONG_AND_WEAK, ids=lambda kind: kind[0])
def test_two_objects_keep_their_ids_while_one_passes_behind_the_other(kind):
    strong, weak = STRONG_AND_WEAK[kind]
    tracker, random = Tracker(), np.random.default_rng(1)
    for index in range(100):
        boxes = np.array([box_at(3 * index, 100), box_at(300 - 3 * index, 104)]) + random.normal(0, 1, (2, 4))
        apart = abs(index - 50)
        scores = [strong, strong if apart > 12 else weak]
        shown = random.permutation(2 if apart > 6 else 1) if index else np.arange(2)
        assert tracker.ids_for(found(boxes, scores, kind)[shown], index / 25).tolist() == (shown + 1).tolist()
    assert tracker.distinct == 2


def test_prediction_goes_by_time_not_by_frames():
    tracker = Tracker()
    for index in [*range(10), 25, 26, 45, 47, 70]:  # each gap moves a box onto its neighbour's place
        boxes = [box_at(4 * index + 70 * place, 100) for place in range(4)]
        assert tracker.ids_for(found(boxes), index / 25).tolist() == [1, 2, 3, 4]


def test_a_time_lapse_is_tracked():
    tracker = Tracker()
    assert [tracker.ids_for(found(box_at(index, 9)), index * 5.0)[0] for index in range(5)] == [1] * 5


def test_a_flicker_gets_no_id_and_a_steady_weak_object_does():
    tracker = Tracker()
    tracker.ids_for(found([]), 0)
    assert tracker.ids_for(found([box_at(50, 50), box_at(200, 50)], [0.9, 0.3]), 0.04).tolist() == [NO_ID] * 2
    assert [tracker.ids_for(found(box_at(200, 50), 0.3), time)[0] for time in (0.08, 0.12)] == [NO_ID, 1]
    assert tracker.distinct == 1


def test_a_strong_detection_is_served_before_a_nearer_weak_one():
    tracker = Tracker()
    tracker.ids_for(found(box_at(50, 50)), 0)
    assert tracker.ids_for(found([box_at(50, 50), box_at(54, 50)], [0.3, 0.9]), 0.04).tolist() == [NO_ID, 1]


def test_classes_do_not_share_tracks():
    tracker = Tracker()
    pair = replace(found([box_at(50, 50)] * 2), class_id=np.int32([0, 1]), class_names=("person", "bicycle"))
    assert tracker.ids_for(pair, 0).tolist() == [1, 2]
    assert tracker.ids_for(pair[[1, 0]], 0.04).tolist() == [2, 1]


def test_detections_without_scores_are_tracked():
    assert Tracker().ids_for(found(box_at(50, 50), np.nan, NEIGHBOURS), 0).tolist() == [1]


def test_old_tracks_are_forgotten():
    tracker = Tracker()
    for index in range(1000):  # a new visitor every 4 s, at the same spot, for 1 s
        tracker.ids_for(found(box_at(50, 50) if index % 40 < 10 else []), index / 10)
        assert len(tracker._matcher._tracks) <= 1 >= len(tracker._ids)
    assert tracker.distinct == 25


def test_ids_are_unique_in_a_frame_whatever_the_boxes():
    tracker, random = Tracker(), np.random.default_rng(2)
    for index in range(200):
        boxes = random.integers(0, 40, (random.integers(0, 12), 4))
        ids = tracker.ids_for(found(boxes, random.random(len(boxes))), index // 2 / 25)
        given = ids[ids != NO_ID].tolist()
        assert len(set(given)) == len(given)


def test_the_assignment_gains_as_much_as_scipys():
    random = np.random.default_rng(0)
    for trial in range(2000):
        gains = random.uniform(-random.integers(20), 9, random.integers(0, 12, 2)).clip(0)
        gains = gains.round() if trial % 2 else gains  # with ties
        row_of = best_rows(gains)
        taken = gains[row_of[row_of >= 0], np.flatnonzero(row_of >= 0)]
        assert (len(set(row_of[row_of >= 0])), taken.all()) == (len(taken), True)
        assert taken.sum() == pytest.approx(gains[linear_sum_assignment(gains, maximize=True)].sum())
