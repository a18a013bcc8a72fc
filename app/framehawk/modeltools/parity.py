"""Checks an exported file against the torchvision module that it came from."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from framehawk.addresses import public_name
from framehawk.detections import Detections
from framehawk.detectors.neural.detector import create
from framehawk.devices.base import Device, image_size
from framehawk.errors import ModelError
from framehawk.masks import CUT
from framehawk.modeltools.agreement import Agreement, RunLengths, compare, run_lengths
from framehawk.modeltools.sampling import sample_images
from framehawk.project.specs import NetworkSpec

FRAMES = 8
CONFIDENCE = 0.5
LEAST_IOU = 0.95  # on average: one pixel moves the IoU of a tiny mask by more
MOST_UNMATCHED = 0.02  # a near tie in NMS may go either way


def check_parity(model: Any, exported: Path, video: Path | str) -> Agreement:
    """Run both in fp32 on the CPU. Raises `ModelError` if they disagree or find nothing to compare."""
    model = deepcopy(model).cpu().float().eval()
    heads = model.roi_heads
    heads.score_thresh = CONFIDENCE
    spec = NetworkSpec(
        model=str(exported.absolute()),
        precision="fp32",
        confidence=CONFIDENCE,
        max_detections=min(heads.detections_per_img, 1000),
    )
    detector = create(spec, Device())
    parts = []
    for image in sample_images(video, FRAMES):
        (found,) = detector.detect(image, spec).per_image
        masks = run_lengths(found, image_size(image))
        parts.append(compare(*torchvision_answer(model, image), found, masks, CONFIDENCE))
    agreement = Agreement.total(parts)
    common, unmatched = len(agreement.box_iou), agreement.missed + agreement.added
    if not common + unmatched:
        raise ModelError(
            f"The export cannot be checked, as the model finds nothing in {public_name(str(video))}. "
            "Use a video with its objects, and make sure of its anchors and input size."
        )
    if unmatched > MOST_UNMATCHED * common or (
        min(agreement.box_iou.mean(), agreement.mask_iou.mean()) < LEAST_IOU
    ):
        raise ModelError(f"The export does not agree with torchvision: {agreement}.")
    return agreement


def torchvision_answer(model: Any, image: NDArray[np.uint8]) -> tuple[Detections, RunLengths]:
    with torch.inference_mode():
        (answer,) = model([torch.from_numpy(image[0]) / 255])
    boxes, scores, labels, masks = (answer[key].numpy() for key in ("boxes", "scores", "labels", "masks"))
    found = Detections(boxes, scores, labels.astype(np.int32) - 1, ())
    return found, [coco_mask.encode(np.asfortranarray(mask[0] > CUT, np.uint8)) for mask in masks]
