"""A run without a window: results on stdout or in files, everything else on stderr."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from dataclasses import replace
from time import monotonic
from typing import Any, TextIO, cast

from framehawk.cli.progress import show_progress
from framehawk.cli.report import closing_lines, frame_line, summary_lines
from framehawk.cli.status import DONE, FAILED, INCOMPLETE, INTERRUPTED, silence
from framehawk.jobs.job import plan, skipped_notes
from framehawk.jobs.pools import pool_for
from framehawk.jobs.summary import Summary
from framehawk.process import stop_signals
from framehawk.project.project import Project
from framehawk.result import Result

REFRESH = 0.2  # seconds
SECOND_THOUGHT = 1.0  # seconds; a supervisor may deliver one interrupt twice


class _Messages:
    """Stands in for stderr. When its terminal or its reader has gone, the files are still wanted."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            silence(self._stream)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def run_headless(project: Project, is_demo: bool = False) -> int:
    with redirect_stderr(cast(TextIO, _Messages(sys.stderr))):
        return _run(project, is_demo)


def _run(project: Project, is_demo: bool) -> int:
    started = monotonic()
    jobs = [replace(job, is_demo=True) if is_demo else job for job in plan(project)]
    prints_frames = not (project.outputs.webhook or any(job.targets for job in jobs))
    pool = pool_for(jobs)
    _tell(pool.describe())
    _tell(skipped_notes(project))
    for summary in pool.summaries:
        if summary.skipped:
            _tell(summary_lines(summary))
    with (
        _stopping_on_signal(pool.stop) as interrupts,
        show_progress(
            pool, bar=sys.stderr.isatty() and not (prints_frames and sys.stdout.isatty())
        ) as refresh,
        pool,
    ):
        pool.start(_print_frame if prints_frames else None, lambda done: _tell(summary_lines(done)))
        while not pool.wait(REFRESH):
            refresh()
    _tell([f"Warning: {warning}" for warning in pool.warnings])
    _tell(closing_lines(pool.summaries, jobs, monotonic() - started, bool(interrupts)))
    return INTERRUPTED if interrupts else _status(pool.summaries)


def _status(summaries: list[Summary]) -> int:
    if all(summary.error for summary in summaries):
        return FAILED
    return INCOMPLETE if any(summary.error or summary.damage for summary in summaries) else DONE


def _print_frame(result: Result) -> None:
    encoding = sys.stdout.encoding or "ascii"
    sys.stdout.write(frame_line(result).encode(encoding, "backslashreplace").decode(encoding) + "\n")
    sys.stdout.flush()


def _tell(lines: list[str]) -> None:
    sys.stderr.write("".join(line + "\n" for line in lines))


@contextmanager
def _stopping_on_signal(stop: Callable[[], None]) -> Iterator[list[float]]:
    """Ctrl-C asks the work to stop between two frames, so that no output is left half done."""
    interrupts: list[float] = []

    def on_signal(number: int, _: object) -> None:
        interrupts.append(monotonic())
        # A closing terminal and its shell each send a hang-up, which is no sign of impatience.
        if number in (signal.SIGINT, signal.SIGTERM) and interrupts[-1] - interrupts[0] > SECOND_THOUGHT:
            os._exit(INTERRUPTED)
        threading.Thread(target=stop).start()  # the interrupted code may hold a lock that `stop` needs

    numbers = stop_signals() if threading.current_thread() is threading.main_thread() else []
    earlier = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield interrupts
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
