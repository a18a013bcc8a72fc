"""The cover that fits an object: an oval for a face or a head, a grown mask, or else a box."""

from operator import mul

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


def cover_of(sighting: Sighting, box: Box, spread: float, as_head: bool, slack: float) -> Cover:
    """For the object where `box` is. `spread` adds to a guess's margin, and `slack` to a mask's."""
    width, height = box[2] - box[0], box[3] - box[1]
    outline, mask, inset, shorter = Outline.BOX, None, (0.0, 0.0), min(width, height)
    if sighting.kind in (FACE, HEAD):
        outline, margin = Outline.OVAL, FACE_MARGIN + spread
        if as_head and sighting.kind == FACE:
            box, margin = moved(box, -1j * FACE_TO_HEAD_RISE * height), FACE_TO_HEAD_MARGIN + spread
        box = grown(box, margin * width + SLACK, margin * height + SLACK)
    elif sighting.kind == PLATE:
        margin = (PLATE_MARGIN + spread) * shorter + SLACK
        box = grown(box, margin + spread * width, margin)
    elif sighting.mask is not None and shorter > 1 and sighting.mask[::2, ::2].max() > CUT:
        outline, mask, margin = Outline.MASK, sighting.mask, (MASK_MARGIN + spread) * shorter + slack
        inset = margin / (width + 2 * margin), margin / (height + 2 * margin)
        box = grown(box, margin, margin)
    else:
        margin = (BOX_MARGIN + spread) * shorter
        box = grown(box, margin, margin)
    return Cover(box, outline, sighting.label, spread > 0, sighting.subject, mask, inset)


def head_of(person: Sighting, box: Box, spread: float) -> Cover:
    """Where the head of a person in that box should be, from any side."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    size = min(max(HEAD_TO_HEIGHT * height, HEAD_TO_WIDTH * min(width, HEAD_TO_WIDTH * height)), height)
    across = 0.5
    if person.mask is not None and size > 0:
        rows, columns = person.mask.shape
        weights = person.mask[: max(round(0.7 * rows * size / height), 1)].sum(axis=0).tolist()
        if (total := sum(weights)) > 0:
            across = (sum(map(mul, weights, range(columns))) / total + 0.5) / columns
    centre, half = left + across * width, min(size, width) / 2
    margin = (HEAD_MARGIN + spread) * size + SLACK
    head = grown((centre - half, top, centre + half, top + size), margin, margin)
    return Cover(head, Outline.OVAL, HEAD, spread > 0, person.subject)
