"""What a detector's scores mean."""

from typing import NamedTuple


class ScoreKind(NamedTuple):
    name: str
    strong: float  # from here on, the tracker trusts a detection
    digits: int  # after the point, in a caption
    usual: float = float("-inf")  # the least that is reported, unless the user chooses


PROBABILITY = ScoreKind("probability", strong=0.6, digits=2, usual=0.7)
