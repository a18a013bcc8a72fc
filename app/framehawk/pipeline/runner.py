"""Carries out jobs: source, engines, analytics, writers."""

import threading
from collections.abc import Generator
from contextlib import ExitStack, closing
from time import perf_counter
from typing import Any, Self

from framehawk.analytics import Analytics
from framehawk.errors import SourceError
from framehawk.outputs import Output, open_writers
from framehawk.outputs.base import Context, Writer
from framehawk.outputs.names import picture_names
from framehawk.pipeline.engines import Engines
from framehawk.pipeline.job import Job
from framehawk.pipeline.stages import detect_source
from framehawk.pipeline.summary import Summary
from framehawk.result import Result
from framehawk.settings import Settings
from framehawk.sources import open_source, public_name
from framehawk.sources.base import Source
from framehawk.wording import clock_text


class SharedWriters:
    """The tables that all inputs of a run go into, from any thread."""

    def __init__(self) -> None:
        self._writers: list[Writer] = []
        self._lock = threading.Lock()
        self._open = ExitStack()
        self.has_whole_input = False  # read to its end, or until the user stopped
        self.failure: Exception | None = None  # of an input

    def write(self, outputs: list[Output], context: Context, result: Result) -> None:
        with self._lock:
            self._writers = self._writers or self._open.enter_context(open_writers(outputs, context))
            for writer in self._writers:
                writer.context = context
                writer.write(result)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        """Old tables stay after an error, and when every input has failed."""
        if error is None and not self.has_whole_input:
            error = self.failure
        self._open.__exit__(type(error) if error else None, error, traceback)


class Runner:
    """One job. Other threads may read `summary` and `source`, and call `stop`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.outputs = job.outputs
        self.summary = Summary(public_name(job.source))
        self.source: Source | None = None
        self._stop = threading.Event()

    def stop(self) -> None:
        """Make `results` end soon, with every output finished properly."""
        self._stop.set()
        if self.source:
            self.source.interrupt()

    def results(self, engines: Engines, shared: SharedWriters) -> Generator[Result, None, None]:
        """Each result, once it has been written."""
        job, summary = self.job, self.summary
        started = perf_counter()
        try:
            with open_source(job.source, job.options, self._stop) as self.source:
                try:
                    if not self._stop.is_set():
                        yield from self._read_and_write(self.source, engines, shared)
                finally:
                    summary.damage, summary.dropped = self.source.damage, self.source.dropped
        except SourceError as error:
            if not self._stop.is_set():
                shared.failure = error
                raise
        finally:
            self.source = None
            summary.seconds = perf_counter() - started
        shared.has_whole_input |= bool(summary.frames)
        summary.finished = not self._stop.is_set()

    def _read_and_write(
        self, source: Source, engines: Engines, shared: SharedWriters
    ) -> Generator[Result, None, None]:
        settings, options = self.job.settings, self.job.options
        pictures = picture_names(self.job.targets, options)
        context = Context(settings, source, options.overlay, options.audio, pictures)
        common = [output for output in self.outputs if output.target.takes_all_inputs]
        own: list[Writer] = []
        with ExitStack() as stack:
            found = stack.enter_context(closing(detect_source(source, engines, options, self._stop)))
            analytics = Analytics(source)
            for result in analytics.through(found, settings, hindsight=not source.is_live):
                if not self.summary.frames:  # only now, so that a run that cannot start leaves nothing
                    _check_shapes(source.name, analytics.first_wh(result.frame), settings)
                    outputs = [output for output in self.outputs if output not in common]
                    own = stack.enter_context(open_writers(outputs, context))
                if common:
                    shared.write(common, context, result)
                for writer in own:
                    writer.write(result)
                self.summary.add(result)
                yield result
        self.summary.output_warnings += [warning for writer in own for warning in writer.warnings]
        if not self.summary.frames:
            until = "on" if options.end is None else f"to {clock_text(options.end)}"
            raise SourceError(f"{source.name} has no frame from {clock_text(options.start)} {until}.")


def _check_shapes(source: str, size_wh: tuple[int, int], settings: Settings) -> None:
    """One that misses the frame was most likely measured at another resolution."""
    width, height = size_wh
    covers = [(x, y, x + across, y + down) for x, y, across, down in settings.cover]
    for name, shapes in {"line": settings.line, "zone": settings.zone, "cover": covers}.items():
        for number, shape in enumerate(shapes, 1):
            xs, ys = shape[::2], shape[1::2]
            if min(xs) >= width or min(ys) >= height or max(xs) <= 0 or max(ys) <= 0:
                raise SourceError(f"--{name} {number} lies outside the {width}x{height} frame of {source}.")
