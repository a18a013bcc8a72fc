"""Haar and LBP cascades."""

from functools import cache

from framehawk.bundled import bundled
from framehawk.project.kinds import Model
from framehawk.project.options import option
from framehawk.project.specs.base import DetectorSpec, ScanSpec
from framehawk.scores import ScoreKind

NEIGHBOURS = ScoreKind("neighbours", strong=8, digits=0)
LEAST_TO_FILTER = 2  # below this, grouping also drops a box for lying in one that has fewer hits


@cache
def stock_cascades() -> list[str]:
    return sorted(file.stem for file in bundled("cascades").glob("*.xml"))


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
    def least_score(self) -> float:
        return self.neighbours + 1

    def includes(self, other: DetectorSpec) -> bool:
        if not (super().includes(other) and isinstance(other, CascadeSpec)):
            return False
        mine, theirs = self.neighbours, other.neighbours
        return mine == theirs or (mine > 0 and theirs >= LEAST_TO_FILTER)
