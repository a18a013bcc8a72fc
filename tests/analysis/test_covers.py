"""The plan of covers, on scenes made by hand."""

import cv2
import numpy as np
import pytest

from footage import FACES, PEDESTRIANS, as_frame, bgr_frame
from framehawk import Project
from framehawk.analysis.analyser import planned
from framehawk.analysis.covers.cuts import Cuts, thumbnail_of
from framehawk.analysis.covers.planner import LOST, NO_FACE, NO_PLATE, NOBODY
from framehawk.analysis.review.edits import Edit, Edits
from framehawk.analysis.review.tracks import Tracks
from framehawk.covers import NO_SUBJECT, Outline
from framehawk.render.covers import hidden
from framehawk.result import Seen
from framehawk.view import View
from scenes import NOISE, analyse, box_at, found, result_of

ANONYMIZE = Project.of(anonymize=True)
HIDE_FACES = Project.of(hide="faces")
SIZE_WH = NOISE.shape[1::-1]


def is_hidden(image, xywh):
    """The scene is noise, whose neighbouring pixels differ; in a mosaic they rarely do."""
    x, y, width, height = np.round(xywh).astype(int)
    region = image[y : y + height, x : x + width]
    return (region[1:] != region[:-1]).mean() < 0.15


def step(result, project):
    return next(analyse([result], project))


def through(frames, hindsight):
    results = (result_of(boxes, index) for index, boxes in enumerate(frames))
    return list(analyse(results, ANONYMIZE, hindsight))


def face(xywh, score=0.9):
    return found(xywh, score, label="face")


def plan(project, frames, hindsight=True, thumbnails=None):
    """Each frame gives the detections of some models, which their first search then has."""
    models = [each.search.model_name for each in project.passes]
    records = [
        result_of(
            [],
            index,
            found=tuple(
                own.get(name, found([])) if models.index(name) == place else found([])
                for place, name in enumerate(models)
            ),
            thumbnail=thumbnails and thumbnails[index],
        ).record
        for index, own in enumerate(frames)
    ]
    return [record.planned for record in planned(records, project, SIZE_WH, hindsight)]


def pixels_of(covers):
    return hidden(np.zeros(NOISE.shape[:2], np.uint8), covers, "fill") > 0


def share(covers, xywh):
    x, y, width, height = np.round(xywh).astype(int)
    return pixels_of(covers)[y : y + height, x : x + width].mean()


def test_a_sighting_is_hidden_with_a_margin_and_the_rest_is_untouched():
    result = step(result_of([100, 60, 100, 100]), ANONYMIZE)
    assert result.record.covers.tolist() == [[80, 40, 220, 180]]
    assert len(np.unique(result.frame.image[40:180, 80:220].reshape(-1, 3), axis=0)) <= 25
    assert np.array_equal(result.frame.image[:, :80], NOISE[:, :80])
    assert is_hidden(result.frame.picture.brightness().pixels, [100, 60, 100, 100])


def test_unreported_finds_and_fixed_regions_are_hidden_also_at_the_border():
    project = Project.of(anonymize=True, cover=["-20,200,60,500", "900,900,5,5"], cover_style="fill")
    image = step(result_of([], found=(found([290, 0, 30, 30], 0.4),)), project).frame.image
    assert len(np.unique(image[200:, :40])) == len(np.unique(image[:30, 290:])) == 1


def test_a_fixed_region_alone_hides_no_detection():
    record = step(result_of([100, 100, 50, 50]), Project.of(cover="0,0,40,40")).record
    assert (record.covers.tolist(), record.doubt) == ([[0, 0, 40, 40]], None)
    assert record.planned.subject.tolist() == [NO_SUBJECT]


def test_the_detectors_view_is_hidden_too():
    project = Project.of(anonymize=True, rotate=90, scale=0.5)
    seen = cv2.resize(np.rot90(NOISE[..., 0]), (120, 160), interpolation=cv2.INTER_NEAREST)
    result = result_of([220, 20, 80, 80], seen=Seen(seen, View.of((320, 240), project.specs[0])))
    hidden = step(result, project).seen.pixels
    assert is_hidden(hidden, [10, 10, 40, 40])
    assert np.array_equal(hidden[70:], seen[70:])


def test_a_face_gets_an_oval_and_a_person_their_grown_mask():
    [covers] = plan(HIDE_FACES, [{"yunet": face([100, 60, 100, 100])}])
    left, top = covers.xyxy[0, :2].astype(int)
    assert covers.outline.tolist() == [Outline.OVAL]
    assert share(covers, [100, 60, 100, 100]) > 0.99
    assert share(covers, [left, top, 12, 12]) == 0

    mask = np.zeros((1, 28, 28), np.float32)
    mask[:, :, :14] = 1
    [covers] = plan(ANONYMIZE, [{"person": found([100, 20, 100, 200]).changed(box_masks=mask)}])
    assert share(covers, [98, 22, 54, 196]) == 1
    assert share(covers, [165, 100, 35, 120]) == 0


