"""The fixed-shape step against torchvision's own operations, and against the pixels of its scenes."""

import pytest

pytest.importorskip("torchvision", reason="training needs the train extra")

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torchvision import ops

from framehawk.training import geometry
from framehawk.training.architecture import build_model
from framehawk.training.augment import Objects, make_scenes, mosaic, paste
from framehawk.training.dataset import IGNORED
from framehawk.training.losses import Atlas, Losses, label_regions
from framehawk.training.proposals import Proposer

pytestmark = pytest.mark.usefixtures("torch")
CPU = torch.device("cpu")


def random_boxes(count, side):
    corner = torch.rand(count, 2) * (side - 8)
    return torch.cat([corner, (corner + 8 + torch.rand(count, 2) ** 2 * side * 2).clamp(max=side)], 1)


def one_scene(boxes, labels):
    boxes, labels = torch.as_tensor(boxes, dtype=torch.float32)[None], torch.tensor([labels])
    return Objects(boxes, labels, labels > 0, torch.ones(*labels.shape, 56, 56), boxes)


@pytest.fixture(scope="module")
def model():
    return build_model(2)


def test_box_arithmetic_matches_torchvision(model):
    a, b, deltas = random_boxes(200, 300), random_boxes(200, 300), torch.randn(200, 4) * 3
    torch.testing.assert_close(geometry.iou(a[:, None], b), ops.box_iou(a, b))
    torch.testing.assert_close(geometry.giou_loss(a, b), ops.generalized_box_iou_loss(a, b))
    for coder in (model.rpn.box_coder, model.roi_heads.box_coder):
        torch.testing.assert_close(
            geometry.decode(coder, deltas, a), coder.decode_single(deltas, a), rtol=1e-4, atol=1e-2
        )


def test_the_atlas_pools_as_torchvision_does(model):
    levels = [torch.randn(2, 3, 512 // stride, 512 // stride) for stride in (4, 8, 16, 32)]
    boxes = torch.cat([random_boxes(199, 512), torch.tensor([[0.0, 0, 512, 512]])])
    for pooler in (model.roi_heads.box_roi_pool, model.roi_heads.mask_roi_pool):
        expected = pooler(dict(zip("0123", levels, strict=True)), list(boxes.split(100)), [(512, 512)] * 2)
        pooled = Atlas(levels).pool(pooler, torch.arange(200) // 100, boxes)
        torch.testing.assert_close(pooled, expected, rtol=0, atol=1e-3)


def test_every_object_is_matched_to_its_best_anchor(model):
    proposer = Proposer(model.rpn, 256, CPU)
    for box in random_boxes(40, 256):
        chosen, counts = proposer.match(one_scene(box[None], [1]))
        overlap = ops.box_iou(proposer.anchors, box[None])[:, 0]
        assert counts.all()
        assert overlap[chosen].max() > overlap.max() - 1e-5


def test_a_crowd_is_neither_object_nor_background(model):
    objects = one_scene([[0, 0, 64, 128], [10, 10, 30, 50], [0, 0, 0, 0]], [IGNORED, 2, 0])
    regions = torch.tensor([[[11.0, 10, 30, 52], [30, 70, 50, 110], [80, 70, 100, 110]]])
    assert label_regions(regions, objects)[1].tolist() == [[2, IGNORED, 0]]

    logits = [torch.zeros(1, 3, side, side, requires_grad=True) for side in (32, 16, 8, 4, 2)]
    deltas = [torch.zeros(1, 12, *level.shape[2:]) for level in logits]
    Proposer(model.rpn, 128, CPU)((logits, deltas), objects)[1].sum().backward()
    assert (logits[0].grad[..., 20:, :16] == 0).all()
    assert (logits[0].grad[..., 17:] > 0).all()


def test_masks_and_boxes_follow_the_pixels_through_mosaic_and_paste(slots):
    images, objects = paste(*mosaic(slots, 24, 128, 128))
    whole = geometry.relative(torch.tensor([0.0, 0, 128, 128]), objects.frames)
    drawn = geometry.crop(objects.masks.flatten(0, 1), whole.flatten(0, 1)[:, None], 128) > 0.5
    drawn = drawn.view(24, -1, 128, 128)
    assert (objects.labels[:, -3:] > 0).any(), "nothing was pasted"

    coloured = images[:, :2] > 0.5  # label 1 is red and label 2 green
    for scene, index in (objects.labels > 0).nonzero():
        mask = drawn[scene, index]
        assert coloured[scene, objects.labels[scene, index] - 1][mask].float().mean() > 0.8
        assert (ops.masks_to_boxes(mask[None])[0] - objects.xyxy[scene, index]).abs().max() < 6
    described = (drawn & (objects.labels != 0)[..., None, None]).any(1)
    assert described[coloured.any(1)].float().mean() > 0.9


def test_objects_with_a_box_only_teach_boxes_but_not_masks(model, slots):
    images, objects = make_scenes(slots._replace(has_mask=slots.has_mask & False), 2, 128, 128)
    *box_losses, mask_loss = Losses(model, 128, CPU)(images, objects)
    assert min(box_losses) > 0
    assert mask_loss == 0


def test_an_empty_batch_has_finite_gradients(model, slots):
    model.zero_grad()
    scenes = make_scenes(slots._replace(labels=slots.labels * 0, xyxy=slots.xyxy * 0), 2, 128, 128)
    Losses(model, 128, CPU)(*scenes).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_the_step_never_waits_for_the_host(model, slots):
    """Such operations work on the CPU, but cannot be recorded in a CUDA graph."""
    used = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            name = operation.overloadpacket.__name__
            by_mask = name == "index" and any(
                each is not None and each.dtype == torch.bool for each in args[1]
            )
            used.add("masked_select" if by_mask else name)
            return operation(*args, **(kwargs or {}))

    losses = Losses(model, 128, CPU)
    with Watch():
        losses(*make_scenes(slots, 2, 128, 128)).sum().backward()
    assert "convolution_backward" in used
    assert not used & {"_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "index_put", "nms"}
