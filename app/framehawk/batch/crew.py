"""Runs jobs on a few threads. The work is outside the GIL, and they share one GPU context."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Self

from framehawk.batch.manifest import Manifest
from framehawk.errors import SourceError
from framehawk.pipeline.engines import Engines
from framehawk.pipeline.job import Job, check_outputs, files_in_the_way
from framehawk.pipeline.runner import Runner, SharedWriters
from framehawk.pipeline.summary import Summary
from framehawk.result import Result
from framehawk.settings.job import BatchOptions


class Batch:
    """Checks the outputs when it is made. Leaving its `with` block stops and joins the work.

    An unreadable input fails alone. Any other error would recur, so it stops all jobs, and is raised
    on leaving.
    """

    def __init__(self, jobs: Sequence[Job], options: BatchOptions) -> None:
        existing = files_in_the_way(jobs)
        self._manifest = Manifest(jobs, options.resume, existing)
        self.runners = [Runner(job) for job in jobs]
        for runner in self.runners:
            runner.summary = self._manifest.finished(runner.job) or runner.summary
        self._waiting = deque(runner for runner in self.runners if not runner.summary.skipped)
        for runner in self._waiting:
            runner.outputs = self._manifest.outputs(runner.job)
        check_outputs([output for runner in self._waiting for output in runner.outputs], existing, jobs)
        self._crew_size = min(options.jobs, len(self._waiting))
        self._shared = SharedWriters()
        self._pool = ThreadPoolExecutor(max(self._crew_size, 1), "framehawk-job")
        self._workers: list[Future[None]] = []
        self._stopped = threading.Event()
        self._failures: list[Exception] = []
        self.active: list[Runner] = []

    @property
    def summaries(self) -> list[Summary]:
        return [runner.summary for runner in self.runners]

    def start(
        self,
        on_result: Callable[[Result], None] = lambda _: None,
        on_done: Callable[[Summary], None] = lambda _: None,
    ) -> None:
        """The callbacks are called from the jobs' threads."""
        self._workers = [self._pool.submit(self._work, on_result, on_done) for _ in range(self._crew_size)]

    def wait(self, seconds: float) -> bool:
        """Whether all work has ended."""
        return not wait(self._workers, seconds).not_done

    def stop(self) -> None:
        self._stopped.set()
        for runner in list(self.active):
            runner.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        with self._shared:
            self._pool.shutdown()
            if self._failures:
                raise self._failures[0]

    def _work(self, on_result: Callable[[Result], None], on_done: Callable[[Summary], None]) -> None:
        try:
            engines = Engines(self.runners[0].job.settings, self._crew_size)
            while runner := self._take():
                self._carry_out(runner, engines, on_result)
                self.active.remove(runner)
                on_done(runner.summary)
        except Exception as error:
            self._failures.append(error)
            self.stop()

    def _take(self) -> Runner | None:
        try:
            runner = self._waiting.popleft()
        except IndexError:
            return None
        self.active.append(runner)  # before the check, so that `stop` cannot miss it
        return None if self._stopped.is_set() else runner

    def _carry_out(self, runner: Runner, engines: Engines, on_result: Callable[[Result], None]) -> None:
        fingerprint = self._manifest.note_start(runner.job)
        try:
            with closing(runner.results(engines, self._shared)) as results:
                for result in results:
                    on_result(result)
        except SourceError as error:
            name = runner.summary.source
            runner.summary.error = str(error) if name in str(error) else f"{name}: {error}"
        if runner.summary.finished:
            self._manifest.note_finish(runner.job, fingerprint, runner.summary)
