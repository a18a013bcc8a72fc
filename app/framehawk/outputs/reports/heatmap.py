"""`--heatmap`: where objects spent their time, over a frame."""

from math import ceil, sqrt

import cv2
import numpy as np

from framehawk.analysis.reporting.cameras import Camera
from framehawk.analysis.reporting.heat import total_heat
from framehawk.analysis.reporting.observation import Observation
from framehawk.outputs.reports.base import Report, ReportWriter
from framehawk.outputs.reports.words import camera_title
from framehawk.render.annotate import Image, add_title
from framehawk.render.heat import add_legend, heat_map

TILE_WIDTH = 960  # of each of several cameras
WIDEST = 7680  # all of them together


def pictured(camera: Camera) -> Observation:
    """The recording whose frame stands for all. A JPEG of daylight is larger than one of the night."""
    return max((each.observation for each in camera.recordings), key=lambda each: len(each.picture))


def frame_of(camera: Camera) -> Image | None:
    jpeg = pictured(camera).picture
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)) if jpeg else None


def heat_map_of(camera: Camera, size_wh: tuple[int, int]) -> Image:
    image = heat_map(
        total_heat(each.observation.heat for each in camera.recordings), frame_of(camera), size_wh
    )
    add_legend(image)
    return image


class HeatMapWriter(ReportWriter):
    """One camera's has the size of its frames. Several stand side by side."""

    def _content(self, report: Report) -> bytes:
        cameras = [tally.camera for tally in report.tallies]
        if not all(pictured(camera).picture for camera in cameras):
            self.warnings.append(f"{self.path} has a plain background, as the video is not there.")
        image = _tiled(cameras) if len(cameras) > 1 else heat_map_of(cameras[0], pictured(cameras[0]).size_wh)
        return cv2.imencode(self.path.suffix.lower(), image)[1].tobytes()


def _tiled(cameras: list[Camera]) -> Image:
    columns = ceil(sqrt(len(cameras)))
    width = min(TILE_WIDTH, WIDEST // columns)
    sizes = [pictured(camera).size_wh for camera in cameras]
    heights = [max(round(width * its_height / its_width), 1) for its_width, its_height in sizes]
    sheet = np.zeros((ceil(len(cameras) / columns) * max(heights), columns * width, 3), np.uint8)
    for place, (camera, height) in enumerate(zip(cameras, heights, strict=True)):
        tile = heat_map_of(camera, (width, height))
        add_title(tile, camera_title(camera))
        top, left = place // columns * max(heights), place % columns * width
        sheet[top : top + height, left : left + width] = tile
    return sheet
