"""Carries out jobs: source, engines, analytics, writers."""

import threading
from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path
from time import perf_counter

from framehawk.analytics import Analytics
from framehawk.errors import SourceError
from framehawk.outputs import open_writer
from framehawk.outputs.base import Context, Writer
from framehawk.outputs.names import Target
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
        self._writers: dict[Path, Writer] = {}
        self._lock = threading.Lock()
        self._open = ExitStack()

    def write(self, targets: list[Target], context: Context, result: Result) -> None:
        with self._lock:
            for target in targets:
                if target.path not in self._writers:
                    writer = open_writer(target.path, context, target.kind)
                    self._writers[target.path] = self._open.enter_context(writer)
                self._writers[target.path].write(result)

    def close(self) -> None:
        self._open.close()


class Runner:
    """One job. Other threads may read `summary` and `source`, and call `stop`."""

    def __init__(self, job: Job) -> None:
        self.job = job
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
        except SourceError:
            if not self._stop.is_set():
                raise
        finally:
            self.source = None
            summary.seconds = perf_counter() - started
        summary.finished = not self._stop.is_set()

    def _read_and_write(
        self, source: Source, engines: Engines, shared: SharedWriters
    ) -> Generator[Result, None, None]:
        settings, options = self.job.settings, self.job.options
        context = Context(settings, source, options.overlay, options.audio)
        targets = self.job.targets
        common = [target for target in targets if target.is_shared and target.kind.holds_several_inputs]
        own: list[Writer] = []
        with ExitStack() as stack:
            found = stack.enter_context(closing(detect_source(source, engines, options, self._stop)))
            for result in Analytics().through(found, settings, hindsight=not source.is_live):
                if not self.summary.frames:  # only now, so that a run that cannot start replaces nothing
                    _check_shapes(result, settings)
                    for target in targets:
                        target.clear_sequence()
                        if target not in common:
                            own.append(stack.enter_context(open_writer(target.path, context, target.kind)))
                if common:
                    shared.write(common, context, result)
                for writer in own:
                    writer.write(result)
                self.summary.add(result)
                yield result
        if not self.summary.frames:
            until = "on" if options.end is None else f"to {clock_text(options.end)}"
            raise SourceError(f"{source.name} has no frame from {clock_text(options.start)} {until}.")


def _check_shapes(result: Result, settings: Settings) -> None:
    """One that misses the frame was most likely measured at another resolution."""
    width, height = result.view.source_wh
    covers = [(x, y, x + across, y + down) for x, y, across, down in settings.cover]
    for name, shapes in {"line": settings.line, "zone": settings.zone, "cover": covers}.items():
        for number, shape in enumerate(shapes, 1):
            xs, ys = shape[::2], shape[1::2]
            if min(xs) >= width or min(ys) >= height or max(xs) <= 0 or max(ys) <= 0:
                raise SourceError(
                    f"--{name} {number} lies outside the {width}x{height} frame of {result.frame.source}."
                )
