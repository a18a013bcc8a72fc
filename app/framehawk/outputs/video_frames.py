"""Takes a result to the planes that the video encoder is given."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import NDArray

from framehawk.frame import Yuv420
from framehawk.render.annotate import annotate_planes, annotated
from framehawk.result import Result
from framehawk.sources.colour import BT709
from framehawk.sources.picture import RED_BLUE, reformatter_to


def video_frame(
    result: Result, size_wh: tuple[int, int], pixel_aspect: Fraction, overlay: bool
) -> av.VideoFrame:
    """In BT.709 with limited range. A picture that is so already is not converted at all."""
    picture = result.frame.picture
    fits = (picture.size_wh, picture.pixel_aspect) == (size_wh, pixel_aspect)
    if fits and (copy := picture.copy_of_yuv420(_is_limited_bt709)):
        if overlay:
            annotate_planes(list(copy.planes[:3]), result)
        return av.VideoFrame.from_numpy_buffer(copy.pixels.reshape(-1, size_wh[0]), "yuv420p")
    image = annotated(result) if overlay else result.frame.image
    stretch = float(picture.pixel_aspect) / float(pixel_aspect)
    return reformatter_to("yuv420p").reformat(
        av.VideoFrame.from_numpy_buffer(_fitted(image, *size_wh, stretch), "bgr24"),
        format="yuv420p",
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.MPEG,
    )


def _is_limited_bt709(planes: Yuv420) -> bool:
    return not planes.full_range and planes.red_blue == RED_BLUE[BT709]


def _fitted(pixels: NDArray[np.uint8], width: int, height: int, stretch: float) -> NDArray[np.uint8]:
    """`stretch` is how much wider its pixels are than the video's."""
    spare_rows, spare_columns = height - pixels.shape[0], width - pixels.shape[1]
    if spare_rows == spare_columns == 0 and stretch == 1:
        return np.ascontiguousarray(pixels)
    if spare_rows in (0, 1) and spare_columns in (0, 1) and stretch == 1:
        return np.asarray(cv2.copyMakeBorder(pixels, 0, spare_rows, 0, spare_columns, cv2.BORDER_REPLICATE))
    scale = min(width / (pixels.shape[1] * stretch), height / pixels.shape[0])
    columns, rows = max(round(pixels.shape[1] * stretch * scale), 1), max(round(pixels.shape[0] * scale), 1)
    canvas = np.zeros((height, width, 3), np.uint8)
    top, left = (height - rows) // 2, (width - columns) // 2
    canvas[top : top + rows, left : left + columns] = cv2.resize(
        pixels, (columns, rows), interpolation=cv2.INTER_AREA
    )
    return canvas
