"""Draws the marks into a frame's own pixels, for pictures and video."""

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.render.marks import INK, MASK_OPACITY, Colour, Mark, inward_of, marks_of, tints_of
from framehawk.result import Result

Image = NDArray[np.uint8]

FONT = cv2.FONT_HERSHEY_SIMPLEX
PIXELS_PER_STROKE = 540  # of the frame's shorter side
ARROW = 24  # strokes


def annotated(result: Result) -> Image:
    """A BGR copy of the frame with masks, boxes, captions, lines and zones."""
    image = result.frame.image.copy()
    stroke = max(round(min(image.shape[:2]) / PIXELS_PER_STROKE), 1)
    for left, top, mask, colour in tints_of(result.detections, result.frame.picture.size_wh):
        region = image[top : top + mask.shape[0], left : left + mask.shape[1]]
        blend = np.column_stack([np.eye(3) * (1 - MASK_OPACITY), np.multiply(colour, MASK_OPACITY)])
        cv2.copyTo(cv2.transform(region, blend), mask.view(np.uint8), region)
    marks = marks_of(result.detections, result.counts)
    boxes = [mark for mark in marks if mark.kind == "box"]
    for box in boxes:
        cv2.polylines(image, [box.points.round().astype(np.int32)], True, box.colour, stroke + 1)
    for box in filter(lambda box: box.caption, boxes):
        _label(image, box.caption, box.points.min(axis=0).tolist(), box.colour, stroke)
    for shape in marks[len(boxes) :]:
        _draw_shape(image, shape, stroke)
    return image


def _draw_shape(image: Image, shape: Mark, stroke: int) -> None:
    corners = shape.points.round().astype(np.int32)
    is_line = shape.kind == "line"
    cv2.polylines(image, [corners], not is_line, shape.colour, stroke + 1, cv2.LINE_AA)
    if is_line:
        middle = shape.points.mean(axis=0)
        tail, tip = np.round([middle, middle + inward_of(shape.points) * ARROW * stroke]).astype(int).tolist()
        cv2.arrowedLine(image, tail, tip, shape.colour, stroke + 1, cv2.LINE_AA, tipLength=0.35)
    _label(
        image, shape.caption, corners[0 if is_line else corners[:, 1].argmin()].tolist(), shape.colour, stroke
    )


def _label(image: Image, text: str, corner: tuple[float, float], colour: Colour, stroke: int) -> None:
    """On a plate that stands on `corner`, moved into the picture if need be."""
    scale, padding = 0.45 * stroke, 3 * stroke
    text = text.encode(errors="replace").decode()  # a label from a file's name may not be Unicode
    (width, height), _ = cv2.getTextSize(text, FONT, scale, 1)
    width, height = width + 2 * padding, height + 2 * padding
    left = max(min(round(corner[0]), image.shape[1] - width), 0)
    bottom = max(min(round(corner[1]), image.shape[0]), height)
    cv2.rectangle(image, (left, bottom - height), (left + width, bottom), colour, cv2.FILLED)
    cv2.putText(image, text, (left + padding, bottom - padding - stroke), FONT, scale, INK, 1, cv2.LINE_AA)
