"""`-o FILE.xlsx`: a summary with charts, a sheet for each shape, and the events."""

import io
import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import cache
from itertools import count, zip_longest
from textwrap import wrap
from typing import Any

import xlsxwriter

from framehawk.analysis.reporting.tally import Series, Tally
from framehawk.outputs.reports import words
from framehawk.outputs.reports.base import Report, ReportWriter
from framehawk.outputs.reports.colours import CLASS_COLOURS, NO_VIDEO
from framehawk.outputs.reports.tables import (
    STAY_COLUMNS,
    Column,
    Table,
    charted_directions,
    events_table,
    interval_table,
    labels_of,
    recordings_table,
    shapes_of,
    totals_table,
)

MOST_EVENTS = 100_000  # a sheet could hold ten times as many, at a cost of minutes and gigabytes
MOST_SERIES = 254  # Excel allows a chart one more
LONGEST_SHEET_NAME = 31
NUMBER_FORMATS = {
    "count": "#,##0",
    "tenths": "#,##0.0",
    "hundredths": "0.00",
    "share": "0.0%",
    "minute": "yyyy-mm-dd hh:mm",
    "second": "yyyy-mm-dd hh:mm:ss",
}
ELAPSED = "[h]:mm:ss"
INK, FAINT, RULE = "#1f3a5f", "#6b7380", "#d3d7de"
LOOKS: dict[str, dict[str, Any]] = {
    "plain": {},
    "complete": {},
    "title": {"bold": True, "font_size": 18, "font_color": INK},
    "heading": {"bold": True, "font_size": 13, "font_color": INK},
    "faint": {"font_color": FAINT, "valign": "top"},
    "wrapped": {"text_wrap": True, "valign": "top"},
    "header": {"bold": True, "font_color": "white", "bg_color": INK, "text_wrap": True, "valign": "vcenter"},
    "total": {"bold": True, "top": 1},
    "partial": {"bg_color": "#fdf3d8"},
    "no video": {"bg_color": "#e9ebee", "font_color": FAINT},
}
FONT = "Arial"
OPTIONS = {
    "in_memory": True,
    "remove_timezone": True,
    "default_format_properties": {"font_name": FONT, "font_size": 10},
}
SUMMARY_WIDTHS = (18, *[13] * 6)  # characters
CHART_WH, CHART_ROWS = (700, 265), 14
NO_LINE = {"line": {"none": True}}
MEASURED_ROWS = 200  # that decide the width of a column
A4 = 9
PAGE_ROWS = 54  # of the summary, when it is printed


class WorkbookWriter(ReportWriter):
    def _content(self, report: Report) -> bytes:
        events = events_table((tally.camera for tally in report.tallies), MOST_EVENTS + 1)
        if events.rows[MOST_EVENTS:]:
            del events.rows[MOST_EVENTS:]
            report.warnings.append(
                f"The workbook lists the first {MOST_EVENTS:,} events; --events writes all."
            )
            self.warnings += report.warnings[-1:]
        file = io.BytesIO()
        with xlsxwriter.Workbook(file, OPTIONS) as book:
            _Book(book).fill(report, events)
        return file.getvalue()


