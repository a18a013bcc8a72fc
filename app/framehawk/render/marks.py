"""What is drawn over a frame, as plain values. The window and the outputs each have a brush for them."""

import colorsys
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.project.shapes import title_of
from framehawk.record import Counts, LineCount, ZoneCount
from framehawk.wording import counted

Colour = tuple[int, int, int]  # blue, green, red
Area = tuple[int, int, int, int]  # left, top, right, bottom

PALETTE: tuple[Colour, ...] = (
    (80, 220, 60), (255, 170, 50), (60, 160, 255), (220, 110, 255), (230, 230, 60),
    (110, 110, 255), (60, 230, 240), (255, 150, 170), (170, 240, 150), (190, 180, 255),
)  # fmt: skip
SHAPE_COLOURS: dict[str, Colour] = {"line": (0, 215, 255), "zone": (255, 200, 0), "cover": (255, 255, 255)}
GOLDEN_TURN = 0.381966
INK: Colour = (20, 20, 20)
MASK_OPACITY = 0.45
MOST_CAPTIONS = 100  # more would hide the picture
SHAPE_CAPTION_ROWS = 8  # how far a shape's caption may move from its corners


class Mark(NamedTuple):
    kind: Literal["box", "line", "zone", "cover"]
    points: NDArray[Any]  # [corner, x or y], in the frame's pixels
    colour: Colour
    caption: str = ""
    brief: str = ""  # stands in where the caption finds no room


class Plate(NamedTuple):
    """A caption in its place."""

    xyxy: Area
    text: str
    colour: Colour


def marks_of(found: Detections | None, counts: Counts | None, captions: bool = True) -> list[Mark]:
    """From the bottom to the top."""
    marks = []
    if found:
        captions &= len(found) <= MOST_CAPTIONS
        marks += [
            Mark("box", corners, colour_of(found, row), *(_captions_of(found, row) if captions else ()))
            for row, corners in enumerate(found.corners)
        ]
    if counts:
        marks += [shape_mark("zone", zone.corners, zone_caption(zone), zone.name) for zone in counts.zones]
        marks += [shape_mark("line", line.xyxy, line_caption(line), line.name) for line in counts.lines]
    return marks


def shape_mark(kind: Any, outline: tuple[float, ...], caption: str = "", name: str = "") -> Mark:
    points = np.array(outline, np.float64).reshape(-1, 2)
    return Mark(kind, points, SHAPE_COLOURS[kind], caption, title_of(name))


def plates_of(
    marks: Iterable[Mark],
    bounds: Area,
    width_of: Callable[[str], int],
    height: int,
    taken: Iterable[Area] = (),
) -> list[Plate]:
    """Places the captions within `bounds`, so that none overlaps another or what is `taken`.

    Shapes choose first, and then the boxes from left to right, so that captions keep their places from frame
    to frame. A box whose captions find no room goes without.
    """
    rows: defaultdict[int, list[Area]] = defaultdict(list)  # what reaches into each strip of that height

    def take(area: Area) -> None:
        for row in range(area[1] // height, (area[3] - 1) // height + 1):
            rows[row].append(area)

    def place(mark: Mark, corners: list[list[int]]) -> Plate | None:
        for text in filter(None, (mark.caption, mark.brief)):
            width = width_of(text)
            for x, y in _places(mark.kind, corners, width, height):
                left = max(min(x, bounds[2] - width), bounds[0])
                top = max(min(y, bounds[3] - height), bounds[1])
                right, bottom = left + width, top + height
                for other in rows[top // height] + rows[top // height + 1]:
                    if other[0] < right and left < other[2] and other[1] < bottom and top < other[3]:
                        break
                else:
                    return Plate((left, top, right, bottom), text, mark.colour)
        return None

    for area in taken:
        take(area)
    outlined = [
        (mark, [[round(x), round(y)] for x, y in mark.points.tolist()]) for mark in marks if mark.caption
    ]
    plates = []
    for mark, corners in sorted(outlined, key=lambda each: (each[0].kind == "box", each[1])):
        if plate := place(mark, corners):
            take(plate.xyxy)
            plates.append(plate)
    return plates


def _places(kind: str, corners: list[list[int]], width: int, height: int) -> Iterator[tuple[int, int]]:
    """For a caption's top left corner, the best first."""
    top, left = min((y, x) for x, y in corners)
    if kind == "box":
        yield left, top - height
        yield max(corners)[0] - width, top - height
        yield left, top
        bottom, x = min((-y, x) for x, y in corners)
        yield x, -bottom
        return
    gap = height // 3  # leaves the corner free to be seen and dragged
    for shift in range(0, SHAPE_CAPTION_ROWS * height, height):
        for x, y in ([left, top], *corners):
            yield x, y - height - gap - shift
            yield x - width, y - height - gap - shift
            yield x, y + gap + shift


def inward_of(line: NDArray[Any]) -> NDArray[Any]:
    """The unit vector to the side that counts as in."""
    along_x, along_y = (line[1] - line[0]) / (math.dist(*line) or 1)
    return np.array([-along_y, along_x])


def line_caption(line: LineCount) -> str:
    return f"{title_of(line.name)}: in {line.inward}, out {line.outward}"


def zone_caption(zone: ZoneCount) -> str:
    visits = counted(zone.visits, "visit")
    return f"{title_of(zone.name)}: {zone.occupancy} inside, {visits}, mean {zone.mean_dwell:.1f} s"


def colour_of(found: Detections, row: int) -> Colour:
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


def _captions_of(found: Detections, row: int) -> tuple[str, str]:
    """In full, and only the id or else the class."""
    words = [found.class_names[found.class_id[row]]]
    if found.tracker_id is not None and found.tracker_id[row] >= 0:
        words.append(f"#{found.tracker_id[row]}")
    brief = words[-1]
    if not math.isnan(score := found.confidence[row]):
        words.append(f"{score:.{found.score_kind(row).digits}f}")
    return " ".join(words), brief
