"""The cover that fits an object: an oval for a face or a head, a grown mask, or else a box."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.covers.geometry import Box, Boxes
from framehawk.analysis.covers.sightings import Form, Sighting
from framehawk.covers import Covers, Outline
from framehawk.devices.cpu import brief_kernel, inline
from framehawk.devices.stand_in import until_compiled
from framehawk.masks import CUT
from framehawk.project.hiding import FACE, HEAD, PERSON, PLATE

# Margins on every side. Those of ovals are shares of each side, and the others of the shorter one.
FACE_MARGIN = 0.17
FACE_TO_HEAD_MARGIN, FACE_TO_HEAD_RISE = 0.42, 0.12
PLATE_MARGIN = 0.4
MASK_MARGIN = 0.015
BOX_MARGIN = 0.2
SLACK = 2.0  # pixels more, as a small object's place is known no better

HEAD_TO_HEIGHT, HEAD_TO_WIDTH = 0.2, 0.6  # a standing person's head is the first, and a near one's the second
HEAD_MARGIN = 0.1
# A mask is least sure of a head that is bent or half hidden. So the probability from which a person's is
# covered rises from this one to the usual one, between these shares of their height.
HEAD_CUT, HEAD_CUT_DEPTHS = 0.025, (0.35, 0.7)

AS_FACE, AS_HEAD_OF_FACE, AS_HEAD_OF_PERSON, AS_PLATE, AS_MASK, AS_BOX = range(6)
BOX, OVAL, MASK = int(Outline.BOX), int(Outline.OVAL), int(Outline.MASK)

# A sighting, where it is now, what a guess adds to its margin, and whether only the person's head is meant.
Target = tuple[Sighting, Box, float, bool]


def covers_of(targets: Sequence[Target], faces_as_heads: bool, slack: float) -> Covers:
    """Masks grow by `slack` pixels, if that is more than usual."""
    numbers: list[float] = []
    labels, subjects, masks = [], [], np.empty(len(targets), object)
    for row, (sighting, (left, top, right, bottom), spread, is_head) in enumerate(targets):
        across = 0.5
        if is_head:
            shape, margin = AS_HEAD_OF_PERSON, 0.0 if sighting.is_hidden else HEAD_MARGIN
            if sighting.mask is not None:
                across = _head_across(sighting.mask, right - left, bottom - top)
        else:
            shape, margin, mask = sighting.form = sighting.form or _form_of(sighting, faces_as_heads)
            if mask is not None and right - left > 1 and bottom - top > 1:
                masks[row] = mask
            elif mask is not None:
                shape, margin = AS_BOX, BOX_MARGIN
        numbers += left, top, right, bottom, spread, margin, shape, across
        labels.append(HEAD if is_head else sighting.label)
        subjects.append(sighting.subject)
    table = np.fromiter(numbers, float, len(numbers)).reshape(-1, 8)
    xyxy, outline, inset = _outlined(table, max(slack, SLACK))
    return Covers(
        xyxy, outline, np.array(labels, object), table[:, 4] > 0, np.array(subjects, np.int64), masks, inset
    )


def _form_of(sighting: Sighting, faces_as_heads: bool) -> Form:
    kind, mask = sighting.kind, sighting.mask
    if kind == FACE and faces_as_heads:
        return AS_HEAD_OF_FACE, FACE_TO_HEAD_MARGIN, None
    if kind in (FACE, HEAD):
        return AS_FACE, FACE_MARGIN, None
    if kind == PLATE:
        return AS_PLATE, PLATE_MARGIN, None
    if mask is None or _is_blank(mask):
        return AS_BOX, BOX_MARGIN, None
    return (AS_MASK, 0.0, _widened_at_top(mask)) if kind == PERSON else (AS_MASK, MASK_MARGIN, mask)


@until_compiled()
@brief_kernel
def _is_blank(mask: NDArray[np.float32]) -> bool:
    return not (mask[::2, ::2] > CUT).any()


@until_compiled()
@brief_kernel
def _widened_at_top(mask: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scaled, so that `CUT` stands for `HEAD_CUT` there."""
    (rows, columns), (start, end) = mask.shape, HEAD_CUT_DEPTHS
    widened = np.empty((rows, columns), np.float32)
    for row in range(rows):
        share = min(max(((row + 0.5) / rows - start) / (end - start), 0.0), 1.0)
        gain = np.float32(CUT / (HEAD_CUT + share * (CUT - HEAD_CUT)))
        for column in range(columns):
            widened[row, column] = gain * mask[row, column]
    return widened


@inline
def _head_size(width: float, height: float) -> float:
    return min(max(HEAD_TO_HEIGHT * height, HEAD_TO_WIDTH * min(width, HEAD_TO_WIDTH * height)), height)


@until_compiled()
@brief_kernel
def _head_across(mask: NDArray[np.float32], width: float, height: float) -> float:
    """Where the top of a person's mask has its middle, as a share of the width."""
    (rows, columns), size = mask.shape, _head_size(width, height)
    total = moment = 0.0
    if size > 0:
        for column, weight in enumerate(mask[: max(round(0.7 * rows * size / height), 1)].sum(axis=0)):
            total += np.float64(weight)
            moment += np.float64(weight) * column
    return float((moment / total + 0.5) / columns) if total > 0 else 0.5


@until_compiled()
@brief_kernel
def _outlined(table: Boxes, slack: float) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The `xyxy`, `outline` and `inset` of `Covers`."""
    count = len(table)
    xyxy, insets = np.empty((count, 4), np.float32), np.zeros((count, 2), np.float32)
    outlines = np.full(count, BOX, np.int8)
    for row in range(count):
        left, top, right, bottom, spread, margin, shape, across = table[row]
        width, height, share = right - left, bottom - top, margin + spread
        if shape == AS_HEAD_OF_PERSON:  # where it should be, from any side
            size = _head_size(width, height)
            centre, half = left + across * width, min(size, width) / 2
            left, right, bottom = centre - half, centre + half, top + size
            margin_x = margin_y = share * size + SLACK
            outlines[row] = OVAL
        elif shape in (AS_FACE, AS_HEAD_OF_FACE):
            rise = FACE_TO_HEAD_RISE if shape == AS_HEAD_OF_FACE else 0.0
            top, bottom = top - rise * height, bottom - rise * height
            margin_x, margin_y = share * width + SLACK, share * height + SLACK
            outlines[row] = OVAL
        elif shape == AS_PLATE:
            margin_y = share * min(width, height) + SLACK
            margin_x = margin_y + spread * width
        elif shape == AS_MASK:
            margin_x = margin_y = share * min(width, height) + slack
            insets[row, 0] = margin_x / (width + 2 * margin_x)
            insets[row, 1] = margin_y / (height + 2 * margin_y)
            outlines[row] = MASK
        else:
            margin_x = margin_y = share * min(width, height)
        xyxy[row, 0], xyxy[row, 1] = left - margin_x, top - margin_y
        xyxy[row, 2], xyxy[row, 3] = right + margin_x, bottom + margin_y
    return xyxy, outlines, insets
