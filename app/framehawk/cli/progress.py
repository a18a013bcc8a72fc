"""Shows how a headless run is getting on: a bar on a terminal, and in a pipe only a stream's troubles."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from framehawk.jobs.pool import Pool
from framehawk.jobs.runner import Runner

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

NAME_WIDTH = 28


@contextmanager
def show_progress(pool: Pool, bar: bool) -> Iterator[Callable[[], None]]:
    """Gives the function that brings the display up to date."""
    statuses: dict[Runner, str] = {}

    def tell_statuses() -> None:
        for runner in list(pool.active):
            if (source := runner.reading.source) and (status := source.status) != statuses.get(runner, ""):
                statuses[runner] = status
                print(f"{source.name}: {status or 'Receiving'}.", file=sys.stderr)

    if not bar:
        yield tell_statuses
        return
    with _rich_progress() as progress:
        bars = _Bars(pool, progress)

        def refresh() -> None:
            tell_statuses()
            bars.refresh()

        yield refresh


def _rich_progress() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=None),
        MofNCompleteColumn(),
        TextColumn("{task.fields[rate]}"),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=Console(stderr=True, soft_wrap=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )


class _Bars:
    def __init__(self, pool: Pool, progress: "Progress") -> None:
        self._pool = pool
        self._progress = progress
        self._tasks: dict[Runner, TaskID] = {}
        inputs = len(pool.runners)
        self._overall = progress.add_task("Inputs", total=inputs, visible=inputs > 1, rate="")

    def refresh(self) -> None:
        progress, active = self._progress, list(self._pool.active)
        for runner in self._tasks.keys() - set(active):
            progress.remove_task(self._tasks.pop(runner))
        for runner in active:
            source = runner.reading.source
            is_under_way = not source.is_still if source else runner.summary.frames
            if is_under_way and runner not in self._tasks:
                total = runner.reading.expected_frames
                self._tasks[runner] = progress.add_task(runner.job.name[-NAME_WIDTH:], total=total, rate="")
        speeds = {task.id: task.speed for task in progress.tasks}
        for runner, task in self._tasks.items():
            progress.update(task, completed=runner.summary.frames, rate=f"{speeds[task] or 0:.1f} frames/s")
        done = sum(bool(summary.finished or summary.error) for summary in self._pool.summaries)
        progress.update(self._overall, completed=done, refresh=True)
