"""How closely two detectors agree on the same frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask
from scipy.optimize import linear_sum_assignment

from framehawk.detections import Detections
from framehawk.masks import encode_rle
from framehawk.wording import counted

SAME_OBJECT = 0.5  # box IoU
SCORE_MARGIN = 0.05  # a score this close to the cut may fall on either side of it

RunLengths = list[dict[str, Any]]


@dataclass(frozen=True)
class Agreement:
    frames: int
    missed: int  # objects that only the reference found
    added: int
    box_iou: NDArray[np.float64]  # of each object that both found
    mask_iou: NDArray[np.float64]

    def __str__(self) -> str:
        text = f"{len(self.box_iou)} objects in common, {self.missed} missed, {self.added} added"
        text += f" in {counted(self.frames, 'frame')}"
        for name, values in (("box", self.box_iou), ("mask", self.mask_iou)):
            text += f"; {name} IoU {values.mean():.3f} (least {values.min():.3f})" if len(values) else ""
        return text

    @classmethod
    def total(cls, parts: Sequence["Agreement"]) -> "Agreement":
        return cls(
            sum(part.frames for part in parts),
            sum(part.missed for part in parts),
            sum(part.added for part in parts),
            np.concatenate([part.box_iou for part in parts]),
            np.concatenate([part.mask_iou for part in parts]),
        )


def run_lengths(found: Detections, frame_wh: tuple[int, int]) -> RunLengths:
    """There are none for a model without masks."""
    return [encode_rle(found, index, frame_wh) for index in range(len(found)) if found.has_mask(index)]


def compare(
    reference: Detections, reference_masks: RunLengths, found: Detections, masks: RunLengths, cut: float
) -> Agreement:
    """One frame. Both were searched down to the confidence `cut`."""
    overlap = np.zeros((len(reference), len(found)))
    if overlap.size:
        overlap = coco_mask.iou(reference.xywh.astype(float), found.xywh.astype(float), [0] * len(found))
        overlap *= reference.class_id[:, None] == found.class_id
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    paired = overlap[rows, columns] >= SAME_OBJECT
    rows, columns = rows[paired], columns[paired]
    pairs = zip(rows, columns, strict=True) if masks else ()
    mask_iou = [_mask_iou(reference_masks[row], masks[each]) for row, each in pairs]
    missed, added = (
        int(np.count_nonzero(np.delete(each.confidence, matched) >= cut + SCORE_MARGIN))
        for each, matched in ((reference, rows), (found, columns))
    )
    return Agreement(1, missed, added, overlap[rows, columns], np.array(mask_iou))


def _mask_iou(first: dict[str, Any], second: dict[str, Any]) -> float:
    both_empty = not coco_mask.area([first, second]).any()
    return 1.0 if both_empty else float(coco_mask.iou([first], [second], [0])[0, 0])
