"""A benchmark's figures."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

FORMAT_VERSION = 1
STAGES = ("decode", "preprocess", "detect")


@dataclass(frozen=True)
class Spread:
    median_ms: float
    p99_ms: float

    @classmethod
    def of(cls, seconds: list[float]) -> Self:
        return cls(*(round(1000 * float(each), 3) for each in np.percentile(seconds, [50, 99])))


@dataclass(frozen=True)
class Row:
    name: str  # a device, or "OpenCV"
    hardware: str
    warm_up_s: float  # loading the model, compiling, and the first frames
    decode: Spread
    preprocess: Spread
    detect: Spread
    fps: float  # end to end, from the file to results
    frames_matched: int | None = None  # of `Report.frames_checked`; None for the reference


@dataclass(frozen=True)
class Report:
    """The first row is the reference: OpenCV or, where that cannot do the same work, `cpu`."""

    source: str
    size_wh: tuple[int, int]
    detector: str
    frames: int  # that every row's stage times come from
    frames_checked: int
    rows: list[Row]
    left_out: dict[str, str]  # each device that did not run, and why

    def speed_up(self, row: Row) -> float:
        return row.fps / self.rows[0].fps

    def detect_speed_up(self, row: Row) -> float:
        return self.rows[0].detect.median_ms / max(row.detect.median_ms, 0.001)

    def as_json(self) -> dict[str, Any]:
        figures = {"version": FORMAT_VERSION, **asdict(self)}
        for row, entry in zip(self.rows, figures["rows"], strict=True):
            entry.update(
                speed_up=round(self.speed_up(row), 2), detect_speed_up=round(self.detect_speed_up(row), 2)
            )
        return figures
