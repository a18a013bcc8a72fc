"""A decoded video frame, kept in the decoder's own planes."""

import threading
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from av import FFmpegError, VideoFormat, VideoFrame, VideoStream
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from framehawk.errors import SourceError
from framehawk.frame import ArrayPicture, Brightness, Picture, Yuv420, resized

FULL_FROM_LIMITED = ((np.arange(256) - 16) * 255 / 219).round().clip(0, 255).astype(np.uint8)
YUV420 = ("yuv420p", "yuvj420p")
BT601 = (0.299, 0.114)
RED_BLUE = {1: (0.2126, 0.0722), 4: (0.3, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}  # by AVColorSpace

_this_thread = threading.local()


class Orientation(NamedTuple):
    """What makes stored pixels upright, in this order."""

    transposed: bool = False
    mirrored: bool = False
    upside_down: bool = False

    @classmethod
    def of(cls, frame: VideoFrame) -> Self:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        (x_to_x, x_to_y, _), (y_to_x, y_to_y, _), _ = np.frombuffer(matrix, np.int32).reshape(3, 3).tolist()
        if abs(x_to_y) > abs(x_to_x):
            return cls(True, y_to_x < 0, x_to_y < 0)
        return cls(False, x_to_x < 0, y_to_y < 0)

    def upright(self, pixels: NDArray[Any]) -> NDArray[Any]:
        if self.transposed:
            pixels = cv2.transpose(pixels)
        if self.mirrored or self.upside_down:
            pixels = cv2.flip(pixels, -1 if self.mirrored and self.upside_down else int(self.mirrored))
        return pixels


class _Layout(NamedTuple):
    colour: bool  # red, green and blue, not luma
    luma_plane: bool  # the first plane is 8-bit luma alone
    grey: bool
    deep: bool


@cache
def _layout(name: str) -> _Layout:
    pixel_format = VideoFormat(name)
    components = pixel_format.components
    colour = pixel_format.is_rgb or pixel_format.has_palette or pixel_format.is_bayer
    alone = components[0].plane == 0 and all(other.plane != 0 for other in components[1:])
    bits = components[0].bits
    return _Layout(colour, not colour and alone and bits == 8, not colour and len(components) < 3, bits > 8)


class Presenter:
    """Makes the pictures of one stream's frames, as a player shows them."""

    def __init__(self, stream: VideoStream, first: VideoFrame) -> None:
        self._orientation = Orientation.of(first)
        aspect = Fraction(stream.sample_aspect_ratio or 1)
        self._pixel_aspect = 1 / aspect if self._orientation.transposed else aspect

    def picture(self, frame: VideoFrame) -> Picture:
        return DecodedPicture(frame, self._orientation, self._pixel_aspect)


class DecodedPicture(Picture):
    """Any thread may use it."""

    def __init__(self, frame: VideoFrame, orientation: Orientation, pixel_aspect: Fraction) -> None:
        self.pixel_aspect = pixel_aspect
        self._frame = frame
        self._orientation = orientation
        self._format = frame.format.name
        self._planes: dict[int, NDArray[np.uint8]] = {}
        self._converted: dict[str, NDArray[Any]] = {}
        self._converting = threading.Lock()  # PyAV changes a frame's tags while it converts it

    @property
    def size_wh(self) -> tuple[int, int]:
        size = self._frame.width, self._frame.height
        return size[::-1] if self._orientation.transposed else size

    def bgr(self) -> NDArray[np.uint8]:
        return self._as("bgr24")

    def brightness(self, deep: bool = False) -> Brightness:
        layout = _layout(self._format)
        if layout.luma_plane:
            return Brightness(self._plane(0), None if self._is_full_range() else FULL_FROM_LIMITED)
        deep = deep and layout.deep
        if layout.colour:
            return ArrayPicture(self._as("bgr48le" if deep else "bgr24")).brightness(deep)
        return Brightness(self._as("gray16le" if deep else "gray"))

    def yuv420(self) -> Yuv420 | None:
        if self._format not in YUV420:
            return None
        red_blue = RED_BLUE.get(self._frame.colorspace, BT601)
        return Yuv420(self._plane(0), self._plane(1), self._plane(2), self._is_full_range(), red_blue)

    def for_screen(self, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        """Nothing is kept, as a player holds on to many frames."""
        if self._format in YUV420 and size_wh[0] <= self.size_wh[0]:
            return self._shrunk(size_wh)
        with self._converting:
            pixels = _converted(self._frame, "bgr24")
        return ArrayPicture(self._orientation.upright(pixels)).for_screen(size_wh)

    def _shrunk(self, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        """Resizing the planes first leaves far fewer pixels to convert."""
        width, height = size_wh
        small = VideoFrame(width + width % 2, height + height % 2, self._format)  # odd sizes convert slowly
        small.colorspace, small.color_range = self._frame.colorspace, self._frame.color_range
        for index, plane in enumerate(small.planes):
            target = _rows(plane)[:height, :width] if index == 0 else _rows(plane)
            target[:] = resized(self._plane(index), (target.shape[1], target.shape[0]))
        return np.ascontiguousarray(_converted(small, "bgra")[:height, :width])

    def _is_full_range(self) -> bool:
        tagged = self._frame.color_range == ColorRange.JPEG
        return tagged or self._format.startswith("yuvj") or _layout(self._format).grey

    def _plane(self, index: int) -> NDArray[np.uint8]:
        if index not in self._planes:
            self._planes[index] = self._orientation.upright(_rows(self._frame.planes[index]))
        return self._planes[index]

    def _as(self, name: str) -> NDArray[Any]:
        with self._converting:
            if name not in self._converted:
                self._converted[name] = self._orientation.upright(_converted(self._frame, name))
            return self._converted[name]


def _rows(plane: Any) -> NDArray[np.uint8]:
    rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
    return rows if plane.line_size > 0 else rows[::-1]


def reformatter_to(format_name: str) -> VideoReformatter:
    """This thread's own, as one is costly to set up and unsafe to share."""
    reformatter: VideoReformatter = vars(_this_thread).setdefault(format_name, VideoReformatter())
    return reformatter


def _converted(frame: VideoFrame, name: str) -> NDArray[Any]:
    reformatter = reformatter_to(name)
    try:
        return reformatter.reformat(
            frame,
            format=name,
            interpolation=Interpolation.BICUBIC,  # OpenCV's choice
            dst_color_range=ColorRange.JPEG,
            threads=1,
        ).to_ndarray()
    except FFmpegError:
        raise SourceError("FFmpeg cannot convert this video's colour space; encode it as BT.709.") from None
