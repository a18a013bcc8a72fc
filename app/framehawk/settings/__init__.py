"""Everything that decides what is found in a frame. Imports nothing heavy, so `--help` is quick."""

from dataclasses import dataclass
from typing import Any, Self

from framehawk.errors import UsageError
from framehawk.settings.analytics import AnalyticsOptions
from framehawk.settings.declare import declared_options
from framehawk.settings.detection import (
    CascadeOptions,
    DetectorOptions,
    HogOptions,
    PreprocessOptions,
    ScanOptions,
)
from framehawk.settings.maskrcnn import MaskRcnnOptions

IMPLIED_DETECTORS = {"cascade": "cascade", "svm": "hog", "model": "maskrcnn"}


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
