from dataclasses import replace

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

from framehawk.detections import Detections
from framehawk.masks import encode_rle, paste
from framehawk.scores import PROBABILITY

FRAME_WH = (97, 61)


def detection(xyxy, mask):
    found = Detections.of_one_class(np.zeros((1, 4)), np.ones(1), "thing", PROBABILITY)
    return replace(found, xyxy=np.array([xyxy], np.float32), box_masks=np.array([mask], np.float32))


def random_detections(count):
    random = np.random.default_rng(0)
    for _ in range(count):
        corner = random.uniform(-30, 100, 2)
        blobs = cv2.resize(random.random((5, 5)), (28, 28), interpolation=cv2.INTER_CUBIC)
        yield detection([*corner, *(corner + random.uniform(0.1, 120, 2))], blobs)


def in_frame(found):
    x, y, patch = paste(found, 0, FRAME_WH)
    frame = np.zeros(FRAME_WH[::-1], bool)
    frame[y : y + patch.shape[0], x : x + patch.shape[1]] = patch
    return frame


def test_pasting_equals_torchvision():
    torch = pytest.importorskip("torch")
    from torchvision.models.detection.roi_heads import paste_masks_in_image

    for found in random_detections(200):
        found = replace(found, xyxy=found.xyxy.clip(0, np.float32(FRAME_WH * 2) - 0.5))
        masks, boxes = torch.from_numpy(found.box_masks[:, None]), torch.from_numpy(found.xyxy)
        expected = paste_masks_in_image(masks, boxes, FRAME_WH[::-1])[0, 0].numpy()
        assert np.all(abs(expected[in_frame(found) != (expected > 0.5)] - 0.5) < 1e-3)


def test_a_mask_follows_its_turned_polygon():
    mask = np.zeros((28, 28))
    mask[:14, :7] = 1
    polygon = np.array([[[66, 10], [66, 38], [10, 38], [10, 10]]], np.float32)  # a quarter turn clockwise
    rows, columns = np.nonzero(in_frame(replace(detection([10, 10, 66, 38], mask), polygon=polygon)))
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (38, 65, 10, 16)


def test_run_lengths_equal_pycocotools():
    everything = detection([-50, -50, 200, 200], np.ones((28, 28)))
    nothing = detection([5, 5, 20, 20], np.zeros((28, 28)))
    for found in [everything, nothing, *random_detections(200)]:
        expected = coco_mask.encode(np.asfortranarray(in_frame(found), np.uint8))
        assert encode_rle(found, 0, FRAME_WH) == {"size": [61, 97], "counts": expected["counts"].decode()}
