"""Ids and classes of whole runs, on scenes whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from framehawk import Project
from framehawk.analysis.analyser import analysed, new_identities
from framehawk.analysis.reporting.heat import Heat, total_heat
from framehawk.analysis.tracking.appearance import with_appearance
from framehawk.errors import SourceError
from framehawk.frame import ArrayPicture
from framehawk.record import reported
from framehawk.scores import PROBABILITY
from scenes import box_at, found, result_of

SIZE_WH = 320, 240
YOLOX = PROBABILITY._replace(strong=0.3, usual=0.3)
CLASSES = "person", "car", "truck"
RED, BLUE = [80, 90, 200] * 3, [80, 200, 110] * 3


def thing(x, y, score=0.9, label="person", colours=RED, size=(30, 40)):
    return box_at(x, y, *size), score, CLASSES.index(label), colours


def records_of(frames, project, fps=10):
    for index, things in enumerate(frames):
        boxes, scores, classes, colours = zip(*things, strict=True) if things else ([],) * 4
        detections = replace(
            found(boxes, scores, YOLOX),
            class_id=np.int32(classes),
            class_names=CLASSES,
            appearance=np.uint8(colours).reshape(-1, 9),
        )
        detections = detections[detections.confidence >= project.passes[0].search.least_score]
        record = result_of([], index, fps, detections=detections).record
        yield record._replace(detections=reported(project.passes, record.found))


def run(frames, hindsight=True, **options):
    project = Project.of(find="person,car,truck", track=True, **options)
    return list(analysed(records_of(frames, project), project, SIZE_WH, hindsight))


def ids(records):
    return [record.detections.tracker_id.tolist() for record in records]


def test_a_file_has_ids_from_the_first_sighting_and_a_camera_from_the_second():
    frames = [[], *([thing(100 + 5 * index, 100)] for index in range(3))]
    assert ids(run(frames)) == [[], [1], [1], [1]]
    assert ids(run(frames, hindsight=False)) == [[], [-1], [1], [1]]


@pytest.mark.parametrize(("hindsight", "label"), [(True, "truck"), (False, "car")])
def test_an_object_has_one_class_for_its_whole_track(hindsight, label):
    labels = ["car", "truck", "truck", "car", "truck"] * 4
    frames = [[thing(160, 60 + 6 * index, label=each)] for index, each in enumerate(labels)]
    records = run(frames, hindsight, line="0,120,320,120")
    assert [(record.detections.labels, *ids([record])) for record in records] == [([label], [1])] * 20
    assert [event.label for record in records for event in record.counts.events] == [label]


def test_a_vehicle_with_a_box_for_each_of_two_classes_counts_once():
    frames = [[thing(160, y, 0.8, "car"), thing(161, y, 0.7, "truck")] for y in range(60, 180, 6)]
    counts = run(frames, line="0,120,320,120")[-1].counts
    assert (counts.tracks, counts.lines[0].inward) == (1, 1)


def test_weak_boxes_are_reported_only_where_they_continue_a_track():
    scores = [0.15] * 2 + [0.9] * 4 + [0.15] * 6
    frames = [
        [thing(60 + 8 * index, 100, score), thing(40 + 8 * index, 200, 0.2)]
        for index, score in enumerate(scores)
    ]
    assert ids(run(frames)) == [[1]] * 12
    assert ids(run(frames, confidence=0.3)) == [[]] * 2 + [[1]] * 4 + [[]] * 6


def test_what_scores_low_and_never_moves_is_scenery_unless_a_confidence_is_given():
    frames = [
        [thing(50, 50, 0.45), thing(250, 50, 0.8), thing(50 + 2 * index, 150, 0.45)] for index in range(30)
    ]
    assert ids(run(frames)) == [[-1, 1, 2]] * 30
    assert ids(run(frames, confidence=0.3)) == [[1, 2, 3]] * 30
    assert ids(run(frames[:1])) == [[1, 2, 3]]


def test_scenery_leaves_no_heat():
    heat = Heat("centre")
    for record in run([[thing(50, 50, 0.45), thing(250, 50, 0.8)]] * 30):
        heat.add(record, 0.1)
    post, person = np.hsplit(total_heat([heat.packed()]), 2)
    assert (post.sum(), person.sum()) == (0, pytest.approx(3))


def test_who_stands_still_in_a_queue_and_is_mostly_hidden_is_no_scenery():
    frames = [[thing(150, 100, 0.8 if index % 5 == 0 else 0.15), thing(170, 110)] for index in range(60)]
    [queue] = run(frames, zone="100,100,220,100,220,160,100,160")[-1].counts.zones
    assert (queue.visits, queue.mean_dwell) == (2, pytest.approx(5.9))


@pytest.mark.parametrize(("colours", "returning"), [(RED, 1), (BLUE, 2)])
def test_who_comes_out_from_behind_a_wall_is_known_again(colours, returning):
    frames = [[thing(50 + 3 * index, 100, colours=RED if index < 20 else colours)] for index in range(70)]
    frames[20:50] = [[]] * 30
    records = run(frames, line="160,0,160,240")
    assert ids(records) == [[1]] * 20 + [[]] * 30 + [[returning]] * 20
    assert records[-1].counts.lines[0].outward == (returning == 1)


def test_who_stands_at_the_edge_and_is_hidden_for_a_while_is_known_again():
    standing = [[thing(160, 180, size=(50, 120))]] * 10
    assert ids(run([*standing, *[[]] * 30, *standing]))[-1] == [1]


def test_who_comes_in_where_another_has_left_is_somebody_else():
    leaving = [[thing(x, 100)] for x in range(200, 310, 8)]
    assert ids(run([*leaving, *[[]] * 12, *leaving[::-1]]))[-1] == [2]


def test_two_who_meet_behind_one_box_and_turn_back_keep_their_ids():
    def pair(apart):
        if apart < 20:
            return [thing(160, 100, size=(30 + apart, 40))]
        return [thing(160 - apart / 2, 100), thing(160 + apart / 2, 100, colours=BLUE)]

    seen = ids(run([pair(abs(apart)) for apart in range(-120, 121, 6)]))
    assert seen[0] == seen[-1] == [1, 2]
    assert [-1] in seen  # the box around both


def test_the_frames_before_an_error_come_out_with_their_ids():
    project, taken = Project.of(find="person", track=True), []

    def failing():
        yield from records_of([[thing(100, 100)]] * 3, project)
        raise SourceError("damaged")

    with pytest.raises(SourceError):
        taken.extend(analysed(failing(), project, SIZE_WH, hindsight=True))
    assert ids(taken) == [[1]] * 3


@pytest.mark.parametrize("hindsight", [False, True])
def test_in_any_muddle_ids_are_unique_keep_their_class_and_end_once(hindsight):
    random, project = np.random.default_rng(3), Project.of(find="person,car,truck", track=True)
    places = (np.cumsum(random.normal(0, 5, (400, 8, 2)), axis=0) + 100) % SIZE_WH
    frames = [
        [
            thing(
                *place,
                random.uniform(0.1, 1),
                random.choice(CLASSES, p=(0.1, 0.8, 0.1)),
                (RED, BLUE)[number % 2],
            )
            for number, place in enumerate(frame)
            if random.random() < 0.8
        ]
        for frame in places
    ]
    identities, labels, ended = new_identities(project.passes, SIZE_WH, hindsight), {}, set()
    records = [each for record in records_of(frames + [[]] * 120, project) for each in identities.add(record)]
    for record in records:
        named = record.detections[record.detections.tracker_id > 0]
        assert len(set(named.tracker_id)) == len(named)
        assert all(
            labels.setdefault(*pair) == pair[1] for pair in zip(named.tracker_id, named.labels, strict=True)
        )
        assert ended.isdisjoint([*record.tracks.table[:, 3], *record.tracks.ended])
        ended.update(record.tracks.ended)
    assert sorted(labels) == list(range(1, len(labels) + 1))
    assert identities._tracks == identities._objects == {}


def test_appearance_is_the_colour_of_three_bands():
    image = np.zeros((480, 1400, 3), np.uint8)
    image[100:160, 600:700], image[160:210, 600:700], image[210:280, 600:700] = 255, (0, 0, 255), (255, 0, 0)
    [measured] = with_appearance([found([[600, 90, 100, 190], [-9, 470, 30, 40]])], ArrayPicture(image))
    white, red, blue = measured.appearance[0].reshape(3, 3).tolist()
    assert (white, measured.appearance[1].tolist()) == ([255, 128, 128], [0, 128, 128] * 3)
    assert red + blue == pytest.approx([76, 91, 255, 29, 239, 103], abs=1)  # BT.601
