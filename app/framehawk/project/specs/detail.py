"""A network's search for what is too small at its own size. Hiding adds it; no option chooses it."""

from typing import NamedTuple

from framehawk.project.specs.network import NetworkSpec


class Zoom(NamedTuple):
    """How much a frame is enlarged for a network: to `long_side` pixels, within the two limits."""

    least: float = 1.0
    most: float = 1.0
    long_side: int = 0
    largest_object: int = 200  # as the network's own search sees it, which finds larger ones better
    least_score: float = 0.0  # in an enlarged frame, whose blur gives many weak finds

    def of(self, image_wh: tuple[int, int]) -> float:
        return min(max(self.long_side / max(image_wh), self.least), self.most)


# These take an input of any size. Others see tiles of their own size, at full resolution.
ZOOMS = {
    "person": Zoom(0.75, 1.5, 1440, 130),
    "yunet": Zoom(1, 2, 1280, 40, 0.2),
    "yunet-s": Zoom(1, 2, 1280, 40, 0.2),
    "plates": Zoom(1, 2, 2880, 80),
    "yolox-nano": Zoom(),
}


class DetailSpec(NetworkSpec):
    kind = "detail"
    module = "neural.detail"
