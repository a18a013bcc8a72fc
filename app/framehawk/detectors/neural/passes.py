"""How many images of a batch go through a network at once."""

import math

PASS_PIXELS = 2**22  # more would take memory and gain little


def pass_length(count: int, pixels_each: int) -> int:
    """A GPU takes as long for a short last pass as for a full one, so all get about the same number."""
    return math.ceil(count / math.ceil(count / max(PASS_PIXELS // pixels_each, 1)))
