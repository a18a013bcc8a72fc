"""A tally as tables, which the workbook, the page, the terminal and the window each show in their way."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from statistics import median
from typing import Any, Literal, NamedTuple

from framehawk.analysis.reporting.cameras import Camera
from framehawk.analysis.reporting.tally import Figures, Interval, Series, Tally, series_of, time_at
from framehawk.outputs.reports.words import duration_text, shape_title

Style = Literal["text", "count", "tenths", "hundredths", "share", "minute", "second"]
NUMBER_FORMATS = {"count": ",", "tenths": ",.1f", "hundredths": ",.2f", "share": ".1%"}
COUNT_TITLES = {"visit": "Visits", "appearance": "Objects"}
STAY_COLUMNS: dict[str, tuple[str, Style]] = {
    "mean_dwell": ("Mean dwell (s)", "tenths"),
    "longest_dwell": ("Longest dwell (s)", "tenths"),
    "mean_occupancy": ("Mean occupancy", "hundredths"),
    "peak_occupancy": ("Most at once", "count"),
}


class Column(NamedTuple):
    title: str
    style: Style = "text"  # a time is to the minute or to the second
    series: Series | None = None  # whose counts it holds

    @property
    def is_numeric(self) -> bool:
        return self.style in NUMBER_FORMATS

    def text(self, cell: Any) -> str:
        if isinstance(cell, datetime):
            return f"{cell:%Y-%m-%d %H:%M}" + (f":{cell:%S}" if self.style == "second" else "")
        if isinstance(cell, timedelta):
            return duration_text(cell.total_seconds())
        if cell is None or isinstance(cell, str):
            return cell or ""
        return format(cell, NUMBER_FORMATS.get(self.style, ""))


COVERAGE_COLUMNS = Column("Video"), Column("No video", "share")


class Table(NamedTuple):
    title: str
    columns: list[Column]
    rows: list[list[Any]]  # numbers, texts, times, or None for what is unknown
    total: list[Any] | None = None


def shapes_of(tally: Tally) -> list[Series]:
    """The series of all that each line and zone counted or, without any, of all objects."""
    return [series for series in tally.totals if series.label is None and series.direction is None]


def labels_of(tally: Tally) -> list[str]:
    return list(dict.fromkeys(series.label for series in tally.totals if series.label is not None))


def directions_of(shape: Series) -> tuple[str | None, ...]:
    return ("in", "out") if shape.kind == "crossing" else (None,)


def charted_directions(tally: Tally, shape: Series) -> list[str | None]:
    """A one-way road needs no empty chart."""
    used = [way for way in directions_of(shape) if tally.totals[shape._replace(direction=way)].count]
    return used or [None]


def time_style(tally: Tally) -> Style:
    return "second" if tally.length % 60 else "minute"


def interval_table(tally: Tally, shape: Series) -> Table:
    """A row for each of the tally's intervals."""
    counts = list(_count_columns(tally, shape))
    stays = STAY_COLUMNS if shape.kind != "crossing" else {}
    # Where the clocks change, a local time alone may be ambiguous.
    has_offsets = len({_offset(interval.start) for interval in tally.intervals}) > 1

    def row(times: list[Any], figures: Sequence[Figures | None], whole: Figures | None) -> list[Any]:
        stay = [whole and getattr(whole, field) for field in stays]
        return [*times, *(each and each.count for each in figures), *stay]

    def of_interval(place: int, interval: Interval) -> list[Any]:
        times = [interval.start, interval.end, *([_offset(interval.start)] if has_offsets else [])]
        figures = [tally.figures[column.series][place] for column in counts if column.series]
        return [*row(times, figures, tally.figures[shape][place]), interval.coverage, interval.missing]

    times = [Column("Start", time_style(tally)), Column("End", time_style(tally))]
    times += [Column("UTC offset")] if has_offsets else []
    totals = [tally.totals[column.series] for column in counts if column.series]
    return Table(
        shape_title(shape),
        [*times, *counts, *(Column(*each) for each in stays.values()), *COVERAGE_COLUMNS],
        [of_interval(*each) for each in enumerate(tally.intervals)],
        [*row(["Total", *[None] * (len(times) - 1)], totals, tally.totals[shape]), None, None],
    )


