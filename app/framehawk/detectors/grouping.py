"""Merges overlapping windows into objects, with the results of `cv2.groupRectangles`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from framehawk.devices.cpu import inline, kernel

EPS = 0.2


def group_boxes(
    boxes: NDArray[np.int32], threshold: int, margins: NDArray[np.float32] | None = None
) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """The mean x, y, width and height of each cluster of more than `threshold` boxes, and its score.

    The score is the number of boxes or, given `margins`, the best of those, as for OpenCV's HOG.
    A threshold of 0 returns every box. Objects are ordered from top to bottom.
    """
    if threshold > 0:
        boxes, members, best = _group(
            boxes, threshold, np.zeros(0, np.float32) if margins is None else margins
        )
        scores = members if margins is None else best
    else:
        scores = np.ones(len(boxes), np.int32) if margins is None else margins
    order = np.lexsort((boxes[:, 2], boxes[:, 0], boxes[:, 1]))
    return boxes[order], scores[order]


def clip_boxes(boxes: NDArray[np.int32], image_wh: tuple[int, int]) -> NDArray[np.int32]:
    """Boxes start inside the image, but rounding can carry their far edges past it."""
    return np.hstack([boxes[:, :2], np.minimum(boxes[:, 2:], np.array(image_wh, np.int32) - boxes[:, :2])])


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

    Boxes are sorted by their left edge, so only a short run of them can be similar to each.
    """
    count = len(boxes)
    parents = np.arange(count)
    for first in range(count):
        x, y, width, height = boxes[first, 0], boxes[first, 1], boxes[first, 2], boxes[first, 3]
        reach = int(EPS * (width + height) * 0.5)
        for second in range(first + 1, count):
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
                one, other = _root(parents, first), _root(parents, second)
                parents[max(one, other)] = min(one, other)
    for index in range(count):
        parents[index] = parents[parents[index]]
    return parents


@kernel
def _summarise(boxes: Any, clusters: Any, threshold: int, margins: Any) -> tuple[Any, Any, Any]:
    count = len(boxes)
    sums = np.zeros((count, 4), np.int64)
    members = np.zeros(count, np.int32)
    best = np.full(count, -np.inf, np.float32)
    for index in range(count):
        cluster = clusters[index]
        members[cluster] += 1
        for field in range(4):
            sums[cluster, field] += boxes[index, field]
        if len(margins):
            best[cluster] = max(best[cluster], margins[index])

    means = np.zeros((count, 4), np.int32)
    large = [cluster for cluster in range(count) if members[cluster] > threshold]
    for cluster in large:
        for field in range(4):
            if len(margins):  # OpenCV averages in float64 for HOG, and in float32 for cascades
                means[cluster, field] = np.rint(sums[cluster, field] * (1.0 / members[cluster]))
            else:
                share = np.float32(1) / np.float32(members[cluster])
                means[cluster, field] = np.rint(np.float32(sums[cluster, field]) * share)

    kept = np.zeros(count, np.bool_)
    for inner in large:
        kept[inner] = True
        for outer in large:
            stronger = members[outer] > max(3, members[inner]) or members[inner] < 3
            if outer != inner and stronger and _lies_within(means[inner], means[outer]):
                kept[inner] = False
                break
    return means[kept], members[kept], best[kept]


def _group(boxes: NDArray[np.int32], threshold: int, margins: NDArray[np.float32]) -> tuple[Any, Any, Any]:
    order = np.argsort(boxes[:, 0])
    boxes = boxes[order]
    return _summarise(boxes, _cluster(boxes), threshold, margins[order] if len(margins) else margins)