class _Book:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._format = cache(self._new_format)
        self._summary = self._sheet("Summary")
        self._row = self._page_top = 0  # of the summary
        self._page_breaks: list[int] = []

    def fill(self, report: Report, events: Table) -> None:
        summary, is_one = self._summary, len(report.tallies) == 1
        summary.hide_gridlines(2)
        for column, width in enumerate(SUMMARY_WIDTHS):
            summary.set_column(column, column, width)
        for tally in report.tallies:
            title = words.camera_title(tally.camera)
            self._keep_together(PAGE_ROWS)
            self._line(f"Counts: {title}", "title")
            self._facts(words.camera_facts(tally))
            if report.cautions and tally is report.tallies[0]:
                self._section("Please note", [("", caution) for caution in report.cautions])
            for shape in shapes_of(tally):
                self._shape(tally, shape, "" if is_one else f", {title}")
            self._section("Models and settings", words.settings_of(tally.camera))
        self._section("Method", [("", note) for note in report.method])
        summary.set_h_pagebreaks(self._page_breaks)
        self._table_sheet(events, events.title)
        for tally in report.tallies:
            self._table_sheet(recordings_table(tally), "Recordings")

    def _shape(self, tally: Tally, shape: Series, suffix: str) -> None:
        table, totals = interval_table(tally, shape), totals_table(tally, shape)
        sheet = self._table_sheet(table, table.title + suffix, [each.coverage for each in tally.intervals])
        facts = [*words.shape_facts(tally, shape), ("By interval", f"On the sheet “{sheet.name}”")]
        self._keep_together(len(facts) + len(totals.rows) + CHART_ROWS + 6)
        self._section(table.title, facts)
        self._summary.set_row(self._row, 20 if shape.kind == "crossing" else 32)
        self._row = self._table(self._summary, totals, self._row) + 1
        counts = [place for place, column in enumerate(table.columns) if column.series]
        for way in charted_directions(tally, shape):
            whole = shape._replace(direction=way)
            stacks = {whole._replace(label=label) for label in labels_of(tally)}
            places = [place for place in counts if table.columns[place].series in stacks] or counts[-1:]
            title = words.counts_title(shape, way, tally.length)
            self._chart(tally, sheet, table, places, title)
        if shape.kind == "visit":
            place = [column.title for column in table.columns].index(STAY_COLUMNS["mean_dwell"][0])
            self._chart(tally, sheet, table, [place], "Mean dwell in seconds")

    def _chart(self, tally: Tally, sheet: Any, table: Table, places: list[int], title: str) -> None:
        """The series' names come from cells, as a text that looks like a reference would be taken for one."""

        def series(place: int, colour: str, **fill: Any) -> dict[str, Any]:
            return {
                "name": [sheet.name, 0, place],
                "categories": [sheet.name, 1, 0, len(table.rows), 0],
                "values": [sheet.name, 1, place, len(table.rows), place],
                "fill": {"color": colour, **fill},
            }

        chart = self._book.add_chart({"type": "column", "subtype": "stacked"})
        for number, place in enumerate(places[:MOST_SERIES]):
            chart.add_series(series(place, CLASS_COLOURS[number % len(CLASS_COLOURS)]) | {"gap": 30})
        if any(interval.missing for interval in tally.intervals):
            shade = series(len(table.columns) - 1, NO_VIDEO, transparency=75)
            chart.add_series(shade | {"y2_axis": True, "gap": 0})
            chart.set_y2_axis({"min": 0, "max": 1, "reverse": True, "label_position": "none", **NO_LINE})
        font = {"name": FONT, "color": FAINT, "size": 9}
        chart.set_title({"name": title, "name_font": font | {"size": 11, "color": INK}})
        chart.set_x_axis(
            {"text_axis": True, "num_format": _axis_format(tally), "num_font": font, "line": {"color": RULE}}
        )
        grid = {"visible": True, "line": {"color": RULE}}
        chart.set_y_axis(
            {"min": 0, "num_format": "General", "num_font": font, "major_gridlines": grid, **NO_LINE}
        )
        chart.set_legend({"position": "bottom", "font": font})
        chart.set_chartarea({"border": {"color": RULE}})
        chart.set_size(dict(zip(("width", "height"), CHART_WH, strict=True)))
        self._keep_together(CHART_ROWS)
        self._summary.insert_chart(self._row, 0, chart, {"description": title})
        self._row += CHART_ROWS

    def _section(self, heading: str, facts: list[tuple[str, str]]) -> None:
        self._keep_together(len(facts) + 1)
        self._line(heading, "heading")
        self._facts(facts)

    def _line(self, text: str, look: str) -> None:
        self._cell(self._summary, self._row, 0, text, look)
        self._row += 1

    def _facts(self, facts: Iterable[tuple[str, str]]) -> None:
        for title, text in facts:
            first = 1 if title else 0
            self._cell(self._summary, self._row, 0, title, "faint")
            self._summary.merge_range(
                self._row, first, self._row, len(SUMMARY_WIDTHS) - 1, None, self._format("wrapped")
            )
            self._cell(self._summary, self._row, first, text, "wrapped")
            lines = len(wrap(text, round(1.1 * sum(SUMMARY_WIDTHS[first:]))))
            self._summary.set_row(self._row, 15 * lines)  # merged cells do not grow by themselves
            self._row += 1
        self._row += 1

    def _keep_together(self, rows: int) -> None:
        if self._row > self._page_top and self._row + rows > self._page_top + PAGE_ROWS:
            self._page_breaks.append(self._row)
            self._page_top = self._row

    def _table_sheet(self, table: Table, name: str, looks: Sequence[str] = ()) -> Any:
        sheet = self._sheet(name)
        self._table(sheet, table, 0, looks)
        for place, column in enumerate(table.columns):
            cells = (column.text(row[place]) for row in table.rows[:MEASURED_ROWS])
            width = max(map(len, [*cells, *column.title.split(), " " * 8]))
            sheet.set_column(place, place, min(width + 3, 60))
        sheet.set_row(0, 32)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.set_landscape()
        if not table.total:
            sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
        return sheet

    def _table(self, sheet: Any, table: Table, top: int, looks: Sequence[str] = ()) -> int:
        """Returns the row below it."""
        rows = [
            ([column.title for column in table.columns], "header"),
            *zip_longest(table.rows, looks, fillvalue="plain"),
            *([(table.total, "total")] if table.total else []),
        ]
        for row, (cells, look) in enumerate(rows, top):
            for place, (column, cell) in enumerate(zip(table.columns, cells, strict=True)):
                self._cell(sheet, row, place, cell, look, column)
        return top + len(rows)

    def _cell(
        self, sheet: Any, row: int, place: int, cell: Any, look: str, column: Column | None = None
    ) -> None:
        number_format = (
            ELAPSED if isinstance(cell, timedelta) else column and NUMBER_FORMATS.get(column.style)
        )
        its = self._format(look, number_format, column and ("right" if column.is_numeric else "left"))
        if isinstance(cell, str):  # `write` would make a formula or a link of some
            sheet.write_string(row, place, words.printable(cell), its)
        else:
            sheet.write(row, place, cell, its)

    def _new_format(self, look: str, number_format: str | None = None, align: str | None = None) -> Any:
        aligned = {"align": align, "indent": 1} if align else {}
        return self._book.add_format({**LOOKS[look], "num_format": number_format or "General", **aligned})

    def _sheet(self, title: str) -> Any:
        name = re.sub(r"[][:*?/\\'\x00-\x1f]", " ", words.printable(title))
        taken = {sheet.name.lower() for sheet in self._book.worksheets()}
        marks = (f" {number}" if number > 1 else "" for number in count(1))
        names = (_shortened(name, LONGEST_SHEET_NAME - len(mark)) + mark for mark in marks)
        sheet = self._book.add_worksheet(next(each for each in names if each.lower() not in taken))
        sheet.set_margins(0.6, 0.6, 0.6, 0.7)
        sheet.fit_to_pages(1, 0)
        sheet.set_paper(A4)
        sheet.set_footer("&L&A&RPage &P of &N")
        return sheet


def _shortened(name: str, length: int) -> str:
    """Excel counts in UTF-16."""
    return name.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore").strip()


def _axis_format(tally: Tally) -> str:
    form = words.axis_form(tally)
    if form is None:
        return ELAPSED
    for field, code in {"%d": "d", "%b": "mmm", "%H": "hh", "%M": "mm", "%S": "ss"}.items():
        form = form.replace(field, code)
    return form
