"""A shape's figures as bar charts in plain SVG, which browsers and Qt both draw."""

from collections.abc import Sequence
from datetime import timedelta
from math import ceil, floor, log10
from typing import Any, NamedTuple

import pygal
from pygal.style import Style

from framehawk.analysis.reporting.intervals import widened
from framehawk.analysis.reporting.tally import Series, Tally, tally
from framehawk.outputs.reports.colours import CLASS_COLOURS, NO_VIDEO
from framehawk.outputs.reports.tables import charted_directions, labels_of
from framehawk.outputs.reports.words import axis_form, counts_title, duration_text
from framehawk.project.times import DAY

MOST_BARS = 200
MOST_TICKS = 6
FONT_SIZE = 12
LABEL_WIDTH = 0.62 * FONT_SIZE  # of a character


class Chart(NamedTuple):
    title: str
    svg: str


def charts_of(counts: Tally, shape: Series, size_wh: tuple[int, int], is_dark: bool = False) -> list[Chart]:
    """Stacked by class. Where there are too many intervals for bars, longer ones are shown."""
    if (length := widened(counts.length, counts.camera, MOST_BARS)) != counts.length:
        counts = tally(counts.camera, length)

    def values(series: Series, field: str = "count") -> list[float | None]:
        return [each and getattr(each, field) for each in counts.figures[series]]

    def by_class(way: str | None) -> dict[str, list[float | None]]:
        labels = labels_of(counts)
        stacks = {label: values(shape._replace(label=label, direction=way)) for label in labels}
        if len(labels) <= len(CLASS_COLOURS):
            return stacks or {"": values(shape._replace(direction=way))}
        rare = [stacks.pop(label) for label in labels[len(CLASS_COLOURS) - 1 :]]
        return stacks | {"all others": [sum(filter(None, each)) for each in zip(*rare, strict=True)]}

    plots = {counts_title(shape, way, length): by_class(way) for way in charted_directions(counts, shape)}
    # Both directions share a scale, so that they can be compared.
    tops = [max(_highest(stacks) for stacks in plots.values())] * len(plots)
    if shape.kind == "visit":
        for title, field in ("Mean dwell in seconds", "mean_dwell"), ("Most at once", "peak_occupancy"):
            plots[title] = {"": values(shape, field)}
            tops.append(_highest(plots[title]))
    return [
        Chart(title, _bars(counts, stacks, top, size_wh, is_dark))
        for (title, stacks), top in zip(plots.items(), tops, strict=True)
    ]


def _highest(stacks: dict[str, list[float | None]]) -> float:
    return max(sum(filter(None, bar)) for bar in zip(*stacks.values(), strict=True))


def _bars(
    counts: Tally, stacks: dict[str, list[float | None]], top: float, size_wh: tuple[int, int], is_dark: bool
) -> str:
    ticks = _ticks(top)
    chart = pygal.StackedBar(
        width=size_wh[0],
        height=size_wh[1],
        margin=8,
        margin_bottom=22 if any(stacks) else 8,
        spacing=10,
        css=[],
        js=[],
        style=Style(label_font_size=FONT_SIZE, major_label_font_size=FONT_SIZE, legend_font_size=FONT_SIZE),
        no_prefix=True,
        disable_xml_declaration=True,
        range=(0, ticks[-1]),
        y_labels=ticks,
        x_labels=_axis_labels(counts, size_wh[0]),
        truncate_label=-1,
        truncate_legend=24,
        show_legend=any(stacks),
        legend_at_bottom=True,
        legend_at_bottom_columns=max(size_wh[0] // 130, 1),
    )
    for label, values in stacks.items():
        chart.add(label, [value or None for value in values])

    def finished(root: Any) -> Any:
        _strip(root)
        _paint(root, is_dark)
        _shade(chart, [interval.missing for interval in counts.intervals])
        return root

    chart.add_xml_filter(finished)
    return str(chart.render())


def _ticks(top: float) -> list[int]:
    """Whole and round, from 0."""
    power = 10 ** floor(log10(max(top / MOST_TICKS, 1)))
    step = next(each * power for each in (1, 2, 5, 10) if top <= MOST_TICKS * each * power)
    return list(range(0, max(ceil(top / step), 1) * step + 1, step))


def _axis_labels(counts: Tally, width: int) -> list[str]:
    """As many as there is room for, at a round distance."""
    starts = [interval.start for interval in counts.intervals]
    form = axis_form(counts)
    texts = [
        duration_text(start.total_seconds()) if isinstance(start, timedelta) else f"{start:{form}}"
        for start in starts
    ]
    least = ceil(len(texts) * (len(texts[-1]) + 3) * LABEL_WIDTH / width)
    apart = next((each for each in range(least, 4 * least) if DAY % (each * counts.length) == 0), least)
    first = starts[0]
    since_midnight = (
        first if isinstance(first, timedelta) else first - first.replace(hour=0, minute=0, second=0)
    )
    skipped = since_midnight.seconds // counts.length
    return [text if (skipped + place) % apart == 0 else "" for place, text in enumerate(texts)]


def _strip(root: Any) -> None:
    """Pygal adds a script, a style sheet, links to its home, and values for its tooltips."""
    for parent in list(root.iter()):
        for child in list(parent):
            if not isinstance(child.tag, str) or child.tag in ("defs", "title", "desc"):
                parent.remove(child)


def _paint(root: Any, is_dark: bool) -> None:
    """With attributes, as Qt understands little CSS."""
    ink, rule = ("#c4c9d1", "#3c414a") if is_dark else ("#4a525e", "#e1e4e9")
    by_class = {
        "background": {"fill": "none"},
        "no_data": {"fill": "none"},
        "x": {"text-anchor": "middle"},
        "y": {"text-anchor": "end"},
        **{f"color-{place}": {"fill": colour} for place, colour in enumerate(CLASS_COLOURS)},
    }
    root.attrib.update({"fill": ink, "font-family": "sans-serif", "font-size": str(FONT_SIZE)})
    for path in root.iterfind(".//g[@class='guides']/path"):
        path.set("stroke", rule if "h" in path.get("d") else "none")  # only the level ones
    for element in root.iter():
        element.attrib.pop("id", None)  # several charts share a page
        for name in element.attrib.pop("class", "").split():
            element.attrib.update(by_class.get(name, {}))


def _shade(chart: Any, missing: Sequence[float]) -> None:
    """Grey over the intervals without video, and paler over those with some."""
    plot, (bottom, top) = chart.nodes["plot"], map(chart.view.y, chart.range)
    shade = chart.svg.node(plot, "g", {"fill": NO_VIDEO, "shape-rendering": "crispEdges"})
    plot[:] = [shade, *plot[:-1]]  # behind the bars
    for place, share in enumerate(missing):
        if share:
            left, right = (chart.view.x(edge / len(missing)) for edge in (place, place + 1))
            box = {"x": left, "y": top, "width": right - left, "height": bottom - top}
            chart.svg.node(shade, "rect", box | {"fill-opacity": 0.32 if share == 1 else 0.12})
