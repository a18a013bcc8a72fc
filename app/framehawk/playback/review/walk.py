"""Follows a box through a video, in either direction."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.cuts import Cuts, thumbnail_of
from framehawk.analysis.covers.geometry import Boxes
from framehawk.detections import area_of
from framehawk.frame import Frame, resized
from framehawk.sources.base import Source

SIDE = 64  # a larger object is followed in frames that are reduced to give it this mean side
LEAST_SIDE, MOST_ASPECT = 8, 4  # of a box that the tracker can take
LOOK_WH = 16, 16
LEAST_LIKENESS = 0.25  # the correlation with the object as it was drawn
PATIENCE = 1.0  # seconds for which it may be unseen, as behind something else
CHUNK_PIXELS, CHUNK_FRAMES = 30 * 1920 * 1080, 100  # that are decoded at a time, to go backwards


class Step(NamedTuple):
    frame: int
    seconds: float  # from the first
    box: Boxes
    is_lost: bool  # for so long that it will not come back


class _Small(NamedTuple):
    frame: int
    time: float
    size_wh: tuple[int, int]  # of the frame itself
    image: NDArray[np.uint8]
    thumbnail: bytes


def walk(source: Source, first: int, box: Boxes, last: int) -> Iterator[Step]:
    """From the frame after `first` towards `last`, which may lie before it. It ends at a cut."""
    scale = min(SIDE / float(np.sqrt(area_of(box))), 1.0)
    frames = (_forwards if last > first else _backwards)(source, first, last, scale)
    if (start := next(frames, None)) is None:
        return
    drawn = xywh = _trackable(box * scale, start.image.shape[1::-1])
    options = cv2.TrackerCSRT.Params()
    options.template_size, options.number_of_scales, options.scale_step = 100, 17, 1.03  # for speed
    tracker = cv2.TrackerCSRT.create(options)
    tracker.init(start.image, drawn)
    look, seen_at, cuts = _look(start.image, drawn), start.time, Cuts()
    cuts.lies_before(start.thumbnail)
    for now in frames:
        if now.size_wh != start.size_wh or cuts.lies_before(now.thumbnail):
            return
        is_found, found = tracker.update(now.image)
        xywh = list(found) if is_found else xywh
        likeness = cv2.matchTemplate(_look(now.image, xywh), look, cv2.TM_CCOEFF_NORMED).item()
        seen_at = now.time if is_found and likeness >= LEAST_LIKENESS else seen_at
        moved = box + (_corners(xywh) - _corners(drawn)) / scale
        yield Step(now.frame, abs(now.time - start.time), moved, abs(now.time - seen_at) >= PATIENCE)


def _forwards(source: Source, first: int, last: int, scale: float) -> Iterator[_Small]:
    for frame in source.frames(first):
        if frame.index > last:
            return
        yield _reduced(frame, scale)


def _backwards(source: Source, first: int, last: int, scale: float) -> Iterator[_Small]:
    count = 1  # until the size is known
    while first >= last:
        chunk = list(_forwards(source, max(first + 1 - count, last), first, scale))
        yield from reversed(chunk)
        first -= count
        if chunk:
            count = int(np.clip(CHUNK_PIXELS // chunk[0].image[..., 0].size, 1, CHUNK_FRAMES))


def _reduced(frame: Frame, scale: float) -> _Small:
    width, height = size_wh = frame.picture.size_wh
    image = resized(frame.image, (max(round(width * scale), 1), max(round(height * scale), 1)))
    return _Small(frame.index, frame.time, size_wh, image, thumbnail_of(frame.picture))


def _trackable(box: Boxes, size_wh: tuple[int, ...]) -> list[int]:
    """As xywh: its middle, within the image."""
    low, high = box.reshape(2, 2).clip(0, size_wh)
    size = (high - low).clip(LEAST_SIDE)
    size = np.minimum(size.clip(max=MOST_ASPECT * size.min()), size_wh)
    corner = ((low + high - size) / 2).clip(0, size_wh - size)
    return [int(number) for number in (*corner, *size)]


def _look(image: NDArray[np.uint8], xywh: list[int]) -> NDArray[np.uint8]:
    x, y, width, height = xywh
    patch = cv2.getRectSubPix(image, (max(width, 1), max(height, 1)), (x + width / 2, y + height / 2))
    return np.asarray(cv2.resize(patch, LOOK_WH, interpolation=cv2.INTER_AREA))


def _corners(xywh: list[int]) -> Boxes:
    x, y, width, height = xywh
    return np.array([x, y, x + width, y + height])
