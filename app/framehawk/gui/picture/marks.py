"""Paints the marks over the picture, at the screen's resolution so that they stay crisp."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from framehawk.gui.scene import Affine, moved, qcolour
from framehawk.gui.theme import faded, round_pen
from framehawk.playback.display import Display
from framehawk.project.shapes import SHAPE_KINDS, Coordinates, Layout, title_of
from framehawk.render.marks import INK, Area, Mark, inward_of, marks_of, plates_of, shape_mark

STROKE = 2
ARROW = 26
MOST_BOXES = 3000  # more are a solid patch anyway, and would make the window lag


def marks_for(display: Display, layout: Layout) -> list[Mark]:
    """Shapes that have not counted this frame yet, being new or dragged, show only their names."""
    result = display.result
    found = display.marked
    if found is not None and len(found) > MOST_BOXES:
        found = found[:: len(found) // MOST_BOXES + 1]
    counts = result.counts if result and display.project.layout == layout else None
    shapes = [
        mark_of(
            display,
            noun,
            shape.in_pixels(display.first_wh).coordinates,
            "" if noun == "cover" else title_of(shape.name),
        )
        for noun in (("cover",) if counts else ("cover", "zone", "line"))
        for shape in getattr(layout, noun)
    ]
    is_grouped = all(spec.filter or spec.is_network for spec in display.project.specs)
    return shapes + marks_of(found, counts, captions=is_grouped)


def mark_of(display: Display, kind: str, coordinates: Coordinates, caption: str = "") -> Mark:
    return shape_mark(kind, display.scaling.shape(SHAPE_KINDS[kind].outline(coordinates)), caption)


def paint_marks(
    painter: QPainter, marks: Sequence[Mark], to_widget: Affine, bounds: QRectF, taken: Sequence[QRectF] = ()
) -> None:
    """Captions stay out of the areas that are `taken`."""
    placed = []
    if boxes := [mark for mark in marks if mark.kind == "box"]:
        corners = moved(np.array([box.points for box in boxes]), to_widget)
        _paint_boxes(painter, boxes, corners)
        placed += [
            box._replace(points=its - STROKE / 2)
            for box, its in zip(boxes, corners, strict=True)
            if box.caption
        ]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for mark in marks:
        if mark.kind != "box":
            _paint_shape(painter, mark, outline := moved(mark.points, to_widget))
            placed.append(mark._replace(points=outline))
    in_view = [
        mark
        for mark in placed
        if bounds.intersects(QPolygonF(_points(mark.points)).boundingRect().adjusted(0, 0, 1, 1))
    ]
    metrics = painter.fontMetrics()
    painter.setPen(qcolour(INK))
    for (left, top, right, bottom), text, colour in plates_of(
        in_view,
        _xyxy(bounds),
        lambda text: metrics.horizontalAdvance(text) + 8,
        metrics.height() + 2,
        map(_xyxy, taken),
    ):
        painter.fillRect(plate := QRectF(left, top, right - left, bottom - top), qcolour(colour))
        painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


def _paint_boxes(painter: QPainter, boxes: list[Mark], corners: NDArray[np.float64]) -> None:
    """Those without a caption, in a crowd or ungrouped, get thin lines."""
    lows, highs = corners.min(axis=1).round(), corners.max(axis=1).round()
    upright = (np.abs(corners[:, 1] - corners[:, 0]).min(axis=1) < 0.5).tolist()
    areas = [QRectF(*xywh) for xywh in np.hstack([lows, highs - lows]).tolist()]
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for box, outline, area, is_upright in zip(boxes, corners, areas, upright, strict=True):
        pen = QPen(qcolour(box.colour), STROKE if box.caption else 1)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(pen)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not is_upright)
        if is_upright:
            painter.drawRect(area)
        else:
            painter.drawPolygon(_points(outline))


def _paint_shape(painter: QPainter, mark: Mark, outline: NDArray[np.float64]) -> None:
    kind, colour, points = mark.kind, qcolour(mark.colour), _points(outline)
    painter.setPen(QPen(colour, 1, Qt.PenStyle.DashLine) if kind == "cover" else round_pen(colour, STROKE))
    painter.setBrush(faded(colour, 36 if kind == "zone" else 0))
    painter.drawPolygon(points)
    if kind == "cover":
        return
    painter.setBrush(colour)
    for point in points:
        painter.drawEllipse(point, 2.5, 2.5)
    if kind == "line":
        inward, middle = QPointF(*inward_of(outline)), (points[0] + points[1]) / 2
        neck, along = middle + inward * (ARROW - 8), QPointF(inward.y(), -inward.x())
        painter.drawLine(middle, neck)
        painter.drawPolygon([middle + inward * ARROW, neck + along * 4, neck - along * 4])


def _points(rows: NDArray[np.float64]) -> Sequence[QPointF]:
    return [QPointF(x, y) for x, y in rows.tolist()]


def _xyxy(area: QRectF) -> Area:
    return round(area.left()), round(area.top()), round(area.right()), round(area.bottom())
