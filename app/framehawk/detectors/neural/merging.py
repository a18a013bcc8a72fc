"""Makes one detection for each object, of what was found in several windows of an image.

Two windows show the same object if their boxes agree inside the part of the image that both see. What one
window told apart stays apart, so a crowd is not fused.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections, area_of
from framehawk.detectors import Found
from framehawk.detectors.angles import class_groups
from framehawk.project.specs import NetworkSpec

SEAM_MARGIN = 0.02  # of a tile's side: a box that ends this near to a seam may go on beyond it
SAME_OBJECT = 0.5  # IoU inside what both windows see
SAME_SHAPE = 0.7  # the same, for a piece that was taken for another class
INSIDE = 0.7  # of a piece's area
OVERHANG = 0.1  # of an object's size: a tile that lacks no more still shows all of it
TRUSTED = 0.5  # of a score: a much weaker detection does not overrule it

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]


def merged(parts: Sequence[Detections], windows: Floats, spec: NetworkSpec) -> Detections:
    """The strongest first. Each part is in the pixels of its window, and the first is the whole image's."""
    window_id = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    if not window_id.any():
        return parts[0]
    found = Detections.concatenated([part for part in parts if part])
    seen = windows[window_id]
    found = found.changed(xyxy=found.xyxy + seen[:, [0, 1, 0, 1]])
    margin = SEAM_MARGIN * (windows[1, 2:] - windows[1, :2]).max()
    is_cut = ((np.abs(found.xyxy - seen) <= margin) & (seen != windows[0])).any(axis=1)
    groups = class_groups(found.class_names, spec)

    object_id = _object_ids(found.xyxy, groups[found.class_id], window_id, seen)
    objects, rows, is_pieced = _objects(found, object_id, is_cut, seen)
    kept = ~_is_redundant(objects, groups[objects.class_id], is_pieced & is_cut[rows], seen[rows])
    is_alone = (window_id[rows] == 0) & (np.bincount(object_id)[object_id[rows]] == 1)
    for index in np.flatnonzero(is_alone).tolist():
        kept[index] = not _is_group(index, objects, groups[objects.class_id], ~is_pieced, windows[1:])
    if objects.box_masks is not None:
        for index in np.flatnonzero(kept & is_pieced).tolist():
            pieces = found[object_id == object_id[rows[index]]]
            if len(pieces) > 1:
                objects.box_masks[index] = _joined_mask(pieces, objects.xyxy[index])
    return (
        objects[kept] if spec.nms_threshold is None else _suppressed(objects[kept], spec, spec.nms_threshold)
    )


def suppressed_across(found: Found, spec: NetworkSpec, most_overlap: float) -> Found:
    """`--suppress-across`, after an NMS that kept the classes apart."""
    if not spec.suppress_across:
        return found
    per_image = [_suppressed(each, spec, most_overlap) for each in found.per_image]
    return Found(per_image, capped=found.are_capped(spec.most_detections))


def _object_ids(xyxy: Floats, group: Rows, window_id: Rows, seen: Floats) -> Rows:
    """Joins the most alike first. An object has at most one detection from each window."""
    one, other = _overlapping(xyxy)
    may_join = (group[one] == group[other]) & (window_id[one] != window_id[other])
    one, other = one[may_join], other[may_join]
    shared = _intersection(seen[one], seen[other])
    agreement = _iou(_intersection(xyxy[one], shared), _intersection(xyxy[other], shared))
    # Any two large boxes agree in a small corner, so the whole boxes have a say in the order.
    order = np.argsort(-agreement - _iou(xyxy[one], xyxy[other]), kind="stable")
    order = order[agreement[order] >= SAME_OBJECT]
    object_id = list(range(len(xyxy)))
    members = [{window: row} for row, window in enumerate(window_id.tolist())]
    for first, second in zip(one[order].tolist(), other[order].tolist(), strict=True):
        into, joining = members[object_id[first]], members[object_id[second]]
        if into.keys().isdisjoint(joining):
            into |= joining
            for row in joining.values():
                object_id[row] = object_id[first]
    return np.unique(object_id, return_inverse=True)[1]


def _objects(
    found: Detections, object_id: Rows, is_cut: NDArray[np.bool_], seen: Floats
) -> tuple[Detections, Rows, NDArray[np.bool_]]:
    """The objects by score, the row that stands for each, and which of them no window saw whole."""
    scores = np.full(object_id.max() + 1, -np.inf, np.float32)
    np.maximum.at(scores, object_id, found.confidence)
    is_whole = ~is_cut & (found.confidence >= TRUSTED * scores[object_id])
    # A box may stop short of the seam, although another window shows that its object goes on.
    extents = _bounds(found.xyxy[is_whole], object_id[is_whole], len(scores))[object_id]
    allowed = OVERHANG * np.tile(extents[:, 2:] - extents[:, :2], 2)
    is_whole &= ((extents - seen) * (-1, -1, 1, 1) <= allowed).all(axis=1)
    # A tile saw more detail than the whole image, whose box may span two neighbours.
    ranked = np.lexsort((-found.confidence, area_of(seen), ~is_whole, object_id))
    best = ranked[np.unique(object_id[ranked], return_index=True)[1]]
    order = np.argsort(-scores, kind="stable")
    rows = best[order]
    unions = _bounds(found.xyxy, object_id, len(scores))[order]
    xyxy = np.where(is_whole[rows, None], found.xyxy[rows], unions)
    return found[rows].changed(xyxy=xyxy, confidence=scores[order]), rows, ~is_whole[rows]


