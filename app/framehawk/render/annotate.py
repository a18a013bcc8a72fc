"""Draws the marks into a frame's own pixels, for pictures and video."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.render.marks import (
    INK,
    MASK_OPACITY,
    Mark,
    inward_of,
    marks_of,
    plates_of,
    shape_mark,
    tints_of,
)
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
    for shape in marks[len(boxes) :]:
        _draw_shape(image, shape, stroke)
    _draw_captions(image, marks, stroke)
    return image


def add_title(image: Image, title: str) -> None:
    """In the upper left corner."""
    _draw_captions(image, [shape_mark("cover", (0, 0, 1, 0, 1, 1), title)], 1)


def _draw_shape(image: Image, shape: Mark, stroke: int) -> None:
    corners = shape.points.round().astype(np.int32)
    is_line = shape.kind == "line"
    cv2.polylines(image, [corners], not is_line, shape.colour, stroke + 1, cv2.LINE_AA)
    if is_line:
        middle = shape.points.mean(axis=0)
        tail, tip = np.round([middle, middle + inward_of(shape.points) * ARROW * stroke]).astype(int).tolist()
        cv2.arrowedLine(image, tail, tip, shape.colour, stroke + 1, cv2.LINE_AA, tipLength=0.35)


def _draw_captions(image: Image, marks: list[Mark], stroke: int) -> None:
    scale, padding = 0.45 * stroke, 3 * stroke

    def size_of(text: str) -> Sequence[int]:
        return cv2.getTextSize(_drawable(text), FONT, scale, 1)[0]

    bounds, height = (0, 0, image.shape[1], image.shape[0]), size_of("X")[1] + 2 * padding
    for plate in plates_of(marks, bounds, lambda text: size_of(text)[0] + 2 * padding, height):
        left, top, right, bottom = plate.xyxy
        cv2.rectangle(image, (left, top), (right - 1, bottom - 1), plate.colour, cv2.FILLED)
        start = left + padding, bottom - padding - stroke
        cv2.putText(image, _drawable(plate.text), start, FONT, scale, INK, 1, cv2.LINE_AA)


def _drawable(text: str) -> str:
    """A label from a file's name may not be Unicode."""
    return text.encode(errors="replace").decode()
