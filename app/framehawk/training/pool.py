"""Decoded photos in fixed-size slots on the training device.

A dataset that fits is decoded once. A larger one streams through the slots while training runs.
"""

import itertools
import random
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from pycocotools import mask as coco_mask
from torch import Tensor

from framehawk.errors import SourceError
from framehawk.training.dataset import IGNORED, Instance, Photo

MASK_SIDE = 56  # a mask is kept at this size, stretched over its box
MOST_INSTANCES = 100  # per photo; the rest become one ignored region

_POLYGON_OVERSAMPLING = 4
_DECODED_AHEAD = 64
_CPU_BYTES = 1 << 30
_SHARE_OF_FREE_GPU_MEMORY = 0.2


class Slots(NamedTuple):
    """One photo, or with a leading axis many. Instances are padded with label 0."""

    pixels: Tensor  # [side, side, 3] RGB bytes, the photo at the top left
    size_wh: Tensor  # [2]
    xyxy: Tensor  # [instances, 4]
    labels: Tensor  # [instances]
    has_mask: Tensor  # [instances]
    masks: Tensor  # [instances, MASK_SIDE, MASK_SIDE] coverage, 0-255; full where there is a box only


class Pool:
    def __init__(self, photos: list[Photo], input_size: int, device: torch.device, seed: int) -> None:
        self._side = min(input_size, max(max(photo.size_wh) for photo in photos))
        self._instance_count = min(MOST_INSTANCES, max(len(photo.instances) for photo in photos))
        self._upcoming = itertools.cycle(random.Random(seed).sample(photos, len(photos)))
        example = decode(photos[0], self._side, self._instance_count)
        self._capacity = max(1, min(len(photos), _byte_limit(device) // sum(part.nbytes for part in example)))
        self._streams = self._capacity < len(photos)
        self.slots = Slots(*(part.new_empty(self._capacity, *part.shape, device=device) for part in example))
        self._next_slot = itertools.cycle(range(self._capacity))
        self._decoders = ThreadPoolExecutor(thread_name_prefix="decode-photos")
        self._pending: deque[Future[Slots]] = deque()

    def fill(self) -> None:
        for _ in range(self._capacity):
            self._store_next()

    def refresh(self, count: int) -> None:
        """Replace the `count` oldest photos, if some are still waiting for a slot."""
        for _ in range(count if self._streams else 0):
            self._store_next()

    def close(self) -> None:
        self._decoders.shutdown(cancel_futures=True)

    def _store_next(self) -> None:
        while len(self._pending) < min(_DECODED_AHEAD, self._capacity):
            photo = next(self._upcoming)
            self._pending.append(self._decoders.submit(decode, photo, self._side, self._instance_count))
        slot = next(self._next_slot)
        for stored, part in zip(self.slots, self._pending.popleft().result(), strict=True):
            stored[slot].copy_(part)


def _byte_limit(device: torch.device) -> int:
    if device.type == "cuda":
        return int(torch.cuda.mem_get_info(device)[0] * _SHARE_OF_FREE_GPU_MEMORY)
    return _CPU_BYTES


def decode(photo: Photo, side: int, instance_count: int) -> Slots:
    """The photo resized so that its long side is `side`, with its instances."""
    image = _read_bgr(photo)
    width, height = (max(1, round(length * side / max(photo.size_wh))) for length in photo.size_wh)
    method = cv2.INTER_AREA if side < max(photo.size_wh) else cv2.INTER_LINEAR
    pixels = np.zeros((side, side, 3), np.uint8)
    pixels[:height, :width] = cv2.resize(image, (width, height), interpolation=method)[..., ::-1]

    xyxy = np.zeros((instance_count, 4), np.float32)
    labels = np.zeros(instance_count, np.int64)
    has_mask = np.zeros(instance_count, bool)
    masks = np.full((instance_count, MASK_SIDE, MASK_SIDE), 255, np.uint8)
    for index, instance in enumerate(_at_most(photo.instances, instance_count)):
        xyxy[index], labels[index] = instance.xyxy, instance.label
        if instance.segmentation and (mask := _box_mask(instance, photo)).any():
            has_mask[index], masks[index] = True, mask
    size_wh = np.array([width, height], np.float32)
    xyxy *= np.tile(size_wh / photo.size_wh, 2)
    return Slots(*map(torch.from_numpy, (pixels, size_wh, xyxy, labels, has_mask, masks)))


def _read_bgr(photo: Photo) -> "cv2.typing.MatLike":
    try:
        data = np.fromfile(photo.path, np.uint8)
    except OSError as error:
        raise SourceError(f"Cannot read the image {photo.path}: {error.strerror}.") from error
    # Annotation tools differ on whether they turn a photo upright; the stated size tells which did.
    for flags in (cv2.IMREAD_COLOR, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION):
        try:
            image = cv2.imdecode(data, flags)
        except cv2.error:  # an empty file, or more pixels than OpenCV accepts
            image = None
        if image is None:
            raise SourceError(f"{photo.path} is damaged or is not an image. Replace it or take it out.")
        if image.shape[1::-1] == photo.size_wh:
            return image
        height, width = image.shape[:2]
    raise SourceError(
        f"{photo.path} is {width}x{height}, but its annotations are for "
        f"{photo.size_wh[0]}x{photo.size_wh[1]}. Use the images that were annotated."
    )


def _at_most(instances: list[Instance], count: int) -> list[Instance]:
    if len(instances) <= count:
        return instances
    ordered = sorted(instances, key=lambda instance: instance.xyxy[1])  # so the rest make a narrow band
    left, top, right, bottom = zip(*(instance.xyxy for instance in ordered[count - 1 :]), strict=True)
    return [*ordered[: count - 1], Instance((min(left), min(top), max(right), max(bottom)), IGNORED, None)]


def _box_mask(instance: Instance, photo: Photo) -> NDArray[np.uint8]:
    corner, far_corner = np.reshape(instance.xyxy, (2, 2))
    if isinstance(instance.segmentation, dict):
        runs = instance.segmentation
        try:
            if isinstance(runs["counts"], list):
                runs = coco_mask.frPyObjects(runs, *runs["size"])
            whole = coco_mask.decode(runs)
        except (ValueError, TypeError, OverflowError) as error:
            raise SourceError(f"A run-length mask of {photo.path} is damaged. Export it again.") from error
        (left, top), (right, bottom) = np.floor(corner).astype(int), np.ceil(far_corner).astype(int)
        inside = whole[top:bottom, left:right]
    else:
        side = MASK_SIDE * _POLYGON_OVERSAMPLING
        polygons = [
            # The rasterizer's memory grows with the outline's length, so stray points are pulled in.
            (((np.reshape(polygon, (-1, 2)) - corner) / (far_corner - corner)).clip(-8, 8) * side).ravel()
            for polygon in instance.segmentation or []
        ]
        inside = coco_mask.decode(coco_mask.merge(coco_mask.frPyObjects(polygons, side, side)))
    return np.asarray(
        cv2.resize(inside * 255, (MASK_SIDE, MASK_SIDE), interpolation=cv2.INTER_AREA), np.uint8
    )