def totals_table(tally: Tally, shape: Series) -> Table:
    """A row for each class."""
    columns = [Column("Class")]
    if shape.kind == "crossing":
        columns += [Column(title, "count") for title in ("In", "Out", "Total")]
        columns.append(Column("Share", "share"))
    else:
        columns += [Column(COUNT_TITLES[shape.kind], "count"), Column("Median dwell (s)", "tenths")]
        columns += [Column(*each) for each in STAY_COLUMNS.values()]

    def row(label: str | None) -> list[Any]:
        figures = tally.totals[series := shape._replace(label=label)]
        if shape.kind == "crossing":
            each_way = [tally.totals[series._replace(direction=way)].count for way in directions_of(shape)]
            everything = tally.totals[shape].count
            cells = [*each_way, figures.count, figures.count / everything if everything else None]
        else:
            dwell = [event.end - event.start for event in tally.camera.events if series in series_of(event)]
            cells = [figures.count, round(median(dwell), 3) if dwell else None, *figures[1:]]
        return ["Total" if label is None else label, *cells]

    seen = [label for label in labels_of(tally) if tally.totals[shape._replace(label=label)].count]
    return Table(shape_title(shape), columns, list(map(row, seen)), row(None))


def recordings_table(tally: Tally) -> Table:
    """What each file holds, by itself."""
    camera = tally.camera
    counted = [shape._replace(direction=way) for shape in shapes_of(tally) for way in directions_of(shape)]
    columns = [
        Column("Recording"),
        Column("Start", "second"),
        Column("End", "second"),
        Column("Video", "second"),
    ]
    columns += [Column(f"{shape_title(each)} {each.direction or ''}".strip(), "count") for each in counted]
    rows = []
    for recording in camera.recordings:
        own = recording.observation
        counts = Counter(series for event in own.events for series in series_of(event))
        video = timedelta(seconds=sum(end - start for start, end in own.spans))
        times = time_at(camera, recording.start), time_at(camera, recording.end)
        rows.append([own.source, *times, video, *(counts[each] for each in counted)])
    return Table("Recordings", columns, rows)


def events_table(cameras: Iterable[Camera], most: int | None = None) -> Table:
    """The first of those that the cameras' tallies count, by recording."""
    columns = [Column("Time", "second"), *map(Column, ("Event", "Shape", "Class", "Direction"))]
    columns += [Column("Dwell (s)", "tenths"), Column("Track", "count"), Column("Recording")]
    columns.append(Column("Position", "second"))
    rows = (
        [
            time_at(camera, recording.offset + event.start),
            *(event.kind, event.name or None, event.label, event.direction),
            None if event.kind == "crossing" else round(event.end - event.start, 3),
            *(event.track, recording.observation.source, timedelta(seconds=event.start)),
        ]
        for camera in cameras
        for recording in camera.recordings
        for event in recording.observation.events
        if camera.counts(event)
    )
    return Table("Events", columns, list(islice(rows, most)))


def _count_columns(tally: Tally, shape: Series) -> Iterator[Column]:
    """A lone class needs no sum beside it."""
    labels = labels_of(tally)
    for way in directions_of(shape):
        noun = way or COUNT_TITLES[shape.kind].lower()
        for label in labels:
            yield Column(f"{label} {noun}", "count", shape._replace(label=label, direction=way))
        if len(labels) != 1:
            yield Column(f"All {noun}", "count", shape._replace(direction=way))
    if shape.kind == "crossing":
        yield Column("Total", "count", shape)


def _offset(time: datetime | timedelta) -> str:
    return time.isoformat(timespec="seconds")[19:] if isinstance(time, datetime) else ""
