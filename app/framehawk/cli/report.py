"""The words of a headless run."""

from collections.abc import Iterator

from framehawk.analysis.reporting.cameras import cameras_of
from framehawk.jobs.job import Job
from framehawk.jobs.summary import Summary
from framehawk.outputs.fields import detection_fields
from framehawk.outputs.reports.base import report_of
from framehawk.outputs.reports.tables import Column, Table, interval_table, shapes_of
from framehawk.outputs.reports.words import camera_title, clock_words
from framehawk.outputs.sequence import CLIP_ENDING
from framehawk.project.shapes import title_of
from framehawk.project.specs import CascadeSpec
from framehawk.render.marks import line_caption
from framehawk.result import Result
from framehawk.wording import clock_text, counted

MOST_ROWS = 100  # of a printed table


def frame_line(result: Result) -> str:
    frame = result.frame
    objects = [
        "".join([fields["label"], f" #{fields['track']}" if "track" in fields else "", f" {fields['box']}"])
        for fields in detection_fields(result)
    ]
    return "  ".join(
        [frame.source, f"frame {frame.index}", f"{frame.time:.3f} s", f"{len(objects)} found", *objects]
    )


def summary_lines(summary: Summary) -> list[str]:
    lines = [f"Warning: {warning}" for warning in summary.warnings()]
    if summary.frames:
        lines += [_totals(summary), *(f"  {line}" for line in _details(summary))]
    return lines + ([f"Error: {summary.error}"] if summary.error else [])


def closing_lines(summaries: list[Summary], jobs: list[Job], seconds: float, interrupted: bool) -> list[str]:
    lines = _default_detector_notes(jobs) if any(each.frames for each in summaries) else []
    if len(summaries) > 1:
        outcomes = {
            "done": sum(each.finished and not each.skipped for each in summaries),
            "skipped": sum(each.skipped for each in summaries),
            "damaged": sum(bool(each.damage) for each in summaries),
            "failed": sum(bool(each.error) for each in summaries),
        }
        tally = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items() if count) or "none done"
        lines.append(f"{len(summaries)} inputs in {seconds:.1f} s: {tally}.")
    if jobs[0].project.outputs.needs_events:
        lines += _report_lines(summaries, jobs[0].project.outputs.interval)
    names = (
        [str(target.path) for target in jobs[0].targets] if len(jobs) == 1 else jobs[0].project.outputs.names
    )
    if not any(each.clips for each in summaries):
        names = [name for name in names if not name.endswith(CLIP_ENDING)]
    written = [each for each in summaries if each.frames and not each.skipped]
    if not written:  # but a report of all is made anew
        names = [str(target.path) for target in jobs[0].targets if target.is_shared_report]
        written = [each for each in summaries if each.frames]
    if names and any(not (each.error and jobs[0].project.permissions.force) for each in written):
        lines.append(f"Wrote {', '.join(names)}.")
    return [*lines, "Interrupted."] if interrupted else lines


def _report_lines(summaries: list[Summary], interval: str | None) -> Iterator[str]:
    """Which clock the reports go by and, with an interval, their tables."""
    observations = [each.observation for each in summaries if each.observation]
    if not interval:
        yield from dict.fromkeys(f"Times: {clock_words(camera)}." for camera in cameras_of(observations))
        return
    for tally in report_of(observations, interval).tallies:
        yield f"{camera_title(tally.camera)}: {clock_words(tally.camera)}."
        for shape in shapes_of(tally):
            yield from _table_lines(interval_table(tally, shape))


def _table_lines(table: Table) -> Iterator[str]:
    columns = table.columns
    rows = [*table.rows[:MOST_ROWS], *filter(None, [table.total])]
    texts = [[column.title for column in columns], *(list(map(Column.text, columns, row)) for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*texts, strict=True)]
    more = f" (the first {MOST_ROWS} of {len(table.rows):,} intervals)" if table.rows[MOST_ROWS:] else ""
    yield f"  {table.title}{more}"
    for row in texts:
        cells = zip(row, widths, columns, strict=True)
        yield (
            "    "
            + "  ".join(
                text.rjust(width) if column.is_numeric else text.ljust(width) for text, width, column in cells
            ).rstrip()
        )


def _default_detector_notes(jobs: list[Job]) -> list[str]:
    """Whoever draws a line is rarely after faces."""
    for project in (job.project for job in jobs):
        is_default = (
            not (project.detectors or project.find) and project.reported[0].model_name == CascadeSpec.cascade
        )
        if is_default and (project.input.line or project.input.zone):
            return [
                f"Only faces were counted, by the default detector {project.reported[0].short_model_name}. "
                "For people or traffic, add --find person or --find vehicle."
            ]
    return []


def _totals(summary: Summary) -> str:
    parts = [counted(summary.frames, "frame"), counted(summary.detections, "detection")]
    if summary.counts:
        parts.append(counted(summary.counts.tracks, "distinct track"))
    if summary.clips is not None:
        parts.append(counted(summary.clips, "clip"))
    if summary.recalled:
        parts.append(f"{counted(summary.recalled, 'frame')} from the stored analysis")
    if summary.spared:
        parts.append(f"{counted(summary.spared, 'still frame')} spared")
    if summary.dropped:
        parts.append(f"{counted(summary.dropped, 'frame')} dropped")
    pace = f"in {summary.seconds:.1f} s ({summary.frames / summary.seconds:.1f} frames/s)"
    return (
        f"{summary.source}: {', '.join(parts)}, {'skipped as finished earlier' if summary.skipped else pace}."
    )


def _details(summary: Summary) -> list[str]:
    lines: list[str] = []
    if counts := summary.counts:
        lines += map(line_caption, counts.lines)
        lines += [
            f"{title_of(zone.name)}: {counted(zone.visits, 'visit')}, at most {peak} at once, "
            f"dwell {zone.mean_dwell:.1f} s on average and {zone.longest_dwell:.1f} s at most"
            for zone, peak in zip(counts.zones, summary.peak_occupancy, strict=True)
        ]
    if summary.models:
        lines.append(f"{'model' if len(summary.models) == 1 else 'models'}: {', '.join(summary.models)}")
    if summary.hidden:
        lines.append(f"hidden: {', '.join(summary.hidden)}")
    if summary.review:
        lines.append(f"review: {summary.review}")
    if summary.is_silenced:
        lines.append("sound: left out, as a voice can give a person away; --audio keeps it")
    return lines + [
        f"check {clock_text(start)} to {clock_text(end)}: {reason}" for start, end, reason in summary.to_check
    ]
