"""Options for choosing a detector, preparing frames, and the cascade and HOG detectors."""

from dataclasses import dataclass

from framehawk.errors import UsageError
from framehawk.settings.declare import Options, option
from framehawk.settings.kinds import Choice, Flag, Number, Size, Sweep, Text

DETECTORS = ("cascade", "hog", "maskrcnn")
DEVICES = ("cpu", "gpu", "opencv-cuda")
RESIZE_MODES = ("linear", "corners", "pyramid")
DEFAULT_CASCADE = "haarcascade_frontalface_default"
SCALE = Number(0.02, 8, step=0.05, metavar="FACTOR")
SIGMA = Number(0, 50, step=0.5, metavar="SIGMA")


@dataclass(frozen=True, kw_only=True)
class DetectorOptions(Options):
    detector: str | None = option(
        None,
        Choice(DETECTORS),
        "Detector",
        "What finds the objects: a cascade, unless --svm or --model is given.",
    )
    device: str = option(
        "auto", Choice(("auto", *DEVICES)), "Detector", "Where it runs. auto is gpu if that works, else cpu."
    )
    largest: bool = option(False, Flag(), "Detector", "Report only the largest object.")

    @property
    def detector_name(self) -> str:
        return self.detector or DETECTORS[0]


@dataclass(frozen=True, kw_only=True)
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
    )
    blur: float = option(0.0, SIGMA, "Preprocess", "Calm noise with a Gaussian filter; 0 is off.")
    resize: str = option(
        "linear",
        Choice(RESIZE_MODES),
        "Preprocess",
        "How --scale samples: as OpenCV, with aligned corners, or by halving first against aliasing.",
    )


@dataclass(frozen=True, kw_only=True)
class ScanOptions(Options):
    """Shared by the two detectors that slide a window over a pyramid."""

    scale_factor: float | None = option(
        None,
        Number(1.001, 10, step=0.01, metavar="FACTOR"),
        "Cascade and HOG",
        "Step between object sizes. Cascade: 1.1, or finer between narrow size limits. HOG: 1.05.",
    )
    min_neighbors: int | None = option(
        None,
        Number(0, 10_000, whole=True),
        "Cascade and HOG",
        "An object needs more overlapping hits than this. Cascade: 4. HOG: 2.",
    )
    filter: bool = option(
        True, Flag(), "Cascade and HOG", "Group overlapping hits; without it, every hit is reported."
    )
    min_size: tuple[int, int] | None = option(None, Size(), "Detector", "Smallest object, in source pixels.")
    max_size: tuple[int, int] | None = option(None, Size(), "Detector", "Largest object, in source pixels.")

    def neighbours(self, default: int) -> int:
        """The grouping threshold in force; 0 means no grouping."""
        if not self.filter:
            return 0
        return default if self.min_neighbors is None else self.min_neighbors

    def check(self) -> None:
        super().check()
        low, high = self.min_size, self.max_size
        if low and high and (low[0] > high[0] or low[1] > high[1]):
            raise UsageError(f"--min-size {Size().text(low)} is larger than --max-size {Size().text(high)}.")


@dataclass(frozen=True, kw_only=True)
class CascadeOptions(Options):
    cascade: str = option(
        DEFAULT_CASCADE, Text("NAME|FILE"), "Cascade", "A stock cascade's name, or your own file."
    )


@dataclass(frozen=True, kw_only=True)
class HogOptions(Options):
    svm: str = option(
        "default",
        Text("default|daimler|FILE"),
        "HOG",
        "One of OpenCV's people detectors, or a saved HOGDescriptor.",
    )
    hit_threshold: float = option(
        0.0, Number(-100, 100, step=0.1, metavar="MARGIN"), "HOG", "The least SVM margin of a hit."
    )
    stride: int = option(8, Number(1, 128, step=4, whole=True), "HOG", "Pixels from one window to the next.")
