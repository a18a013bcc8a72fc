"""Turns a HOG model and a stride into the arrays that the kernels of both devices read.

Windows share their blocks, which lie on a lattice whose spacing divides both the block stride and
the window stride. Blocks are described in tiles. A tile's row is stored by phase: first the pixels
at x = 0, spacing, 2 * spacing and so on, then those one further right. Neighbouring blocks then
always read neighbouring elements.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.hog.model import HogModel

# The entries of `Tables.traits`. Steps are in lattice points, and a tile has TILE_COLUMNS of those.
(
    BINS, BLOCK_LENGTH, BLOCK_HEIGHT, CELLS_ACROSS, CELLS_DOWN, BLOCKS_ACROSS, BLOCKS_DOWN,
    SPACING_X, SPACING_Y, BLOCK_STEP_X, BLOCK_STEP_Y, WINDOW_STEP_Y,
    TILE_COLUMNS, TILE_BLOCKS, PIXEL_PITCH, GAMMA,
) = range(16)  # fmt: skip
# The entries of `Tables.reals`.
BINS_PER_RADIAN, CLIP, BIAS = range(3)

MARGIN_COLUMNS = 4  # two hold a gradient's neighbours; four keep the GPU's memory banks apart


class Tables(NamedTuple):
    traits: NDArray[np.int32]
    reals: NDArray[np.float32]
    # The cells across, then the cells down. Each has its first pixel and its end within the block.
    spans: NDArray[np.int32]
    shares: NDArray[np.float32]  # [cell, pixel]: how much of a pixel's vote the cell gets
    sum_offsets: NDArray[np.int32]  # where the column sums of a block's pixel x lie
    pixel_offsets: NDArray[np.int32]  # where a tile's pixel x - 1 lies in its row
    svm: NDArray[np.float32]  # by block row, block column and feature


def lattice_spacing(model: HogModel, stride: int) -> tuple[int, int]:
    return math.gcd(stride, model.block_stride[0]), math.gcd(stride, model.block_stride[1])


def block_columns(model: HogModel, stride: int) -> int:
    """How many lattice columns one block covers."""
    return -(model.block_wh[0] // -lattice_spacing(model, stride)[0])


def build_tables(model: HogModel, stride: int, tile_columns: int) -> Tables:
    spacing = np.array(lattice_spacing(model, stride))
    pitch = tile_columns + MARGIN_COLUMNS
    traits = [
        *(model.bins, model.block_length, model.block_wh[1], *model.cells, *model.blocks),
        *(*spacing, *(model.block_stride // spacing), stride // spacing[1]),
        *(tile_columns, tile_columns - block_columns(model, stride) + 1, pitch * spacing[0], model.gamma),
    ]
    reals = [model.bins / (2 * math.pi if model.signed else math.pi), model.clip, model.svm[-1]]
    shares = np.concatenate([_cell_shares(model, axis) for axis in (0, 1)])
    columns, phases = np.divmod(np.arange(tile_columns * spacing[0] + 2), spacing[0])
    return Tables(
        traits=np.array(traits, np.int32),
        reals=np.array(reals, np.float32),
        spans=np.array([np.flatnonzero(cell > 0)[[0, -1]] + [0, 1] for cell in shares], np.int32),
        shares=shares.astype(np.float32),
        sum_offsets=(phases * tile_columns + columns)[: model.block_wh[0]].astype(np.int32),
        pixel_offsets=(phases * pitch + columns).astype(np.int32),
        svm=model.svm[:-1].reshape(*model.blocks, -1).swapaxes(0, 1).flatten(),
    )


def _cell_shares(model: HogModel, axis: int) -> Any:
    """A Gaussian over the block times linear interpolation between cells, along one axis."""
    pixels = np.arange(max(model.block_wh))
    length = model.block_wh[axis]
    gaussian = np.exp(-((pixels - length / 2) ** 2) / (2 * model.sigma**2)).clip(1e-30) * (pixels < length)
    distances = np.abs((pixels + 0.5) / model.cell_wh[axis] - 0.5 - np.arange(model.cells[axis])[:, None])
    return gaussian * (1 - distances).clip(0)