def _is_redundant(
    objects: Detections, group: Rows, is_piece: NDArray[np.bool_], seen: Floats
) -> NDArray[np.bool_]:
    """Pieces of a larger object that had too little of its shape, or another class, to be joined to it."""
    xyxy, areas = objects.xyxy, area_of(objects.xyxy)
    one, other = _overlapping(xyxy)
    small, large = np.where(areas[one] <= areas[other], (one, other), (other, one))
    may_be = is_piece[small] & (objects.confidence[large] >= TRUSTED * objects.confidence[small])
    small, large = small[may_be], large[may_be]
    is_inside = area_of(_intersection(xyxy[small], xyxy[large])) >= INSIDE * areas[small]
    is_alike = _iou(xyxy[small], _intersection(xyxy[large], seen[small])) >= SAME_SHAPE
    redundant = np.zeros(len(xyxy), bool)
    redundant[small[is_inside & (is_alike | (group[small] == group[large]))]] = True
    return redundant


def _is_group(
    index: int, objects: Detections, group: Rows, is_whole: NDArray[np.bool_], tiles: Floats
) -> bool:
    """Whether a box that only the whole image gave spans stronger neighbours that a tile told apart."""
    box = objects.xyxy[[index]]
    if not (_intersection(box, tiles) == box).all(axis=1).any():
        return False
    others = objects.xyxy[:index][(group[:index] == group[index]) & is_whole[:index]]
    return bool((area_of(_intersection(others, box)) >= INSIDE * area_of(others)).sum() > 1)


def _suppressed(objects: Detections, spec: NetworkSpec, most_overlap: float) -> Detections:
    """NMS, of objects that are in order of score."""
    group, kept = class_groups(objects.class_names, spec)[objects.class_id], np.ones(len(objects), bool)
    pairs = np.sort(np.column_stack(_overlapping(objects.xyxy)))
    strong, weak = pairs.T
    clash = (group[strong] == group[weak]) & (_iou(objects.xyxy[strong], objects.xyxy[weak]) > most_overlap)
    for stronger, weaker in sorted(pairs[clash].tolist()):
        kept[weaker] &= not kept[stronger]
    return objects[kept]


def _joined_mask(pieces: Detections, xyxy: Floats) -> NDArray[Any]:
    """The pieces' masks, stretched over one box."""
    assert pieces.box_masks is not None
    mask_wh = pieces.box_masks.shape[:0:-1]
    size = xyxy[2:] - xyxy[:2]
    layers = []
    for mask, xywh in zip(pieces.box_masks, pieces.xywh, strict=True):
        zoom = xywh[2:] / size
        shift = (xywh[:2] - xyxy[:2]) / size * mask_wh + (zoom - 1) / 2  # between the centres of cells
        layers.append(cv2.warpAffine(mask, np.column_stack([np.diag(zoom), shift]), mask_wh))
    return np.asarray(np.max(layers, axis=0))


def _overlapping(xyxy: Floats) -> tuple[Rows, Rows]:
    """Each pair of boxes that overlap. A sweep from left to right spares comparing all with all."""
    order = np.argsort(xyxy[:, 0], kind="stable")
    nexts = np.arange(1, len(order) + 1)
    counts = (np.searchsorted(xyxy[order, 0], xyxy[order, 2]) - nexts).clip(0)
    one = np.repeat(order, counts)
    other = order[np.arange(len(one)) + np.repeat(nexts + counts - counts.cumsum(), counts)]
    overlap = (xyxy[one, 1] < xyxy[other, 3]) & (xyxy[other, 1] < xyxy[one, 3])
    return one[overlap], other[overlap]


def _bounds(xyxy: Floats, object_id: Rows, count: int) -> Floats:
    signs = np.array([-1, -1, 1, 1], np.float32)
    outmost = np.full((count, 4), -np.inf, np.float32)
    np.maximum.at(outmost, object_id, xyxy * signs)
    return np.asarray(outmost * signs)


def _intersection(one: Floats, other: Floats) -> Floats:
    return np.hstack([np.maximum(one[:, :2], other[:, :2]), np.minimum(one[:, 2:], other[:, 2:])])


def _iou(one: Floats, other: Floats) -> Floats:
    shared = area_of(_intersection(one, other))
    return np.asarray(shared / np.maximum(area_of(one) + area_of(other) - shared, 1e-6))
