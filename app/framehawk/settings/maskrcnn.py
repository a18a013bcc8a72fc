"""Options of the Mask R-CNN detector."""

from dataclasses import dataclass

from framehawk.settings.declare import Options, option
from framehawk.settings.kinds import Number, Text


@dataclass(frozen=True, kw_only=True)
class MaskRcnnOptions(Options):
    model: str = option("person", Text("person|coco|FILE"), "Mask R-CNN", "The network to run.")
    confidence: float = option(
        0.7, Number(0, 1, step=0.05, metavar="P"), "Mask R-CNN", "The least score to report."
    )
    batch: int = option(1, Number(1, 64, whole=True), "Mask R-CNN", "Frames per pass in a headless run.")
