"""The dense layers of a torchvision Mask R-CNN, rearranged into the exported file's three graphs.

Every input and output has its channels last, which is how our kernels, cuDNN and the CPU's integer
kernels all want them.
"""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection.faster_rcnn import TwoMLPHead
from torchvision.ops.misc import FrozenBatchNorm2d

from framehawk.detectors.neural.maskrcnn.description import IMAGE_CHANNELS, padded
from framehawk.errors import ModelError


class DenseLayers(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        model = deepcopy(model).cpu().float().eval()
        _thaw_norms(model)
        self.feature_names: list[str] = []  # the levels of `pyramid` that are pooled from
        self.backbone = model.backbone
        stem = next(layer for layer in self.backbone.modules() if isinstance(layer, nn.Conv2d))
        stem.weight = nn.Parameter(functional.pad(stem.weight, (0, 0, 0, 0, 0, IMAGE_CHANNELS - 3)))
        rpn, heads = model.rpn.head, model.roi_heads
        self.anchor_head = nn.Sequential(rpn.conv, _joined(rpn.cls_logits, rpn.bbox_pred))
        box_outputs = _joined(heads.box_predictor.cls_score, heads.box_predictor.bbox_pred)
        self.box_convolutions, self.box_head = _split_box_head(heads.box_head, self.backbone.out_channels)
        self.box_head.append(box_outputs)

        upsample, activation, logits = heads.mask_predictor.children()
        self.mask_head = nn.Sequential(heads.mask_head, _as_convolution(upsample), activation)
        self.mask_channels = logits.in_channels
        logits.weight, logits.bias = nn.Parameter(logits.weight[1:]), nn.Parameter(logits.bias[1:])
        self.mask_logits = _joined(logits)

    def forward(self, image: Tensor, box_crops: Tensor, mask_crops: Tensor) -> tuple[Tensor, ...]:
        levels = self.pyramid(_planar(image))
        maps = [levels[name] for name in self.feature_names]
        maps += [self.anchor_head(level) for level in levels.values()]
        boxes = self.box_head(_interleaved(self.box_convolutions(_planar(box_crops))).flatten(1))
        side = int(mask_crops.shape[1])
        blocks = _interleaved(self.mask_head(_planar(mask_crops)))
        masks = self.mask_logits(_planar(blocks.reshape(-1, side, 4 * side, self.mask_channels)))
        return *map(_interleaved, maps), boxes, _interleaved(masks)

    def pyramid(self, image: Tensor) -> dict[str, Tensor]:
        fpn = getattr(self.backbone, "fpn", None)
        if fpn is None:
            levels = self.backbone(image)
            return {"0": levels} if isinstance(levels, Tensor) else dict(levels)
        # As the module itself, but by a constant factor, so that no shape is computed while running.
        names, stages = map(list, zip(*self.backbone.body(image).items(), strict=True))
        merged = [block(stage) for block, stage in zip(fpn.inner_blocks, stages, strict=True)]
        for level in reversed(range(len(merged) - 1)):
            above = merged[level + 1]
            factor = int(merged[level].shape[3]) // int(above.shape[3])
            merged[level] = merged[level] + functional.interpolate(above, scale_factor=float(factor))
        results = [block(level) for block, level in zip(fpn.layer_blocks, merged, strict=True)]
        if fpn.extra_blocks:
            results, names = fpn.extra_blocks(results, stages, names)
        return dict(zip(names, results, strict=True))


def _planar(maps: Tensor) -> Tensor:
    return maps.permute(0, 3, 1, 2)


def _interleaved(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1)


def _thaw_norms(module: nn.Module) -> None:
    """The exporter folds only ordinary batch norms into their convolutions."""
    for name, child in module.named_children():
        if isinstance(child, FrozenBatchNorm2d):
            norm = nn.BatchNorm2d(len(child.weight), eps=max(child.eps, 1e-30)).eval()
            norm.load_state_dict(child.state_dict(), strict=False)
            setattr(module, name, norm)
        else:
            _thaw_norms(child)


def _joined(*layers: Any) -> nn.Module:
    """One layer with the outputs of several, and then blank ones."""
    weight, bias = torch.cat([layer.weight for layer in layers]), torch.cat([layer.bias for layer in layers])
    blanks = padded(len(bias)) - len(bias)
    joined: nn.Module = deepcopy(layers[0])
    joined.weight = nn.Parameter(torch.cat([weight, weight.new_zeros(blanks, *weight.shape[1:])]))
    joined.bias = nn.Parameter(functional.pad(bias, (0, blanks)))
    return joined


def _split_box_head(head: Any, channels: int) -> tuple[nn.Sequential, nn.Sequential]:
    """The layers before and after the flattening, the latter reordered to read channels last."""
    is_plain = isinstance(head, TwoMLPHead)
    layers = [nn.Flatten(), head.fc6, nn.ReLU(), head.fc7, nn.ReLU()] if is_plain else list(head.children())
    cut = next((index for index, layer in enumerate(layers) if isinstance(layer, nn.Flatten)), None)
    if cut is None:
        raise ModelError(f"Cannot export the box head {type(head).__name__}: it is not one of torchvision's.")
    for layer in nn.Sequential(*layers[:cut]).modules():
        channels = layer.out_channels if isinstance(layer, nn.Conv2d) else channels
    first: Any = layers[cut + 1]
    first.weight = nn.Parameter(first.weight.unflatten(1, (channels, -1)).mT.flatten(1))
    return nn.Sequential(*layers[:cut]), nn.Sequential(*layers[cut + 1 :])


def _as_convolution(upsample: Any) -> nn.Conv2d:
    """A 2x2 transposed convolution as a 1x1 one, which has an integer kernel and is quicker in cuDNN."""
    convolution = nn.Conv2d(upsample.in_channels, 4 * upsample.out_channels, 1)
    convolution.weight = nn.Parameter(upsample.weight.permute(2, 3, 1, 0).reshape(convolution.weight.shape))
    convolution.bias = nn.Parameter(upsample.bias.repeat(4))
    return convolution
