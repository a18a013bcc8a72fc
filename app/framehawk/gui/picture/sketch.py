"""A line, zone or cover region while the mouse draws it. Coordinates are source pixels."""

import math
from dataclasses import dataclass, field

from framehawk.project.shapes import Coordinates

Point = tuple[int, int]

HINTS = {
    "line": "Drag across the path to count. The arrow shows which way is in. Esc cancels.",
    "zone": "Click each corner, then the first again, or press Enter. Esc cancels.",
    "cover": "Drag over the region to hide. Esc cancels.",
}


@dataclass
class Sketch:
    """A line or cover takes one drag or two clicks; a zone takes a click for each corner."""

    kind: str  # the name of its setting
    corners: list[Point] = field(default_factory=list)
    pointer: Point = (0, 0)

    @property
    def is_polygon(self) -> bool:
        return len(self.corners) >= 3

    def press(self, point: Point) -> None:
        self.pointer = point
        if not self.corners:
            self.corners.append(point)

    def release(self, point: Point, near: float) -> bool:
        """Whether the shape is complete. Points that are `near` each other count as one."""
        self.pointer = point
        if not self.corners:
            return False
        is_new = math.dist(point, self.corners[-1]) > near
        if self.is_polygon and (not is_new or math.dist(point, self.corners[0]) <= near):
            return True
        if is_new:
            self.corners.append(point)
        return is_new and self.kind != "zone"

    def shape(self, with_pointer: bool = False) -> Coordinates:
        points = [*self.corners, self.pointer] if with_pointer else self.corners
        if self.kind == "cover":
            (x1, y1), (x2, y2) = points[0], points[-1]
            return min(x1, x2), min(y1, y2), abs(x2 - x1), abs(y2 - y1)
        return tuple(number for point in points for number in point)
