"""Takes an input's records from a worker to the command, which alone writes the tables of all inputs."""

import hashlib
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from framehawk.analysis.reporting.observation import Observation
from framehawk.claims import explained
from framehawk.errors import OutputError
from framehawk.jobs.cluster.messages import Spooled
from framehawk.jobs.footage import Footage
from framehawk.jobs.job import Job
from framehawk.jobs.runner import Runner
from framehawk.jobs.shared import SharedWriters
from framehawk.outputs.base import Context
from framehawk.record import Event, Record
from framehawk.render.covers import covered
from framehawk.result import Result

CHUNK_RECORDS = 256  # are pickled together, and share their class names


class Spool(SharedWriters):
    """Stands in for the shared tables on a worker. The file holds chunks of a context, records and events."""

    def __init__(self, runner: Runner, path: Path) -> None:
        super().__init__([runner.job], posts=False)
        self._path = path
        self._context: Context | None = None
        self._records: list[Record] = []

    def write(self, context: Context, result: Result) -> None:
        self._context = context

    def add(self, record: Record) -> None:
        self._records.append(record)
        if len(self._records) == CHUNK_RECORDS:
            self._append(None)

    def end_input(self, context: Context, events: Sequence[Event]) -> None:
        self._append(events)

    def take(self, job: Job, observation: Observation | None, context: Context | None = None) -> None:
        """The summary carries it."""

    def spooled(self) -> Spooled | None:
        return Spooled(self._path, _digest(self._path)) if self._path.exists() else None

    def _append(self, events: Sequence[Event] | None) -> None:
        if self._records or self._path.exists():
            context = self._context and self._context._replace(source=None, description=None, open_again=None)
            with explained(self._path), self._path.open("ab") as file:
                pickle.dump((context, self._records, events), file)
            self._records = []


def replay(
    spooled: Spooled, runner: Runner, shared: SharedWriters, on_result: Callable[[Result], None] | None
) -> None:
    """Write the records as the input's own runner would have, and remove their file."""
    project = runner.job.project
    with closing(Footage(runner.reading.open_video)) as footage:  # only a data set asks for pixels
        for context, records, events in _chunks(spooled):
            for record in records:
                result = Result(footage.frame_of(record), record)
                result = covered(result, project.analysis.cover_style) if project.is_covering else result
                if context:  # or there is no shared table
                    shared.write(context, result)
                if on_result:
                    on_result(result)
            if context and events is not None:
                shared.end_input(context, events)
    spooled.path.unlink()


def _chunks(spooled: Spooled) -> Iterator[Any]:
    # Unpickling runs code, and others may be able to write to the storage.
    if _digest(spooled.path) != spooled.digest:
        raise OutputError(f"{spooled.path} is not as its worker wrote it.")
    with spooled.path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def _digest(path: Path) -> str:
    with explained(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
