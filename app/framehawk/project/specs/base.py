"""What every family of detectors declares, and the options that all of them have."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, ClassVar, Self

from framehawk.errors import UsageError
from framehawk.project.kinds import Choice, File, Flag, Number, Size, Sweep
from framehawk.project.options import Options, option
from framehawk.scores import ScoreKind

RESIZE_MODES = ("linear", "corners", "pyramid")
SCALE = Number(0.02, 8, step=0.05, metavar="FACTOR")
SIGMA = Number(0, 50, step=0.5, metavar="SIGMA")


class PreprocessOptions(Options):
    scale: float = option(1.0, SCALE, "Preprocess", "Resize each frame by this factor before detection.")
    rotate: float = option(
        0.0,
        Number(-360, 360, metavar="DEG"),
        "Preprocess",
        "Turn each frame counter-clockwise before detection.",
    )
    spin: bool = option(False, Flag(), "Preprocess", "Turn one degree further with every frame.")
    angles: tuple[float, float, float] | None = option(
        None,
        Sweep(),
        "Preprocess",
        "Search at all of these angles, such as 0:360:15, and report each object once.",
        unset="off",
    )
    grey: str = option(
        "luma",
        Choice(("luma", "opencv")),
        "Preprocess",
        "Use a video's own luma, or go through BGR as a VideoCapture script does.",
    )
    normalize: str | None = option(
        None,
        Choice(("stretch", "equalize")),
        "Preprocess",
        "Raise the contrast of dim, 12-bit or 16-bit footage.",
        unset="off",
    )
    blur: float = option(0.0, SIGMA, "Preprocess", "Calm noise with a Gaussian filter; 0 is off.")
    resize: str = option(
        "linear",
        Choice(RESIZE_MODES),
        "Preprocess",
        "How --scale samples: as OpenCV, with aligned corners, or by halving first against aliasing.",
    )


class FetchOptions(Options):
    """Where a model comes from, which has no bearing on what it finds. Any detector takes them."""

    models_dir: str | None = option(
        None,
        File("DIR"),
        "Network",
        "A folder to search for models before any download. FRAMEHAWK_MODELS names another.",
    )
    offline: bool = option(False, Flag(), "Network", "Never download a model.")


class DetectorSpec(PreprocessOptions, FetchOptions):
    """One detector: its model and options. A family is a subclass, with a row in `FAMILIES`."""

    kind: ClassVar[str]
    title: ClassVar[str]
    module: ClassVar[str]  # in `framehawk.detectors`; it has `create(spec, device)`
    model_option: ClassVar[str]
    loaded_with: ClassVar[tuple[str, ...]]  # the options whose change means another model
    filters: ClassVar[tuple[str, ...]] = ("largest",)  # those that only choose among what was found
    needs_colour: ClassVar[bool] = False
    is_network: ClassVar[bool] = False  # its scores shift with the device and the size of a batch
    score_kind: ClassVar[ScoreKind]
    demo_clip: ClassVar[str] = "pedestrians.avi"

    largest: bool = option(False, Flag(), "Detector", "Report only the largest object.", title="Largest only")
    min_size: tuple[int, int] | None = option(
        None, Size(), "Detector", "Smallest object, in source pixels.", unset="no limit", first_step=24
    )
    max_size: tuple[int, int] | None = option(
        None, Size(), "Detector", "Largest object, in source pixels.", unset="no limit", first_step=400
    )
    filter: bool = option(
        True, Flag(), "Detector", "Group overlapping hits; without it, every hit is reported."
    )
    skip_still: bool = option(
        False,
        Flag(),
        "Detector",
        "While nothing moves, repeat the last detections. What is to be hidden is sought in every frame.",
        title="Skip still frames",
    )

    def check(self) -> None:
        super().check()
        low, high = self.min_size, self.max_size
        if low and high and (low[0] > high[0] or low[1] > high[1]):
            raise UsageError(f"--min-size {Size().text(low)} is larger than --max-size {Size().text(high)}.")

    @property
    def model_name(self) -> str:
        return str(getattr(self, self.model_option))

    @property
    def short_model_name(self) -> str:
        """Without a file's folder, unless that is all that names it, as with the hub's files."""
        if self.model_name.startswith("hf:"):
            return self.model_name
        path = PurePath(self.model_name)
        depth = 3 if path.parent.name == "onnx" else 2
        return str(PurePath(*path.parts[-depth:])) if path.name == "model.onnx" else path.name

    @property
    def caption(self) -> str:
        """In the window."""
        return self.title

    @property
    def identity(self) -> tuple[Any, ...]:
        """Equal for specs that can share a loaded model."""
        return self.kind, *(getattr(self, name) for name in self.loaded_with)

    @property
    def least_score(self) -> float:
        return float("-inf")

    @property
    def known_classes(self) -> tuple[str, ...] | None:
        """None if only the model's file can tell."""
        return None

    @property
    def asked_classes(self) -> Mapping[str, frozenset[str]]:
        """For each word that the user gave, the casefolded class names that it means."""
        return {}

    @property
    def wanted_classes(self) -> frozenset[str] | None:
        """Casefolded; None for all."""
        return frozenset().union(*self.asked_classes.values()) or None

    @property
    def most_detections(self) -> int | None:
        """In one image. With that many, others may have been left out."""
        return None

    @property
    def rivals(self) -> frozenset[str]:
        """Casefolded classes of which one object can be only one."""
        return frozenset()

    def with_rivals(self) -> Self:
        """What to search for, if a class that is not wanted may rule out one that is. Else the same."""
        return self

    def with_weak(self) -> Self:
        """With the detections that are reported only if they continue a track. Itself if there are none."""
        return self

    def settled(self, defaults: Mapping[str, Any]) -> Self:
        """With a loaded model's own values for what was not given."""
        return self.changed(**{**defaults, **self.given}) if defaults.keys() - self.given.keys() else self

    def completed(self, shared: Mapping[str, Any]) -> Self:
        """With those of all detectors' options that are for it."""
        return type(self)(**{**self.picked(shared), **self.given})

    def uses(self, name: str) -> bool:
        return name in self.declared

    def includes(self, other: "DetectorSpec") -> bool:
        """Whether what `other` finds is among what this finds, so that filtering gives it."""
        mine, theirs = self.wanted_classes, other.wanted_classes
        return (
            self.kind == other.kind
            and all(
                getattr(self, name) == getattr(other, name)
                for name in self.declared.keys() - {*self.filters, *FetchOptions.declared, "skip_still"}
            )
            and self.largest <= other.largest
            and self.skip_still <= other.skip_still
            and self.least_score <= other.least_score
            and (mine is None or (theirs is not None and theirs <= mine))
        )

    def searches_to_hide(self, is_preset: bool) -> tuple[Self, ...]:
        """What runs in its place when anonymizing. What the first finds is filtered for the report."""
        return (self, self.as_filmed()) if is_preset else (self,)

    def as_filmed(self) -> Self:
        """Turning, shrinking or blurring may find more people, and must never lose any."""
        return self.without(*PreprocessOptions.declared)


class ScanSpec(DetectorSpec):
    """The families that slide a window over a pyramid."""

    usual_neighbours: ClassVar[int]

    scale_factor: float | None = option(
        None,
        Number(1.001, 10, step=0.01, metavar="FACTOR"),
        "Cascade and HOG",
        "Step between object sizes. Cascade: 1.1, or finer between narrow size limits. HOG: 1.05.",
        first_step=1.1,
    )
    min_neighbors: int | None = option(
        None,
        Number(0, 10_000, whole=True),
        "Cascade and HOG",
        "An object needs more overlapping hits than this. Cascade: 4. HOG: 2.",
        first_step=4,
    )

    @property
    def neighbours(self) -> int:
        """The grouping threshold in force; 0 means no grouping."""
        if not self.filter:
            return 0
        return self.usual_neighbours if self.min_neighbors is None else self.min_neighbors
