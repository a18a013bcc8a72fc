"""Training scenes, made on the device: a mosaic of four photos, pasted objects, then colour changes."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from framehawk.training import geometry
from framehawk.training.dataset import IGNORED
from framehawk.training.pool import MASK_SIDE, Slots

_TILES = 4
_SINGLE_PHOTO_SHARE = 0.25  # these scenes teach close-ups
_MOSAIC_ZOOM = (0.35, 1.3)  # times the size that a photo has when detecting
_SINGLE_PHOTO_ZOOM = (0.6, 1.5)
_STRETCH = 1.15
_PASTED = 3
_PASTE_CHANCE = 0.3
_PASTE_SIZE = (0.06, 0.7)  # of the scene's side
_LEAST_VISIBLE_SHARE = 0.2
_LEAST_LONG_SIDE = 12
_LEAST_SHORT_SIDE = 3
_GAP_GREY = 0.45


class Objects(NamedTuple):
    """What is in each scene: [scenes, objects, ...], padded with label 0."""

    xyxy: Tensor  # around the visible part
    labels: Tensor
    has_mask: Tensor
    masks: Tensor  # the visible part, 0-1, stretched over `frames`
    frames: Tensor  # around the whole object, also where it is cut off or covered


def make_scenes(slots: Slots, count: int, side: int, input_size: int) -> tuple[Tensor, Objects]:
    """[count, 3, side, side] RGB images from 0 to 1, and their objects."""
    images, objects = mosaic(slots, count, side, input_size)
    images, objects = paste(images, objects)
    return _recolour(images), objects


def _uniform(low: float, high: float, *shape: int, like: Tensor) -> Tensor:
    return torch.empty(shape, device=like.device).uniform_(low, high)


def _log_uniform(low: float, high: float, *shape: int, like: Tensor) -> Tensor:
    return _uniform(math.log(low), math.log(high), *shape, like=like).exp()


def mosaic(slots: Slots, count: int, side: int, input_size: int) -> tuple[Tensor, Objects]:
    like = slots.pixels
    picks = torch.randint(len(like), (count, _TILES), device=like.device)
    photos = Slots(*(part[picks] for part in slots))

    # The four tiles meet at `split`; with that in the far corner, the first photo has the whole scene.
    single = _uniform(0, 1, count, 1, 1, like=like) < _SINGLE_PHOTO_SHARE
    split = torch.where(single, side, (_uniform(0.25, 0.75, count, 1, 2, like=like) * side).round())
    tile = torch.arange(_TILES, device=like.device)
    beyond_split = torch.stack([tile % 2, tile // 2], -1).bool()
    tiles = torch.cat([torch.where(beyond_split, split, 0), torch.where(beyond_split, side, split)], -1)

    zoom = torch.where(
        single,
        _log_uniform(*_SINGLE_PHOTO_ZOOM, count, _TILES, 1, like=like),
        _log_uniform(*_MOSAIC_ZOOM, count, _TILES, 1, like=like),
    )
    scale = (
        zoom * _log_uniform(1 / _STRETCH, _STRETCH, count, _TILES, 2, like=like) * input_size / like.shape[1]
    )
    size = photos.size_wh * scale
    corner = tiles[..., :2] + _uniform(0, 1, count, _TILES, 2, like=like) * (geometry.extent(tiles) - size)

    # scene = origin + photo * scale, with a negative scale for a mirrored photo.
    mirrored = _uniform(0, 1, count, _TILES, 1, like=like) < 0.5
    reverse = torch.cat([mirrored, torch.zeros_like(mirrored)], -1)
    origin, scale = corner + size * reverse, torch.where(reverse, -scale, scale)

    a, b = (origin[:, :, None] + point * scale[:, :, None] for point in photos.xyxy.split(2, -1))
    frames = torch.cat([torch.minimum(a, b), torch.maximum(a, b)], -1)
    masks = torch.where(mirrored[..., None, None], photos.masks.flip(-1), photos.masks) / 255
    clipped = geometry.intersect(frames, tiles[:, :, None])
    objects = Objects(
        *(part.flatten(1, 2) for part in (clipped, photos.labels, photos.has_mask, masks, frames))
    )
    in_tile = _within(objects.xyxy, *geometry.cell_centres(objects.frames, MASK_SIDE))
    return _render(photos, split, origin, scale, side), _keep_visible(objects, in_tile)


def _within(boxes: Tensor, x: Tensor, y: Tensor) -> Tensor:
    left, top, right, bottom = boxes.split(1, -1)
    rows, columns = (y >= top) & (y < bottom), (x >= left) & (x < right)
    return torch.logical_and(rows[..., None], columns[..., None, :])


def _render(photos: Slots, split: Tensor, origin: Tensor, scale: Tensor, side: int) -> Tensor:
    """One bilinear lookup per scene pixel, into its four photos stacked one above the other."""
    slot_side = photos.pixels.shape[2]
    pixel = torch.arange(side, device=split.device) + 0.5
    tile = (pixel >= split[..., :1]) + 2 * (pixel[:, None] >= split[..., 1:])

    def per_pixel(per_tile: Tensor) -> tuple[Tensor, Tensor]:
        return per_tile[:, :, 0].gather(1, tile), per_tile[:, :, 1].gather(1, tile.mT).mT

    source = (pixel - origin[..., None]) / scale[..., None]
    size = photos.size_wh[..., None]
    inside_x, inside_y = per_pixel((source >= 0) & (source <= size))
    x, y = per_pixel(torch.minimum(source.clamp(min=0.5), size - 0.5) / slot_side)
    grid = torch.stack([x, (y + tile) / _TILES], -1) * 2 - 1
    stacked = photos.pixels.flatten(1, 2).permute(0, 3, 1, 2).float()
    images = functional.grid_sample(stacked, grid, align_corners=False) / 255
    return torch.where((inside_x & inside_y)[:, None], images, _GAP_GREY)


def _keep_visible(objects: Objects, visibility: Tensor) -> Objects:
    """Cut masks and boxes to what shows. A remnant too small to recognise becomes an ignored region."""
    masks = objects.masks * visibility
    visible_share = masks.sum((-2, -1)) / objects.masks.sum((-2, -1)).clamp(min=1e-3)

    covered = masks > 0.1
    occupied = torch.stack([covered.any(-2), covered.any(-1)], -2)
    cell = torch.arange(MASK_SIDE, device=masks.device)
    first, end = torch.where(occupied, cell, MASK_SIDE).amin(-1), torch.where(occupied, cell + 1, 0).amax(-1)
    corner, cell_size = objects.frames[..., :2], geometry.extent(objects.frames) / MASK_SIDE
    tight = torch.cat([corner + first * cell_size, corner + end * cell_size], -1)
    xyxy = geometry.intersect(objects.xyxy, tight)

    size = geometry.extent(xyxy)
    recognisable = (
        (visible_share >= _LEAST_VISIBLE_SHARE)
        & (size.amax(-1) >= _LEAST_LONG_SIDE)
        & (size.amin(-1) >= _LEAST_SHORT_SIDE)
    )
    present = (objects.labels != 0) & (size.amin(-1) > 0)
    labels = torch.where(recognisable, objects.labels, IGNORED) * present
    return objects._replace(xyxy=xyxy, labels=labels, masks=masks)


def paste(images: Tensor, objects: Objects) -> tuple[Tensor, Objects]:
    """Copy a few objects from the previous scene on top, which teaches overlaps and new backgrounds."""
    count, _, _, side = images.shape
    long_side = geometry.extent(objects.xyxy).amax(-1) / side
    suitable = objects.has_mask & (objects.labels > 0)
    suitable &= (long_side > _PASTE_SIZE[0]) & (long_side < _PASTE_SIZE[1])
    picks = (_uniform(0, 1, *suitable.shape, like=images) + suitable * 2).topk(_PASTED).indices
    chosen = suitable.gather(1, picks) & (_uniform(0, 1, count, _PASTED, like=images) < _PASTE_CHANCE)
    pasted = Objects(*(geometry.take(part, picks).roll(1, 0) for part in objects))
    pasted = pasted._replace(labels=pasted.labels * chosen.roll(1, 0))

    scene = torch.cat(
        [torch.zeros_like(pasted.xyxy[..., :2]), torch.full_like(pasted.xyxy[..., :2], side)], -1
    )
    windows = geometry.relative(scene, pasted.frames).flatten(0, 1)[:, None]
    layers = geometry.crop((pasted.masks * (pasted.labels > 0)[..., None, None]).flatten(0, 1), windows, side)
    alpha = layers.view(count, _PASTED, side, side).amax(1)

    objects = _keep_visible(objects, 1 - geometry.crop(alpha, objects.frames / side, MASK_SIDE))
    together = Objects(*(torch.cat(parts, 1) for parts in zip(objects, pasted, strict=True)))
    return images.lerp(images.roll(1, 0), alpha[:, None]), together


def _recolour(images: Tensor) -> Tensor:
    def per_scene(low: float, high: float, channels: int = 1) -> Tensor:
        return _uniform(low, high, len(images), channels, 1, 1, like=images)

    grey = images.mean(1, keepdim=True)
    turned = (images.roll(1, 1) - images.roll(-1, 1)) / math.sqrt(3)  # the hue, a quarter turn on
    hue, saturation = per_scene(-0.3, 0.3), per_scene(0.4, 1.5) * (per_scene(0, 1) > 0.08)
    images = grey + (images - grey) * (saturation * hue.cos()) + turned * (saturation * hue.sin())
    contrast = per_scene(0.65, 1.3) * per_scene(0.93, 1.07, channels=3)
    images = (images * contrast + (_GAP_GREY * (1 - contrast) + per_scene(-0.12, 0.12))).clamp(0, 1)
    images = images ** per_scene(-0.35, 0.35).exp()
    blurred = functional.avg_pool2d(images, 3, stride=1, padding=1, count_include_pad=False)
    images = images.lerp(blurred, per_scene(-0.6, 1))  # below zero this sharpens
    return (images + torch.randn_like(images) * per_scene(-0.03, 0.03).clamp(min=0)).clamp(0, 1)
