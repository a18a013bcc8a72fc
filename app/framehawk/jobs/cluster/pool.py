"""Hands each free worker an input, and writes what all inputs share, in their order."""

import logging
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import distributed
from tzlocal import get_localzone

from framehawk.analysis.reporting.observation import Observation
from framehawk.claims import copy_permissions, destination, explained, is_stream
from framehawk.errors import ClusterError, FramehawkError, SourceError, UsageError
from framehawk.jobs.cluster import worker as remote
from framehawk.jobs.cluster.messages import (
    PROGRESS_TOPIC,
    Assignment,
    Outcome,
    Run,
    ShutDownError,
    UnfitWorkerError,
    UnseenInputError,
)
from framehawk.jobs.cluster.spool import replay
from framehawk.jobs.cluster.workers import POLL, Workers
from framehawk.jobs.job import Job, model_digests
from framehawk.jobs.pool import OnDone, OnResult, Pool
from framehawk.jobs.runner import Runner
from framehawk.jobs.summary import Summary
from framehawk.outputs.names import common_folder
from framehawk.sources.names import is_recording
from framehawk.wording import counted

FETCH_SECONDS = 5  # after which the worker that holds an outcome may be lost
MOST_LOSSES = 3  # of workers on one input, which is then taken for the cause
LOSSES = distributed.KilledWorker, CancelledError, ShutDownError

LOG = logging.getLogger("framehawk")


@dataclass(eq=False)
class _Task:
    number: int
    runner: Runner  # never runs here; it holds the summary and the outputs
    outcome: Future[Outcome] = field(default_factory=Future)
    fingerprint: str | None = None
    losses: int = 0
    unseen_by: dict[str, str] = field(default_factory=dict)  # the complaint of each such worker


