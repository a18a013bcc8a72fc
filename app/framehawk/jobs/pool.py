"""Runs jobs on a few threads, which share one scheduler and so one set of models."""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from time import monotonic
from typing import Self

from framehawk.analysis.reporting.observation import Observation
from framehawk.devices import describe_choice
from framehawk.engine.scheduler import Scheduler
from framehawk.errors import SourceError
from framehawk.jobs.cameras import Cameras, NotLiveError
from framehawk.jobs.continuing import continue_analysis
from framehawk.jobs.job import Job, check_outputs, fetch_models, files_in_the_way
from framehawk.jobs.manifest import Manifest
from framehawk.jobs.runner import Runner
from framehawk.jobs.shared import SharedWriters
from framehawk.jobs.summary import Summary
from framehawk.result import Result
from framehawk.store.recall import Recall

OnResult = Callable[[Result], None] | None
OnDone = Callable[[Summary], None]


class Pool(ABC):
    """Checks the outputs when it is made. Leaving its `with` block stops and joins the work.

    An unreadable input fails alone. Any other error would recur, so it stops all jobs, and is raised
    on leaving.
    """

    def __init__(self, jobs: Sequence[Job], recall: Recall | None = None, posts: bool = True) -> None:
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
        self._shared = SharedWriters(jobs, self._manifest.outputs(jobs[0]), posts)
        outputs = [output for runner in self._waiting for output in runner.outputs]
        check_outputs([*outputs, *self._shared.outputs], existing, jobs)
        self.active: list[Runner] = []
        self._threads: list[threading.Thread] = []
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
        on_result: OnResult = None,
        on_done: OnDone = lambda _: None,
        masks: bool = False,
    ) -> None:
        """The callbacks are called from the jobs' threads. Stored results are sure to have only `masks`."""
        for runner in self.runners:
            self._shared.take(runner.job, runner.summary.observation)  # of those that were finished earlier
            self._shared.has_whole_input |= runner.summary.skipped
        for work in self._works(on_result, on_done, masks):
            thread = threading.Thread(target=self._work, args=[work], name="framehawk-job")
            thread.start()
            self._threads.append(thread)

    def wait(self, seconds: float) -> bool:
        """Whether all work has ended."""
        deadline = monotonic() + seconds
        for thread in self._threads:
            thread.join(deadline - monotonic())
        return not any(thread.is_alive() for thread in self._threads)

    def stop(self) -> None:
        self._stopped.set()
        for runner in list(self.active):
            runner.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        with self._shared:
            for thread in self._threads:
                thread.join()
            self._close()
            if self._failures:
                raise self._failures[0]
        self._manifest.note_reports()

    @abstractmethod
    def describe(self) -> list[str]:
        """Where the work is done, in words."""

    @abstractmethod
    def _works(self, on_result: OnResult, on_done: OnDone, masks: bool) -> list[Callable[[], None]]:
        """Each gets a thread."""

    @abstractmethod
    def _close(self) -> None:
        """Once they have all ended."""

    def _work(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            self._failures.append(error)
            self.stop()


class JobPool(Pool):
    """Files take turns on `jobs` threads, and every live source has one of its own.

    The window lends its own `scheduler`, and a `recall` of what it has found. It `posts` to no webhook,
    as anybody may have written its project.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        scheduler: Scheduler | None = None,
        recall: Recall | None = None,
        posts: bool = True,
    ) -> None:
        super().__init__(jobs, recall, posts)
        project = jobs[0].project
        self._to_load = [runner.job for runner in self._waiting if runner.job.detects and not scheduler][:1]
        for job in self._to_load:  # on the caller's thread, where Ctrl-C can end a download
            fetch_models(job.project)
        self._scheduler = scheduler or Scheduler(project.run.device)
        self._owns_scheduler = scheduler is None
        self._loading = threading.Lock()
        self._size = min(project.run.jobs, len(self._waiting))
        self._cameras = Cameras(self._waiting)
        self._scheduler.expect_cameras(len(self._cameras.runners))

    def describe(self) -> list[str]:
        detecting = [runner.job for runner in self.runners if runner.job.detects]
        return [describe_choice(job.project.run.device) for job in detecting[:1]]

    def _works(self, on_result: OnResult, on_done: OnDone, masks: bool) -> list[Callable[[], None]]:
        run = partial(self._run, on_result=on_result, masks=masks)
        works = [partial(self._follow, runner, run, on_done) for runner in self._cameras.runners]
        works += [partial(self._take_turns, run, on_done)] * self._size
        return [partial(self._after_loading, work) for work in works]

    def _close(self) -> None:
        self._scheduler.expect_cameras(-len(self._cameras.runners))
        if self._owns_scheduler:
            self._scheduler.close()

    def _after_loading(self, work: Callable[[], None]) -> None:
        """Once, and first, so that a bad model is reported before any source is opened."""
        with self._loading:
            try:
                while self._to_load:
                    self._scheduler.load(self._to_load.pop().project.passes)
            except Exception:
                self._stopped.set()
                raise
        work()

    def _take_turns(self, run: Callable[[Runner], None], on_done: OnDone) -> None:
        while not self._stopped.is_set() and (runner := self._take()):
            if not self._cameras.includes(runner):
                run(runner)
                on_done(runner.summary)

    def _follow(self, runner: Runner, run: Callable[[Runner], None], on_done: OnDone) -> None:
        with suppress(NotLiveError):
            with self._cameras.following(runner):
                run(runner)
            if (error := runner.summary.error) and not runner.summary.observation:  # it never answered
                self._shared.take(runner.job, Observation.lacking(runner.job.name, error))
            on_done(runner.summary)

    def _take(self) -> Runner | None:
        try:
            return self._waiting.popleft()
        except IndexError:
            return None

    def _run(self, runner: Runner, on_result: OnResult, masks: bool) -> None:
        self.active.append(runner)  # before the check, so that `stop` cannot miss it
        try:
            if self._stopped.is_set():
                return
            fingerprint = self._manifest.note_start(runner.job)
            with closing(runner.results(self._scheduler, self._shared, masks)) as results:
                for result in results:
                    if on_result:
                        on_result(result)
        except SourceError as error:
            runner.summary.error = runner.job.with_name(error)
        finally:
            self.active.remove(runner)
        if runner.summary.finished:
            self._manifest.note_finish(runner.job, fingerprint, runner.summary)
