"""Counts an analysis as a run of the project would, and keeps what the next count can use again."""

import threading
from contextlib import closing
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from framehawk.addresses import spec_text
from framehawk.analysis.analyser import tracked
from framehawk.analysis.reporting.clock import clock_of
from framehawk.analysis.reporting.observation import Coverage, Observation, Span
from framehawk.analysis.reporting.tally import Series, Tally
from framehawk.analysis.sightings import Sightings
from framehawk.engine.scheduler import Scheduler
from framehawk.errors import SourceError
from framehawk.gui.results.kept import Kept
from framehawk.jobs.job import Job
from framehawk.jobs.reading import Reading
from framehawk.outputs.reports.base import report_of
from framehawk.outputs.reports.tables import (
    Column,
    Table,
    events_table,
    interval_table,
    shapes_of,
    totals_table,
)
from framehawk.outputs.reports.words import clock_words, shape_facts
from framehawk.project.inputs import SpanOptions
from framehawk.project.project import Project
from framehawk.project.shapes import Layout, Shape
from framehawk.record import Event
from framehawk.sources.base import Source


class Wish(NamedTuple):
    analysis: Kept
    project: Project
    source: Source
    scheduler: Scheduler  # for the rare frame in which another class crowded out a wanted one

    @property
    def tracking(self) -> tuple[object, ...]:
        """All that decides the tracks."""
        return id(self.analysis), self.project.passes, SpanOptions.picked(self.project.input.given)

    @property
    def counting(self) -> tuple[object, ...]:
        """All that decides the counts."""
        options, analysis = self.project.input, self.project.analysis
        times = options.clock, options.timezone, self.project.outputs.interval
        return *self.tracking, self.project.layout[:2], analysis.anchor, *times


class Moment(NamedTuple):
    event: Event
    first: int  # frame
    last: int
    row: list[Any]  # in the list of events


class ShapeTables(NamedTuple):
    by_interval: Table
    by_class: Table
    facts: list[str]


class Counted(NamedTuple):
    tally: Tally
    spans: list[Span]  # in seconds of the source
    tables: dict[Series, ShapeTables]
    event_columns: list[Column]
    moments: list[Moment]


class Recounter:
    """Counts on one thread at a time, for all wishes that have the same `tracking`."""

    def __init__(self) -> None:
        self.is_abandoned = False  # the tracks are no longer wanted
        self._reading: Reading | None = None
        self._sightings: Sightings | None = None
        self._coverage = Coverage()
        self._events: dict[tuple[str, Shape, str | None], list[Event]] = {}  # by kind, shape and anchor

    @property
    def share_read(self) -> float:
        reading = self._reading
        return min(reading.recalled / (reading.expected_frames or 1), 1) if reading else 0

    def counted(self, wish: Wish, give_up: threading.Event) -> Counted | None:
        """None if told to `give_up`."""
        project, stored = wish.project, wish.analysis.description
        clock = clock_of(stored.name, project.input, wish.source.started, stored.is_live)
        sightings = self._sightings = self._sightings or self._read(wish)
        layout = Layout(*project.layout.in_pixels(stored.first_wh)[:2])
        events = self._events_of(sightings, layout, project.analysis.anchor, give_up)
        if give_up.is_set():
            return None
        spans = self._coverage.spans(
            min(filter(None, (project.input.end, wish.source.duration)), default=None)
        )
        if not spans:
            raise SourceError("The analysis has no frame in the project's range of time.")
        shapes = Layout(*(tuple(shape.in_percent(stored.first_wh) for shape in kind) for kind in layout))
        observation = Observation(stored.name, shapes, spans, events, clock, size_wh=stored.first_wh)
        [tally] = report_of([observation], project.outputs.interval).tallies
        tables = {shape: _tables(tally, shape) for shape in shapes_of(tally)}
        return Counted(tally, spans, tables, *_moments(sightings, tally, events))

    def _read(self, wish: Wish) -> Sightings:
        """It goes on when a shape moves meanwhile, as the next count needs the same."""
        stored, project = wish.analysis.description, wish.project
        reading = self._reading = Reading(Job(spec_text(wish.analysis.path), project, stored))
        with closing(reading.results(wish.scheduler, pictures=False, masks=False)) as results:
            records = (result.record for result in takewhile(lambda _: not self.is_abandoned, results))
            with_ids = tracked(records, project.passes, stored.first_wh, not stored.is_live)
            sightings = Sightings(with_ids, stored.first_wh)
        for time in sightings.times.tolist():
            self._coverage.add(time)
        return sightings

    def _events_of(
        self, sightings: Sightings, layout: Layout, anchor: str | None, give_up: threading.Event
    ) -> list[Event]:
        known = self._events
        counters = {"line": sightings.crossings, "zone": sightings.visits}
        wanted = [(noun, shape, anchor) for noun in counters for shape in getattr(layout, noun)]
        for noun, shape, _ in set(wanted).difference(known):
            events = counters[noun](shape, anchor, give_up.is_set)
            if give_up.is_set():
                return []
            known[noun, shape, anchor] = events
        self._events = {key: known[key] for key in wanted}
        events = [event for key in wanted for event in known[key]] if wanted else sightings.appearances()
        return sorted(events, key=lambda event: (event.start, event.track))


def _moments(sightings: Sightings, tally: Tally, events: list[Event]) -> tuple[list[Column], list[Moment]]:
    """Without the columns that say nothing in the list of one file."""
    table = events_table([tally.camera])
    idle = {"Event", "Recording", "Position"}
    places = [
        place
        for place, column in enumerate(table.columns)
        if column.title not in idle and any(row[place] is not None for row in table.rows)
    ]
    times = np.array([(event.start, event.end) for event in events]).reshape(-1, 2)
    frames = sightings.frames[np.searchsorted(sightings.times[:-1], times)].tolist()
    return [table.columns[place] for place in places], [
        Moment(event, first, last, [row[place] for place in places])
        for event, (first, last), row in zip(events, frames, table.rows, strict=True)
    ]


def _tables(tally: Tally, shape: Series) -> ShapeTables:
    facts = [f"{title}: {fact}" for title, fact in shape_facts(tally, shape)]
    return ShapeTables(
        interval_table(tally, shape), totals_table(tally, shape), [clock_words(tally.camera), *facts]
    )
