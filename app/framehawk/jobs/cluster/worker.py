"""Carries out one input on a Dask worker."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, chdir, closing, contextmanager, suppress
from pathlib import Path
from time import monotonic
from uuid import uuid4

from distributed import Status, get_worker
from filelock import FileLock
from tzlocal import get_localzone

from framehawk import claims
from framehawk.engine.scheduler import Scheduler
from framehawk.errors import DeviceError, ModelError, SourceError
from framehawk.jobs.cluster.messages import (
    PROGRESS_TOPIC,
    Assignment,
    Outcome,
    Run,
    ShutDownError,
    UnfitWorkerError,
    UnseenInputError,
)
from framehawk.jobs.cluster.spool import Spool
from framehawk.jobs.continuing import continue_analysis
from framehawk.jobs.job import model_digests
from framehawk.jobs.runner import Runner
from framehawk.outputs import Output

REPORT_SECONDS = 0.5

_turn = threading.Lock()  # two commands may share a worker, and a process has one working folder
_schedulers: dict[object, Scheduler] = {}  # the latest alone, whose models stay loaded
_stopped_runs: set[str] = set()


def stop(run_name: str) -> None:
    """Its input ends soon, with every output finished properly."""
    _stopped_runs.add(run_name)


def carry_out(assignment: Assignment) -> Outcome:
    run, runner = assignment.run, Runner(assignment.job)
    with _turn, ExitStack() as stack:
        if Path(run.working_folder).is_dir():  # absolute paths need none
            stack.enter_context(chdir(run.working_folder))
        _check_storage(assignment)
        _check_time_zone(assignment)
        try:
            scheduler = _loaded(assignment)
            is_repeat = stack.enter_context(_attempt(run.folders[0] / str(assignment.number)))
            runner.outputs = [
                Output(target, force or is_repeat, adopted)
                for target, (force, adopted) in zip(runner.job.targets, assignment.permissions, strict=True)
            ]
            if runner.job.project.permissions.resume:
                continue_analysis(runner)
            return _outcome(assignment, runner, scheduler)
        except (DeviceError, ModelError) as error:
            raise UnfitWorkerError(f"cannot detect: {error}") from None


def _check_storage(assignment: Assignment) -> None:
    run = assignment.run
    for name, size in assignment.sizes.items():
        if not (path := Path(run.working_folder, name)).exists():
            raise UnseenInputError(f"lacks {path}.")
        if path.stat().st_size < size:  # a recording may have grown since
            raise UnseenInputError(f"has another file at {path}.")
    for folder in run.folders:
        if not os.access(folder, os.W_OK):
            raise UnfitWorkerError(f"does not share, or cannot write to, {folder.parent}.")


def _check_time_zone(assignment: Assignment) -> None:
    """An input's own reports are written here, and must have the times that the command would give them."""
    job, own, wanted = assignment.job, str(get_localzone()), assignment.run.time_zone
    has_reports = any(target.kind.is_report and not target.is_shared for target in job.targets)
    if has_reports and own != wanted and not job.project.input.timezone:
        raise UnfitWorkerError(f"is in the time zone {own}, not {wanted}; name one with --timezone.")


def _loaded(assignment: Assignment) -> Scheduler:
    job = assignment.job
    key = job.project.run.device, assignment.run.working_folder, *assignment.models
    if key not in _schedulers:
        while _schedulers:
            _schedulers.popitem()[1].close()
        _schedulers[key] = Scheduler(job.project.run.device)
    if job.detects:
        _schedulers[key].load(job.project.passes)
        if model_digests(job.project) != assignment.models:
            names = " or ".join(spec.model_name for spec in job.project.specs)
            raise ModelError(f"It has another file of {names}.")
    return _schedulers[key]


@contextmanager
def _attempt(notes: Path) -> Iterator[bool]:
    """Waits until an earlier attempt has ended, and removes its drafts. Tells whether there was one."""
    with FileLock(notes.with_suffix(".lock")):
        if is_repeat := notes.exists():
            for name in notes.read_bytes().split(b"\0")[:-1]:
                _remove(Path(os.fsdecode(name)))
        with (
            notes.open("wb", buffering=0) as file,
            claims.watching_drafts(lambda draft: file.write(os.fsencode(draft) + b"\0")),
        ):
            yield is_repeat


def _remove(draft: Path) -> None:
    if draft.is_dir() and not draft.is_symlink():
        shutil.rmtree(draft)
    else:
        draft.unlink(missing_ok=True)
        Path(f"{draft}-journal").unlink(missing_ok=True)  # of an analysis


def _outcome(assignment: Assignment, runner: Runner, scheduler: Scheduler) -> Outcome:
    run, summary = assignment.run, runner.summary
    has_tables = any(each.takes_all_inputs and not each.kind.is_report for each in runner.job.targets)
    spool, first_wh = Spool(runner, run.folders[0] / f"{uuid4().hex}.records"), None
    watch = _Watch(assignment, runner)
    try:
        with closing(runner.results(scheduler, spool, masks=False)) as results:
            for result in results:
                first_wh = first_wh or result.record.size_wh
                if has_tables or run.wants_results or runner.job.project.outputs.webhook:
                    spool.add(result.record)
                if watch.is_shut_down():  # closing the results would let half a file replace an old one
                    results.throw(ShutDownError())
                watch.look()
    except SourceError as error:
        summary.error = runner.job.with_name(error)
    if watch.is_abandoned:
        _clear_away(run)
    return Outcome(summary, first_wh, spool.spooled())


class _Watch:
    """Tells the command how far the input is, and stops it when nobody wants the rest."""

    def __init__(self, assignment: Assignment, runner: Runner) -> None:
        self.is_abandoned = False  # the command is gone
        self._assignment, self._runner = assignment, runner
        self._worker = get_worker()
        self._task = self._worker.state.tasks[self._worker.get_current_task()]
        self._looked_at = monotonic()

    def is_shut_down(self) -> bool:
        return self._worker.status in (Status.closing, Status.closed, Status.failed)

    def look(self) -> None:
        runner, worker, run = self._runner, self._worker, self._assignment.run
        if run.name in _stopped_runs:
            runner.stop()
        if monotonic() - self._looked_at < REPORT_SECONDS:
            return
        self._looked_at = monotonic()
        if self._task.state == "cancelled":
            self.is_abandoned = True
            runner.stop()
        progress = run.name, self._assignment.number, runner.summary.frames, runner.reading.expected_frames
        worker.log_event(PROGRESS_TOPIC, progress)


def _clear_away(run: Run) -> None:
    for folder in run.folders:
        with suppress(OSError):
            shutil.rmtree(folder)
