"""`--events`: a row for each crossing, visit and appearance."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from framehawk.analysis.reporting.clock import Clock
from framehawk.analysis.reporting.observation import Observation
from framehawk.outputs.base import LineWriter
from framehawk.outputs.tables import csv_text
from framehawk.record import Event
from framehawk.result import Result

COLUMNS = ("source", *Event._fields, "start_clock", "end_clock")
TIME_DIGITS = 3


def event_fields(event: Event, source: str, clock: Clock | None) -> dict[str, Any]:
    start, end = round(event.start, TIME_DIGITS), round(event.end, TIME_DIGITS)
    on_clock = [clock and clock.at(time).isoformat(timespec="milliseconds") for time in (start, end)]
    return dict(zip(COLUMNS, (source, *event._replace(start=start, end=end), *on_clock), strict=True))


class _EventsWriter(LineWriter):
    """A file's events are written at its end, in order. Those of an endless source, as each is complete."""

    def _open(self) -> None:
        super()._open()
        self._endless: set[str] = set()  # the names of such sources

    @abstractmethod
    def _text(self, rows: list[dict[str, Any]]) -> str: ...

    def _lines(self, result: Result) -> str:
        if not (self.context.is_endless and result.counts):
            return ""
        self._endless.add(self.context.name)
        return self._rows(result.counts.events, self.context.name, self.context.clock)

    def _end_input(self, events: Sequence[Event]) -> None:
        if self.context.is_endless:
            self._append(self._rows(events, self.context.name, self.context.clock))

    def _take(self, observation: Observation, place: int) -> None:
        if observation.source not in self._endless:
            self._append(self._rows(observation.events, observation.source, observation.clock))

    def _rows(self, events: Iterable[Event], source: str, clock: Clock | None) -> str:
        return self._text([event_fields(event, source, clock) for event in events])


class CsvWriter(_EventsWriter):
    def _header(self) -> str:
        return csv_text([COLUMNS])

    def _text(self, rows: list[dict[str, Any]]) -> str:
        return csv_text(row.values() for row in rows)


class JsonLinesWriter(_EventsWriter):
    def _text(self, rows: list[dict[str, Any]]) -> str:
        return "".join(json.dumps(row) + "\n" for row in rows)
