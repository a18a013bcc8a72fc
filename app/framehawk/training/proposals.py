"""The region proposal network's losses and proposals, for a whole batch in fixed shapes."""

import itertools

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.rpn import RegionProposalNetwork

from framehawk.training import geometry
from framehawk.training.augment import Objects
from framehawk.training.dataset import IGNORED

STRIDES = (4, 8, 16, 32, 64)

_ANCHORS_PER_OBJECT = 10
_CANDIDATES_PER_LEVEL = 200
_PROPOSALS = 128


class Proposer:
    """Works on square scenes whose side is a multiple of the largest stride."""

    def __init__(self, rpn: RegionProposalNetwork, side: int, device: torch.device) -> None:
        self._rpn = rpn
        self._side = side
        self._shapes = rpn.anchor_generator.num_anchors_per_location()[0]
        self._counts = [(side // stride) ** 2 * self._shapes for stride in STRIDES]
        scene = ImageList(torch.empty(1, 1, side, side), [(side, side)])
        levels = [torch.empty(side // stride, side // stride) for stride in STRIDES]
        self.anchors: Tensor = rpn.anchor_generator(scene, levels)[0].to(device)

        # One row for each anchor around a point: every level and shape, in the 3x3 nearest cells.
        starts = itertools.accumulate(self._counts[:-1], initial=0)
        rows = [
            (stride, start + shape, *step)
            for stride, start in zip(STRIDES, starts, strict=True)
            for shape in range(self._shapes)
            for step in itertools.product((-1, 0, 1), repeat=2)
        ]
        self._stride, self._first, self._step = torch.tensor(rows, device=device).split([1, 1, 2], -1)

    def __call__(self, outputs: tuple[list[Tensor], list[Tensor]], objects: Objects) -> tuple[Tensor, Tensor]:
        """From the RPN head's outputs: [scenes, proposals, 4] boxes, and the score and box losses."""
        logits, deltas = (
            torch.cat([level.permute(0, 2, 3, 1).flatten(1) for level in levels], 1).float()
            for levels in outputs
        )
        deltas = deltas.unflatten(1, (-1, 4))
        return self._propose(logits.detach(), deltas.detach()), self._losses(logits, deltas, objects)

    def match(self, objects: Objects) -> tuple[Tensor, Tensor]:
        """Each object's best anchors, [scenes, objects * n], and which of those pairs count.

        A fixed number per object gives small objects as much weight as large ones.
        """
        cells = self._side // self._stride
        cell = (geometry.centre(objects.xyxy)[:, :, None] / self._stride).round().long() + self._step
        on_grid = ((cell >= 0) & (cell < cells)).all(-1)
        nearby = (self._first[:, 0] + (cell[..., 1] * cells[:, 0] + cell[..., 0]) * self._shapes) * on_grid
        overlap = geometry.iou(self.anchors[nearby], objects.xyxy[:, :, None])
        overlap, best = (overlap * on_grid * (objects.labels > 0)[..., None]).topk(_ANCHORS_PER_OBJECT)
        overlap, chosen = overlap.flatten(1), nearby.gather(2, best).flatten(1)
        # An anchor that two objects want goes to the one that it fits better.
        claims = overlap.new_zeros(len(overlap), len(self.anchors)).scatter_reduce(1, chosen, overlap, "amax")
        return chosen, (overlap > 0) & (overlap == claims.gather(1, chosen))

    def _losses(self, logits: Tensor, deltas: Tensor, objects: Objects) -> Tensor:
        chosen, counts = self.match(objects)
        wanted = objects.xyxy[:, :, None].expand(-1, -1, _ANCHORS_PER_OBJECT, -1).flatten(1, 2)
        boxes = geometry.decode(self._rpn.box_coder, geometry.take(deltas, chosen), self.anchors[chosen])
        box_loss = (geometry.giou_loss(boxes, wanted) * counts).sum()

        # Quality focal loss: a score learns its box's IoU, so that few proposals are enough.
        quality = geometry.iou(boxes.detach(), wanted).clamp(min=0.1) * counts
        target = torch.zeros_like(logits).scatter_reduce(1, chosen, quality, "amax")
        entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        weight = (logits.sigmoid() - target).square() * ((target > 0) | ~self._in_ignored_region(objects))
        return torch.stack([(entropy * weight).sum(), box_loss]) / counts.sum().clamp(min=1)

    def _in_ignored_region(self, objects: Objects) -> Tensor:
        left, top, right, bottom = objects.xyxy.split(1, -1)
        levels = []
        for stride in STRIDES:
            position = torch.arange(0, self._side, stride, device=left.device)
            rows = (position >= top) & (position <= bottom) & (objects.labels == IGNORED)[..., None]
            columns = (position >= left) & (position <= right)
            inside = rows.mT.float() @ columns.float() > 0
            levels.append(inside[..., None].expand(-1, -1, -1, self._shapes).flatten(1))
        return torch.cat(levels, 1)

    def _propose(self, logits: Tensor, deltas: Tensor) -> Tensor:
        boxes = geometry.decode(self._rpn.box_coder, deltas, self.anchors).clamp(0, self._side)
        candidates, scores = [], []
        for level_logits, level_boxes in zip(
            logits.split(self._counts, 1), boxes.split(self._counts, 1), strict=True
        ):
            best, indices = level_logits.topk(min(_CANDIDATES_PER_LEVEL, level_logits.shape[1]))
            candidate = geometry.take(level_boxes, indices)
            # Suppression in one pass: any better box suppresses, even one that is itself suppressed.
            overlap = geometry.iou(candidate[:, :, None], candidate[:, None]).triu(1).amax(1)
            candidates.append(candidate)
            scores.append(best.sigmoid() * (overlap <= self._rpn.nms_thresh))
        return geometry.take(torch.cat(candidates, 1), torch.cat(scores, 1).topk(_PROPOSALS).indices)
