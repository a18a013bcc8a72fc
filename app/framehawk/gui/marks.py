"""Paints boxes, lines and zones over the picture, at the screen's resolution so that they stay crisp."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from framehawk.analytics.scaling import Scaling
from framehawk.detections import Detections
from framehawk.gui.scene import Affine, moved, qcolour
from framehawk.gui.theme import faded, round_pen
from framehawk.outputs import drawing
from framehawk.result import Counts
from framehawk.settings import Settings
from framehawk.settings.analytics import Coordinates

SHAPE_COLOURS = {
    "line": qcolour(drawing.LINE_COLOUR),
    "zone": qcolour(drawing.ZONE_COLOUR),
    "cover": QColor("white"),
}
STROKE = 2
ARROW = 26
MOST_BOXES = 3000  # more are a solid patch anyway, and would make the window lag


def paint_detections(
    painter: QPainter, found: Detections, to_widget: Affine, bounds: QRectF, grouped: bool
) -> None:
    """Ungrouped hits of a sliding window, or a crowd, get thin lines and no captions."""
    corners = moved(found.corners[:: len(found) // MOST_BOXES + 1], to_widget)
    rows = range(0, len(found), len(found) // MOST_BOXES + 1)
    crowded = len(found) > drawing.MOST_CAPTIONS or not (grouped or found.score_kind == "probability")
    lows, highs = corners.min(axis=1), corners.max(axis=1)
    upright = (np.abs(corners[:, 1] - corners[:, 0]).min(axis=1) < 0.5).tolist()
    boxes = np.hstack([lows.round(), highs.round() - lows.round()]).tolist()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for place, row in enumerate(rows):
        pen = QPen(qcolour(drawing.colour_of(found, row)), 1 if crowded else STROKE)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        painter.setPen(pen)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, not upright[place])
        if upright[place]:
            painter.drawRect(QRectF(*boxes[place]))
        else:
            painter.drawPolygon(_points(corners[place]))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for row in () if crowded else rows:
        left, top = boxes[row][:2] if upright[row] else corners[row, corners[row, :, 1].argmin()].round()
        if bounds.intersects(QRectF(*boxes[row])):
            colour = qcolour(drawing.colour_of(found, row))
            _caption(painter, drawing.caption_of(found, row), QPointF(left - STROKE / 2, top), colour, bounds)


def paint_shapes(
    painter: QPainter,
    settings: Settings,
    counts: Counts | None,
    scaling: Scaling,
    to_widget: Affine,
    bounds: QRectF,
) -> None:
    """The settings say where they are, so that a new one shows before it has counted anything."""
    zones = {zone.corners: zone for zone in counts.zones} if counts else {}
    lines = {line.xyxy: line for line in counts.lines} if counts else {}
    for cover in settings.cover:
        paint_outline(painter, "cover", moved(outline_of("cover", cover), to_widget))
    for number, zone in enumerate(settings.zone, 1):
        points = moved(outline_of("zone", zone), to_widget)
        paint_outline(painter, "zone", points)
        zone_count = zones.get(scaling.shape(zone))
        text = drawing.zone_caption(number, zone_count) if zone_count else f"zone {number}"
        _caption(painter, text, QPointF(*points[points[:, 1].argmin()]), SHAPE_COLOURS["zone"], bounds)
    for number, line in enumerate(settings.line, 1):
        points = moved(outline_of("line", line), to_widget)
        paint_outline(painter, "line", points)
        line_count = lines.get(scaling.shape(line))
        text = drawing.line_caption(number, line_count) if line_count else f"line {number}"
        corner = QPointF(*points[points[:, 1].argmin()]) - QPointF(0, 5)
        _caption(painter, text, corner, SHAPE_COLOURS["line"], bounds)


def outline_of(kind: str, shape: Coordinates) -> NDArray[np.float64]:
    if kind == "cover":
        x, y, width, height = shape
        shape = x, y, x + width, y, x + width, y + height, x, y + height
    return np.array(shape, np.float64).reshape(-1, 2)


def paint_outline(painter: QPainter, kind: str, outline: NDArray[np.float64]) -> None:
    colour, points = SHAPE_COLOURS[kind], _points(outline)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, 1, Qt.PenStyle.DashLine) if kind == "cover" else round_pen(colour, STROKE))
    painter.setBrush(faded(colour, 36 if kind == "zone" else 0))
    painter.drawPolygon(points)
    if kind == "cover":
        return
    painter.setBrush(colour)
    for point in points:
        painter.drawEllipse(point, 2.5, 2.5)
    if kind == "line" and (length := math.dist(*outline)):
        along = (points[1] - points[0]) / length
        inward, middle = QPointF(-along.y(), along.x()), (points[0] + points[1]) / 2
        neck = middle + inward * (ARROW - 8)
        painter.drawLine(middle, neck)
        painter.drawPolygon([middle + inward * ARROW, neck + along * 4, neck - along * 4])


def _points(rows: NDArray[np.float64]) -> Sequence[QPointF]:
    return [QPointF(x, y) for x, y in rows.tolist()]


def _caption(painter: QPainter, text: str, corner: QPointF, colour: QColor, bounds: QRectF) -> None:
    """On a plate that stands on `corner`, moved into the picture if need be."""
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(text) + 8, metrics.height() + 2
    left = max(min(corner.x(), bounds.right() - width), bounds.left())
    bottom = max(min(corner.y(), bounds.bottom()), bounds.top() + height)
    plate = QRectF(round(left), round(bottom) - height, width, height)
    painter.fillRect(plate, colour)
    painter.setPen(qcolour(drawing.INK))
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