class ClusterPool(Pool):
    """Each input is pinned to a worker that has none, as Dask would give a worker one for each thread.

    A worker that is lost, or that cannot do its input, leaves that to another.
    """

    def __init__(self, jobs: Sequence[Job], address: str) -> None:
        for job in jobs:
            if job.arrays is not None or not is_recording(job.source) or is_stream(Path(job.source)):
                raise UsageError(f"--cluster takes only recordings, and {job.name} is none.")
        super().__init__(jobs)
        self._tasks = [_Task(number, runner) for number, runner in enumerate(self._waiting)]
        self._queue = list(self._tasks)
        self._running: dict[str, tuple[_Task, distributed.Future]] = {}  # by worker
        self._complained: set[str] = set()
        self._changed = threading.Event()
        self._name = uuid4().hex
        self._workers = Workers(address)

    def describe(self) -> list[str]:
        return [f"Running on {counted(len(self._workers.fit), 'worker')} of {self._workers.address}."]

    def stop(self) -> None:
        super().stop()
        self._changed.set()

    def _works(self, on_result: OnResult, on_done: OnDone, masks: bool) -> list[Callable[[], None]]:
        return [partial(self._run_all, on_result, on_done)] if self._tasks else []

    def _close(self) -> None:
        self._workers.client.close()

    def _run_all(self, on_result: OnResult, on_done: OnDone) -> None:
        with _folders_beside_outputs(self.runners[0].job, self._name) as folders:
            self._workers.client.subscribe_topic(PROGRESS_TOPIC, self._note_progress)
            run = Run(self._name, str(Path.cwd()), folders, str(get_localzone()), on_result is not None)
            writing = threading.Thread(
                target=self._work, args=[partial(self._write_shared, on_result)], name="framehawk-tables"
            )
            writing.start()
            try:
                self._keep_busy(run, on_done)
            finally:
                for task in self._tasks:
                    task.outcome.cancel()
                writing.join()

    def _keep_busy(self, run: Run, on_done: OnDone) -> None:
        has_told = False
        while self._running or (self._queue and not self._stopped.is_set()):
            self._changed.clear()
            self._workers.refresh()
            for worker in list(self._running):
                self._work(partial(self._look_after, worker, on_done))
            if not self._stopped.is_set():
                self._give_up_unseen(on_done)
                self._hand_out(run)
            elif self._running and not has_told:
                has_told = True
                self._workers.client.run(
                    remote.stop, run.name, workers=list(self._running), on_error="ignore"
                )
            if self._running or self._queue:
                self._changed.wait(POLL)

    def _hand_out(self, run: Run) -> None:
        for worker in self._workers.fit:
            fitting = (task for task in self._queue if worker not in task.unseen_by)
            if worker in self._running or not (task := next(fitting, None)):
                continue
            self._queue.remove(task)
            task.fingerprint = self._manifest.note_start(task.runner.job)
            future = self._workers.submit(worker, remote.carry_out, _assignment(run, task))
            future.add_done_callback(lambda _: self._changed.set())
            self._running[worker] = task, future
            self.active.append(task.runner)

    def _look_after(self, worker: str, on_done: OnDone) -> None:
        task, future = self._running[worker]
        if (answer := _answer(future)) is None and worker in self._workers.fit:
            return
        del self._running[worker]
        self.active.remove(task.runner)
        future.cancel()
        title, name = self._workers.title(worker), task.runner.job.name
        if isinstance(answer, Outcome):
            self._finish(task, answer, on_done)
            return
        if isinstance(answer, UnfitWorkerError):
            self._workers.leave_out(worker, str(answer))
        elif isinstance(answer, UnseenInputError):
            task.unseen_by[worker] = f"{title} {answer}"
            if worker not in self._complained:
                self._complained.add(worker)
                LOG.warning(f"Warning: {title} {answer} It gets only the inputs that it can see.")
        elif answer is None or isinstance(answer, LOSSES):
            task.losses += 1
            if task.losses == MOST_LOSSES:
                self._fail(task, f"{name} is given up, as {MOST_LOSSES} workers were lost on it.", on_done)
                return
            LOG.warning(f"Warning: {title} was lost, so {name} is done again.")
        elif isinstance(answer, FramehawkError):
            raise type(answer)(f"{title}: {answer}")
        else:
            raise ClusterError(f"{title} failed on {name}: {type(answer).__name__}: {answer}") from answer
        task.runner.summary.frames = 0
        self._queue.insert(0, task)

    def _give_up_unseen(self, on_done: OnDone) -> None:
        fit = set(self._workers.fit)
        for task in [each for each in self._queue if fit and each.unseen_by.keys() >= fit]:
            self._queue.remove(task)
            complaints = " ".join(task.unseen_by.values())
            self._fail(task, f"No worker can do {task.runner.job.name}. {complaints}", on_done)

    def _fail(self, task: _Task, error: str, on_done: OnDone) -> None:
        name = task.runner.job.name
        summary = Summary(name, error=error, observation=Observation.lacking(name, error))
        self._finish(task, Outcome(summary, None, None), on_done)

    def _finish(self, task: _Task, outcome: Outcome, on_done: OnDone) -> None:
        job, summary = task.runner.job, outcome.summary
        task.runner.summary = summary
        if outcome.first_wh:
            summary.output_warnings += self._shared.sizes.warnings(job, outcome.first_wh)
        if summary.finished:
            self._manifest.note_finish(job, task.fingerprint, summary)
        task.outcome.set_result(outcome)
        on_done(summary)

    def _write_shared(self, on_result: OnResult) -> None:
        shared = self._shared
        for task in self._tasks:
            with suppress(CancelledError):  # the run ended before it
                summary, _, spooled = task.outcome.result()
                if spooled:
                    replay(spooled, task.runner, shared, on_result)
                shared.take(task.runner.job, summary.observation)
                if summary.error:
                    shared.failure = SourceError(summary.error)
                else:
                    shared.has_whole_input |= bool(summary.frames)

    def _note_progress(self, event: tuple[float, Any]) -> None:
        run_name, number, frames, expected = event[1]
        if run_name == self._name and (runner := self._tasks[number].runner) in self.active:
            runner.summary.frames, runner.reading.expected_elsewhere = frames, expected


def _answer(future: distributed.Future) -> Outcome | BaseException | None:
    """None while there is none."""
    try:
        return future.result(FETCH_SECONDS) if future.done() else None
    except TimeoutError:
        return None
    except Exception as error:
        return error


def _assignment(run: Run, task: _Task) -> Assignment:
    job = task.runner.job
    return Assignment(
        run,
        task.number,
        replace(job),  # without its cached targets, whose formats are compared by identity
        [(output.force, output.adopted) for output in task.runner.outputs],
        {name: Path(name).stat().st_size for name in filter(os.path.isfile, job.reads)},
        model_digests(job.project) if job.detects else [],
    )


@contextmanager
def _folders_beside_outputs(job: Job, run_name: str) -> Iterator[tuple[Path, ...]]:
    """A worker that sees them has the command's storage there, and not a folder of the same name."""
    wanted = [destination(common_folder(name)) for name in job.project.outputs.names] or [Path.cwd()]
    nearest = (next(filter(os.path.isdir, (folder, *folder.parents))) for folder in wanted)
    folders = tuple(parent / f".framehawk-cluster-{run_name}" for parent in dict.fromkeys(nearest))
    try:
        for folder in folders:
            with explained(folder.parent):
                folder.mkdir()
                copy_permissions(folder.parent, folder)  # the workers may be another user's
        yield folders
    finally:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
