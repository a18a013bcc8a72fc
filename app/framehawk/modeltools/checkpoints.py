"""Builds the torchvision module that a checkpoint, or the name of published weights, stands for."""

import argparse
import pickle
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torchvision.models import detection, resnet
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNConvFCHead
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.models.detection.rpn import RPNHead
from torchvision.ops.misc import FrozenBatchNorm2d

from framehawk.errors import ModelError, UsageError
from framehawk.training.checkpoint import checkpoint_from, is_own_checkpoint

PUBLISHED = {"coco-v1": detection.maskrcnn_resnet50_fpn, "coco-v2": detection.maskrcnn_resnet50_fpn_v2}
WRAPPERS = ("model", "state_dict", "model_state_dict")
CHANNELS = 256
LEVELS = 5
USE_THE_MODULE = "Build the module in Python and pass it to framehawk.export."

State = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Geometry:
    """What a checkpoint does not record. None keeps the model's own, or else torchvision's default."""

    anchor_sizes: Sequence[float] | None = None  # level by level, the same number for each
    anchor_ratios: Sequence[float] | None = None
    min_size: int | None = None
    max_size: int | None = None


def load_module(source: str, geometry: Geometry) -> tuple[Any, list[str] | None, bool]:
    """The module, its labels if they are known, and whether its geometry is known rather than assumed."""
    labels, is_known = None, True
    if source in PUBLISHED:
        try:
            model = PUBLISHED[source](weights="COCO_V1")
        except (OSError, RuntimeError) as error:
            raise ModelError(
                f"Cannot download torchvision's {source} weights ({error}). Give their .pth file instead."
            ) from error
    elif is_own_checkpoint(content := _read(Path(source))):
        checkpoint = checkpoint_from(content, Path(source))
        model, labels = checkpoint.model, checkpoint.labels
    else:
        model, is_known = _from_state(_state_of(content, source), source), False
    _apply(geometry, model)
    return model.eval(), labels, is_known


def _read(path: Path) -> Any:
    try:
        # torchvision's training scripts save their arguments beside the weights.
        with torch.serialization.safe_globals([argparse.Namespace]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except FileNotFoundError as error:
        raise ModelError(f"There is no checkpoint {path}. Give a file, coco-v1 or coco-v2.") from error
    except (pickle.UnpicklingError, OSError, RuntimeError, EOFError, ValueError, LookupError) as error:
        raise ModelError(
            f"{path} is damaged, or holds more than weights; pickled code is never run. "
            "Save model.state_dict(), or pass the module to framehawk.export."
        ) from error


def _state_of(content: Any, name: str) -> State:
    if isinstance(content, dict):
        content = next((content[key] for key in WRAPPERS if isinstance(content.get(key), dict)), content)
        marker = "roi_heads.mask_predictor.mask_fcn_logits.weight"
        for key in map(str, content):
            if key.endswith(marker):  # DataParallel and Lightning put a prefix on every name
                prefix = key.removesuffix(marker)
                return {
                    key.removeprefix(prefix): value
                    for key, value in content.items()
                    if key.startswith(prefix)
                }
    raise ModelError(f"{name} does not hold the weights of a torchvision Mask R-CNN.")


def _from_state(state: State, name: str) -> Any:
    """The ResNet-FPN Mask R-CNN, in torchvision's first or second version, that these weights fit."""
    try:
        is_v2 = "roi_heads.box_head.0.0.weight" in state
        logits = state["roi_heads.mask_predictor.mask_fcn_logits.weight"]
        shapes = len(state["rpn.head.cls_logits.weight"])
        heads: dict[str, Any] = {"rpn_head": RPNHead(CHANNELS, shapes, conv_depth=1 + is_v2)}
        if is_v2:
            heads["box_head"] = FastRCNNConvFCHead((CHANNELS, 7, 7), [CHANNELS] * 4, [1024], nn.BatchNorm2d)
            heads["mask_head"] = MaskRCNNHeads(CHANNELS, [CHANNELS] * 4, 1, nn.BatchNorm2d)
        model = detection.MaskRCNN(_backbone(state, is_v2), len(logits), **heads)
        model.roi_heads.mask_predictor = MaskRCNNPredictor(CHANNELS, logits.shape[1], len(logits))
        model.load_state_dict(state)
    except (KeyError, RuntimeError, ValueError) as error:
        raise ModelError(f"{name} is not one of torchvision's ResNet-FPN models. {USE_THE_MODULE}") from error
    return model


def _backbone(state: State, is_v2: bool) -> nn.Module:
    blocks = {
        match.groups() for key in state if (match := re.match(r"backbone\.body\.layer(\d)\.(\d+)", key))
    }
    depths = [sum(stage == str(number) for stage, _ in blocks) for number in range(1, 5)]
    block = resnet.Bottleneck if "backbone.body.layer1.0.conv3.weight" in state else resnet.BasicBlock
    is_frozen = "backbone.body.bn1.num_batches_tracked" not in state and not is_v2
    body = resnet.ResNet(block, depths, norm_layer=FrozenBatchNorm2d if is_frozen else nn.BatchNorm2d)
    for norm in body.modules():
        # The published first version, which most fine-tuning starts from, runs without an epsilon.
        if isinstance(norm, FrozenBatchNorm2d) and (block, depths) == (resnet.Bottleneck, [3, 4, 6, 3]):
            norm.eps = 0.0
    backbone: nn.Module = BackboneWithFPN(
        body,
        return_layers={f"layer{level + 1}": str(level) for level in range(4)},
        in_channels_list=[64 * block.expansion << level for level in range(4)],
        out_channels=CHANNELS,
        norm_layer=nn.BatchNorm2d if is_v2 else None,
    )
    return backbone


def _apply(geometry: Geometry, model: Any) -> None:
    generator, transform = model.rpn.anchor_generator, model.transform
    sizes, ratios = generator.sizes, geometry.anchor_ratios or generator.aspect_ratios[0]
    if given := geometry.anchor_sizes:
        each, odd = divmod(len(given), LEVELS)
        if odd:
            raise UsageError(f"--anchor-sizes takes as many sizes for each of the {LEVELS} levels.")
        sizes = tuple(tuple(given[first : first + each]) for first in range(0, len(given), each))
    shapes = model.rpn.head.cls_logits.out_channels
    if len(sizes[0]) * len(ratios) != shapes:
        raise UsageError(
            f"The model has {shapes} anchors in each cell, not {len(sizes[0]) * len(ratios)}. "
            "Give the --anchor-sizes and --anchor-ratios that it was trained with."
        )
    model.rpn.anchor_generator = AnchorGenerator(sizes, (tuple(ratios),) * LEVELS)
    transform.min_size = (geometry.min_size or transform.min_size[-1],)
    transform.max_size = geometry.max_size or transform.max_size
