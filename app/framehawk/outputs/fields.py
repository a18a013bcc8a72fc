"""Results as plain values, which every text format is made from, and as JSON Lines."""

import json
import math
from typing import Any

from framehawk.detections import Detections
from framehawk.masks import encode_all
from framehawk.outputs.base import LineWriter
from framehawk.record import Counts
from framehawk.result import Result

Fields = dict[str, Any]
PIXEL_DIGITS, SCORE_DIGITS, TIME_DIGITS = 2, 4, 6


def tidy(number: float, digits: int) -> float | None:
    """Rounded, whole numbers without a point, and None for NaN."""
    if number.is_integer():
        return int(number)
    if not math.isfinite(number):
        return None
    # As `round(number, digits)` in a third of the time, since a float32 times the scale is exact.
    scale: int = 10**digits
    return math.copysign(round(number * scale) / scale, number)


def frame_fields(result: Result) -> Fields:
    frame = result.frame
    return {"source": frame.source, "frame": frame.index, "time": round(frame.time, TIME_DIGITS)}


def detection_fields(result: Result, masks: bool = False) -> list[Fields]:
    found = result.detections
    if not found:
        return []
    rows: list[Fields] = [
        {
            "box": [tidy(number, PIXEL_DIGITS) for number in (left, top, right - left, bottom - top)],
            "label": found.class_names[class_id],
            "score": tidy(score, SCORE_DIGITS),
        }
        for (left, top, right, bottom), class_id, score in zip(
            found.xyxy.tolist(), found.class_id.tolist(), found.confidence.tolist(), strict=True
        )
    ]
    for name, values in _optional_columns(found, result.record.size_wh if masks else None).items():
        for fields, value in zip(rows, values, strict=True):
            if value is not None:
                fields[name] = value
    if result.counts:
        for row, line, direction, track in result.counts.crossings:
            rows[row]["track"] = track
            rows[row].setdefault("crossed", {})[result.counts.lines[line].name] = direction
        for zone in result.counts.zones:
            for row, seconds in zone.dwell.items():
                rows[row].setdefault("dwell", {})[zone.name] = round(seconds, 3)
    return rows


def _optional_columns(found: Detections, mask_wh: tuple[int, int] | None) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    if found.tracker_id is not None:
        columns["track"] = [track if track >= 0 else None for track in found.tracker_id.tolist()]
    if found.detector_id is not None:
        columns["detector"] = found.detector_id.tolist()
    if found.polygon is not None:
        polygons = found.polygon.astype(float).round(PIXEL_DIGITS).tolist()
        columns["polygon"] = [None if math.isnan(each[0][0]) else each for each in polygons]
    if found.angle is not None:
        columns["angle"] = [tidy(angle, PIXEL_DIGITS) for angle in found.angle.tolist()]
    if mask_wh and found.box_masks is not None:
        masks = encode_all(found, mask_wh)
        columns["mask"] = [mask if found.has_mask(row) else None for row, mask in enumerate(masks)]
    return columns


def counts_fields(counts: Counts) -> Fields:
    """Flat, so that it is also a row of a table."""
    fields: Fields = {"tracks": counts.tracks}
    for line in counts.lines:
        fields[f"{line.name}_in"], fields[f"{line.name}_out"] = line.inward, line.outward
    for zone in counts.zones:
        fields[f"{zone.name}_occupancy"] = zone.occupancy
        fields[f"{zone.name}_visits"] = zone.visits
        fields[f"{zone.name}_mean_dwell"] = round(zone.mean_dwell, 3)
    return fields


class JsonLinesWriter(LineWriter):
    def _is_slow(self, result: Result) -> bool:
        return result.detections.box_masks is not None

    def _lines(self, result: Result) -> str:
        return str(self._encoded(result))

    def _encode_now(self, result: Result) -> str:
        fields = frame_fields(result)
        fields["detections"] = detection_fields(result, masks=True)
        if result.counts:
            fields["counts"] = counts_fields(result.counts)
        return json.dumps(fields) + "\n"
