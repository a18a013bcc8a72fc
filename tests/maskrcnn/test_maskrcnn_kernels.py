"""The steps between the dense layers, against NumPy and torchvision on seeded random input."""

import numpy as np
import pytest

from framehawk.detectors.neural.keys import index_of, key_of
from framehawk.detectors.neural.maskrcnn import kernels_for, plan
from framehawk.detectors.neural.maskrcnn.description import Pooling
from framehawk.devices import open_device


@pytest.fixture
def on(device):
    opened = open_device(device)
    with opened.active():
        yield opened


def random_boxes(random, count, width, height, longest):
    corners = random.uniform(0, (width, height), (count, 2))
    ends = np.minimum(corners + longest ** random.uniform(0, 1, (count, 2)), (width, height))
    return np.hstack([corners, ends]).astype(np.float32)


def descending_keys(count):
    return np.array([key_of(np.float32(1 - index / count), 0, index) for index in range(count)])


@pytest.mark.parametrize("kept", [1, 100, 2000])
def test_the_best_keys_of_each_span_come_out_sorted(on, kept):
    random = np.random.default_rng(kept)
    ends = np.cumsum([1, 33, 4096, 4097, 13_000, 700])
    spans = list(zip([0, *ends[:-1].tolist()], ends.tolist(), strict=True))
    keys = random.integers(1, 2**62, ends[-1]) * (random.random(ends[-1]) < 0.9)
    out = on.empty((len(spans), kept), np.int64)
    for step in kernels_for(on).keep_best(on, on.constant(keys), spans, out):
        step()
    for row, (start, end) in zip(on.download(out), spans, strict=True):
        assert row.tolist() == (sorted(keys[start:end].tolist(), reverse=True) + [0] * kept)[:kept]


@pytest.mark.parametrize(("count", "overlap"), [(1, 0.5), (70, 0.0), (300, 0.3), (1500, 0.7)])
def test_suppression_equals_torchvision(on, count, overlap):
    torch, ops = pytest.importorskip("torch"), pytest.importorskip("torchvision.ops")
    chain = np.arange(count)[:, None] * [3, 0, 3, 0] + [0, 0, 21, 20]  # each box's fate hangs on the last
    boxes = np.array([random_boxes(np.random.default_rng(count), count, 100, 80, 90), chain], np.float32)
    keys = on.constant(np.tile(descending_keys(count), (2, 1)))
    rules = on.constant(np.array([0] * plan.MOST_OVERLAP + [overlap, *plan.NO_LIMITS], np.float32))
    for step in kernels_for(on).suppress(on, keys, on.constant(boxes), rules):
        step()
    for group, row in enumerate(on.download(keys)):
        expected = ops.nms(torch.from_numpy(boxes[group]), -torch.arange(count).float(), overlap)
        assert (index_of(row[row != 0]) - group * count).tolist() == expected.tolist()


@pytest.mark.parametrize(("side", "samples", "channels"), [(7, 2, 8), (14, 2, 5), (3, 3, 70)])
def test_pooling_equals_torchvision(on, side, samples, channels):
    torch, ops = pytest.importorskip("torch"), pytest.importorskip("torchvision.ops")
    random, strides, count = np.random.default_rng(side), [4, 8, 16, 32], 24
    maps = [random.standard_normal((2, 480 // each, 608 // each, channels), np.float32) for each in strides]
    boxes = random_boxes(random, 2 * count, 608, 480, 2000)
    boxes[:2] = (0, 0, 608, 480), (607.5, 479.5, 608, 480)
    crops = on.empty((2 * count, side, side, channels), np.float32)
    arguments = (
        np.concatenate([each.reshape(-1, channels) for each in maps]),
        plan.level_table(strides, plan.Shape(2, (608, 480), 0, 0, 0)),
        plan.pooling_table(Pooling([0, 1, 2, 3], side, samples, 224, 16), strides),
        descending_keys(2 * count).reshape(2, count),
        boxes,
    )
    kernels_for(on).pool(*map(on.constant, arguments), crops)
    named = {str(level): torch.from_numpy(each).permute(0, 3, 1, 2) for level, each in enumerate(maps)}
    pool = ops.MultiScaleRoIAlign(list(named), side, samples)
    expected = pool(named, list(torch.from_numpy(boxes).chunk(2)), [(480, 608)] * 2)
    np.testing.assert_allclose(on.download(crops), expected.permute(0, 2, 3, 1), atol=1e-3)


@pytest.mark.parametrize("size_wh", [(1, 1), (37, 91), (333, 187), (96, 64)])
def test_the_input_equals_torchvisions_transform(on, size_wh):
    torch = pytest.importorskip("torch")
    from torchvision.models.detection.transform import GeneralizedRCNNTransform

    image = np.random.default_rng(0).integers(0, 256, (1, 3, *size_wh[::-1]), np.uint8)
    mean, std = (120, 110, 100), (58, 57, 56)
    fitted_wh = plan.fitted(size_wh, 70, 110, None)
    out = on.empty((1, *plan.rounded_up(fitted_wh, 32)[::-1], 3), np.float32)
    colours = on.constant(plan.colour_table(range(3), mean, std))
    kernels_for(on).place(on.constant(image), colours, (0, 0, *fitted_wh), out)
    expected, _ = GeneralizedRCNNTransform(70, 110, mean, std).eval()([torch.from_numpy(image[0]).float()])
    np.testing.assert_allclose(on.download(out), expected.tensors.permute(0, 2, 3, 1), atol=1e-3)
