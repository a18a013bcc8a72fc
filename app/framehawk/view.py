"""The geometry between a source frame and the turned, resized images that a detector sees."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.errors import UsageError
from framehawk.frame import Picture
from framehawk.project.specs import DetectorSpec, Passes
from framehawk.project.specs.base import PreprocessOptions
from framehawk.wording import counted

MAX_PIXELS = 2**29  # over all angles
NEARLY_SQUARE = 0.02  # no detector notices as little, and scaling to an even size often leaves it


@dataclass(frozen=True)
class View:
    """The source is turned about its centre onto a canvas, once per angle, and then resized.

    The canvas has square pixels. A source that has not is stretched along one axis.
    """

    source_wh: tuple[int, int]
    canvas_wh: tuple[int, int]
    output_wh: tuple[int, int]
    angles: tuple[float, ...] = (0.0,)  # degrees, counter-clockwise
    stretch_xy: tuple[float, float] = (1.0, 1.0)  # a source pixel's size on the canvas

    @classmethod
    def unchanged(cls, source_wh: tuple[int, int]) -> "View":
        return cls(source_wh, source_wh, source_wh)

    @classmethod
    def of(
        cls,
        source_wh: tuple[int, int],
        options: PreprocessOptions,
        spin: float = 0.0,
        pixel_aspect: Fraction | int = 1,
    ) -> "View":
        """`spin` turns the picture further without changing the canvas."""
        view = _still_view(source_wh, float(pixel_aspect), options.scale, options.rotate, options.angles)
        return replace(view, angles=tuple((angle + spin) % 360 for angle in view.angles)) if spin else view

    @property
    def is_turned(self) -> bool:
        return self.angles != (0.0,)

    @property
    def is_resized(self) -> bool:
        """Whether a resize follows the turn or, without a turn, takes the source to the output."""
        return self.output_wh != (self.canvas_wh if self.is_turned else self.source_wh)

    def canvas_to_source(self) -> NDArray[np.float64]:
        """[angle, 2, 3]: affine maps of coordinates that count pixel edges."""
        return _turns(self).copy()

    def output_to_source(self) -> NDArray[np.float64]:
        """[angle, 2, 3]: the same from the images that the detector sees."""
        scaled: NDArray[np.float64] = self.canvas_to_source() * [
            *np.divide(self.canvas_wh, self.output_wh),
            1,
        ]
        return scaled

    def to_source(self, found: Detections, angle_index: int = 0) -> Detections:
        """Move detections from one of the detector's images into the source frame."""
        if not self.is_turned and self.output_wh == self.source_wh:
            return found
        if not found:
            return found.changed(polygon=found.corners if self.is_turned else None)
        matrix = self.output_to_source()[angle_index]
        corners: NDArray[Any] = (found.corners @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
        xyxy = np.hstack([corners.min(axis=1), corners.max(axis=1)])
        xyxy = xyxy.clip(0, np.array(self.source_wh * 2, np.float32))
        return found.changed(xyxy=xyxy, polygon=corners if self.is_turned else None)


def spin_after(frames: int) -> float:
    """The angle that spinning has reached, in degrees."""
    return float(frames % 360)


def spin_of(passes: Passes, frames: int) -> float:
    """As `spin_after`, in a run whose passes stay the same."""
    return spin_after(frames) if any(each.search.spin for each in passes) else 0.0


def view_of(picture: Picture, passes: Passes, spec: DetectorSpec, spin: float) -> View:
    """How one of the passes sees it. When none of them spins any more, all keep the angle reached."""
    if spin and not spec.spin and any(each.search.spin for each in passes):
        spin = 0.0
    return View.of(picture.size_wh, spec, spin, picture.pixel_aspect)


@lru_cache(maxsize=360)
def _turns(view: View) -> NDArray[Any]:
    radians = np.radians(view.angles)
    cos, sin = np.cos(radians).round(15), np.sin(radians).round(15)  # exact at quarter turns
    turn = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1) / np.array(view.stretch_xy)[:, None]
    shift = (view.source_wh - turn @ view.canvas_wh) / 2
    return np.concatenate([turn, shift[..., None]], axis=2)


@lru_cache(maxsize=16)
def _still_view(
    source_wh: tuple[int, int],
    pixel_aspect: float,
    scale: float,
    rotate: float,
    sweep: tuple[float, float, float] | None,
) -> View:
    first, end, step = sweep or (0, 1, 1)
    count = math.ceil((end - first) / step - 1e-9)
    angles = tuple(float(rotate + first + index * step) % 360 for index in range(count))
    cos, sin = np.abs(np.cos(np.radians(angles))), np.abs(np.sin(np.radians(angles)))
    width, height = source_wh
    if abs(pixel_aspect - 1) > NEARLY_SQUARE:  # only ever enlarged, so that no detail is lost
        width, height = round(width * max(pixel_aspect, 1)), round(height / min(pixel_aspect, 1))
    extents = (width * cos + height * sin).max(), (width * sin + height * cos).max()
    canvas_width, canvas_height = (math.ceil(extent - 1e-6) for extent in extents)
    output_wh = max(round(canvas_width * scale), 1), max(round(canvas_height * scale), 1)
    pixels = count * max(canvas_width * canvas_height, output_wh[0] * output_wh[1])
    if pixels > MAX_PIXELS:
        raise UsageError(
            f"{counted(count, 'image')} of {output_wh[0]}x{output_wh[1]} per frame would exceed the limit of "
            f"{MAX_PIXELS // 10**6} million pixels; lower --scale or search fewer --angles."
        )
    stretch_xy = width / source_wh[0], height / source_wh[1]
    return View(source_wh, (canvas_width, canvas_height), output_wh, angles, stretch_xy)
