"""Box arithmetic that broadcasts over leading axes and never waits for the host.

torchvision's versions copy constants to the device or index by mask, which a CUDA graph cannot hold.
Boxes are x1, y1, x2, y2 on the last axis.
"""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.models.detection._utils import BoxCoder

_TINY = 1e-6


def extent(boxes: Tensor) -> Tensor:
    """Width and height; zero where the box is empty."""
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=0)


def centre(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def area(boxes: Tensor) -> Tensor:
    width, height = extent(boxes).unbind(-1)
    return width * height


def intersect(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([torch.maximum(a[..., :2], b[..., :2]), torch.minimum(a[..., 2:], b[..., 2:])], -1)


def iou(a: Tensor, b: Tensor) -> Tensor:
    shared = area(intersect(a, b))
    return shared / (area(a) + area(b) - shared + _TINY)


def giou_loss(a: Tensor, b: Tensor) -> Tensor:
    shared = area(intersect(a, b))
    union = area(a) + area(b) - shared + _TINY
    hull = torch.cat([torch.minimum(a[..., :2], b[..., :2]), torch.maximum(a[..., 2:], b[..., 2:])], -1)
    return 2 - shared / union - union / (area(hull) + _TINY)


def shift(boxes: Tensor, offset: Tensor, log_scale: Tensor) -> Tensor:
    """Move boxes by a share of their size, and scale them about their centres."""
    size = extent(boxes)
    middle, half = centre(boxes) + offset * size, log_scale.exp() * size / 2
    return torch.cat([middle - half, middle + half], -1)


def decode(coder: BoxCoder, deltas: Tensor, boxes: Tensor) -> Tensor:
    offset_weight, _, scale_weight, _ = coder.weights
    log_scale = (deltas[..., 2:] / scale_weight).clamp(max=coder.bbox_xform_clip)
    return shift(boxes, deltas[..., :2] / offset_weight, log_scale)


def relative(boxes: Tensor, frames: Tensor) -> Tensor:
    """`boxes` in coordinates that run from 0 to 1 across `frames`."""
    corner, size = frames[..., :2], extent(frames).clamp(min=1e-2)
    return torch.cat([(boxes[..., :2] - corner) / size, (boxes[..., 2:] - corner) / size], -1)


def cell_centres(boxes: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """The x and the y of the cells' centres, each [..., side], when boxes are cut into a square grid."""
    steps = (torch.arange(side, device=boxes.device) + 0.5) / side
    points = boxes[..., :2, None] + (boxes[..., 2:] - boxes[..., :2])[..., None] * steps
    return points[..., 0, :], points[..., 1, :]


def crop(planes: Tensor, windows: Tensor, side: int) -> Tensor:
    """Sample [N, K, 4] windows, in 0-1 coordinates, from [N, H, W] planes: [N, K, side, side]."""
    x, y = cell_centres(windows * 2 - 1, side)
    grid = torch.stack(torch.broadcast_tensors(x[..., None, :], y[..., None]), -1)
    samples = functional.grid_sample(planes[:, None], grid.flatten(1, 2), align_corners=False)
    return samples.reshape(*windows.shape[:2], side, side)


def take(values: Tensor, indices: Tensor) -> Tensor:
    """`values[n, indices[n, k]]`, for [N, M, ...] values and [N, K] indices."""
    trailing = values.shape[2:]
    return values.gather(1, indices.view(*indices.shape, *[1] * len(trailing)).expand(-1, -1, *trailing))


def draw(eligible: Tensor, count: int) -> Tensor:
    """`count` random indices of true entries in each row, repeating them if too few. Any, if none."""
    shuffled = (torch.rand(eligible.shape, device=eligible.device) + eligible * 2).argsort(descending=True)
    turns = torch.arange(count, device=eligible.device) % eligible.sum(1, keepdim=True).clamp(min=1)
    return shuffled.gather(1, turns)
