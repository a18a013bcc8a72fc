"""What a detector's scores mean."""

from typing import NamedTuple


class ScoreKind(NamedTuple):
    name: str
    strong: float  # from here on, the tracker trusts a detection
    digits: int  # after the point, in a caption


PROBABILITY = ScoreKind("probability", strong=0.6, digits=2)
