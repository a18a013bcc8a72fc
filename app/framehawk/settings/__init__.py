"""Everything that decides what is found in a frame. Imports nothing heavy, so `--help` is quick."""

from dataclasses import dataclass
from typing import Any, Self

from framehawk.errors import UsageError
from framehawk.settings.analytics import AnalyticsOptions
from framehawk.settings.declare import declared_options, flag_of
from framehawk.settings.detection import (
    DETECTORS,
    CascadeOptions,
    DetectorOptions,
    HogOptions,
    PreprocessOptions,
    ScanOptions,
)
from framehawk.settings.maskrcnn import MaskRcnnOptions

IMPLIED_DETECTORS = {"cascade": "cascade", "svm": "hog", "model": "maskrcnn"}
SERVED_BY: dict[Any, tuple[str, ...]] = {
    CascadeOptions: ("cascade",),
    HogOptions: ("hog",),
    ScanOptions: ("cascade", "hog"),
    MaskRcnnOptions: ("maskrcnn",),
}
FOR_ANY_DETECTOR = ("min_size", "max_size", "batch")


def detectors_for(option: str) -> tuple[str, ...]:
    served = (detectors for options, detectors in SERVED_BY.items() if option in declared_options(options))
    return DETECTORS if option in FOR_ANY_DETECTOR else next(served, DETECTORS)


@dataclass(frozen=True, kw_only=True)
class Settings(
    AnalyticsOptions,
    MaskRcnnOptions,
    HogOptions,
    CascadeOptions,
    ScanOptions,
    PreprocessOptions,
    DetectorOptions,
):
    @classmethod
    def from_options(cls, **given: Any) -> Self:
        """Settings from the options that a user gave; `None` stands for one that was left out."""
        if unknown := sorted(given.keys() - declared_options(Settings).keys()):
            raise UsageError(f"There is no option {unknown[0]!r}.")
        implying = [name for name in IMPLIED_DETECTORS if given.get(name) is not None]
        if implying and given.get("detector") is None:
            if len(implying) > 1:
                raise UsageError(
                    f"--{implying[0]} and --{implying[1]} are both given; choose with --detector."
                )
            given["detector"] = IMPLIED_DETECTORS[implying[0]]
        return cls(**given)

    def uses(self, name: str) -> bool:
        """Whether an option serves a detector that runs."""
        running = {self.detector_name, "maskrcnn"} if self.hides_people else {self.detector_name}
        # The filter also merges what any detector finds at several angles.
        return not running.isdisjoint(detectors_for(name)) or (name == "filter" and bool(self.angles))

    def idle_options(self) -> dict[str, str]:
        """Each option that is set but has no effect, and what it would need."""
        idle = {
            name: f"--detector {' or '.join(detectors_for(name))}"
            for name in declared_options(Settings)
            if not self.uses(name)
        }
        if not self.is_covering:
            idle["cover_style"] = "--anonymize or --cover"
        return {name: need for name, need in idle.items() if getattr(self, name) != getattr(Settings, name)}

    def refuse_idle(self) -> None:
        """For runs whose settings are fixed. In the window, the detector may still be switched."""
        for name, need in self.idle_options().items():
            raise UsageError(f"{flag_of(name)} has no effect without {need}.")
