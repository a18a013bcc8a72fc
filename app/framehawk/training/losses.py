"""Mask R-CNN's losses over torchvision's submodules, in fixed shapes and with no wait for the host.

torchvision's own training pass loops over images and sizes its tensors by their contents, which
leaves a GPU mostly idle. Here unused entries are padding with zero weight.
"""

import itertools

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.models.detection import MaskRCNN
from torchvision.ops import MultiScaleRoIAlign, roi_align

from framehawk.training import geometry
from framehawk.training.augment import Objects
from framehawk.training.dataset import IGNORED
from framehawk.training.proposals import STRIDES, Proposer

_JITTERED_PER_SCENE = 32
_JITTER = 0.12
_MASKS_PER_SCENE = 24
_MATCH_IOU = 0.5
_BOX_WEIGHT = 2.0
_MASK_WEIGHT = 2.0


class Atlas:
    """The pyramid's levels in one feature map, so that one RoIAlign call serves boxes of every size."""

    _MARGIN = 2  # repeats each level's edge, as RoIAlign's clamping would

    def __init__(self, levels: list[Tensor]) -> None:
        padded = [
            functional.pad(level.float().contiguous(), (0, self._MARGIN) * 2, "replicate") for level in levels
        ]
        width = padded[0].shape[-1]
        self._map = torch.cat([functional.pad(level, (0, width - level.shape[-1])) for level in padded], 2)
        self._tops = list(itertools.accumulate(level.shape[2] for level in padded[:-1]))

    def pool(self, pooler: MultiScaleRoIAlign, scenes: Tensor, boxes: Tensor) -> Tensor:
        """What `pooler` gives for [N, 4] boxes, which lie in the [N] scenes."""
        octave = pooler.canonical_level + torch.log2(geometry.area(boxes).sqrt() / pooler.canonical_scale)
        stride = torch.exp2((octave + 1e-6).floor()).clamp(STRIDES[0], STRIDES[len(self._tops)]).round()
        top = sum((stride == each) * row for each, row in zip(STRIDES[1:], self._tops, strict=False))
        x1, y1, x2, y2 = (boxes / stride[:, None]).unbind(-1)
        regions = torch.stack([scenes.float(), x1, y1 + top, x2, y2 + top], -1)
        pooled: Tensor = roi_align(self._map, regions, pooler.output_size, 1.0, pooler.sampling_ratio)
        return pooled.contiguous(memory_format=torch.channels_last)


class Losses:
    def __init__(self, model: MaskRCNN, side: int, device: torch.device) -> None:
        self._model = model
        self._side = side
        self._proposer = Proposer(model.rpn, side, device)
        self._mean = torch.tensor(model.transform.image_mean, device=device)[:, None, None]
        self._deviation = torch.tensor(model.transform.image_std, device=device)[:, None, None]
        self._bfloat16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)

    def __call__(self, images: Tensor, objects: Objects) -> Tensor:
        """The five losses: proposal score, proposal box, class, box and mask."""
        images = ((images - self._mean) / self._deviation).contiguous(memory_format=torch.channels_last)
        with self._network_precision():
            levels = list(self._model.backbone(images).values())
            rpn_outputs = self._model.rpn.head(levels)
        proposals, rpn_losses = self._proposer(rpn_outputs, objects)
        regions = torch.cat([proposals, self._jittered(objects)], 1)
        matches, labels = label_regions(regions, objects)
        scenes = torch.arange(len(images), device=images.device)[:, None].expand_as(matches)
        atlas = Atlas(levels[:-1])
        rows = [part.flatten(0, 1) for part in (scenes, regions, matches, labels)]
        class_loss, box_loss = self._box_losses(atlas, objects, *rows)
        mask_loss = self._mask_loss(atlas, objects, *rows)
        return torch.stack([*rpn_losses, class_loss, _BOX_WEIGHT * box_loss, _MASK_WEIGHT * mask_loss])

    def _network_precision(self) -> torch.autocast:
        """Only the layers run in bfloat16: it is too coarse for coordinates."""
        return torch.autocast(self._mean.device.type, torch.bfloat16, self._bfloat16, cache_enabled=False)

    def _jittered(self, objects: Objects) -> Tensor:
        """Boxes near the objects, so that the heads learn before the proposals are any good."""
        boxes = geometry.take(objects.xyxy, geometry.draw(objects.labels > 0, _JITTERED_PER_SCENE))
        offset, log_scale = (torch.randn_like(boxes) * _JITTER).split(2, -1)
        return geometry.shift(boxes, offset, log_scale).clamp(0, self._side)

    def _box_losses(
        self, atlas: Atlas, objects: Objects, scenes: Tensor, regions: Tensor, matches: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        heads = self._model.roi_heads
        features = atlas.pool(heads.box_roi_pool, scenes, regions)
        with self._network_precision():
            logits, deltas = heads.box_predictor(heads.box_head(features))
        classes = labels.clamp(min=0)
        entropy = functional.cross_entropy(logits.float(), classes, reduction="none")
        deltas = geometry.take(deltas.float().unflatten(1, (-1, 4)), classes[:, None])[:, 0]
        boxes = geometry.decode(heads.box_coder, deltas, regions)
        misfit = geometry.giou_loss(boxes, objects.xyxy[scenes, matches])
        return _mean_where(entropy, labels != IGNORED), _mean_where(misfit, labels > 0)

    def _mask_loss(
        self, atlas: Atlas, objects: Objects, scenes: Tensor, regions: Tensor, matches: Tensor, labels: Tensor
    ) -> Tensor:
        heads = self._model.roi_heads
        eligible = (labels > 0) & objects.has_mask[scenes, matches]
        picks = geometry.draw(eligible[None], _MASKS_PER_SCENE * len(objects.labels))[0]
        scenes, regions, matches = scenes[picks], regions[picks], matches[picks]
        features = atlas.pool(heads.mask_roi_pool, scenes, regions)
        with self._network_precision():
            logits = heads.mask_predictor(heads.mask_head(features))
        logits = geometry.take(logits, labels[picks, None].clamp(min=0)).float()
        windows = geometry.relative(regions, objects.frames[scenes, matches])
        target = geometry.crop(objects.masks[scenes, matches], windows[:, None], logits.shape[-1])
        entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        return _mean_where(entropy.mean((1, 2, 3)), eligible[picks])


def label_regions(regions: Tensor, objects: Objects) -> tuple[Tensor, Tensor]:
    """For [scenes, N, 4] regions: the object that each fits best, and its label, 0 or IGNORED."""
    pairs = regions[:, :, None], objects.xyxy[:, None]
    overlap, matches = (geometry.iou(*pairs) * (objects.labels > 0)[:, None]).max(-1)
    ignored_area = (geometry.area(geometry.intersect(*pairs)) * (objects.labels == IGNORED)[:, None]).amax(-1)
    unmatched = (ignored_area >= geometry.area(regions) / 2) * IGNORED
    return matches, torch.where(overlap >= _MATCH_IOU, objects.labels.gather(1, matches), unmatched)


def _mean_where(values: Tensor, counts: Tensor) -> Tensor:
    return (values * counts).sum() / counts.sum().clamp(min=1)
