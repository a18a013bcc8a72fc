"""The largest frame that is read."""

from framehawk.errors import SourceError

MAX_SIDE = 16_384
MAX_PIXELS = 2**27
SIZE_LIMIT = f"the limit of {MAX_SIDE} pixels a side and {MAX_PIXELS // 10**6} million in all"


def check_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise SourceError(f"{name} is {width}x{height}, above {SIZE_LIMIT}; reduce it first.")