def test_a_person_whose_face_was_not_found_has_their_head_covered():
    person = found([100, 20, 60, 200])
    turned, facing = (
        plan(HIDE_FACES, [{"yolox-nano": person}])[0],
        plan(HIDE_FACES, [{"yolox-nano": person, "yunet": face([118, 28, 24, 30])}])[0],
    )
    assert (turned.label.tolist(), turned.worst_doubt.reason) == (["head"], NO_FACE.reason)
    assert share(turned, [118, 24, 24, 32]) == 1
    assert share(turned, [100, 90, 60, 130]) == 0
    assert (facing.label.tolist(), facing.doubts) == (["face"], ())


def test_a_weak_face_needs_a_person_or_a_track():
    weak, person = face([120, 30, 12, 12], 0.12), found([110, 25, 32, 100])
    assert not plan(HIDE_FACES, [{"yunet": weak}] * 3)[1]
    assert "face" in plan(HIDE_FACES, [{"yunet": weak, "yolox-nano": person}])[0].label
    frames = [{"yunet": weak}] * 30 + [{"yunet": face([120, 30, 12, 12])}] + [{"yunet": weak}] * 80
    assert all(covers.is_guess.tolist() == [False] for covers in plan(HIDE_FACES, frames))


def test_a_weak_plate_needs_a_vehicle_and_a_vehicle_without_one_is_doubted():
    project, car = Project.of(hide="plates"), found([40, 60, 200, 140], label="car")
    weak = found([120, 160, 48, 12], 0.2, label="plate")
    alone, on_car, bare = (
        plan(project, [frame])[0]
        for frame in ({"plates": weak}, {"plates": weak, "yolox-nano": car}, {"yolox-nano": car})
    )
    assert (len(alone), on_car.label.tolist(), len(bare)) == (0, ["plate"], 0)
    assert (on_car.doubts, bare.doubts) == ((), (NO_PLATE,))


def test_a_weak_person_as_large_as_the_frame_covers_nothing():
    masks = np.ones((2, 28, 28), np.float32)
    people = found([[0, 0, 320, 240], [20, 20, 12, 30]], 0.06).changed(box_masks=masks)
    [covers] = plan(ANONYMIZE, [{"person": people}])
    assert share(covers, [20, 20, 12, 30]) == 1
    assert pixels_of(covers).mean() < 0.02


@pytest.mark.parametrize(
    ("hindsight", "missed"), [(False, range(30, 38)), (True, [*range(8), *range(20, 65)])]
)
def test_a_moving_person_stays_hidden_through_misses(hindsight, missed):
    path = [box_at(60 + 1.5 * index, 120, 60, 120) for index in range(70)]
    results = through([[] if index in missed else box for index, box in enumerate(path)], hindsight)
    assert [result.frame.index for result in results] == list(range(70))
    assert all(is_hidden(result.frame.image, box) for result, box in zip(results, path, strict=True))
    assert [index for index, each in enumerate(results) if each.record.doubt == LOST.reason] == list(missed)


@pytest.mark.parametrize("speed", [0, 7])
def test_a_lost_face_is_covered_whether_it_stops_or_goes_on(speed):
    path = [box_at(30 + 7 * min(index, 10) + speed * max(index - 10, 0), 120, 24, 30) for index in range(22)]
    plans = plan(HIDE_FACES, [{"yunet": face(box)} for box in path[:11]] + [{}] * 11, hindsight=False)
    assert min(map(share, plans, path)) > 0.95


def test_a_runner_who_is_always_found_raises_no_doubt():
    results = through([box_at(30 + 12 * index, 120) for index in range(20)], hindsight=True)
    assert {result.record.doubt for result in results} == {None}


def test_covers_end_and_empty_stretches_are_doubted():
    results = through([[]] * 30 + [box_at(160, 120)] + [[]] * 30, hindsight=True)
    assert all(len(result.record.covers) for result in results[16:45])
    assert not any(len(result.record.covers) for result in results[:14] + results[47:])
    assert results[0].record.doubt == results[-1].record.doubt == NOBODY.reason


def test_a_box_that_shrinks_to_the_legs_does_not_uncover_the_head():
    results = through([[100, 20, 60, 200]] * 3 + [[100, 110, 60, 110]] * 5, hindsight=False)
    assert is_hidden(results[-1].frame.image, [110, 20, 40, 40])


def test_nothing_is_carried_across_a_cut():
    shots = [thumbnail_of(as_frame(bgr_frame(clip)).picture) for clip in (FACES, PEDESTRIANS, FACES)]
    seen = {"yunet": face([100, 60, 40, 40])}
    plans = plan(
        HIDE_FACES, [seen] * 5 + [{}] * 5 + [seen] * 5, thumbnails=[each for each in shots for _ in range(5)]
    )
    assert [len(covers) for covers in plans] == [1] * 5 + [0] * 5 + [1] * 5
    assert plans[0].subject != plans[-1].subject


def test_a_flash_a_fade_and_a_fast_pan_are_no_cuts():
    street = bgr_frame(PEDESTRIANS)
    flash = [street, street, cv2.add(street, (90, 90, 90, 0)), street]
    fade = [(street * (1 - step / 20)).astype(np.uint8) for step in range(21)]
    pan = [street[200:380, left : left + 320] for left in (0, 4, 14, 34, 64, 104, 144, 184, 224)]
    for images in (flash, fade, pan):
        cuts = Cuts()
        assert not any(cuts.lies_before(thumbnail_of(as_frame(image).picture)) for image in images)


