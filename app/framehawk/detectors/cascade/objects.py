"""What a cascade finds, on any device."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Objects(NamedTuple):
    """For each image, boxes as x, y, width and height, and how many windows agreed on each."""

    per_image: list[tuple[NDArray[np.int32], NDArray[Any]]]
    flat_shares: Sequence[float] = ()
    by_opencv: bool = False  # while the kernels compile
