"""Tiles, with a stand-in network that reads objects from the pixels, and with the bundled Mask R-CNN."""

import os
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

import framehawk
from footage import PEDESTRIANS, as_frame, bgr_frame
from framehawk import Project, masks
from framehawk.detections import Detections
from framehawk.detectors import Found
from framehawk.detectors.neural import tiles
from framehawk.detectors.neural.maskrcnn import network as maskrcnn
from framehawk.detectors.neural.merging import merged
from framehawk.devices import open_device
from framehawk.engine.engine import Engine
from framehawk.project.specs import NetworkSpec

NAMES = ("car", "truck", "person")
SIDE = 100
# Model-labelled, in the first frame of the pedestrians, counted from x = 260 and y = 100.
PEOPLE = [(45, 87, 72, 165), (354, 174, 380, 273), (297, 138, 334, 257), (306, 170, 351, 291)]
THREE_WINDOWS = np.array([(0, 0, 180, 100), (0, 0, 100, 100), (80, 0, 180, 100)], np.float32)


def detections(rows, box_masks=None):
    """Each row is a box, a score and a class."""
    rows = np.array(rows, np.float32).reshape(-1, 6)
    return Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(np.int32), NAMES, box_masks=box_masks)


class Reader:
    """Each grey level is an object. In an image that it must shrink, it misses those below `least`."""

    class_names = NAMES

    def __init__(self, least=40):
        self.defaults = {"confidence": 0.25, "max_detections": 300}
        self.least = least
        self.calls = []

    def tile_side(self, _spec):
        return SIDE

    def detect(self, images, spec):
        self.calls.append((images.shape, images.ctypes.data))
        return Found([self._read(image[0])[: spec.max_detections] for image in images])

    def _read(self, plane):
        rows, shapes = [], []
        for level in np.unique(plane[plane > 0]):
            shape = (plane == level).astype(np.uint8)
            x, y, width, height = cv2.boundingRect(shape)
            if max(plane.shape) <= SIDE or min(width, height) >= self.least:
                rows.append((x, y, x + width, y + height, 0.75 + level / 1024, 0))
                patch = shape[y : y + height, x : x + width].astype(np.float32)
                shapes.append(cv2.resize(patch, (28, 28), interpolation=cv2.INTER_AREA))
        return detections(rows, np.array(shapes, np.float32).reshape(-1, 28, 28))


@pytest.fixture
def search(monkeypatch):
    def run(images, reader=None, **options):
        reader = reader or Reader()
        monkeypatch.setattr("framehawk.engine.models.create_model", lambda *_: reader)
        passes = Project.of(model="person", tiles=True, **options).passes
        return Engine("cpu").process([as_frame(cv2.merge([image] * 3)) for image in images], passes)

    return run


def painted(boxes, size_wh=(420, 260)):
    image = np.zeros(size_wh[::-1], np.uint8)
    for level, (left, top, right, bottom) in enumerate(boxes, 1):
        image[top:bottom, left:right] = level
    return image


def boxes_of(found):
    return sorted(found.xyxy.round().astype(int).tolist())


def iou(one, other):
    return coco_mask.iou(one.xywh.astype(float), other.xywh.astype(float), [0] * len(other))


def test_tiles_cover_any_length_with_enough_overlap_and_no_spare_tile():
    for length, side in np.random.default_rng(0).integers((1, 32), (8000, 1400), (500, 2)).tolist():
        starts, least = tiles.tile_starts(length, side), int(side / 5)
        assert (starts[0], starts[-1]) == (0, max(length - side, 0))
        assert all(0 < after - before <= side - least for before, after in pairwise(starts))
        assert len(starts) == 1 or (len(starts) - 1) * (side - least) + least < length


def test_tiles_hold_their_windows_pixels_at_one_address(device):
    rng, device = np.random.default_rng(1), open_device(device)
    with device.active():
        for width, height in [(101, 100), (500, 7), (30, 333), *rng.integers(101, 500, (5, 2)).tolist()]:
            grid, cuts = tiles.Grid((width, height), SIDE, device), []
            for image in rng.integers(0, 256, (2, 3, height, width), np.uint8):
                cuts.append(grid.cut(device.constant(image)))
                windows = grid.windows[1:].astype(int)
                expected = [image[:, top:bottom, left:right] for left, top, right, bottom in windows]
                np.testing.assert_array_equal(device.download(cuts[-1]), expected)
            assert cuts[0].flags.c_contiguous
            assert maskrcnn.address(cuts[0]) == maskrcnn.address(cuts[1])


