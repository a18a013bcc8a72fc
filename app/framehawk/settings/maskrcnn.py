"""Options of the Mask R-CNN detector."""

from dataclasses import dataclass
from typing import Any

from framehawk.settings.declare import Options, option
from framehawk.settings.kinds import Choice, Flag, Kind, Number, Text

GROUP = "Mask R-CNN"
MOST_PROPOSALS = 2000
USUAL_CONFIDENCE = 0.7


class Names(Kind):
    metavar = "NAME,..."

    def parse(self, value: Any) -> tuple[str, ...]:
        parts = value.split(",") if isinstance(value, str) else value
        if isinstance(parts, list | tuple | set) and all(isinstance(part, str) for part in parts):
            names = tuple(part.strip() for part in parts if part.strip())
            if names:
                return names
        raise ValueError("class names, such as person,car")

    def text(self, value: Any) -> str:
        return ",".join(value)


@dataclass(frozen=True, kw_only=True)
class MaskRcnnOptions(Options):
    model: str = option("person", Text("person|coco|FILE"), GROUP, "The network to run.")
    confidence: float | None = option(
        None,
        Number(0, 1, step=0.05, metavar="P"),
        GROUP,
        f"The least score to report. Default: {USUAL_CONFIDENCE}.",
    )
    classes: tuple[str, ...] | None = option(None, Names(), GROUP, "Report only these classes.")
    labels: str | None = option(None, Text("FILE"), GROUP, "The model's class names, one on each line.")
    nms_threshold: float | None = option(
        None,
        Number(0, 1, step=0.05, metavar="IOU"),
        GROUP,
        "Of two boxes of a class that overlap by more, the weaker is dropped. The model's own, usually 0.5.",
    )
    input_size: int | None = option(
        None,
        Number(64, 4096, step=32, whole=True),
        GROUP,
        "The longest side that the network sees; larger finds smaller objects. The model's own.",
    )
    proposals: int | None = option(
        None,
        Number(1, MOST_PROPOSALS, step=50, whole=True),
        GROUP,
        "How many regions of a frame are classified. The model's own.",
    )
    max_detections: int = option(
        100, Number(1, 1000, step=10, whole=True), GROUP, "The most objects to report in a frame."
    )
    precision: str = option(
        "auto",
        Choice(("auto", "fp32", "fp16", "int8")),
        GROUP,
        "auto is fp16 on a GPU; on the CPU, int8 for person and for quantized files, else fp32.",
    )
    batch: int = option(
        1,
        Number(1, 64, whole=True),
        GROUP,
        "Frames per pass in a headless run. The other detectors take more by themselves where that pays.",
    )
    tensorrt: bool = option(False, Flag(), GROUP, "Run the network through TensorRT, which you install.")

    @property
    def least_score(self) -> float:
        return USUAL_CONFIDENCE if self.confidence is None else self.confidence
