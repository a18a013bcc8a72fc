"""The preprocessing steps on the CPU: OpenCV where it is exact, else the shared pixel formulas.

Images are stacks of planes, (count, height, width), and each step writes to `out`.
"""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from framehawk.devices.cpu import inline, kernel, next_job, share_out
from framehawk.devices.simd import LANES, NEARBY
from framehawk.devices.stand_in import until_compiled
from framehawk.preprocess import in_numpy
from framehawk.preprocess.pixels import colour_of, interpolated, turn_source, turned
from framehawk.preprocess.sampling import TAP_FRACTION, resize_row, tap_pixels

BAND = 32  # rows to a job
PIXELS_PER_CORE = 2**16  # fewer do not pay for waking a thread


def grey(bgr: Any, out: Any) -> None:
    cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY, dst=out[0])


def split_bgr(bgr: Any, out: Any) -> None:
    cv2.split(bgr, list(out[::-1]))


def split_yuv(luma: Any, u: Any, v: Any, matrix: Any, out: Any) -> None:
    _in_bands(_split_yuv, luma, u, v, matrix, out)


def histogram(planes: Any, out: Any) -> None:
    _count_levels(planes.ravel(), out)


def map_levels(planes: Any, levels: Any, out: Any) -> None:
    if planes.dtype == np.uint8:
        cv2.LUT(planes.reshape(-1, planes.shape[2]), levels, dst=out.reshape(-1, out.shape[2]))
    else:
        np.take(levels, planes, out=out, mode="clip")


def turn(planes: Any, matrices: Any, channels: int, angles: int, out: Any) -> None:
    _in_bands(_turn, planes, matrices, channels, angles, out)


def resize(planes: Any, columns: Any, rows: Any, out: Any) -> None:
    """`columns` and `rows` are taps for uint8, and positions for float32."""
    _in_bands(_resize if planes.dtype == np.uint8 else _resize_floats, planes, columns, rows, out)


def resize_yuv(luma: Any, u: Any, v: Any, matrix: Any, columns: Any, rows: Any, out: Any) -> None:
    """`split_yuv` and then `resize`, for which it converts only the rows that are needed."""
    _in_bands(_resize_yuv, luma, u, v, matrix, columns, rows, out)


def blur(planes: Any, sigma: float, weights: Any, scratch: Any, out: Any) -> None:
    for plane, blurred in zip(planes, out, strict=True):
        cv2.GaussianBlur(plane, (len(weights), len(weights)), sigma, dst=blurred)


def _in_bands(worker: Callable[..., None], *arguments: Any) -> None:
    share_out(worker, arguments[-1].size // PIXELS_PER_CORE, *arguments)


@inline
def _next_band(ticket: Any, out: Any) -> tuple[int, int, int]:
    """A plane of `out` and a span of its rows. The plane is past the end when all are taken."""
    plane, band = divmod(next_job(ticket), -(out.shape[1] // -BAND))
    return plane, band * BAND, min((band + 1) * BAND, out.shape[1])


@inline
def _convert_row(luma: Any, u: Any, v: Any, y: int, weights: Any, row: Any) -> None:
    luma_row, u_row, v_row = luma[y], u[y >> 1], v[y >> 1]
    for x in range(len(row) // 2):  # by pairs, which vectorises
        row[2 * x] = colour_of(luma_row[2 * x], u_row[x], v_row[x], weights)
        row[2 * x + 1] = colour_of(luma_row[2 * x + 1], u_row[x], v_row[x], weights)
    row[-1] = colour_of(luma_row[-1], u_row[-1], v_row[-1], weights)


@until_compiled(in_numpy.count_levels)
@kernel
def _count_levels(pixels: Any, out: Any) -> None:
    out[:] = 0
    for level in pixels:
        out[level] += 1


@until_compiled(in_numpy.split_yuv)
@kernel
def _split_yuv(ticket: Any, luma: Any, u: Any, v: Any, matrix: Any, out: Any) -> None:
    plane, first, end = _next_band(ticket, out)
    while plane < len(out):
        weights = matrix[plane, 0], matrix[plane, 1], matrix[plane, 2], matrix[plane, 3]
        for y in range(first, end):
            _convert_row(luma, u, v, y, weights, out[plane, y])
        plane, first, end = _next_band(ticket, out)


@until_compiled(in_numpy.turn)
@kernel
def _turn(ticket: Any, planes: Any, matrices: Any, channels: int, angles: int, out: Any) -> None:
    plane, first, end = _next_band(ticket, out)
    while plane < len(out):
        source, at = planes[turn_source(plane, channels, angles)], matrices[plane // channels]
        matrix = at[0], at[1], at[2], at[3], at[4], at[5]  # a tuple stays in registers
        for y in range(first, end):
            row = out[plane, y]
            for x in range(len(row)):
                row[x] = turned(source, matrix, x, y)
        plane, first, end = _next_band(ticket, out)


@until_compiled(in_numpy.resize)
@kernel
def _resize(ticket: Any, planes: Any, x_taps: Any, y_taps: Any, out: Any) -> None:
    width = out.shape[2]
    blended = np.zeros(planes.shape[2] + NEARBY, np.uint16)
    pixels = np.empty(width + LANES, np.uint8)
    plane, first, end = _next_band(ticket, out)
    while plane < len(out):
        for y in range(first, end):
            resize_row(planes[plane], x_taps[:width], y_taps[y], blended, pixels)
            row = out[plane, y]
            for x in range(width):
                row[x] = pixels[x]
        plane, first, end = _next_band(ticket, out)


@until_compiled(in_numpy.resize_yuv)
@kernel
def _resize_yuv(
    ticket: Any, luma: Any, u: Any, v: Any, matrix: Any, x_taps: Any, y_taps: Any, out: Any
) -> None:
    width = out.shape[2]
    pair = np.empty((2, luma.shape[1]), np.uint8)  # the rows above and below a tap
    blended = np.zeros(luma.shape[1] + NEARBY, np.uint16)
    pixels = np.empty(width + LANES, np.uint8)
    plane, first, end = _next_band(ticket, out)
    while plane < len(out):
        weights = matrix[plane, 0], matrix[plane, 1], matrix[plane, 2], matrix[plane, 3]
        for y in range(first, end):
            top, bottom = tap_pixels(y_taps[y])
            for source in range(top, bottom + 1):
                _convert_row(luma, u, v, source, weights, pair[source - top])
            resize_row(pair, x_taps[:width], y_taps[y] & TAP_FRACTION, blended, pixels)
            row = out[plane, y]
            for x in range(width):
                row[x] = pixels[x]
        plane, first, end = _next_band(ticket, out)


@kernel
def _resize_floats(ticket: Any, planes: Any, columns: Any, rows: Any, out: Any) -> None:
    plane, first, end = _next_band(ticket, out)
    while plane < len(out):
        source = planes[plane]
        for y in range(first, end):
            for x in range(out.shape[2]):
                out[plane, y, x] = interpolated(source, columns[x], rows[y])
        plane, first, end = _next_band(ticket, out)
