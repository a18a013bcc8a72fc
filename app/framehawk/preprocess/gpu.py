"""The steps of `preprocess.cpu` on the GPU, with one thread for each output pixel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from framehawk.devices.gpu import blocks, jit, rawkernel
from framehawk.preprocess.pixels import colour_of, grey_of, interpolated, reflected, turn_source, turned
from framehawk.preprocess.sampling import sample, to_pixel

BLOCK = (32, 8)
HISTOGRAM_BLOCKS = 256
HISTOGRAM_THREADS = 256


def grey(bgr: Any, out: Any) -> None:
    _per_pixel(_grey, bgr, out)


def split_bgr(bgr: Any, out: Any) -> None:
    _per_pixel(_split_bgr, bgr, out)


def split_yuv(luma: Any, u: Any, v: Any, matrix: Any, out: Any) -> None:
    _per_pixel(_split_yuv, luma, u, v, matrix, out)


def histogram(planes: Any, out: Any) -> None:
    out.fill(0)
    count = _count_bytes if planes.dtype == np.uint8 else _count_words
    count((HISTOGRAM_BLOCKS,), (HISTOGRAM_THREADS,), planes.ravel(), out)


def map_levels(planes: Any, levels: Any, out: Any) -> None:
    _per_pixel(_map_levels, planes, levels, out)


def turn(planes: Any, matrices: Any, channels: int, angles: int, out: Any) -> None:
    _per_pixel(_turn, planes, matrices, channels, angles, out)


def resize(planes: Any, columns: Any, rows: Any, out: Any) -> None:
    _per_pixel(_resize if planes.dtype == np.uint8 else _resize_floats, planes, columns, rows, out)


def blur(planes: Any, sigma: float, weights: Any, scratch: Any, out: Any) -> None:
    _per_pixel(_blur_across, planes, weights, scratch)
    _per_pixel(_blur_down if planes.dtype == np.uint8 else _blur_floats_down, scratch, weights, out)


def _per_pixel(kernel: Callable[..., None], *arguments: Any) -> None:
    count, height, width = arguments[-1].shape
    kernel((blocks(width, BLOCK[0]), blocks(height, BLOCK[1]), count), BLOCK, *arguments)


def _place(out: Any) -> tuple[Any, Any, Any, Any]:
    """Whether this thread has a pixel of `out`, and its plane, y and x."""
    x, y = jit.grid(2)
    return x < out.shape[2] and y < out.shape[1], np.int32(jit.blockIdx.z), np.int32(y), np.int32(x)


@rawkernel
def _grey(bgr: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = np.uint8(grey_of(bgr[y, x, 0], bgr[y, x, 1], bgr[y, x, 2]))


@rawkernel
def _split_bgr(bgr: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = bgr[y, x, 2 - plane]


@rawkernel
def _split_yuv(luma: Any, u: Any, v: Any, matrix: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = np.uint8(
            colour_of(luma[y, x], u[y >> 1, x >> 1], v[y >> 1, x >> 1], matrix[plane])
        )


@rawkernel
def _count_bytes(pixels: Any, out: Any) -> None:
    counts = jit.shared_memory(np.int32, HISTOGRAM_THREADS)
    counts[jit.threadIdx.x] = 0
    jit.syncthreads()
    _count(pixels, counts)
    jit.syncthreads()
    jit.atomic_add(out, jit.threadIdx.x, counts[jit.threadIdx.x])


@rawkernel
def _count_words(pixels: Any, out: Any) -> None:
    _count(pixels, out)


def _count(pixels: Any, counts: Any) -> None:
    for index in range(jit.grid(1), len(pixels), jit.gridsize(1)):
        jit.atomic_add(counts, pixels[index], 1)


@rawkernel
def _map_levels(planes: Any, levels: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = levels[planes[plane, y, x]]


@rawkernel
def _turn(planes: Any, matrices: Any, channels: Any, angles: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        source = planes[turn_source(plane, channels, angles)]
        out[plane, y, x] = np.uint8(turned(source, matrices[plane // channels], x, y))


@rawkernel
def _resize(planes: Any, x_taps: Any, y_taps: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = np.uint8(sample(planes[plane], x_taps[x], y_taps[y]))


@rawkernel
def _resize_floats(planes: Any, columns: Any, rows: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = interpolated(planes[plane], columns[x], rows[y])


def _filtered(pixels: Any, start: Any, stride: Any, position: Any, length: Any, weights: Any) -> Any:
    """The weighted sum about `position` on the line that begins at `start`."""
    taps = np.int32(len(weights))
    first = position - (taps >> 1)
    total = weights[0] * 0
    if first >= 0 and first + taps <= length:
        for tap in range(taps):
            total += weights[tap] * pixels[start + (first + tap) * stride]
    else:
        for tap in range(taps):
            total += weights[tap] * pixels[start + reflected(first + tap, length) * stride]
    return total


@rawkernel
def _blur_across(planes: Any, weights: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = _filtered(planes[plane, y], 0, 1, x, np.int32(out.shape[2]), weights)


def _filtered_down(planes: Any, weights: Any, plane: Any, y: Any, x: Any) -> Any:
    width = np.int32(planes.shape[2])
    return _filtered(planes[plane, 0], x, width, y, np.int32(planes.shape[1]), weights)


@rawkernel
def _blur_down(planes: Any, weights: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = np.uint8(to_pixel(_filtered_down(planes, weights, plane, y, x)))


@rawkernel
def _blur_floats_down(planes: Any, weights: Any, out: Any) -> None:
    inside, plane, y, x = _place(out)
    if inside:
        out[plane, y, x] = _filtered_down(planes, weights, plane, y, x)
