"""`-o FILE.html`: one page that holds its own charts and pictures."""

from base64 import b64encode
from importlib.resources import files
from typing import Any

import cv2
import jinja2
import numpy as np

from framehawk.analysis.reporting.cameras import Camera
from framehawk.outputs.reports import tables, words
from framehawk.outputs.reports.base import Report, ReportWriter
from framehawk.outputs.reports.charts import charts_of
from framehawk.outputs.reports.heatmap import frame_of, heat_map_of, pictured
from framehawk.project.shapes import title_of
from framehawk.render.marks import inward_of, shape_mark

CHART_WH = (920, 250)
PICTURE_WIDTH = 900  # of a heat map, and the units in which shapes are drawn
ARROW = 44
MOST_EVENTS = 1000
OPEN_ROWS = 100  # a longer table is folded


class PageWriter(ReportWriter):
    def _content(self, report: Report) -> bytes:
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
        page = template.render(
            report=report,
            words=words,
            tables=tables,
            scene_of=_scene,
            charts_of=lambda tally, shape: charts_of(tally, shape, CHART_WH),
            most_events=MOST_EVENTS,
            open_rows=OPEN_ROWS,
        )
        return page.encode(errors="backslashreplace")


def _scene(camera: Camera) -> dict[str, Any]:
    frame, shown = frame_of(camera), pictured(camera)
    width, height = shown.size_wh if frame is None else (frame.shape[1], frame.shape[0])
    size_wh = PICTURE_WIDTH, max(round(PICTURE_WIDTH * height / width), 1)
    shapes = []
    for kind, own in ("zone", shown.shapes.zone), ("line", shown.shapes.line):
        for shape in own:
            mark = shape_mark(kind, shape.coordinates)
            points = mark.points * size_wh / 100
            middle = np.clip(points, 0, size_wh).mean(axis=0)
            inward = inward_of(points) if kind == "line" else np.zeros(2)
            shapes.append(
                {
                    "kind": kind,
                    "title": title_of(shape.name),
                    "colour": "#" + bytes(mark.colour[::-1]).hex(),
                    "points": points.round(1).ravel().tolist(),
                    "arrow": np.round([middle, middle + ARROW * inward], 1).ravel().tolist(),
                    "caption_at": np.clip(middle - 24 * inward, 24, np.subtract(size_wh, 24))
                    .round()
                    .tolist(),
                }
            )
    heat = cv2.imencode(".jpg", heat_map_of(camera, size_wh), [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return {
        "size_wh": size_wh,
        "shapes": shapes,
        "frame": b64encode(shown.picture).decode(),
        "heat": b64encode(heat.tobytes()).decode(),
    }
