"""`--counts` with `--interval`: a row for each interval, shape, class and direction."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from framehawk.analysis.reporting.observation import Observation
from framehawk.analysis.reporting.tally import Figures, Tally
from framehawk.claims import rewritten
from framehawk.outputs.reports.base import Report, ReportWriter
from framehawk.outputs.reports.words import camera_title
from framehawk.outputs.tables import csv_text

COLUMNS = (
    "source",
    "start",
    "end",
    "kind",
    "name",
    "label",
    "direction",
    *Figures._fields,
    "video",
    "coverage",
)


class IntervalCountsWriter(ReportWriter):
    def _take(self, observation: Observation, place: int) -> None:
        super()._take(observation, place)
        is_read_meanwhile = self.context.is_endless and self.location.is_file()
        if observation.spans and is_read_meanwhile:
            with rewritten(self.location) as draft:
                draft.write_bytes(self._content(self._report()))

    def _content(self, report: Report) -> bytes:
        rows = (row for tally in report.tallies for row in _rows(tally))
        return (csv_text([COLUMNS]) + csv_text(rows)).encode(errors="backslashreplace")


def _rows(tally: Tally) -> Iterator[list[Any]]:
    """No row is a sum of others, so the counts add up. If nothing was seen at all, the label is empty."""
    has_labels = any(series.label is not None for series in tally.figures)
    chosen = [
        series
        for series in tally.figures
        if (series.label is not None) == has_labels and (series.direction or series.kind != "crossing")
    ]
    source = camera_title(tally.camera)
    for place, interval in enumerate(tally.intervals):
        times = _time(interval.start), _time(interval.end)
        for series in chosen:
            figures = tally.figures[series][place] or [None] * len(Figures._fields)
            yield [source, *times, *series, *figures, interval.video, interval.coverage]


def _time(time: datetime | timedelta) -> str | int:
    return time.isoformat() if isinstance(time, datetime) else round(time.total_seconds())
