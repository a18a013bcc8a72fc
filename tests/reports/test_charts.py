"""The charts, as Qt draws them."""

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from framehawk.analysis.reporting.cameras import cameras_of
from framehawk.analysis.reporting.observation import Observation
from framehawk.analysis.reporting.tally import tally
from framehawk.outputs.reports.charts import charts_of
from framehawk.outputs.reports.colours import CLASS_COLOURS
from framehawk.outputs.reports.tables import shapes_of
from framehawk.project.shapes import Layout
from framehawk.record import Event

pytestmark = pytest.mark.usefixtures("qapp")


def chart_of(spans, length, *seen):
    events = [Event("appearance", "", label, 1, time, time) for label, time in seen]
    counts = tally(cameras_of([Observation("a", Layout(), spans, events)])[0], length)
    [chart] = charts_of(counts, shapes_of(counts)[0], (600, 300))
    return chart


def test_bars_are_as_high_as_the_counts_and_no_video_is_grey():
    chart = chart_of([(0, 120), (180, 240)], 60, ("car", 1), ("car", 2), ("bus", 3), ("car", 200))
    image = QImage(600, 300, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        QSvgRenderer(chart.svg.encode()).render(painter)
    columns = np.array([[image.pixelColor(x, y).name() for y in range(250)] for x in (100, 240, 380, 520)])
    cars, buses = ((columns == colour).sum(axis=1) for colour in CLASS_COLOURS[:2])
    assert cars / cars[3] == pytest.approx([2, 0, 0, 1], abs=0.05)
    assert buses / cars[3] == pytest.approx([1, 0, 0, 0], abs=0.05)
    assert (columns[1:3, 40] == "#ffffff").tolist() == [True, False]


def test_many_intervals_and_classes_are_gathered():
    chart = chart_of([(0, 86400)], 10, *((f"<class {number}>", number) for number in range(20)))
    assert chart.title == "Objects per 15 minutes"
    assert "all others" in chart.svg
    assert "<class" not in chart.svg
