"""The output formats, by extension."""

from pathlib import Path
from typing import NamedTuple

from framehawk.errors import UsageError


class Format(NamedTuple):
    writer: str  # module and class
    holds_several_inputs: bool = False
    is_picture: bool = False
    needs_pixels: bool = False
    has_masks: bool = True
    is_report: bool = False  # it can be made from the inputs' observations alone
    shows_frame: bool = False  # a report with one frame, and the heat map


def _report(writer: str, shows_frame: bool = False) -> Format:
    """Covers are planned from masks."""
    return Format(f"reports.{writer}", True, has_masks=shows_frame, is_report=True, shows_frame=shows_frame)


VIDEO = Format("video.VideoWriter", needs_pixels=True)
_PICTURE = Format("pictures.PictureWriter", is_picture=True, needs_pixels=True)
COUNTS = Format("tables.CountsWriter", holds_several_inputs=True, has_masks=False)
CLIPS = Format("clips.ClipsWriter")  # it decodes the frames that it needs by itself
ANALYSIS = Format("analysis.AnalysisWriter")
DATASET = Format("dataset.DatasetWriter", holds_several_inputs=True, needs_pixels=True)
INTERVAL_COUNTS = _report("counts.IntervalCountsWriter")
HEAT_MAP = _report("heatmap.HeatMapWriter", shows_frame=True)
EVENTS = {".csv": _report("events.CsvWriter"), ".jsonl": _report("events.JsonLinesWriter")}
FORMATS = {
    ".jsonl": Format("fields.JsonLinesWriter", holds_several_inputs=True),
    ".csv": Format("tables.CsvWriter", holds_several_inputs=True, has_masks=False),
    ".json": Format("coco.CocoWriter", holds_several_inputs=True),
    ".txt": Format("tables.MotWriter", has_masks=False),
    ".mp4": VIDEO,
    ".mkv": VIDEO,
    ".avi": VIDEO,
    ".png": _PICTURE,
    ".jpg": _PICTURE,
    ".jpeg": _PICTURE,
    ".xlsx": _report("workbook.WorkbookWriter"),
    ".html": _report("page.PageWriter", shows_frame=True),
    ".hawk": ANALYSIS,
    ".yaml": DATASET,
    ".yml": DATASET,
}


def format_of(name: str) -> Format:
    if (suffix := Path(name).suffix.lower()) not in FORMATS:
        raise UsageError(
            f"Cannot tell which format {name} should have; end it in one of {', '.join(FORMATS)}."
        )
    return FORMATS[suffix]
