"""Runs jobs on a few threads, which share one scheduler and so one set of models."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Self

from framehawk.engine.scheduler import Scheduler
from framehawk.errors import SourceError
from framehawk.jobs.continuing import continue_analysis
from framehawk.jobs.job import Job, check_outputs, fetch_models, files_in_the_way
from framehawk.jobs.manifest import Manifest
from framehawk.jobs.runner import Runner, SharedWriters
from framehawk.jobs.summary import Summary
from framehawk.result import Result
from framehawk.store.recall import Recall


class JobPool:
    """Checks the outputs when it is made. Leaving its `with` block stops and joins the work.

    An unreadable input fails alone. Any other error would recur, so it stops all jobs, and is raised
    on leaving. The window lends its own `scheduler`, and a `recall` of what it has found.
    """

    def __init__(
        self, jobs: Sequence[Job], scheduler: Scheduler | None = None, recall: Recall | None = None
    ) -> None:
        project, existing = jobs[0].project, files_in_the_way(jobs)
        self._manifest = Manifest(jobs, existing)
        self.runners = [Runner(job, recall) for job in jobs]
        for runner in self.runners:
            runner.summary = self._manifest.finished(runner.job) or runner.summary
        self._waiting = deque(runner for runner in self.runners if not runner.summary.skipped)
        for runner in self._waiting:
            runner.outputs = self._manifest.outputs(runner.job)
            if project.permissions.resume:
                continue_analysis(runner)
        check_outputs([output for runner in self._waiting for output in runner.outputs], existing, jobs)
        self.active: list[Runner] = []
        self._to_load = [runner.job for runner in self._waiting if runner.job.detects and not scheduler][:1]
        for job in self._to_load:  # on the caller's thread, where Ctrl-C can end a download
            fetch_models(job.project)
        self._scheduler = scheduler or Scheduler(project.run.device)
        self._owns_scheduler = scheduler is None
        self._loading = threading.Lock()
        self._size = min(project.run.jobs, len(self._waiting))
        self._shared = SharedWriters(jobs)
        self._threads = ThreadPoolExecutor(max(self._size, 1), "framehawk-job")
        self._workers: list[Future[None]] = []
        self._stopped = threading.Event()
        self._failures: list[Exception] = []

    @property
    def summaries(self) -> list[Summary]:
        return [runner.summary for runner in self.runners]

    @property
    def warnings(self) -> list[str]:
        """Of the outputs that all inputs share, once they are closed."""
        return self._shared.warnings

    def start(
        self,
        on_result: Callable[[Result], None] | None = None,
        on_done: Callable[[Summary], None] = lambda _: None,
    ) -> None:
        """The callbacks are called from the jobs' threads. Results from an analysis may lack their masks."""
        self._workers = [self._threads.submit(self._work, on_result, on_done) for _ in range(self._size)]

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
            self._threads.shutdown()
            if self._owns_scheduler:
                self._scheduler.close()
            if self._failures:
                raise self._failures[0]

    def _work(self, on_result: Callable[[Result], None] | None, on_done: Callable[[Summary], None]) -> None:
        try:
            with self._loading:  # so that a bad model is reported before any source is opened
                for job in self._to_load:
                    self._scheduler.load(job.project.passes)
                self._to_load = []
            while runner := self._take():
                self._carry_out(runner, on_result)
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

    def _carry_out(self, runner: Runner, on_result: Callable[[Result], None] | None) -> None:
        fingerprint = self._manifest.note_start(runner.job)
        try:
            with closing(runner.results(self._scheduler, self._shared, masks=False)) as results:
                for result in results:
                    if on_result:
                        on_result(result)
        except SourceError as error:
            name = runner.summary.source
            is_named = name in str(error) or runner.job.is_analysis
            runner.summary.error = str(error) if is_named else f"{name}: {error}"
        if runner.summary.finished:
            self._manifest.note_finish(runner.job, fingerprint, runner.summary)
