"""Draws results on a frame. The window takes its colours and captions from here too."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.masks import paste
from framehawk.result import Counts, LineCount, Result, ZoneCount
from framehawk.wording import counted

Colour = tuple[int, int, int]  # blue, green, red
Image = NDArray[np.uint8]

PALETTE: tuple[Colour, ...] = (
    (80, 220, 60), (255, 170, 50), (60, 160, 255), (220, 110, 255), (230, 230, 60),
    (110, 110, 255), (60, 230, 240), (255, 150, 170), (170, 240, 150), (190, 180, 255),
)  # fmt: skip
LINE_COLOUR: Colour = (0, 215, 255)
ZONE_COLOUR: Colour = (255, 200, 0)
INK: Colour = (20, 20, 20)
MASK_OPACITY = 0.45
MOST_CAPTIONS = 100  # more would hide the picture
FONT = cv2.FONT_HERSHEY_SIMPLEX
PIXELS_PER_STROKE = 540  # of the frame's shorter side


def colour_of(found: Detections, row: int) -> Colour:
    """By track if the object has one, else by class."""
    track = -1 if found.tracker_id is None else found.tracker_id[row]
    return PALETTE[(track if track >= 0 else found.class_id[row]) % len(PALETTE)]


def caption_of(found: Detections, row: int) -> str:
    words = [found.class_names[found.class_id[row]]]
    if found.tracker_id is not None and found.tracker_id[row] >= 0:
        words.append(f"#{found.tracker_id[row]}")
    if not math.isnan(score := found.confidence[row]):
        words.append(f"{score:.0f}" if found.score_kind == "neighbours" else f"{score:.2f}")
    return " ".join(words)


def line_caption(number: int, line: LineCount) -> str:
    return f"line {number}: in {line.inward}, out {line.outward}"


def zone_caption(number: int, zone: ZoneCount) -> str:
    visits = counted(zone.visits, "visit")
    return f"zone {number}: {zone.occupancy} inside, {visits}, mean {zone.mean_dwell:.1f} s"


def annotated(result: Result) -> Image:
    """A BGR copy of the frame with masks, boxes, captions, lines and zones."""
    image = result.frame.image.copy()
    found = result.detections
    stroke = max(round(min(image.shape[:2]) / PIXELS_PER_STROKE), 1)
    if found.box_masks is not None:
        for row in range(len(found)):
            _tint(image, found, row)
    for row, corners in enumerate(found.corners.round().astype(np.int32)):
        cv2.polylines(image, [corners], True, colour_of(found, row), stroke + 1)
    if len(found) <= MOST_CAPTIONS:
        for row, (left, top) in enumerate(found.xyxy[:, :2].tolist()):
            _label(image, caption_of(found, row), (left, top), colour_of(found, row), stroke)
    if result.counts:
        _draw_counts(image, result.counts, stroke)
    return image


def _tint(image: Image, found: Detections, row: int) -> None:
    left, top, mask = paste(found, row, (image.shape[1], image.shape[0]))
    if mask.size:
        region = image[top : top + mask.shape[0], left : left + mask.shape[1]]
        blend = np.column_stack(
            [np.eye(3) * (1 - MASK_OPACITY), np.multiply(colour_of(found, row), MASK_OPACITY)]
        )
        cv2.copyTo(cv2.transform(region, blend), mask.view(np.uint8), region)


def _draw_counts(image: Image, counts: Counts, stroke: int) -> None:
    for number, zone in enumerate(counts.zones, 1):
        corners = np.reshape(zone.corners, (-1, 2)).round().astype(np.int32)
        cv2.polylines(image, [corners], True, ZONE_COLOUR, stroke + 1, cv2.LINE_AA)
        _label(
            image, zone_caption(number, zone), corners[corners[:, 1].argmin()].tolist(), ZONE_COLOUR, stroke
        )
    for number, line in enumerate(counts.lines, 1):
        first, second = np.reshape(line.xyxy, (2, 2))
        middle, (along_x, along_y) = (first + second) / 2, (second - first) / math.dist(first, second)
        inward = middle + np.array([-along_y, along_x]) * 24 * stroke
        start, end, tail, tip = np.round([first, second, middle, inward]).astype(int).tolist()
        cv2.line(image, start, end, LINE_COLOUR, stroke + 1, cv2.LINE_AA)
        cv2.arrowedLine(image, tail, tip, LINE_COLOUR, stroke + 1, cv2.LINE_AA, tipLength=0.35)
        _label(image, line_caption(number, line), start, LINE_COLOUR, stroke)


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
