"""The point of an object that a line or a zone tests."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.project.vocabulary import spellings

# How far down its box an object is.
DEPTHS = {"centre": 0.5, "feet": 1.0}


@lru_cache(maxsize=16)
def depths_of(class_names: tuple[str, ...], anchor: str | None) -> tuple[float, ...]:
    """For each class. Without an `anchor`, people and vehicles are at their feet."""
    on_the_ground = spellings("person") | spellings("vehicle")
    return tuple(
        DEPTHS[anchor or ("feet" if name.casefold() in on_the_ground else "centre")] for name in class_names
    )


def anchor_points(found: Detections, anchor: str | None = None) -> NDArray[np.float32]:
    """[row, x or y]: where a zone takes each object to be."""
    left, top, right, bottom = found.xyxy.T
    depths = np.array(depths_of(found.class_names, anchor), np.float32)[found.class_id]
    return np.column_stack([(left + right) / 2, top + depths * (bottom - top)])
