import cv2
import numpy as np
import pytest

from framehawk.detectors.grouping import group_boxes


@pytest.mark.parametrize("seed", range(40))
def test_equals_group_rectangles(seed):
    rng = np.random.default_rng(seed)
    objects = np.hstack([rng.integers(0, 200, (15, 2)), rng.integers(8, 120, (15, 2))])
    boxes = objects[rng.integers(15, size=rng.integers(1, 200))]
    boxes = (boxes + rng.integers(0, 1 + seed % 13, boxes.shape)).astype(np.int32)
    threshold = 1 + seed % 4
    expected = np.column_stack(cv2.groupRectangles(boxes.tolist(), threshold, 0.2))
    found = np.column_stack(group_boxes(boxes, threshold, (400, 400)))
    assert sorted(found.tolist()) == sorted(expected.tolist())
    assert np.array_equal(found, np.column_stack(group_boxes(rng.permutation(boxes), threshold, (400, 400))))
