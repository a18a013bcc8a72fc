"""Runs the benchmark from the command line and prints its table."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from framehawk.benchmark.measure import measure
from framehawk.benchmark.report import STAGES, Report, Row
from framehawk.devices import choose_device
from framehawk.project.project import Project


def run_benchmark(source: str | None, project: Project, frames: int | None) -> dict[str, Any]:
    choose_device(project.run.device)  # one that was asked for by name must be there
    with Console(stderr=True).status("Checking boxes") as status:
        report = measure(source, project, frames, lambda name: status.update(f"Timing {name}"))
    console = Console(markup=False, highlight=False, soft_wrap=True)
    width, height = report.size_wh
    console.print(f"{report.source}, {width}x{height}, {report.detector}, {report.frames} frames")
    console.print(_table(report))
    for row in report.rows:
        console.print(f"{row.name}: {row.hardware}")
    for name, reason in report.left_out.items():
        console.print(f"{name}: not run: {reason}")
    return report.as_json()


def _table(report: Report) -> Table:
    """A column for each device, which fits 80 characters."""
    table = Table("", box=box.MARKDOWN)
    for row in report.rows:
        table.add_column(row.name, justify="right")
    columns = [_cells(report, row) for row in report.rows]
    for title in columns[0]:
        table.add_row(title, *(column[title] for column in columns))
    return table


def _cells(report: Report, row: Row) -> dict[str, str]:
    cells = {}
    for stage in STAGES:
        spread = getattr(row, stage)
        cells[f"{stage.title()}, median ms"] = _figure(spread.median_ms)
        cells[f"{stage.title()}, p99 ms"] = _figure(spread.p99_ms)
    verdict = "yes" if row.frames_matched == report.frames_checked else "no"
    matched = f"{verdict}, {row.frames_matched}/{report.frames_checked}"
    return {
        **cells,
        "End to end, FPS": _figure(row.fps),
        "Speed-up, detect": f"{report.detect_speed_up(row):.1f}x",
        "Speed-up, end to end": f"{report.speed_up(row):.1f}x",
        f"Boxes match {report.rows[0].name}": "" if row.frames_matched is None else matched,
        "Warm-up, s": f"{row.warm_up_s:.2f}",
    }


def _figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
