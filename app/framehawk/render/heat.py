"""Paints a heat map over a frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from framehawk.render.annotate import FONT, PIXELS_PER_STROKE, Image

SPREAD = 0.016  # of the frame's diagonal: how far one position is smoothed
FAINTEST = 0.22  # of the colour scale; below it, the colour fades out
OPACITY = 0.8
BACKDROP_GREY = 64
WHITE = (255, 255, 255)
SCALE = cv2.applyColorMap(np.linspace([24], [255], 256).astype(np.uint8), cv2.COLORMAP_TURBO)


def heat_map(grid: NDArray[np.float32], frame: Image | None, size_wh: tuple[int, int]) -> Image:
    """The frame is grey, so that all colour is heat. A root scale keeps paths visible beside a queue."""
    cells = np.divide(grid.shape[::-1], size_wh) * SPREAD * np.hypot(*size_wh)
    smooth = cv2.GaussianBlur(grid, (0, 0), sigmaX=cells[0], sigmaY=cells[1])
    level = cv2.resize(np.sqrt(smooth / (smooth.max() or 1)), size_wh)
    if frame is None:
        grey = np.full(size_wh[::-1], BACKDROP_GREY, np.uint8)
    else:
        grey = np.asarray(cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), size_wh))
    colours = cv2.applyColorMap((level * 255).astype(np.uint8), SCALE)
    opacity = np.minimum(level / FAINTEST, 1) * OPACITY
    backdrop = cv2.convertScaleAbs(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR), alpha=0.8)
    return np.asarray(cv2.blendLinear(colours, backdrop, opacity, 1 - opacity))


def add_legend(image: Image) -> None:
    """In the lower left corner, if there is room."""
    stroke = max(min(image.shape[:2]) / PIXELS_PER_STROKE, 0.75)
    width, bar, text, margin = (round(size * stroke) for size in (150, 7, 16, 6))
    height = bar + text + 2 * margin
    if image.shape[0] < 4 * height or image.shape[1] < 2 * width:
        return
    plate = image[-height:, : width + 2 * margin]
    plate //= 3
    plate[margin + text : -margin, margin:-margin] = cv2.resize(SCALE.reshape(1, -1, 3), (width, bar))
    for words, side in ("less time", 0), ("more time", 1):
        (length, rise), _ = cv2.getTextSize(words, FONT, 0.42 * stroke, 1)
        corner = margin + side * (width - length), margin + rise - 2
        cv2.putText(plate, words, corner, FONT, 0.42 * stroke, WHITE, 1, cv2.LINE_AA)
