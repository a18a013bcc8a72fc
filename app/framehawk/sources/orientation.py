"""The quarter turns and mirrorings that tags ask for."""

from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import SideDataContainer
from numpy.typing import NDArray


class Orientation(NamedTuple):
    """What makes stored pixels upright, in this order."""

    transposed: bool = False
    mirrored: bool = False
    upside_down: bool = False

    @classmethod
    def of(cls, frame: VideoFrame) -> Self:
        # `frame.side_data` would leave the frame in a reference cycle.
        matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
        if matrix is None:
            return cls()
        (x_to_x, x_to_y, _), (y_to_x, y_to_y, _), _ = np.frombuffer(matrix, np.int32).reshape(3, 3).tolist()  # type: ignore[call-overload, unused-ignore]
        if abs(x_to_y) > abs(x_to_x):
            return cls(True, y_to_x < 0, x_to_y < 0)
        return cls(False, x_to_x < 0, y_to_y < 0)

    @classmethod
    def of_exif(cls, value: object) -> Self:
        return cls(value in (5, 6, 7, 8), value in (2, 3, 6, 7), value in (3, 4, 7, 8))

    def viewed(self, plane: NDArray[Any]) -> NDArray[Any]:
        """As `upright`, without a copy."""
        plane = plane.T if self.transposed else plane
        return plane[:: -1 if self.upside_down else 1, :: -1 if self.mirrored else 1]

    def upright(self, pixels: NDArray[Any]) -> NDArray[Any]:
        if self.transposed:
            pixels = cv2.transpose(pixels)
        if self.mirrored or self.upside_down:
            pixels = cv2.flip(pixels, -1 if self.mirrored and self.upside_down else int(self.mirrored))
        return pixels
