"""The families of detectors, and the passes over a frame that a list of detectors calls for."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from framehawk.errors import UsageError
from framehawk.project.options import Options
from framehawk.project.specs.base import DetectorSpec
from framehawk.project.specs.cascade import CascadeSpec
from framehawk.project.specs.detail import DetailSpec
from framehawk.project.specs.hog import HogSpec
from framehawk.project.specs.network import MASK_RCNNS, NetworkSpec
from framehawk.project.vocabulary import CLASSES, MOTOR_VEHICLES

__all__ = ["FAMILIES", "CascadeSpec", "DetectorSpec", "HogSpec", "NetworkSpec"]

FAMILIES: dict[str, type[DetectorSpec]] = {
    family.kind: family for family in (CascadeSpec, HogSpec, NetworkSpec)
}
MASKRCNN = "maskrcnn"  # another name for the network, whose default model is one
BY_DETECTOR_NAME = FAMILIES | {MASKRCNN: NetworkSpec}
BY_MODEL_OPTION = {family.model_option: family for family in FAMILIES.values()}
BY_STORED_KIND = BY_DETECTOR_NAME | {DetailSpec.kind: DetailSpec}

DEFAULT_PRESET: tuple[DetectorSpec, ...] = (CascadeSpec(),)  # what runs when no detector is named

DetectionOptions: type[Options] = type(
    "DetectionOptions",
    (Options,),
    {
        "__module__": __name__,
        "__doc__": "The options of all families, each for every detector that has it.",
        **{name: option for family in FAMILIES.values() for name, option in family.declared.items()},
    },
)


class Pass(NamedTuple):
    """One search of a frame. What it finds and `report` does not let through is only hidden."""

    search: DetectorSpec
    report: DetectorSpec | None
    is_followed: bool = False  # by a tracker, which also needs the colours of what it finds

    def for_tracking(self) -> "Pass":
        """It also searches for the weak detections that continue a track."""
        if self.report is None:
            return self
        weak = self.report.with_weak()
        is_low_enough = weak is self.report or self.search.least_score != self.report.least_score
        return self._replace(search=self.search if is_low_enough else weak, is_followed=True)


class HidingPass(Pass):
    """One of a run that hides objects, whose records also tell where the cuts are."""


Passes = tuple[Pass, ...]


def families_with(option: str) -> list[type[DetectorSpec]]:
    return [family for family in FAMILIES.values() if family().uses(option)]


def detector_name(spec: DetectorSpec) -> str:
    """As `--detector` says it best."""
    return MASKRCNN if spec.is_network and spec.model_name in MASK_RCNNS else spec.kind


def passes_of(specs: Sequence[DetectorSpec]) -> Passes:
    return tuple(
        dict.fromkeys(Pass(spec.without("largest") if spec.largest else spec, spec) for spec in specs)
    )


def check_classes(specs: Sequence[DetectorSpec], class_names: Sequence[Sequence[str]]) -> None:
    """`class_names` are each spec's model's. A class that is asked of several need only be known to one."""
    known: dict[tuple[str, frozenset[str]], list[str]] = {}
    for spec, names in zip(specs, class_names, strict=True):
        # --find names the motor vehicles as rivals, whichever classes a model has.
        is_typed = isinstance(spec, NetworkSpec) and spec.suppress_across != MOTOR_VEHICLES
        rivals = {name: frozenset([name]) for name in spec.rivals if is_typed}
        for asked in sorted({**rivals, **spec.asked_classes}.items()):
            known.setdefault(asked, []).extend(map(str.casefold, names))
    for (wanted, meant), names in known.items():
        if meant.isdisjoint(names):
            hints = get_close_matches(wanted, names) or names[:10]
            message = f"The model has no class {wanted!r}. Its classes include: {', '.join(hints)}."
            if not meant.isdisjoint(CLASSES):
                message += " Without --model, --find chooses one that has it."
            raise UsageError(message)
