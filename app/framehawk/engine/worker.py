"""One of a scheduler's engines, with its thread and its sets of buffers."""

from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from framehawk.engine.requests import Work

if TYPE_CHECKING:
    from framehawk.engine.engine import Engine


@dataclass
class Place:
    """One set of buffers. Laying them out anew takes longer than a frame."""

    work: Work
    calls: int = 0  # with that work's passes


class Worker:
    def __init__(self, device: str) -> None:
        self.thread = ThreadPoolExecutor(1, f"framehawk-detect-{device}")
        self.engine: Engine | None = None
        self.places: list[Place] = []
        self.is_busy = False

    def place_for(self, work: Work, wanted: Container[Work]) -> int:
        """The one that is laid out for it, else one that is no longer `wanted`, else a new one."""
        places = self.places
        for number, place in enumerate(places):
            if place.work == work:
                return number
        for number, place in enumerate(places):
            if place.work not in wanted:
                places[number] = Place(work, place.calls if place.work.passes == work.passes else 0)
                return number
        places.append(Place(work))
        return len(places) - 1
