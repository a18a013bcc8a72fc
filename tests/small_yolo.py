"""A small anchor-free detector with random weights, laid out as YOLO11 is, and its plain decoding."""

import warnings

import numpy as np
import onnx
import pytest

torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")
nn = torch.nn

BINS = 8
NAMES = ("cat", "dog", "bird")
SIDE = 128


def layer(before, after, stride=1):
    return nn.Sequential(nn.Conv2d(before, after, 3, stride, 1), nn.SiLU())


class SmallYolo(nn.Module):
    def __init__(self, masks=False, learned_places=False):
        super().__init__()
        torch.manual_seed(0)
        self.stem = nn.Sequential(layer(3, 8, 2), layer(8, 16, 2), layer(16, 16, 2))
        self.down = nn.ModuleList([layer(16, 16, 2), layer(16, 16, 2)])
        self.query = nn.Conv2d(16, 48, 1)
        self.places = nn.Parameter(torch.randn(1, 16, SIDE // 32, SIDE // 32)) if learned_places else None
        self.join = layer(32, 16)
        self.head = nn.Conv2d(16, 4 * BINS + len(NAMES) + 32 * masks, 1)
        self.prototypes = nn.ConvTranspose2d(16, 32, 2, 2) if masks else None
        for each in self.modules():
            if isinstance(each, nn.Conv2d | nn.ConvTranspose2d):
                nn.init.kaiming_normal_(each.weight)
        self.head.bias.data[4 * BINS : 4 * BINS + len(NAMES)] = -1
        self.eval().requires_grad_(False)

    def forward(self, images):
        fine = self.stem(images)
        middle = self.down[0](fine)
        coarse = self.down[1](middle)
        coarse = coarse if self.places is None else coarse + self.places
        batch, _, height, width = coarse.shape
        query, key, value = self.query(coarse).view(batch, 2, 24, height * width).split([4, 4, 16], dim=2)
        attention = (query.transpose(2, 3) @ key).softmax(-1)
        coarse = (value @ attention.transpose(2, 3)).view(batch, 32, height, width)[:, :16]
        middle = self.join(torch.cat([middle, nn.functional.interpolate(coarse, scale_factor=2)], 1))
        levels = [self.head(each) for each in (fine, middle, coarse)]
        anchors, strides = [], []
        for level, stride in zip(levels, (8, 16, 32), strict=True):
            y, x = torch.meshgrid(
                *(torch.arange(side, dtype=torch.float32) + 0.5 for side in level.shape[2:]), indexing="ij"
            )
            anchors.append(torch.stack([x.reshape(-1), y.reshape(-1)]))
            strides.append(torch.full_like(x, stride).reshape(1, -1))
        anchors, strides = torch.cat(anchors, 1)[None], torch.cat(strides, 1)
        rows = torch.cat([level.flatten(2) for level in levels], 2)
        bins = rows[:, : 4 * BINS].reshape(batch, 4, BINS, -1).transpose(1, 2).softmax(1)
        distances = nn.functional.conv2d(bins, torch.arange(BINS).float().view(1, BINS, 1, 1))
        distances = distances.view(batch, 4, -1)
        first, last = anchors - distances[:, :2], anchors + distances[:, 2:]
        parts = [torch.cat([(first + last) / 2, last - first], 1) * strides]
        parts.append(rows[:, 4 * BINS : 4 * BINS + len(NAMES)].sigmoid())
        if self.prototypes is None:
            return torch.cat(parts, 1)
        return torch.cat([*parts, rows[:, -32:]], 1), self.prototypes(fine)


def export(module, path, free=False):
    axes = {"images": {0: "batch", 2: "height", 3: "width"}} if free else None
    with warnings.catch_warnings(action="ignore"):
        example = (torch.zeros(1, 3, SIDE, SIDE),)
        torch.onnx.export(module, example, path, input_names=["images"], dynamic_axes=axes, dynamo=False)
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"names": str(dict(enumerate(NAMES))), "imgsz": str([SIDE, SIDE])})
    onnx.save(model, path)
    return str(path)


def plain_answer(module, bgr, confidence, overlap=0.7, groups=(0, 1, 2), most=300):
    """Boxes, scores, classes and any masks, for a picture that needs no letterbox."""
    answer = module(torch.from_numpy(np.ascontiguousarray(bgr[..., ::-1])).permute(2, 0, 1)[None] / 255)
    rows = (answer if module.prototypes is None else answer[0])[0].T
    scores, labels = rows[:, 4 : 4 + len(NAMES)].max(1)
    boxes = torchvision.ops.box_convert(rows[:, :4], "cxcywh", "xyxy")
    kept = torchvision.ops.batched_nms(boxes, scores, torch.tensor(groups)[labels], overlap)
    kept = kept[scores[kept] >= confidence][:most]
    masks = None
    if module.prototypes is not None:
        logits = torch.einsum("nc,chw->nhw", rows[kept, -32:], answer[1][0])
        masks = (nn.functional.interpolate(logits[None], bgr.shape[:2], mode="bilinear")[0] > 0).numpy()
    clipped = torchvision.ops.clip_boxes_to_image(boxes[kept], bgr.shape[:2])
    return clipped.numpy(), scores[kept].numpy(), labels[kept].numpy(), masks
