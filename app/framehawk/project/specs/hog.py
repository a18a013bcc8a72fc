"""Histograms of oriented gradients, with a linear SVM."""

from framehawk.project.kinds import Model, Number
from framehawk.project.options import option
from framehawk.project.specs.base import ScanSpec
from framehawk.scores import ScoreKind

MARGIN = ScoreKind("margin", strong=0.5, digits=2)


class HogSpec(ScanSpec):
    kind = "hog"
    title = "HOG"
    module = "hog.detector"
    model_option = "svm"
    loaded_with = ("svm", "stride")
    score_kind = MARGIN
    usual_neighbours = 2

    svm: str = option(
        "default",
        Model("default|daimler|FILE", lambda: ("default", "daimler")),
        "HOG",
        "One of OpenCV's people detectors, or a saved HOGDescriptor.",
        title="SVM",
    )
    hit_threshold: float = option(
        0.0, Number(-100, 100, step=0.1, metavar="MARGIN"), "HOG", "The least SVM margin of a hit."
    )
    stride: int = option(8, Number(1, 128, step=4, whole=True), "HOG", "Pixels from one window to the next.")

    @property
    def known_classes(self) -> tuple[str, ...] | None:
        return ("person",) if self.svm in ("default", "daimler") else None
