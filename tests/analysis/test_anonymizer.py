import cv2
import numpy as np
import pytest

from framehawk import Project
from framehawk.analysis.covers import LOST, NOBODY
from framehawk.errors import UsageError
from framehawk.result import Seen
from framehawk.view import View
from scenes import NOISE, analyse, box_at, result_of

ANONYMIZE = Project.of(anonymize=True)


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


def test_a_sighting_is_hidden_with_a_margin_and_the_rest_is_untouched():
    result = step(result_of([100, 60, 100, 100]), ANONYMIZE)
    assert result.record.covers.tolist() == [[80, 40, 220, 180]]
    assert len(np.unique(result.frame.image[40:180, 80:220].reshape(-1, 3), axis=0)) <= 25
    assert np.array_equal(result.frame.image[:, :80], NOISE[:, :80])
    assert is_hidden(result.frame.picture.brightness().pixels, [100, 60, 100, 100])
    assert result.frame.picture.yuv420() is None


def test_suspects_and_fixed_regions_are_hidden_also_at_the_border():
    project = Project.of(anonymize=True, cover=["-20,200,60,500", "900,900,5,5"], cover_style="fill")
    image = step(result_of([], suspects=np.float32([[290, 0, 320, 30]])), project).frame.image
    assert len(np.unique(image[200:, :40])) == len(np.unique(image[:30, 290:])) == 1


def test_a_fixed_region_alone_hides_no_detection():
    result = step(result_of([100, 100, 50, 50]), Project.of(cover="0,0,40,40"))
    assert (result.record.covers.tolist(), result.record.doubt) == ([[0, 0, 40, 40]], None)


def test_the_detectors_view_is_hidden_too():
    project = Project.of(anonymize=True, rotate=90, scale=0.5)
    seen = cv2.resize(np.rot90(NOISE[..., 0]), (120, 160), interpolation=cv2.INTER_NEAREST)
    result = result_of([220, 20, 80, 80], seen=Seen(seen, View.of((320, 240), project.specs[0])))
    hidden = step(result, project).seen.pixels
    assert is_hidden(hidden, [10, 10, 40, 40])
    assert np.array_equal(hidden[70:], seen[70:])


@pytest.mark.parametrize(
    ("hindsight", "missed"), [(False, range(30, 38)), (True, [*range(8), *range(30, 48)])]
)
def test_a_moving_person_stays_hidden_through_misses(hindsight, missed):
    path = [box_at(60 + 1.5 * index, 120, 60, 120) for index in range(70)]
    results = through([[] if index in missed else box for index, box in enumerate(path)], hindsight)
    assert [result.frame.index for result in results] == list(range(70))
    assert all(is_hidden(result.frame.image, box) for result, box in zip(results, path, strict=True))
    assert [index for index, result in enumerate(results) if result.record.doubt == LOST] == list(missed)


def test_a_runner_who_is_always_found_raises_no_doubt():
    results = through([box_at(30 + 12 * index, 120) for index in range(20)], hindsight=True)
    assert {result.record.doubt for result in results} == {None}


def test_covers_end_and_empty_stretches_are_doubted():
    results = through([[]] * 30 + [box_at(160, 120)] + [[]] * 30, hindsight=True)
    assert all(len(result.record.covers) for result in results[16:45])
    assert not any(len(result.record.covers) for result in results[:14] + results[47:])
    assert results[0].record.doubt == results[-1].record.doubt == NOBODY


def test_a_box_that_shrinks_to_the_legs_does_not_uncover_the_head():
    results = through([[100, 20, 60, 200]] * 3 + [[100, 110, 60, 110]] * 5, hindsight=False)
    assert is_hidden(results[-1].frame.image, [110, 20, 40, 40])


@pytest.mark.parametrize("option", ["largest", "spin", "max_size"])
def test_options_that_would_uncover_people_are_refused(option):
    with pytest.raises(UsageError, match="would leave people uncovered"):
        Project.of(anonymize=True, **{option: True}).checked()