def test_a_persons_body_face_and_doubles_are_one_subject_and_a_bystander_another():
    def frame(x):
        people = found([[x, 20, 80, 200], [x + 10, 40, 80, 170]], [0.9, 0.4])
        return {"person": people, "yunet": face([[x + 25, 25, 30, 36], [x + 60, 30, 16, 20]])}

    plans = plan(ANONYMIZE, [frame(100 + index) for index in range(10)])
    for covers in plans:
        is_bystander = covers.xyxy[:, 2] - covers.xyxy[:, 0] < 30
        assert set(covers.subject[~is_bystander]) == {plans[0].subject[0]}
        assert set(covers.subject[is_bystander]) == {plans[0].subject[-1]} != {plans[0].subject[0]}


@pytest.mark.parametrize("has_body", [False, True])
def test_a_face_that_passes_behind_someone_who_looks_away_does_not_become_theirs(has_body):
    def frame(x):
        bodies = [[100, 20, 80, 200]] + [[x - 15, 25, 50, 150]] * (has_body and x > 200)
        return {"yolox-nano": found(bodies, [0.9] * len(bodies)), "yunet": face([x, 30, 20, 24])}

    places = range(240, 120, -4)
    for x, covers in zip(places, plan(HIDE_FACES, list(map(frame, places))), strict=True):
        [passing] = set(covers.subject[covers.label == "face"])
        heads = covers[(covers.label == "head") & (covers.subject != passing)]
        assert share(heads, [130, 25, 20, 20]) > 0.99, x


@pytest.mark.parametrize("project", [HIDE_FACES, Project.of(hide="people")])
@pytest.mark.parametrize("own_face_until", [0, 10, 25, 60])
def test_keeping_a_person_bares_no_face_that_first_appears_at_their_head(project, own_face_until):
    own, stranger = [130, 30, 20, 24], [152, 28, 24, 28]

    def frame(index):
        faces = [own] * (index < own_face_until) + [stranger] * (index >= 30)
        return {"yolox-nano": found([100, 20, 80, 200], 0.9), "yunet": face(faces)}

    plans = plan(project, list(map(frame, range(45))))
    records, tracks = (
        [result_of([], index, planned=each).record for index, each in enumerate(plans)],
        Tracks(),
    )
    for record in records:
        tracks.add(record)
    tracks.finish()
    [kept] = [track for track in tracks.ended if track.first == 0]
    reviewed = [Edits((Edit("keep", kept.boxes),)).applied(record).planned for record in records]
    assert not len(reviewed[0])
    assert all(share(covers, stranger) > 0.99 for covers in reviewed[26:])


def test_whoever_takes_a_persons_place_after_a_pause_is_another_subject():
    seen = {"yunet": face([100, 60, 40, 40])}
    plans = plan(HIDE_FACES, [seen] * 3 + [{}] * 10 + [seen] * 3 + [{}] * 40 + [seen] * 3)
    assert plans[0].subject == plans[14].subject != plans[-1].subject
    assert all(share(covers, [100, 60, 40, 40]) > 0.99 for covers in plans)


@pytest.mark.parametrize("seed", range(12))
def test_further_models_only_ever_add_covers(seed):
    random = np.random.default_rng(seed)

    def flickering(boxes, label):
        boxes = np.array(boxes) + random.normal(0, 3, (len(boxes), 4))
        own = found(boxes, random.uniform(0.05, 1, len(boxes)), label=label)
        return own[random.random(len(boxes)) < 0.6]

    frames = []
    for index in range(40):
        bodies = [[20 + 4 * index, 40, 50, 140], [220 - 3 * index, 60, 44, 120]]
        faces = [[x + 12, y + 4, 24, 28] for x, y, *_ in bodies]
        people = flickering(bodies, "person")
        frames.append(
            {
                "person": people.changed(box_masks=random.random((len(people), 28, 28), np.float32)),
                ANONYMIZE.specs[1].model_name: flickering(faces, "face"),
                "yunet": flickering(faces, "face"),
                "yolox-nano": flickering(bodies, "person"),
            }
        )
    bundled = plan(ANONYMIZE.doing_without(["yunet", "yunet-s", "yolox-nano"]), frames)
    pairs = [
        (pixels_of(few), pixels_of(many)) for few, many in zip(bundled, plan(ANONYMIZE, frames), strict=True)
    ]
    assert not any((few & ~many).any() for few, many in pairs)
    assert any((many & ~few).any() for few, many in pairs)


def test_a_mask_that_is_unsure_of_a_persons_top_covers_it_all_the_same():
    mask = np.full((1, 28, 28), 0.1, np.float32)
    mask[:, :, :8] = 1
    [covers] = plan(ANONYMIZE, [{"person": found([60, 20, 200, 200]).changed(box_masks=mask)}])
    assert share(covers, [60, 20, 200, 70]) == 1
    assert share(covers, [140, 160, 120, 60]) == 0
