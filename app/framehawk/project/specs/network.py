"""Neural networks. Their files say which family they belong to."""

from collections.abc import Mapping
from typing import Any, Self

from framehawk.project.catalogue import CATALOGUE, HUB
from framehawk.project.kinds import Choice, File, Flag, Model, Names, Number
from framehawk.project.options import option
from framehawk.project.specs.base import DetectorSpec
from framehawk.project.vocabulary import ALL, MOTOR_VEHICLES, spellings
from framehawk.scores import PROBABILITY

GROUP = "Network"
MASK_RCNNS = ("person", "coco")
MOST_PROPOSALS = 2000
ROOM_FOR_RIVALS = 300
WEAK_CONFIDENCE, WEAK_SHARE = 0.1, 1 / 3  # at least, and of a known model's own
COVER_CONFIDENCE = 0.05
COVER_PROPOSALS = 300  # enough that --max-detections is the cap that a crowd meets first


class NetworkSpec(DetectorSpec):
    kind = "network"
    title = GROUP
    module = "neural.detector"
    model_option = "model"
    loaded_with = ("model", "labels", "multi_label", "precision", "tensorrt")
    filters = ("largest", "confidence", "classes", "find")
    needs_colour = True
    is_network = True
    score_kind = PROBABILITY

    find: tuple[str, ...] | None = option(
        None,
        Names(),
        "Detector",
        "What to find, such as person,car; also face, plate, vehicle and all. It chooses the models.",
        unset="person, vehicle, face…",
    )
    model: str = option(
        "person",
        Model(f"NAME|FILE|{HUB}OWNER/NAME", lambda: tuple(CATALOGUE), ".onnx", prefixes=(HUB,)),
        GROUP,
        f"The network to run: an ONNX file, a repository of the Hugging Face hub, or {', '.join(CATALOGUE)}.",
    )
    confidence: float | None = option(
        None,
        Number(0, 1, step=0.05, metavar="P"),
        GROUP,
        "The least score to report. The model's own: 0.25 for YOLO, 0.7 for Mask R-CNN.",
        first_step=0.5,
    )
    classes: tuple[str, ...] | None = option(None, Names(), GROUP, "Report only these classes.", unset="all")
    labels: str | None = option(
        None,
        File(),
        GROUP,
        "The model's class names: one on each line, a data.yaml or a JSON list.",
        is_per_model=True,
    )
    nms_threshold: float | None = option(
        None,
        Number(0, 1, step=0.05, metavar="IOU"),
        GROUP,
        "Of two boxes of a class that overlap by more, the weaker is dropped. The model's own.",
        title="NMS threshold",
        first_step=0.5,
    )
    suppress_across: tuple[str, ...] | None = option(
        None,
        Names(),
        GROUP,
        "Classes that suppress each other, so that one object gets one box.",
        unset="none",
    )
    multi_label: bool = option(
        False, Flag(), GROUP, "Report a YOLO box under every class that is likely enough, not only the best."
    )
    tiles: bool = option(
        False, Flag(), GROUP, "Also search overlapping tiles at full resolution, for small objects."
    )
    input_size: int | None = option(
        None,
        Number(64, 4096, step=32, whole=True),
        GROUP,
        "The longest side that the network sees; larger finds smaller objects. The model's own.",
        first_step=640,
    )
    proposals: int | None = option(
        None,
        Number(1, MOST_PROPOSALS, step=50, whole=True),
        GROUP,
        "How many regions of a frame a Mask R-CNN classifies. The model's own.",
        first_step=100,
    )
    max_detections: int | None = option(
        None,
        Number(1, 1000, step=10, whole=True),
        GROUP,
        "The most objects to report in a frame. The model's own: 300 for YOLO, 100 for Mask R-CNN.",
        first_step=100,
    )
    precision: str = option(
        "auto",
        Choice(("auto", "fp32", "fp16", "bf16", "int8")),
        GROUP,
        "auto takes the fastest that keeps the accuracy. fp32 gives the model's plain answer.",
    )
    tensorrt: bool = option(
        False, Flag(), GROUP, "Run the network through TensorRT, which you install.", title="TensorRT"
    )

    @property
    def caption(self) -> str:
        return "Mask R-CNN" if self.model in MASK_RCNNS else self.short_model_name

    @property
    def least_score(self) -> float:
        return super().least_score if self.confidence is None else self.confidence

    @property
    def known_classes(self) -> tuple[str, ...] | None:
        return CATALOGUE[self.model].classes if self.model in CATALOGUE and not self.labels else None

    @property
    def asked_classes(self) -> Mapping[str, frozenset[str]]:
        if self.classes or not self.find:
            return {name.casefold(): frozenset([name.casefold()]) for name in self.classes or ()}
        return {} if ALL in map(str.casefold, self.find) else {word: spellings(word) for word in self.find}

    @property
    def most_detections(self) -> int:
        return min(self.max_detections or MOST_PROPOSALS, self.proposals or MOST_PROPOSALS)

    @property
    def rivals(self) -> frozenset[str]:
        if self.find and self.suppress_across == MOTOR_VEHICLES:  # a user's model has its own words for them
            return frozenset().union(*map(spellings, (*MOTOR_VEHICLES, "van")))
        return frozenset(map(str.casefold, self.suppress_across or ()))

    def with_rivals(self) -> Self:
        wanted = self.wanted_classes
        if wanted is None or wanted.isdisjoint(self.rivals) or wanted >= self.rivals:
            return self
        most = max(self.max_detections or 0, ROOM_FOR_RIVALS)
        return self.changed(classes=sorted(wanted | self.rivals), max_detections=most)

    def with_weak(self) -> Self:
        """Weak boxes would change how those of tiles merge."""
        if "confidence" in self.given or self.largest or self.tiles:
            return self
        own = CATALOGUE[self.model].confidence if self.model in CATALOGUE else 0
        return self.changed(confidence=max(WEAK_CONFIDENCE, round(WEAK_SHARE * own, 2)))

    def completed(self, shared: Mapping[str, Any]) -> Self:
        spec = super().completed(shared)
        return spec if spec.uses("proposals") else spec.without("proposals")

    def uses(self, name: str) -> bool:
        """The filter only merges what is found at several angles. Any file may be a Mask R-CNN."""
        if name == "proposals":
            return self.model in MASK_RCNNS or self.model not in CATALOGUE
        return bool(self.angles) if name == "filter" else super().uses(name)

    def includes(self, other: DetectorSpec) -> bool:
        """A model's own confidence compares with no number, until both specs are `settled`."""
        # Tiles' boxes are merged with weaker ones and with other classes, which no filter undoes.
        if self.tiles and (self.least_score, self.wanted_classes) != (
            other.least_score,
            other.wanted_classes,
        ):
            return False
        return super().includes(other) and ("confidence" in self.given) == ("confidence" in other.given)

    def searches_to_hide(self, is_preset: bool) -> tuple[Self, ...]:
        wide = self
        if is_preset or "confidence" not in self.given:
            wide = wide.changed(confidence=min(self.given.get("confidence", 1), COVER_CONFIDENCE))
        if self.model == NetworkSpec.model and self.proposals is None:
            proposals = max(COVER_PROPOSALS, 3 * (self.max_detections or 0))
            wide = wide.changed(proposals=min(proposals, MOST_PROPOSALS))
        # Merging may take a tile's smaller box, and tiles must never lose what is hidden without them.
        return wide, wide.as_filmed(), wide.as_filmed().without("tiles")
