"""What is drawn over a frame, as plain values. The window and the outputs each have a brush for them."""

import colorsys
import math
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.masks import paste
from framehawk.project.shapes import title_of
from framehawk.record import Counts, LineCount, ZoneCount
from framehawk.wording import counted

Colour = tuple[int, int, int]  # blue, green, red

PALETTE: tuple[Colour, ...] = (
    (80, 220, 60), (255, 170, 50), (60, 160, 255), (220, 110, 255), (230, 230, 60),
    (110, 110, 255), (60, 230, 240), (255, 150, 170), (170, 240, 150), (190, 180, 255),
)  # fmt: skip
SHAPE_COLOURS: dict[str, Colour] = {"line": (0, 215, 255), "zone": (255, 200, 0), "cover": (255, 255, 255)}
GOLDEN_TURN = 0.381966
INK: Colour = (20, 20, 20)
MASK_OPACITY = 0.45
MOST_CAPTIONS = 100  # more would hide the picture


class Mark(NamedTuple):
    kind: Literal["box", "line", "zone", "cover"]
    points: NDArray[Any]  # [corner, x or y], in the frame's pixels
    colour: Colour
    caption: str = ""


def marks_of(found: Detections | None, counts: Counts | None, captions: bool = True) -> list[Mark]:
    """From the bottom to the top."""
    marks = []
    if found:
        captions &= len(found) <= MOST_CAPTIONS
        marks += [
            Mark("box", corners, _colour_of(found, row), _caption_of(found, row) if captions else "")
            for row, corners in enumerate(found.corners)
        ]
    if counts:
        marks += [shape_mark("zone", zone.corners, zone_caption(zone)) for zone in counts.zones]
        marks += [shape_mark("line", line.xyxy, line_caption(line)) for line in counts.lines]
    return marks


def shape_mark(kind: Any, outline: tuple[float, ...], caption: str = "") -> Mark:
    return Mark(kind, np.array(outline, np.float64).reshape(-1, 2), SHAPE_COLOURS[kind], caption)


def tints_of(
    found: Detections, size_wh: tuple[int, int]
) -> Iterator[tuple[int, int, NDArray[np.bool_], Colour]]:
    """Each mask as a patch of pixels, after its corner, and its colour."""
    for row in range(0 if found.box_masks is None else len(found)):
        left, top, mask = paste(found, row, size_wh)
        if mask.size:
            yield left, top, mask, _colour_of(found, row)


def inward_of(line: NDArray[Any]) -> NDArray[Any]:
    """The unit vector to the side that counts as in."""
    along_x, along_y = (line[1] - line[0]) / (math.dist(*line) or 1)
    return np.array([-along_y, along_x])


def line_caption(line: LineCount) -> str:
    return f"{title_of(line.name)}: in {line.inward}, out {line.outward}"


def zone_caption(zone: ZoneCount) -> str:
    visits = counted(zone.visits, "visit")
    return f"{title_of(zone.name)}: {zone.occupancy} inside, {visits}, mean {zone.mean_dwell:.1f} s"


def _colour_of(found: Detections, row: int) -> Colour:
    """By track if the object has one, else by class."""
    track = -1 if found.tracker_id is None else found.tracker_id[row]
    return PALETTE[track % len(PALETTE)] if track >= 0 else _class_colour(int(found.class_id[row]))


@cache
def _class_colour(number: int) -> Colour:
    """Beyond the palette, hues a golden angle apart, all light enough for dark captions."""
    if number < len(PALETTE):
        return PALETTE[number]
    red, green, blue = colorsys.hls_to_rgb(number * GOLDEN_TURN % 1, 0.62 + 0.08 * (number % 3), 1)
    return round(255 * blue), round(255 * green), round(255 * red)


def _caption_of(found: Detections, row: int) -> str:
    words = [found.class_names[found.class_id[row]]]
    if found.tracker_id is not None and found.tracker_id[row] >= 0:
        words.append(f"#{found.tracker_id[row]}")
    if not math.isnan(score := found.confidence[row]):
        words.append(f"{score:.{found.score_kind(row).digits}f}")
    return " ".join(words)
