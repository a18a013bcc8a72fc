"""Turns a frame into the image on screen. This runs off the window's thread."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QImage

from framehawk.detections import Detections
from framehawk.frame import Picture, resized
from framehawk.playback.display import Display
from framehawk.render.marks import Colour

Affine = NDArray[np.float64]  # 2x3, for coordinates that count pixel edges

OPAQUE_BLACK = (0, 0, 0, 255)


class Viewport(NamedTuple):
    width: int  # device pixels
    height: int
    zoom: float = 1.0  # 1 fits the whole picture


@dataclass(frozen=True)
class Scene:
    """The picture as it is laid out: turned as the detector saw it, unless that was at several angles."""

    display: Display
    image: QImage  # stretches over `size_wh`, with the masks blended in
    size_wh: tuple[float, float]
    from_source: Affine
    viewport: Viewport  # that the image's resolution was chosen for
    is_original: bool  # without the covers


def render(display: Display, viewport: Viewport, is_original: bool = False) -> Scene:
    result, view = display.result, display.view if display.result else None
    seen = result.seen if result and not is_original else None
    picture = display.original if is_original else display.frame.picture
    is_turned = view is not None and view.is_turned and (seen is not None or len(view.angles) == 1)
    size_wh: tuple[float, float]
    if view and is_turned:
        size_wh = view.canvas_wh
        from_source = np.asarray(cv2.invertAffineTransform(view.canvas_to_source()[0]), np.float64)
    else:
        (width, height), aspect = picture.size_wh, float(picture.pixel_aspect)
        size_wh, from_source = (width * aspect, height), np.array([[aspect, 0, 0], [0, 1, 0]], np.float64)

    # Fitted, the window only copies the image. Zoomed in, the source's own pixels are enough.
    fit = min(viewport.width / size_wh[0], viewport.height / size_wh[1])
    density = fit if viewport.zoom == 1 else min(fit * viewport.zoom, 1.0)
    image_wh = max(round(size_wh[0] * density), 1), max(round(size_wh[1] * density), 1)
    to_image = from_source * np.divide(image_wh, size_wh)[:, None]
    if seen:
        small = resized(seen.pixels, image_wh, cv2.INTER_NEAREST_EXACT)
        pixels = cv2.cvtColor(small, cv2.COLOR_GRAY2BGRA if small.ndim == 2 else cv2.COLOR_BGR2BGRA)
    elif is_turned:
        pixels = _warped(picture, to_image, image_wh)
    else:
        pixels = picture.for_screen(image_wh)
    if (found := display.marked) and found.box_masks is not None:
        _blend_masks(pixels, found, to_image)
    image = QImage(pixels.data, *image_wh, QImage.Format.Format_RGB32)  # it keeps the array alive
    return Scene(display, image, size_wh, from_source, viewport, is_original)


def moved(points: NDArray[Any], matrix: Affine) -> NDArray[np.float64]:
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2], np.float64)


def qcolour(colour: Colour, opacity: float = 1.0) -> QColor:
    blue, green, red = colour
    return QColor(red, green, blue, round(255 * opacity))


def _warped(picture: Picture, to_image: Affine, image_wh: tuple[int, int]) -> NDArray[Any]:
    source_wh = picture.size_wh
    across, down = np.hypot(*to_image[:, :2]).clip(max=1).tolist()
    small_wh = max(round(source_wh[0] * across), 1), max(round(source_wh[1] * down), 1)
    matrix = to_image * [*np.divide(source_wh, small_wh), 1]
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from pixel centres
    return cv2.warpAffine(picture.for_screen(small_wh), matrix, image_wh, borderValue=OPAQUE_BLACK)


def _blend_masks(pixels: NDArray[Any], found: Detections, to_image: Affine) -> None:
    """Pasted at the image's own resolution, so their edges stay smooth when a small video is enlarged."""
    from framehawk.render.annotate import tint_masks  # loads Numba

    tint_masks(pixels[..., :3], found.changed(polygon=moved(found.corners, to_image).astype(np.float32)))