@pytest.mark.parametrize("least", [0, 40, 10_000])
def test_a_crowd_of_any_sizes_gives_each_object_once_and_whole(search, least):
    """The objects touch, and the whole-frame search finds all of them, the large ones or none."""
    rng = np.random.default_rng(least)
    for _ in range(25):
        size_wh = rng.integers(60, 450, 2).tolist()
        boxes = [[0, 0, *size_wh]]
        for _ in range(rng.integers(60)):
            box, axis = boxes[rng.integers(len(boxes))], rng.integers(2)
            if box[axis + 2] - box[axis] > 10:
                boxes.append(box.copy())
                box[axis] = boxes[-1][axis + 2] = int(rng.integers(box[axis] + 4, box[axis + 2] - 4))
        boxes = [box for box in boxes if rng.random() < 0.8]
        (result,) = search([painted(boxes, size_wh)], Reader(least))
        assert boxes_of(result.detections) == sorted(boxes)
        assert (np.diff(result.detections.confidence) <= 0).all()


@pytest.mark.parametrize("least", [40, 10_000])
def test_the_mask_of_an_object_across_seams_is_its_shape(search, least):
    rng = np.random.default_rng(2)
    for _ in range(20):
        centre, axes = rng.integers((110, 110), (310, 150)).tolist(), rng.integers(25, 100, 2).tolist()
        image = cv2.ellipse(painted([]), centre, axes, int(rng.integers(180)), 0, 360, 9, -1)
        (result,) = search([image], Reader(least))
        (mask,) = masks.frame_masks(result.detections, (420, 260))
        assert (mask & (image > 0)).sum() / (mask | (image > 0)).sum() > 0.93


def test_a_frame_that_fits_one_tile_is_searched_once_and_tiles_are_one_batch(search):
    search([painted([], (SIDE, 60))], small := Reader())
    assert [shape for shape, _ in small.calls] == [(1, 3, 60, SIDE)]
    search([painted([])] * 2, large := Reader())
    assert [shape for shape, _ in large.calls] == [(2, 3, 260, 420), *[(15, 3, SIDE, SIDE)] * 2]
    assert large.calls[1] == large.calls[2]


LONG, LARGE, SMALL = [20, 10, 400, 30], [60, 60, 260, 200], [300, 90, 310, 105]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"min_size": "150x10"}, [LONG, LARGE]),
        ({"max_size": 120}, [SMALL]),
        ({"largest": True}, [LARGE]),
        ({"max_detections": 2}, [LARGE, SMALL]),
        ({"rotate": 90}, [LONG, LARGE, SMALL]),
        ({"angles": "0:360:90"}, [LONG, LARGE, SMALL]),
    ],
)
def test_options_apply_to_whole_objects_in_each_frame_of_a_batch(search, options, expected):
    full, empty = search([painted([LONG, LARGE, SMALL]), painted([])], **options)
    assert boxes_of(full.detections) == expected
    assert not empty.detections


def test_a_frame_is_capped_by_one_full_tile_or_by_all_together(search):
    spread = painted([(x, 5, x + 5, 10) for x in (5, 200, 400)])
    assert [search([spread], max_detections=most)[0].record.capped for most in (3, 4)] == [(True,), (False,)]
    (result,) = search([painted([(x, 5, x + 5, 10) for x in (5, 15, 25)])], max_detections=2, min_size=20)
    assert (len(result.detections), result.record.capped) == (0, (True,))


def test_the_networks_own_limit_holds_for_each_tile_and_not_for_the_frame(search):
    reader = Reader()
    reader.defaults["max_detections"] = 2
    (result,) = search([painted([(x, 5, x + 5, 10) for x in (5, 200, 400)])], reader)
    assert (len(result.detections), result.record.capped) == (3, (False,))
    for size_wh in ((420, 260), (SIDE, SIDE)):
        (result,) = search([painted([(x, 5, x + 5, 10) for x in (5, 15, 25)], size_wh)], reader)
        assert (len(result.detections), result.record.capped) == (2, (True,))


def merge(whole, left, right, **options):
    """The boxes are in the pixels of the image."""
    parts = [detections(whole), detections(left), detections(right)]
    parts[2].xyxy[:] -= (80, 0, 80, 0)
    found = merged(parts, THREE_WINDOWS, NetworkSpec(**options))
    return [(*box, label) for box, label in zip(found.xyxy.tolist(), found.labels, strict=True)]


def test_classes_stay_apart_unless_they_suppress_each_other():
    left, right = [(50, 10, 100, 40, 0.6, 0)], [(80, 10, 130, 40, 0.8, 1)]
    assert len(merge([], left, right)) == 2
    assert merge([], left, right, suppress_across=("Car", "truck")) == [(50, 10, 130, 40, "truck")]


def test_pieces_of_another_shape_or_class_go_and_whole_objects_inside_stay():
    truck = (20, 10, 160, 90, 0.8, 1)
    left = [(20, 10, 100, 90, 0.9, 0), (70, 60, 99, 90, 0.5, 1), (30, 50, 50, 70, 0.4, 1)]
    right = [(80, 30, 110, 80, 0.7, 2)]
    expected = [(20, 10, 160, 90, "truck"), (80, 30, 110, 80, "person"), (30, 50, 50, 70, "truck")]
    assert merge([truck], left, right) == expected


