"""A decoded video frame as a player shows it. Ordinary video stays in the decoder's own planes."""

import threading
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from av import FFmpegError, VideoCodecContext, VideoFormat, VideoFrame, VideoStream
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from framehawk.errors import SourceError
from framehawk.frame import FULL_FROM_LIMITED, ArrayPicture, Brightness, Picture, Yuv420, resized
from framehawk.sources.colour import BT709, BT2020, UNSPECIFIED, Colours, over_black
from framehawk.sources.orientation import Orientation

YUV420 = ("yuv420p", "yuvj420p")
BT601 = (0.299, 0.114)
RED_BLUE = {1: (0.2126, 0.0722), 4: (0.3, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}  # by AVColorSpace
AS_OPENCV = Interpolation.BICUBIC
EXACTLY = Interpolation.BICUBIC | Interpolation.ACCURATE_RND  # tone mapping magnifies an error of one level
HD_WIDTH, SD_HEIGHT = 1280, 576
MOST_STRETCH = 8  # a pixel shape beyond it is a broken tag
# Other containers state a pixel shape of their own, which overrules the bitstream's.
SHAPE_IN_BITSTREAM = frozenset(
    {"mpegts", "mpeg", "mpegvideo", "m4v", "h264", "hevc", "flv", "dv", "hls", "rtsp", "rtp", "sdp"}
)
PADDING_CODECS = ("rawvideo", "huffyuv", "ffvhuff")  # screen recorders leave their fourth byte at 0
LIBVPX = {"vp8": "libvpx", "vp9": "libvpx-vp9"}

_this_thread = threading.local()
_colours = cache(Colours.of)


class _Layout(NamedTuple):
    colour: bool  # red, green and blue, not luma
    luma_plane: bool  # the first plane is 8-bit luma alone
    grey: bool
    deep: bool
    alpha: bool


@cache
def _layout(name: str) -> _Layout:
    pixel_format = VideoFormat(name)
    components = pixel_format.components
    colour = pixel_format.is_rgb or pixel_format.has_palette or pixel_format.is_bayer
    alone = components[0].plane == 0 and all(other.plane != 0 for other in components[1:])
    bits = components[0].bits
    alpha = pixel_format.has_palette or any(each.is_alpha for each in components)
    return _Layout(
        colour, not colour and alone and bits == 8, not colour and len(components) < 3, bits > 8, alpha
    )


class Presenter:
    """Makes the pictures of one stream's frames, as a player shows them.

    It serves one run of decoding, from `first` on; after a seek, make a new one.
    """

    def __init__(self, stream: VideoStream, first: VideoFrame) -> None:
        kind, decoder = stream.container.format.name, stream.codec_context
        self._decoder = decoder if kind in SHAPE_IN_BITSTREAM else None
        self._may_be_padded = kind == "avi" and decoder.name in PADDING_CODECS
        self._stated_aspect = stream.sample_aspect_ratio
        self._rotation, self._orientation = first.rotation, Orientation.of(first)
        self._follow_changes(first)

    def picture(self, frame: VideoFrame) -> "DecodedPicture":
        if frame.key_frame:
            self._follow_changes(frame)
        return DecodedPicture(frame, self._orientation, self._pixel_aspect, self._may_be_padded)

    def _follow_changes(self, frame: VideoFrame) -> None:
        """Joined recordings and broadcasts change shape midway."""
        if frame.rotation != self._rotation:
            self._rotation, self._orientation = frame.rotation, Orientation.of(frame)
        stated = self._decoder.sample_aspect_ratio if self._decoder else self._stated_aspect
        self._pixel_aspect = upright_aspect(stated or self._stated_aspect, self._orientation)  # type: ignore[arg-type, unused-ignore]


def upright_aspect(stated: Fraction | None, orientation: Orientation) -> Fraction:
    if not stated or stated == 1 or not 1 / MOST_STRETCH <= stated <= MOST_STRETCH:
        return Picture.pixel_aspect
    return 1 / Fraction(stated) if orientation.transposed else Fraction(stated)


def decoder_of(stream: VideoStream) -> VideoCodecContext:
    """The stream's own or, as only libvpx decodes a WebM's transparency, a new one of that library."""
    decoder = stream.codec_context
    if decoder.name in LIBVPX and any(
        (key.lower(), value) == ("alpha_mode", "1") for key, value in stream.metadata.items()
    ):
        return cast(VideoCodecContext, VideoCodecContext.create(LIBVPX[decoder.name], "r"))
    return decoder


class DecodedPicture(Picture):
    """Any thread may use it."""

    def __init__(
        self, frame: VideoFrame, orientation: Orientation, pixel_aspect: Fraction, may_be_padded: bool = False
    ) -> None:
        self.pixel_aspect = pixel_aspect
        self._frame = frame
        self.orientation = orientation
        self._may_be_padded = may_be_padded
        self._format = frame.format.name
        self._layout = _layout(self._format)
        # PyAV changes a frame's tags while it converts it, so they are read now.
        self._matrix, self._range = frame.colorspace, frame.color_range
        self._tags = frame.color_primaries, frame.color_trc
        self._colours = _colours(*self._tags, self._matrix)
        self._planes: dict[int, NDArray[np.uint8]] = {}
        self._converted: dict[str, NDArray[Any]] = {}
        self._converting = threading.Lock()

    @property
    def size_wh(self) -> tuple[int, int]:
        size = self._frame.width, self._frame.height
        return size[::-1] if self.orientation.transposed else size

    def bgr(self) -> NDArray[np.uint8]:
        return self._kept("shown", self._shown)

    def opencv_bgr(self) -> NDArray[np.uint8]:
        is_same = self._colours.is_ordinary and self._likely_matrix() == self._matrix
        if is_same or self._colours.is_hdr or self._layout.alpha:
            return self.bgr()
        return self._kept("opencv", lambda: _converted(self._frame, "bgr24"))

    def brightness(self, deep: bool = False) -> Brightness:
        layout = self._layout
        if self._colours.is_hdr:
            return Brightness(self.bgr())
        if layout.luma_plane and not layout.alpha:
            return Brightness(self._plane(0), None if self._is_full_range() else FULL_FROM_LIMITED)
        deep = deep and layout.deep
        if layout.colour or layout.alpha:
            pixels = self._kept("deep", lambda: self._opaque(deep=True)) if deep else self.bgr()
            return ArrayPicture(pixels).brightness(deep)
        name = "gray16le" if deep else "gray"
        return Brightness(self._kept(name, lambda: _converted(self._frame, name)))

    def yuv420(self) -> Yuv420 | None:
        if self._format not in YUV420 or not self._colours.is_ordinary:
            return None
        return self.yuv420_of(self._plane(0), self._plane(1), self._plane(2))

    def with_pixels(self, pixels: NDArray[np.uint8]) -> "DecodedPicture":
        """Another frame of its kind, from Y, U and V one after another."""
        frame = VideoFrame.from_numpy_buffer(pixels, self._format)
        frame.colorspace, frame.color_range = self._matrix, self._range
        frame.color_primaries, frame.color_trc = self._tags
        return DecodedPicture(frame, self.orientation, self.pixel_aspect)

    def yuv420_of(self, y: Any, u: Any, v: Any) -> Yuv420:
        return Yuv420(y, u, v, self._is_full_range(), RED_BLUE.get(self._likely_matrix(), BT601))

    def for_screen(self, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        """Nothing is kept, as a player holds on to many frames."""
        if self._format in YUV420 and self._colours.is_ordinary and size_wh[0] <= self.size_wh[0]:
            return self._shrunk(size_wh)
        stored_wh = size_wh[::-1] if self.orientation.transposed else size_wh
        # Transparent pixels must go before any resize, or they would bleed into their neighbours.
        shrinks = not (self._colours.is_ordinary or self._layout.alpha) and size_wh[0] < self.size_wh[0]
        with self._converting:
            pixels = self._shown(stored_wh if shrinks else None)
        return ArrayPicture(self.orientation.upright(pixels)).for_screen(size_wh)

    def _shown(self, size_wh: tuple[int, int] | None = None) -> NDArray[Any]:
        if self._colours.is_ordinary:
            return self._opaque(deep=False)
        return self._colours.to_bt709(self._opaque(deep=True, size_wh=size_wh))

    def _opaque(self, deep: bool, size_wh: tuple[int, int] | None = None) -> NDArray[Any]:
        matrix = self._likely_matrix()
        if not self._layout.alpha:
            return _converted(self._frame, "bgr48le" if deep else "bgr24", matrix, size_wh)
        pixels = _converted(self._frame, "bgra64le" if deep else "bgra", matrix)
        bgr, alpha = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR), cv2.extractChannel(pixels, 3)
        return bgr if self._may_be_padded and not alpha.any() else over_black(bgr, alpha)

    def _likely_matrix(self) -> int:
        """The tagged one, or else the one that players assume."""
        if self._matrix != UNSPECIFIED or self._layout.colour or self._layout.grey:
            return self._matrix
        if self._colours.primaries == BT2020:
            return BT2020
        is_hd = self._frame.width >= HD_WIDTH or self._frame.height > SD_HEIGHT
        return BT709 if is_hd else UNSPECIFIED

    def _shrunk(self, size_wh: tuple[int, int]) -> NDArray[np.uint8]:
        """Resizing the planes first leaves far fewer pixels to convert."""
        width, height = size_wh
        small = VideoFrame(width + width % 2, height + height % 2, self._format)  # odd sizes convert slowly
        small.colorspace, small.color_range = self._likely_matrix(), self._range
        for index, plane in enumerate(small.planes):
            target = _rows(plane)[:height, :width] if index == 0 else _rows(plane)
            target[:] = resized(self._plane(index), (target.shape[1], target.shape[0]))
        return np.ascontiguousarray(_converted(small, "bgra")[:height, :width])

    def _is_full_range(self) -> bool:
        tagged = self._range == ColorRange.JPEG
        return tagged or self._format.startswith("yuvj") or self._layout.grey

    def _plane(self, index: int) -> NDArray[np.uint8]:
        if index not in self._planes:
            self._planes[index] = self.orientation.upright(_rows(self._frame.planes[index]))
        return self._planes[index]

    def _kept(self, name: str, convert: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        with self._converting:
            if name not in self._converted:
                self._converted[name] = self.orientation.upright(convert())
            return self._converted[name]


def _rows(plane: Any) -> NDArray[np.uint8]:
    rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
    return rows if plane.line_size > 0 else rows[::-1]


def reformatter_to(format_name: str) -> VideoReformatter:
    """This thread's own, as one is costly to set up and unsafe to share."""
    reformatter: VideoReformatter = vars(_this_thread).setdefault(format_name, VideoReformatter())
    return reformatter


def _converted(
    frame: VideoFrame, name: str, matrix: int | None = None, size_wh: tuple[int, int] | None = None
) -> NDArray[Any]:
    """`matrix` stands in for the frame's own."""
    tagged = frame.colorspace
    frame.colorspace = tagged if matrix is None else matrix
    width, height = size_wh or (None, None)
    try:
        return (
            reformatter_to(name)
            .reformat(
                frame,
                width,
                height,
                format=name,
                interpolation=EXACTLY if name in ("bgr48le", "bgra64le") else AS_OPENCV,
                dst_color_range=ColorRange.JPEG,
                threads=1,
            )
            .to_ndarray()
        )
    except FFmpegError:
        raise SourceError("FFmpeg cannot convert this video's colour space; encode it as BT.709.") from None
    finally:
        frame.colorspace = tagged
