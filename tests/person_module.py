"""The bundled model's trained weights in torchvision's own classes, as an oracle and a rival."""

import torch
from torch import nn

from framehawk.detectors.neural.files import locate, read_model
from framehawk.detectors.neural.maskrcnn.graphs import weights_of
from framehawk.project.specs import NetworkSpec
from framehawk.training.architecture import build_model


def person_module():
    stored = read_model(locate(NetworkSpec()))
    weights = weights_of(stored)
    layers = (
        [torch.tensor(weights[name]).float() for name in node.input[1:]]
        for node in stored.graph.node
        if node.op_type in ("Conv", "Gemm")
    )
    model = build_model(1).eval().requires_grad_(False)
    rpn, heads = model.rpn.head, model.roi_heads

    def put(layer, weight, bias):
        layer.weight.copy_(weight)
        layer.bias.copy_(bias)

    def fill(module):
        for layer in module.modules():
            if isinstance(layer, nn.Conv2d):
                weight, bias = next(layers)
                layer.weight.copy_(weight[:, : layer.in_channels])
                if layer.bias is not None:
                    layer.bias.copy_(bias)
            elif isinstance(layer, nn.BatchNorm2d):  # the file has it folded into the convolution
                layer.running_var.fill_(1 - layer.eps)
                layer.bias.copy_(bias)

    def split(first, second):
        weight, bias = next(layers)
        cut, end = len(first.bias), len(first.bias) + len(second.bias)
        put(first, weight[:cut], bias[:cut])
        put(second, weight[cut:end], bias[cut:end])

    fill(model.backbone)
    for _level in model.rpn.anchor_generator.sizes:
        fill(rpn.conv)
        split(rpn.cls_logits, rpn.bbox_pred)
    fill(heads.box_head)
    weight, bias = next(layers)
    put(heads.box_head[-2], weight.unflatten(1, (7 * 7, -1)).mT.flatten(1), bias)
    split(heads.box_predictor.cls_score, heads.box_predictor.bbox_pred)
    fill(heads.mask_head)
    upsample, _, logits = heads.mask_predictor
    weight, bias = next(layers)
    put(upsample, weight.reshape(2, 2, upsample.out_channels, -1).permute(3, 2, 0, 1), bias.chunk(4)[0])
    weight, bias = next(layers)
    put(logits, weight[:1], bias[:1])
    return model
