"""Size limits, from the source's pixels to those of the image that is scanned."""

import math

from framehawk.errors import UsageError
from framehawk.settings import Settings

Size = tuple[int, int]


def size_limits(settings: Settings, window_wh: Size) -> tuple[Size, Size]:
    """The smallest and largest window to try; (0, 0) means no limit."""
    smallest, largest = (
        (round(size[0] * settings.scale), round(size[1] * settings.scale)) if size else (0, 0)
        for size in (settings.min_size, settings.max_size)
    )
    if settings.max_size and (largest[0] < window_wh[0] or largest[1] < window_wh[1]):
        needed = max(window / limit for window, limit in zip(window_wh, settings.max_size, strict=True))
        raise UsageError(
            f"--max-size {settings.max_size[0]}x{settings.max_size[1]} is below the detector's "
            f"{window_wh[0]}x{window_wh[1]} window; "
            f"enlarge the frames with --scale {math.ceil(needed * 100) / 100:g} or more."
        )
    return smallest, largest
