"""Haar and LBP cascades."""

from functools import cache
from pathlib import PurePath

from framehawk.bundled import bundled
from framehawk.project.kinds import Model
from framehawk.project.options import option
from framehawk.project.specs.base import DetectorSpec, ScanSpec
from framehawk.scores import ScoreKind

NEIGHBOURS = ScoreKind("neighbours", strong=8, digits=0)
LEAST_TO_FILTER = 2  # below this, grouping also drops a box for lying in one that has fewer hits
# The first word that a stock cascade's name contains gives its label.
STOCK_LABELS = {
    "catface": "cat",
    "face": "face",
    "eye": "eye",
    "smile": "smile",
    "fullbody": "person",
    "upperbody": "upper body",
    "lowerbody": "lower body",
    "plate": "plate",
    "silverware": "silverware",
}


@cache
def stock_cascades() -> list[str]:
    return sorted(file.stem for file in bundled("cascades").glob("*.xml"))


def label_for(name: str) -> str:
    """What the cascade of that name or path detects."""
    stem = PurePath(name.removesuffix(".gz")).stem
    if stem in stock_cascades():
        return next(label for word, label in STOCK_LABELS.items() if word in stem)
    return stem


class CascadeSpec(ScanSpec):
    kind = "cascade"
    title = "Cascade"
    module = "cascade.detector"
    model_option = "cascade"
    loaded_with = ("cascade",)
    filters = ("largest", "min_neighbors")
    score_kind = NEIGHBOURS
    demo_clip = "faces.avi"
    usual_neighbours = 4

    cascade: str = option(
        "haarcascade_frontalface_default",
        Model("NAME|FILE", stock_cascades, ".xml"),
        "Cascade",
        "A stock cascade's name, or your own file.",
    )

    @property
    def known_classes(self) -> tuple[str, ...]:
        return (label_for(self.cascade).casefold(),)

    @property
    def least_score(self) -> float:
        return self.neighbours + 1

    def includes(self, other: DetectorSpec) -> bool:
        if not (super().includes(other) and isinstance(other, CascadeSpec)):
            return False
        mine, theirs = self.neighbours, other.neighbours
        return mine == theirs or (mine > 0 and theirs >= LEAST_TO_FILTER)
