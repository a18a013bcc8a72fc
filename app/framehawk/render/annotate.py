"""Draws the marks into a frame's own pixels, for pictures and video."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.masks import runs_in_frame
from framehawk.render import brush
from framehawk.render.marks import (
    INK,
    MASK_OPACITY,
    Colour,
    Mark,
    colour_of,
    inward_of,
    marks_of,
    plates_of,
    shape_mark,
)
from framehawk.result import Result

Image = NDArray[np.uint8]

FONT = cv2.FONT_HERSHEY_SIMPLEX
PIXELS_PER_STROKE = 540  # of the frame's shorter side
FONT_SCALE, PADDING, ARROW = 0.45, 3, 24  # for each pixel of the stroke
# From blue, green, red and 1 to BT.709 with limited range.
TO_YUV = np.array(
    [[0.0620, 0.6142, 0.1826, 16.5], [0.4392, -0.3386, -0.1006, 128.5], [-0.0403, -0.3989, 0.4392, 128.5]]
)


def annotated(result: Result) -> Image:
    """A BGR copy of the frame with masks, boxes, captions, lines and zones."""
    image = result.frame.image.copy()
    _Canvas([image]).draw(result)
    return image


def annotate_planes(planes: Sequence[Image], result: Result) -> None:
    """The same, into the frame's Y, U and V in BT.709 with limited range."""
    _Canvas(planes).draw(result)


def tint_masks(image: Image, found: Detections) -> None:
    """The masks alone, into a BGR image."""
    _Canvas([image]).draw_masks(
        found, np.array([colour_of(found, row) for row in range(len(found))], np.int32)
    )


def add_title(image: Image, title: str) -> None:
    """In the upper left corner."""
    _Canvas([image], stroke=1).draw_captions([shape_mark("cover", (0, 0, 1, 0, 1, 1), title)])


class _Canvas:
    """One BGR image, or the three planes of YUV 4:2:0."""

    def __init__(self, images: Sequence[Image], stroke: int | None = None) -> None:
        self._images, self._is_yuv = images, len(images) == 3
        self._planes = tuple(images if self._is_yuv else images[0].transpose(2, 0, 1))
        self._size_wh = images[0].shape[1], images[0].shape[0]
        self._stroke = stroke or max(round(min(self._size_wh) / PIXELS_PER_STROKE), 1)

    def draw(self, result: Result) -> None:
        found = result.detections
        marks = marks_of(found, result.counts)
        colours = self._colours([mark.colour for mark in marks])
        self.draw_masks(found, colours)
        edges = []
        for number, mark in enumerate(marks):
            if number < len(found) and found.polygon_of(number) is None:
                edges += [(number, *edge) for edge in self._edges_of(mark)]
            else:
                self._draw_outline(mark, colours[number].tolist())
        self._blend(edges, colours)
        self.draw_captions(marks)

    def draw_masks(self, found: Detections, colours: NDArray[np.int32]) -> None:
        if found and found.box_masks is not None:
            self._blend(runs_in_frame(found, self._size_wh), colours, MASK_OPACITY)

    def draw_captions(self, marks: list[Mark]) -> None:
        stroke = self._stroke
        height = len(_lettering("X", stroke))
        plates = plates_of(
            marks, (0, 0, *self._size_wh), lambda text: _lettering(text, stroke).shape[1], height
        )
        if plates:
            areas = np.array([(number, *plate.xyxy) for number, plate in enumerate(plates)], np.int32)
            self._blend(areas, self._colours([plate.colour for plate in plates]))
            coverage = np.hstack([_lettering(plate.text, stroke) for plate in plates])
            brush.letter(self._planes, int(self._is_yuv), areas, coverage, self._colours([INK])[0])

    def _colours(self, colours: list[Colour]) -> NDArray[np.int32]:
        values = np.array(colours, np.int32).reshape(-1, 3)
        return (values @ TO_YUV[:, :3].T + TO_YUV[:, 3]).astype(np.int32) if self._is_yuv else values

    def _blend(self, areas: Any, colours: NDArray[np.int32], opacity: float = 1) -> None:
        if len(areas):
            areas = np.asarray(areas, np.int32)
            brush.blend(self._planes, int(self._is_yuv), areas, colours, round(opacity * brush.OPAQUE))

    def _edges_of(self, box: Mark) -> list[tuple[int, ...]]:
        (left, top), _, (right, bottom), _ = ([round(x), round(y)] for x, y in box.points.tolist())
        before = (self._stroke + 1) // 2
        after = before + 1
        return [
            *((left - before, y - before, right + after, y + after) for y in (top, bottom)),
            *((x - before, top, x + after, bottom) for x in (left, right)),
        ]

    def _draw_outline(self, mark: Mark, colour: list[int]) -> None:
        is_line = mark.kind == "line"
        for number, image in enumerate(self._images):
            scale = 2 if number else 1
            paint = colour[number : number + 1] if self._is_yuv else colour
            points, thickness = mark.points / scale, (self._stroke + scale) // scale
            cv2.polylines(
                image, [points.round().astype(np.int32)], not is_line, paint, thickness, cv2.LINE_AA
            )
            if is_line:
                middle, arrow = points.mean(axis=0), inward_of(points) * ARROW * self._stroke / scale
                tail, tip = np.round([middle, middle + arrow]).astype(int).tolist()
                cv2.arrowedLine(image, tail, tip, paint, thickness, cv2.LINE_AA, tipLength=0.35)


@lru_cache(maxsize=1024)
def _lettering(text: str, stroke: int) -> Image:
    """The share of ink in each pixel of a caption's plate."""
    text = text.encode(errors="replace").decode()  # a label from a file's name may not be Unicode
    scale, padding = FONT_SCALE * stroke, PADDING * stroke
    width, height = (cv2.getTextSize(each, FONT, scale, 1)[0][axis] for axis, each in enumerate((text, "X")))
    plate = np.zeros((height + 2 * padding, width + 2 * padding), np.uint8)
    cv2.putText(plate, text, (padding, height + padding - stroke), FONT, scale, (255,), 1, cv2.LINE_AA)
    return plate
