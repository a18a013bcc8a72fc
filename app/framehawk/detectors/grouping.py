"""Merges overlapping windows into objects, with the results of `cv2.groupRectangles`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.devices.cpu import inline, kernel

EPS = 0.2
LEFT, TOP, WIDTH = np.arange(3)  # not literals, for each of which Numba would compile anew
NO_MARGINS = np.zeros(0, np.float32)


def group_boxes(
    boxes: NDArray[np.int32],
    threshold: int,
    image_wh: tuple[int, int],
    margins: NDArray[np.float32] | None = None,
) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """The mean x, y, width and height of each cluster of more than `threshold` boxes, and its score.

    The score is the number of boxes or, given `margins`, the best of those, as for OpenCV's HOG.
    A threshold of 0 returns every box. Objects are clipped to the image, in order from top to bottom.
    """
    boxes, members, best, _ = _group(boxes, threshold, image_wh, NO_MARGINS if margins is None else margins)
    return boxes, members if margins is None else best


def group_weighted(
    boxes: NDArray[np.int32], threshold: int, image_wh: tuple[int, int], weights: NDArray[np.float64]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """The objects that `group_boxes` makes of a cascade's windows, and the highest weight in each."""
    objects, _, _, clusters = _group(boxes, threshold, image_wh, NO_MARGINS)
    best = weights.copy()
    if threshold > 0:
        np.maximum.at(best, _cluster(boxes), weights)
    return objects, best[clusters]


def in_our_order(boxes: Any, scores: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[Any]] | None:
    """OpenCV's objects as `group_boxes` gives them; None if two tie, as their windows would then decide."""
    rows = np.array(boxes, np.int32).reshape(-1, 4)
    order = np.lexsort(rows.T[[WIDTH, LEFT, TOP]])
    rows, scores = rows[order], scores.ravel()[order]
    steps = np.diff(np.column_stack([rows, scores]), axis=0)
    return None if steps[~steps[:, : WIDTH + 1].any(axis=1)].any() else (rows, scores)


@kernel
def _group(boxes: Any, threshold: int, image_wh: tuple[int, int], margins: Any) -> tuple[Any, Any, Any, Any]:
    if threshold > 0:
        means, members, best = _summarise(boxes, _cluster(boxes), margins)
        kept = _worth_keeping(means, members, threshold)
    else:
        means, members, best = _summarise(boxes, np.arange(len(boxes)), margins)
        kept = np.arange(len(boxes))
    for field in (WIDTH, LEFT, TOP):
        kept = _sorted_by(means, field, kept)
    objects, counts, scores = (
        np.empty((len(kept), 4), np.int32),
        np.empty(len(kept), np.int32),
        np.empty(len(kept), np.float32),
    )
    for row, cluster in enumerate(kept):
        counts[row], scores[row] = members[cluster], best[cluster]
        for axis in range(2):  # boxes start inside the image, but rounding can carry them past its end
            objects[row, axis] = means[cluster, axis]
            objects[row, 2 + axis] = min(means[cluster, 2 + axis], image_wh[axis] - means[cluster, axis])
    return objects, counts, scores, kept


@kernel
def _sorted_by(boxes: Any, field: Any, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """A stable counting sort, which for pixel positions compiles and runs faster than `argsort`."""
    largest = 0
    for row in rows:
        largest = max(largest, boxes[row, field])
    places = np.zeros(largest + 2, np.int32)
    for row in rows:
        places[boxes[row, field] + 1] += 1
    for value in range(largest):
        places[value + 1] += places[value]
    ordered = np.empty(len(rows), np.int64)
    for row in rows:
        ordered[places[boxes[row, field]]] = row
        places[boxes[row, field]] += 1
    return ordered


@inline
def _root(parents: Any, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@inline
def _lies_within(inner: Any, outer: Any) -> Any:
    slack_x, slack_y = np.rint(outer[2] * EPS), np.rint(outer[3] * EPS)
    return (
        inner[0] >= outer[0] - slack_x
        and inner[1] >= outer[1] - slack_y
        and inner[0] + inner[2] <= outer[0] + outer[2] + slack_x
        and inner[1] + inner[3] <= outer[1] + outer[3] + slack_y
    )


@kernel
def _cluster(boxes: NDArray[np.int32]) -> NDArray[np.int64]:
    """For each box, the first box of its cluster. Similar boxes have all four edges close together.

    In order of their left edges, only a short run of boxes can be similar to each.
    """
    count = len(boxes)
    parents = np.arange(count)
    order = _sorted_by(boxes, LEFT, parents)
    for place, first in enumerate(order):
        x, y, width, height = boxes[first, 0], boxes[first, 1], boxes[first, 2], boxes[first, 3]
        reach = int(EPS * (width + height) * 0.5)
        for later in range(place + 1, count):
            second = np.uint64(order[later])
            across, down = boxes[second, 0] - x, boxes[second, 1] - y
            if across > reach:
                break
            if abs(down) > reach:
                continue
            other_width, other_height = boxes[second, 2], boxes[second, 3]
            apart = max(
                across, abs(down), abs(across + other_width - width), abs(down + other_height - height)
            )
            if apart <= EPS * (min(width, other_width) + min(height, other_height)) * 0.5:
                one, other = _root(parents, first), _root(parents, order[later])
                parents[max(one, other)] = min(one, other)
    for index in range(count):
        parents[index] = parents[parents[index]]
    return parents


@kernel
def _summarise(boxes: Any, clusters: Any, margins: Any) -> tuple[Any, Any, Any]:
    """Each cluster's mean box, size and best margin, in the row of its first box."""
    count = len(boxes)
    sums = np.zeros((count, 4), np.int64)
    members = np.zeros(count, np.int32)
    best = np.zeros(count, np.float32)
    for index, cluster in enumerate(clusters):
        members[cluster] += 1
        for field in range(4):
            sums[cluster, field] += boxes[index, field]
        if len(margins) and (index == cluster or margins[index] > best[cluster]):
            best[cluster] = margins[index]
    for cluster in range(count):
        for field in range(4 if members[cluster] > 1 else 0):
            if len(margins):  # OpenCV averages in float64 for HOG, and in float32 for cascades
                sums[cluster, field] = np.rint(sums[cluster, field] * (1.0 / members[cluster]))
            else:
                share = np.float32(1) / np.float32(members[cluster])
                sums[cluster, field] = np.rint(np.float32(sums[cluster, field]) * share)
    return sums.astype(np.int32), members, best


@kernel
def _worth_keeping(means: Any, members: Any, threshold: int) -> NDArray[np.int64]:
    """The clusters that are large enough, and do not lie within a stronger one."""
    large = [cluster for cluster in range(len(members)) if members[cluster] > threshold]
    kept = np.empty(len(large), np.int64)
    count = 0
    for inner in large:
        for outer in large:
            stronger = members[outer] > max(3, members[inner]) or members[inner] < 3
            if outer != inner and stronger and _lies_within(means[inner], means[outer]):
                break
        else:
            kept[count] = inner
            count += 1
    return kept[:count]
