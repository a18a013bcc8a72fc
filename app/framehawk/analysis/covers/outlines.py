"""The cover that fits an object: an oval for a face or a head, a grown mask, or else a box."""

from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.geometry import Box, grown, moved
from framehawk.analysis.covers.sightings import Sighting
from framehawk.covers import Cover, Outline
from framehawk.masks import CUT
from framehawk.project.hiding import FACE, HEAD, PLATE

# Margins on every side. Those of ovals are shares of each side, and the others of the shorter one.
FACE_MARGIN = 0.17
FACE_TO_HEAD_MARGIN, FACE_TO_HEAD_RISE = 0.42, 0.12
PLATE_MARGIN = 0.4
MASK_MARGIN = 0.015
BOX_MARGIN = 0.2
SLACK = 2.0  # pixels more, as a small object's place is known no better

HEAD_TO_HEIGHT, HEAD_TO_WIDTH = 0.2, 0.6  # a standing person's head is the first, and a near one's the second
HEAD_MARGIN = 0.1


def cover_of(sighting: Sighting, box: Box, spread: float, as_head: bool = False) -> Cover:
    """For the object where `box` is. `spread` adds to the margin of a guess, and is 0 for a sighting."""
    width, height = box[2] - box[0], box[3] - box[1]
    outline, mask, shorter = Outline.BOX, None, min(width, height)
    if sighting.kind in (FACE, HEAD):
        outline, margin = Outline.OVAL, FACE_MARGIN + spread
        if as_head and sighting.kind == FACE:
            box, margin = moved(box, -1j * FACE_TO_HEAD_RISE * height), FACE_TO_HEAD_MARGIN + spread
        box = grown(box, margin * width + SLACK, margin * height + SLACK)
    elif sighting.kind == PLATE:
        margin = (PLATE_MARGIN + spread) * shorter + SLACK
        box = grown(box, margin + spread * width, margin)
    elif sighting.mask is not None and shorter > 0 and sighting.mask.max() > CUT:
        outline = Outline.MASK
        box, mask = _grown_mask(sighting.mask, box, (MASK_MARGIN + spread) * shorter + SLACK)
    else:
        margin = (BOX_MARGIN + spread) * shorter
        box = grown(box, margin, margin)
    return Cover(box, outline, sighting.label, spread > 0, sighting.subject, mask)


def head_of(person: Sighting, box: Box, spread: float) -> Cover:
    """Where the head of a person in that box should be, from any side."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    size = min(max(HEAD_TO_HEIGHT * height, HEAD_TO_WIDTH * min(width, HEAD_TO_WIDTH * height)), height)
    across = 0.5
    if person.mask is not None and size > 0:
        rows, columns = person.mask.shape
        weights = person.mask[: max(round(0.7 * rows * size / height), 1)].sum(axis=0)
        if (total := weights.sum()) > 0:
            across = float(weights @ np.arange(0.5, columns) / total / columns)
    centre, half = left + across * width, min(size, width) / 2
    margin = (HEAD_MARGIN + spread) * size + SLACK
    head = grown((centre - half, top, centre + half, top + size), margin, margin)
    return Cover(head, Outline.OVAL, HEAD, spread > 0, person.subject)


def _grown_mask(mask: NDArray[Any], box: Box, margin: float) -> tuple[Box, NDArray[np.uint8]]:
    """Grown by whole cells, which are halved first if they are wider than the margin."""
    rows, columns = mask.shape
    if max((box[2] - box[0]) / columns, (box[3] - box[1]) / rows) > margin:
        rows, columns = 2 * rows, 2 * columns
        mask = cv2.resize(mask, (columns, rows))
    cell_width, cell_height = (box[2] - box[0]) / columns, (box[3] - box[1]) / rows
    across = min(max(round(margin / cell_width), 1), columns)
    down = min(max(round(margin / cell_height), 1), rows)
    inside = np.zeros((rows + 2 * down, columns + 2 * across), np.uint8)
    inside[down:-down, across:-across] = (mask > CUT) * np.uint8(255)
    return grown(box, across * cell_width, down * cell_height), np.asarray(
        cv2.dilate(inside, _disc(across, down))
    )


@cache
def _disc(across: int, down: int) -> NDArray[Any]:
    y, x = np.ogrid[-down : down + 1, -across : across + 1]
    return np.asarray((x / (across + 0.5)) ** 2 + (y / (down + 0.5)) ** 2 <= 1, np.uint8)
