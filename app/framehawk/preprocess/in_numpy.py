"""Stand-ins for the kernels in `cpu`, while those compile: the same formulas on whole planes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from framehawk.preprocess.pixels import COLOUR_BITS, MATRIX_BITS, turn_source
from framehawk.preprocess.sampling import TAP_BITS, TAP_ONE, sample


def count_levels(pixels: Any, out: Any) -> None:
    out[:] = np.bincount(pixels, minlength=len(out))


def split_yuv(ticket: Any, luma: Any, u: Any, v: Any, matrix: Any, out: Any) -> None:
    height, width = luma.shape
    for plane in _planes(ticket, out):
        from_luma, from_u, from_v, offset = matrix[plane]
        chroma = (u * from_u + v * from_v + offset).repeat(2, axis=1).repeat(2, axis=0)
        out[plane] = ((luma * from_luma + chroma[:height, :width]) >> COLOUR_BITS).clip(0, 255)


def turn(ticket: Any, planes: Any, matrices: Any, channels: int, angles: int, out: Any) -> None:
    y, x = np.ogrid[: out.shape[1], : out.shape[2]]
    for plane in _planes(ticket, out):
        on_black = np.pad(planes[turn_source(plane, channels, angles)], 1)
        x_taps, y_taps = (
            (((row[0] * x + row[1] * y + row[2]) >> (MATRIX_BITS - TAP_BITS)) + TAP_ONE).clip(
                0, (side - 1) * TAP_ONE
            )
            for row, side in zip(matrices[plane // channels].reshape(2, 3), on_black.shape[::-1], strict=True)
        )
        out[plane] = sample(on_black, x_taps, y_taps)


def resize(ticket: Any, planes: Any, x_taps: Any, y_taps: Any, out: Any) -> None:
    for plane in _planes(ticket, out):
        out[plane] = sample(planes[plane], x_taps[: out.shape[2]], y_taps[: out.shape[1], None])


def resize_yuv(
    ticket: Any, luma: Any, u: Any, v: Any, matrix: Any, x_taps: Any, y_taps: Any, out: Any
) -> None:
    if not ticket[0]:
        split_yuv(ticket.copy(), luma, u, v, matrix, planes := np.empty((3, *luma.shape), np.uint8))
        resize(ticket, planes, x_taps, y_taps, out)


def _planes(ticket: Any, out: Any) -> Iterator[int]:
    """All of them for the first core that asks, and none for the others."""
    if not ticket[0]:
        ticket[0] = out.size
        yield from range(len(out))