def test_a_box_that_stops_short_of_the_seam_does_not_shorten_its_object():
    assert merge([(20, 10, 160, 90, 0.7, 0)], [(20, 10, 94, 90, 0.9, 0)], []) == [(20, 10, 160, 90, "car")]


def test_a_faint_box_does_not_replace_a_sure_one():
    left, right = [(40, 10, 100, 90, 0.9, 2)], [(80, 10, 140, 90, 0.9, 2)]
    assert merge([(60, 20, 120, 80, 0.06, 2)], left, right) == [(40, 10, 140, 90, "person")]


def test_overlapping_neighbours_stay_two_unless_nms_says_otherwise():
    left = [(50, 10, 100, 80, 0.9, 2), (70, 20, 100, 90, 0.8, 2)]
    right = [(80, 20, 130, 90, 0.9, 2), (80, 10, 110, 80, 0.7, 2)]
    assert merge([], left, right) == [(50, 10, 110, 80, "person"), (70, 20, 130, 90, "person")]
    assert len(merge([], left, right, nms_threshold=0.3)) == 1


def test_one_box_of_the_whole_frame_does_not_swallow_two_that_the_tiles_tell_apart():
    left, right = [(70, 10, 100, 50, 0.9, 2)], [(80, 10, 115, 50, 0.9, 2), (100, 25, 150, 70, 0.9, 2)]
    expected = [(100, 25, 150, 70, "person"), (70, 10, 115, 50, "person")]
    assert merge([(79, 10, 150, 70, 0.95, 2)], left, right) == expected


def test_a_box_around_a_group_goes_if_a_tile_saw_all_of_it():
    pair = [(10, 10, 30, 60, 0.9, 2), (40, 20, 60, 70, 0.9, 2)]
    assert len(merge([(10, 10, 60, 70, 0.6, 2)], pair, [])) == 2
    assert len(merge([(10, 10, 150, 90, 0.6, 2)], pair, [])) == 3


def test_a_tiled_search_includes_no_narrower_one():
    wide = NetworkSpec(tiles=True, confidence=0.1)
    assert wide.includes(wide.changed(largest=True))
    for change in ({"confidence": 0.5}, {"classes": ("person",)}, {"tiles": False}):
        assert not wide.includes(wide.changed(**change))


def test_anonymizing_with_tiles_also_runs_the_search_without_them():
    tiled, plain = (Project.of(anonymize=True, **options).passes for options in ({"tiles": True}, {}))
    assert tiled[0].search.tiles
    assert all(any(each.search.includes(search) for each in tiled) for search, *_ in plain)


def test_yolox_finds_small_people_in_each_frame_of_a_batch(device):
    if not Path(os.environ.get("FRAMEHAWK_MODELS", ""), "yolox_nano.onnx").is_file():
        pytest.skip("FRAMEHAWK_MODELS has no yolox_nano.onnx")
    options = {"model": "yolox-nano", "device": device, "classes": "person", "confidence": 0.7}
    tiled, plain = (framehawk.Detector(tiles=tiles, **options) for tiles in (True, False))
    large = np.full((400, 4200, 3), 114, np.uint8)
    large[:, 200:840] = bgr_frame(PEDESTRIANS)[100:500, 60:700]
    people = detections([(left + 400, top, right + 400, bottom, 1, 0) for left, top, right, bottom in PEOPLE])
    people = people[[0, 1, 3]]  # the third is half hidden, and its score depends on the precision
    assert len(plain(large)) < len(people)
    for _ in range(3):  # on `gpu`: run plainly, recorded and replayed
        found, empty = tiled.batch([large, np.zeros_like(large)])
        assert not empty
        assert len(found) == len(people)
        assert iou(found, people).max(axis=0).min() > 0.6


def test_mask_rcnn_finds_small_people_and_plans_each_shape_once(device, monkeypatch):
    """On `gpu` the first frame runs plainly, the second is recorded and the others are replayed."""
    shapes, program = [], maskrcnn.Program
    monkeypatch.setattr(maskrcnn, "Program", lambda *given: shapes.append(given[-1]) or program(*given))
    options = {"model": "person", "device": device, "confidence": 0.9}
    tiled, plain = (framehawk.Detector(tiles=tiles, **options) for tiles in (True, False))
    street = np.full((320, 3200, 3), 150, np.uint8)
    street[:, :420] = bgr_frame(PEDESTRIANS)[100:420, 260:680]  # a seam cuts two of the four people
    first, empty, *again = (tiled(image) for image in (street, np.zeros_like(street), street, street.copy()))
    assert len(shapes) == 2
    assert not empty
    for found in again:
        np.testing.assert_allclose(found.xyxy, first.xyxy, atol=0.01)
    assert len(plain(street)) < len(first) == len(PEOPLE)
    assert iou(first, detections([(*box, 1, 0) for box in PEOPLE])).max(axis=0).min() > 0.6
    reference = plain(street[:, :568])  # which the network takes at full resolution
    ours, theirs = (masks.frame_masks(found, (568, 320)).any(axis=0) for found in (first, reference))
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.7
