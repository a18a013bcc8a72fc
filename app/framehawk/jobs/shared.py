"""The outputs that all inputs of a run go into."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Any, Self

from framehawk.analysis.reporting.observation import Observation
from framehawk.jobs.frame_sizes import SizeWatch
from framehawk.jobs.job import Job
from framehawk.outputs import Output, open_writers
from framehawk.outputs.base import Columns, Context, Writer
from framehawk.outputs.reports.events import event_fields
from framehawk.record import Event
from framehawk.result import Result


class SharedWriters:
    """They take results from any thread, and are opened by the first input that has something for them."""

    def __init__(
        self, jobs: Sequence[Job], outputs: Sequence[Output] | None = None, posts: bool = True
    ) -> None:
        """`outputs` are those of any one job, if they may replace more than it says."""
        self.has_whole_input = False  # read to its end, or until the user stopped
        self.failure: Exception | None = None  # of an input
        self.sizes = SizeWatch()
        self.outputs = [each for each in outputs or jobs[0].outputs if each.target.takes_all_inputs]
        self._columns = Columns.of({id(job.project): job.project for job in jobs}.values())
        self._places = {job.source: place for place, job in enumerate(jobs)}
        # What a report says of the inputs that it has nothing of.
        self._missing = {
            place: Observation.lacking(job.name, f"{job.name} was not analysed, as the run was stopped.")
            for place, job in enumerate(
                jobs if any(each.target.kind.is_report for each in self.outputs) else ()
            )
        }
        self._writers: list[Writer] = []
        self._lock = threading.Lock()
        self._open = ExitStack()
        self._webhook = None
        if posts and (address := jobs[0].project.outputs.webhook):
            from framehawk.outputs.webhook import Webhook  # slow to import

            self._webhook = self._open.enter_context(closing(Webhook(address)))

    def write(self, context: Context, result: Result) -> None:
        self._post(context, result.counts.events if result.counts else ())
        with self._lock:
            for writer in self._opened(context):
                writer.context = context
                writer.write(result)

    def end_input(self, context: Context, events: Sequence[Event]) -> None:
        self._post(context, events)
        with self._lock:
            for writer in self._writers:
                writer.context = context
                writer.end_input(events)

    def take(self, job: Job, observation: Observation | None, context: Context | None = None) -> None:
        """What the job adds to the reports. It may have run on another machine, or in an earlier run."""
        if observation is None or not self.outputs:
            return
        place, context = self._places[job.source], context or Context(job.project)
        with self._lock:
            if not observation.spans:
                self._missing[place] = observation
                return
            self._missing.pop(place, None)
            for writer in self._opened(context):
                writer.context = context
                writer.take(observation, place)

    @property
    def writers(self) -> list[Writer]:
        return self._writers

    @property
    def warnings(self) -> list[str]:
        own = dict.fromkeys(warning for writer in self._writers for warning in writer.warnings)
        return [*own, *(self._webhook.warnings if self._webhook else ())]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        """Old tables stay after an error, and when every input has failed."""
        if error is None and not self.has_whole_input:
            error = self.failure
        for writer in self._writers:
            for place, observation in self._missing.items():
                writer.take(observation, place)
        self._open.__exit__(type(error) if error else None, error, traceback)

    def _post(self, context: Context, events: Sequence[Event]) -> None:
        if self._webhook and events:
            self._webhook.post(event_fields(event, context.name, context.clock) for event in events)

    def _opened(self, context: Context) -> list[Writer]:
        if self.outputs and not self._writers:
            opening = open_writers(self.outputs, context._replace(columns=self._columns))
            self._writers = self._open.enter_context(opening)
        return self._writers
