"""The comma-separated formats: detections, counts and MOT."""

import csv
import io
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from framehawk.outputs.base import Columns, LineWriter
from framehawk.outputs.fields import (
    PIXEL_DIGITS,
    TIME_DIGITS,
    Fields,
    counts_fields,
    detection_fields,
    frame_fields,
)
from framehawk.record import Counts
from framehawk.result import Result

FRAME_COLUMNS = ("source", "frame", "time")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + cell if cell.startswith(FORMULA_STARTS) else cell


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


@lru_cache
def _first_cell(text: str) -> str:
    """With its comma."""
    return csv_text([[text, ""]]).rstrip()


def _frame_cells(result: Result) -> list[Any]:
    source, *rest = frame_fields(result).values()
    return [_as_text(source), *rest]


class _Table(LineWriter):
    def _open(self) -> None:
        self._columns = self.context.columns or Columns.of([self.context.project])
        self._text = io.StringIO()
        self._csv = csv.writer(self._text)
        super()._open()

    def _as_csv(self, rows: Iterable[Iterable[Any]]) -> str:
        self._text.seek(0)
        self._text.truncate()
        self._csv.writerows(rows)
        return self._text.getvalue()


class CsvWriter(_Table):
    """A row for each detection."""

    def _header(self) -> str:
        columns = self._columns
        wanted = {
            "track": columns.is_tracking,
            "angle": columns.has_angles,
            "detector": columns.has_several_detectors,
        }
        self._plain = [name for name, is_wanted in wanted.items() if is_wanted]
        self._nested = [("crossed", line.name) for line in columns.layout.line]
        self._nested += [("dwell", zone.name) for zone in columns.layout.zone]
        nested = [_as_text(f"{shape}_{field}") for field, shape in self._nested]
        return self._as_csv([[*FRAME_COLUMNS, "label", "score", "x", "y", "w", "h", *self._plain, *nested]])

    def _lines(self, result: Result) -> str:
        frame = _frame_cells(result)
        return self._as_csv(frame + self._cells(fields) for fields in detection_fields(result))

    def _cells(self, fields: Fields) -> list[Any]:
        nested = [fields.get(field, {}).get(shape) for field, shape in self._nested]
        return [
            _as_text(fields["label"]),
            fields["score"],
            *fields["box"],
            *map(fields.get, self._plain),
            *nested,
        ]


class CountsWriter(_Table):
    """A row for each frame. The cells of another source's shapes are empty."""

    _counted: object = ()  # the tracks, lines and zones that `_end` tells

    def _header(self) -> str:
        self._totals = (
            list(counts_fields(Counts.blank(self._columns.layout))) if self._columns.is_tracking else []
        )
        return self._as_csv([[*FRAME_COLUMNS, "count", *map(_as_text, self._totals)]])

    def _lines(self, result: Result) -> str:
        """Only the source may need quoting. The totals rarely change, so their text is kept."""
        frame, record = result.frame, result.record
        if (counted := record.counts and record.counts[:3]) != self._counted:
            totals = counts_fields(record.counts) if record.counts else {}
            self._counted, self._end = counted, "".join([f",{totals.get(name, '')}" for name in self._totals])
        time, count = round(frame.time, TIME_DIGITS), len(record.detections.xyxy)
        return f"{_first_cell(frame.source)}{frame.index},{time},{count}{self._end}\r\n"


class MotWriter(LineWriter):
    """MOTChallenge's ten columns. Its frames and pixels count from 1; without tracking every id is -1."""

    def _lines(self, result: Result) -> str:
        lines, tracks = [], {None}  # an object that two detectors found gets one line
        for fields in detection_fields(result):
            if fields.get("track") not in tracks or result.counts is None:
                tracks.add(fields.get("track"))
                score = 1 if fields["score"] is None else fields["score"]
                x, y, width, height = fields["box"]
                box = round(x + 1, PIXEL_DIGITS), round(y + 1, PIXEL_DIGITS), width, height
                cells = result.frame.index + 1, fields.get("track", -1), *box, score, -1, -1, -1
                lines.append(",".join(map(str, cells)) + "\n")
        return "".join(lines)
