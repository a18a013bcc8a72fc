"""The pyramid of a HOG scan, its share-out into jobs, and the way back from scores to boxes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.hog.model import HogModel, Size
from framehawk.detectors.hog.tables import lattice_spacing
from framehawk.detectors.limits import Search
from framehawk.devices.cpu import kernel
from framehawk.errors import UsageError
from framehawk.preprocess.sampling import pyramid_taps

# A layer is one level of one image. Its blocks' features begin at START, ordered by block row,
# feature and block column. WINDOW_COLUMNS counts lattice points, whether the stride visits them or not.
IMAGE, WIDTH, HEIGHT, X_TAP, Y_TAP, BLOCK_COLUMNS, BLOCK_ROWS, START, WINDOW_COLUMNS, WINDOW_ROWS = range(10)
# The columns of a job.
LAYER, ROW, COLUMN = range(3)
# The windows that one job scores.
SCORE_ROWS = 4
SCORE_COLUMNS = 32

MAX_FEATURES = 2**30


@dataclass(frozen=True, eq=False)
class Plan:
    scales: NDArray[np.float64]  # of each layer
    taps: NDArray[np.int32]
    layers: NDArray[np.int32]
    block_jobs: NDArray[np.int32]
    score_jobs: NDArray[np.int32]
    features: int  # with room for the last jobs to read past their layer


def level_scales(model: HogModel, image_wh: Size, search: Search) -> NDArray[np.float64]:
    """OpenCV's levels, less those whose window is outside the size limits."""
    scales: list[float] = []
    scale = 1.0
    while len(scales) < model.max_levels and all(
        round(side / scale) >= window for side, window in zip(image_wh, model.window_wh, strict=True)
    ):
        scales.append(scale)
        scale *= search.scale_factor
    levels = np.array(scales)
    chosen: NDArray[np.float64] = levels[search.allows(np.rint(levels[:, None] * model.window_wh))]
    return chosen


def make_plan(
    model: HogModel, images_shape: tuple[int, int, int], search: Search, stride: int, tile_wh: Size
) -> Plan:
    """`tile_wh` is how many blocks one job describes."""
    count, height, width = images_shape
    scales = level_scales(model, (width, height), search)
    widths, heights = (np.rint(side / scales).astype(np.int64) for side in (width, height))
    spacing_x, spacing_y = lattice_spacing(model, stride)
    levels = np.zeros((len(scales), WINDOW_ROWS + 1), np.int64)
    levels[:, WIDTH], levels[:, HEIGHT] = widths, heights
    levels[:, Y_TAP] = heights.cumsum() - heights
    levels[:, X_TAP] = heights.sum() + widths.cumsum() - widths
    levels[:, BLOCK_COLUMNS] = (widths - model.block_wh[0]) // spacing_x + 1
    levels[:, BLOCK_ROWS] = (heights - model.block_wh[1]) // spacing_y + 1
    levels[:, WINDOW_COLUMNS] = (widths - model.window_wh[0]) // spacing_x + 1
    levels[:, WINDOW_ROWS] = (heights - model.window_wh[1]) // stride + 1

    layers = np.tile(levels, (count, 1))
    layers[:, IMAGE] = np.arange(count).repeat(len(scales))
    sizes = layers[:, BLOCK_COLUMNS] * layers[:, BLOCK_ROWS] * model.block_length
    layers[:, START] = sizes.cumsum() - sizes
    row_length = layers[:, BLOCK_COLUMNS].max(initial=0) * model.block_length
    features = int(sizes.sum() + SCORE_ROWS * (stride // spacing_y) * row_length + SCORE_COLUMNS)
    if features > MAX_FEATURES:
        raise UsageError(
            f"This HOG scan needs more than {MAX_FEATURES * 4 >> 30} GB; lower --scale, or make "
            f"--stride a multiple of {model.block_stride[0]}."
        )
    return Plan(
        np.tile(scales, count),
        pyramid_taps((width, height), widths, heights),
        layers.astype(np.int32),
        _jobs(layers[:, BLOCK_COLUMNS], layers[:, BLOCK_ROWS], tile_wh),
        _jobs(layers[:, WINDOW_COLUMNS], layers[:, WINDOW_ROWS], (SCORE_COLUMNS, SCORE_ROWS)),
        features,
    )


def _jobs(columns: Any, rows: Any, job_wh: Size) -> NDArray[np.int32]:
    across = -(columns // -job_wh[0])
    counts = across * -(rows // -job_wh[1])
    layer = np.arange(len(counts)).repeat(counts)
    row, column = np.divmod(np.arange(len(layer)) - (counts.cumsum() - counts)[layer], across[layer])
    return np.column_stack([layer, row * job_wh[1], column * job_wh[0]]).astype(np.int32)


def hits_of(
    scores: NDArray[np.float32], plan: Plan, model: HogModel, stride: int, threshold: float
) -> tuple[Any, Any, Any]:
    """The box, margin and image number of each window whose score reaches `threshold`."""
    spacing = lattice_spacing(model, stride)[0]
    return _collect(
        scores, plan.score_jobs, plan.layers, plan.scales, model.window_wh, spacing, stride, threshold
    )


@kernel
def _collect(
    scores: Any,
    jobs: Any,
    layers: Any,
    scales: Any,
    window_wh: Size,
    spacing: int,
    stride: int,
    threshold: float,
) -> tuple[Any, Any, Any]:
    hits = []
    flat = scores.reshape(len(jobs), SCORE_ROWS * SCORE_COLUMNS)
    for index in range(len(jobs)):
        reaching = 0
        for score in range(SCORE_ROWS * SCORE_COLUMNS):  # vectorised, and rules out most jobs
            reaching += flat[index, score] >= np.float32(threshold)
        if reaching == 0:
            continue
        job = jobs[index]
        layer = layers[job[LAYER]]
        for row in range(min(SCORE_ROWS, layer[WINDOW_ROWS] - job[ROW])):
            for column in range(min(SCORE_COLUMNS, layer[WINDOW_COLUMNS] - job[COLUMN])):
                x, margin = (job[COLUMN] + column) * spacing, scores[index, row, column]
                if margin >= np.float32(threshold) and x % stride == 0:
                    hits.append((job[LAYER], x, (job[ROW] + row) * stride, margin))
    boxes = np.empty((len(hits), 4), np.int32)
    margins = np.empty(len(hits), np.float32)
    images = np.empty(len(hits), np.int32)
    for index, (number, x, y, margin) in enumerate(hits):
        for field, length in enumerate((x, y, window_wh[0], window_wh[1])):
            boxes[index, field] = np.rint(length * scales[number])
        margins[index], images[index] = margin, layers[number, IMAGE]
    return boxes, margins, images
