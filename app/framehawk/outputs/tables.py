"""The comma-separated formats: detections, counts and MOT."""

import csv
import io
from collections.abc import Iterable
from typing import Any

from framehawk.outputs.base import LineWriter
from framehawk.outputs.records import PIXEL_DIGITS, Record, counts_record, detection_records, frame_record
from framehawk.result import Counts, LineCount, Result, ZoneCount

FRAME_COLUMNS = ("source", "frame", "time")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + cell if cell.startswith(FORMULA_STARTS) else cell


def _frame_cells(result: Result) -> list[Any]:
    source, *rest = frame_record(result).values()
    return [_as_text(source), *rest]


class CsvWriter(LineWriter):
    """A row for each detection."""

    def _header(self) -> str:
        settings = self.context.settings
        self._plain = ["track"] * settings.is_tracking + ["angle"] * bool(settings.angles)
        self._nested = [("crossed", f"line{number + 1}") for number in range(len(settings.line))]
        self._nested += [("dwell", f"zone{number + 1}") for number in range(len(settings.zone))]
        nested = [f"{shape}_{field}" for field, shape in self._nested]
        return _as_csv([[*FRAME_COLUMNS, "label", "score", "x", "y", "w", "h", *self._plain, *nested]])

    def _lines(self, result: Result) -> str:
        frame = _frame_cells(result)
        return _as_csv(frame + self._cells(record) for record in detection_records(result))

    def _cells(self, record: Record) -> list[Any]:
        nested = [record.get(field, {}).get(shape) for field, shape in self._nested]
        return [
            _as_text(record["label"]),
            record["score"],
            *record["box"],
            *map(record.get, self._plain),
            *nested,
        ]


class CountsWriter(LineWriter):
    """A row for each frame."""

    def _header(self) -> str:
        settings = self.context.settings
        lines = tuple(LineCount(line, 0, 0) for line in settings.line)
        zones = tuple(ZoneCount(zone, 0, 0, 0, 0, {}) for zone in settings.zone)
        totals = counts_record(Counts(0, lines, zones)) if settings.is_tracking else {}
        return _as_csv([[*FRAME_COLUMNS, "count", *totals]])

    def _lines(self, result: Result) -> str:
        totals = counts_record(result.counts) if result.counts else {}
        return _as_csv([[*_frame_cells(result), len(result.detections), *totals.values()]])


class MotWriter(LineWriter):
    """MOTChallenge's ten columns. Its frames and pixels count from 1; without tracking every id is -1."""

    def _lines(self, result: Result) -> str:
        lines = []
        for record in detection_records(result):
            if "track" in record or result.counts is None:
                score = 1 if record["score"] is None else record["score"]
                x, y, width, height = record["box"]
                box = round(x + 1, PIXEL_DIGITS), round(y + 1, PIXEL_DIGITS), width, height
                cells = result.frame.index + 1, record.get("track", -1), *box, score, -1, -1, -1
                lines.append(",".join(map(str, cells)) + "\n")
        return "".join(lines)
