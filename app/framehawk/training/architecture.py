"""The small Mask R-CNN: torchvision's own classes, narrowed to run in real time on two CPU cores."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn
from torchvision.models import resnet18
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.models.detection.faster_rcnn import FastRCNNConvFCHead, FastRCNNPredictor
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor

from framehawk.errors import ModelError

# A 16:9 frame becomes 568x320 and a 4:3 frame 512x384: about the same work, and almost no padding.
MIN_SIZE = 384
MAX_SIZE = 568

_PYRAMID_CHANNELS = 64
_BOX_FEATURES = 192
_MASK_CHANNELS = 96
_ANCHOR_SIZES = ((24,), (48,), (96,), (192,), (384,))
_ANCHOR_HEIGHT_TO_WIDTH = (0.6, 1.4, 2.8)
_IMAGENET_REPOSITORY = "timm/resnet18.a1_in1k"


def build_model(class_count: int, *, min_size: int = MIN_SIZE, max_size: int = MAX_SIZE) -> MaskRCNN:
    """An untrained network for `class_count` classes, not counting the background."""
    resnet = resnet18()
    del resnet.layer4[1]  # two fifths of ResNet-18's weights
    backbone = BackboneWithFPN(
        resnet,
        return_layers={"layer1": "0", "layer2": "1", "layer3": "2", "layer4": "3"},
        in_channels_list=[64, 128, 256, 512],
        out_channels=_PYRAMID_CHANNELS,
        norm_layer=nn.BatchNorm2d,
    )
    return MaskRCNN(
        backbone,
        min_size=min_size,
        max_size=max_size,
        rpn_anchor_generator=AnchorGenerator(_ANCHOR_SIZES, (_ANCHOR_HEIGHT_TO_WIDTH,) * len(_ANCHOR_SIZES)),
        rpn_pre_nms_top_n_test=200,
        rpn_post_nms_top_n_test=100,
        box_head=FastRCNNConvFCHead(
            (_PYRAMID_CHANNELS, 7, 7), [_PYRAMID_CHANNELS] * 2, [_BOX_FEATURES], nn.BatchNorm2d
        ),
        box_predictor=FastRCNNPredictor(_BOX_FEATURES, class_count + 1),
        mask_head=MaskRCNNHeads(_PYRAMID_CHANNELS, [_MASK_CHANNELS] * 4, 1, nn.BatchNorm2d),
        mask_predictor=MaskRCNNPredictor(_MASK_CHANNELS, _PYRAMID_CHANNELS, class_count + 1),
    )


def load_backbone(model: MaskRCNN, weights: Path | None) -> None:
    """Fill the backbone from a ResNet-18 safetensors file; by default, ImageNet's from the hub."""
    weights = weights or _fetch_imagenet_weights()
    body = model.backbone.body
    try:
        state = load_file(weights)
        body.load_state_dict({name: state[name] for name in body.state_dict()})
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise ModelError(
            f"{weights} is not a readable ResNet-18 safetensors file. "
            f"Use model.safetensors from {_IMAGENET_REPOSITORY}."
        ) from error


def _fetch_imagenet_weights() -> Path:
    from framehawk.detectors.hub import download

    try:
        return download(_IMAGENET_REPOSITORY, "model.safetensors")
    except OSError as error:
        raise ModelError(
            f"Cannot download the backbone {_IMAGENET_REPOSITORY}. "
            "Fetch its model.safetensors elsewhere and give that file as the backbone."
        ) from error
