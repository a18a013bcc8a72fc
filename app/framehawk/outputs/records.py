"""Results as plain values, which every text format is made from, and as JSON Lines."""

import json
import math
from typing import Any

from framehawk.detections import Detections
from framehawk.masks import encode_rle
from framehawk.outputs.base import LineWriter
from framehawk.result import Counts, Result

Record = dict[str, Any]
PIXEL_DIGITS, SCORE_DIGITS, TIME_DIGITS = 2, 4, 6


def tidy(number: float, digits: int) -> float | None:
    """Rounded, whole numbers without a point, and None for NaN."""
    if number.is_integer():
        return int(number)
    return round(number, digits) if math.isfinite(number) else None


def frame_record(result: Result) -> Record:
    frame = result.frame
    return {"source": frame.source, "frame": frame.index, "time": round(frame.time, TIME_DIGITS)}


def detection_records(result: Result, masks: bool = False) -> list[Record]:
    found = result.detections
    if not found:
        return []
    records: list[Record] = [
        {
            "box": [tidy(number, PIXEL_DIGITS) for number in (left, top, right - left, bottom - top)],
            "label": found.class_names[class_id],
            "score": tidy(score, SCORE_DIGITS),
        }
        for (left, top, right, bottom), class_id, score in zip(
            found.xyxy.tolist(), found.class_id.tolist(), found.confidence.tolist(), strict=True
        )
    ]
    for name, values in _optional_columns(found, result.view.source_wh if masks else None).items():
        for record, value in zip(records, values, strict=True):
            if value is not None:
                record[name] = value
    if result.counts:
        for row, line, direction in result.counts.crossings:
            records[row].setdefault("crossed", {})[f"line{line + 1}"] = direction
        for number, zone in enumerate(result.counts.zones, 1):
            for row, seconds in zone.dwell.items():
                records[row].setdefault("dwell", {})[f"zone{number}"] = round(seconds, 3)
    return records


def _optional_columns(found: Detections, mask_wh: tuple[int, int] | None) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    if found.tracker_id is not None:
        columns["track"] = [track if track >= 0 else None for track in found.tracker_id.tolist()]
    if found.polygon is not None:
        columns["polygon"] = found.polygon.astype(float).round(PIXEL_DIGITS).tolist()
    if found.angle is not None:
        columns["angle"] = [tidy(angle, PIXEL_DIGITS) for angle in found.angle.tolist()]
    if mask_wh and found.box_masks is not None:
        columns["mask"] = [encode_rle(found, row, mask_wh) for row in range(len(found))]
    return columns


def counts_record(counts: Counts) -> Record:
    """Flat, so that it is also a row of a table."""
    record: Record = {"tracks": counts.tracks}
    for number, line in enumerate(counts.lines, 1):
        record |= {f"line{number}_in": line.inward, f"line{number}_out": line.outward}
    for number, zone in enumerate(counts.zones, 1):
        record[f"zone{number}_occupancy"] = zone.occupancy
        record[f"zone{number}_visits"] = zone.visits
        record[f"zone{number}_mean_dwell"] = round(zone.mean_dwell, 3)
    return record


class JsonLinesWriter(LineWriter):
    def _lines(self, result: Result) -> str:
        record = frame_record(result)
        record["detections"] = detection_records(result, masks=True)
        if result.counts:
            record["counts"] = counts_record(result.counts)
        return json.dumps(record) + "\n"
