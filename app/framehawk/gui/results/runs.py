"""Runs jobs in the background as the command line would, with a row of progress under the picture."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QPushButton, QWidget

from framehawk.devices import choose_device
from framehawk.errors import SourceError
from framehawk.gui.session import Session
from framehawk.jobs.job import Job
from framehawk.jobs.summary import Summary
from framehawk.playback.findings import FileFindings, LiveFindings
from framehawk.playback.supply import check_here
from framehawk.wording import clock_text

if TYPE_CHECKING:
    from framehawk.jobs.pool import JobPool

POLL = 0.1  # seconds
STEPS = 1000
LABEL_WIDTH = 210


class Outcome(NamedTuple):
    summaries: list[Summary]
    warnings: list[str]  # also the errors of single inputs
    is_cancelled: bool


class RunBar(QWidget):
    """One run at a time, as a second would only share the same cores. A cancelled one leaves valid files."""

    started = Signal()
    ended = Signal()  # in whichever way

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.is_busy = False
        self._session = session
        self._title = ""
        self._pool: JobPool | None = None
        self._cancelled = threading.Event()
        self._first: tuple[float, float] | None = None  # when progress was first seen, and how much
        self.label = QLabel(textFormat=Qt.TextFormat.PlainText)
        self._bar = QProgressBar(textVisible=False)
        self.cancel = QPushButton("Cancel")
        self.cancel.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.cancel.clicked.connect(self._cancelled.set)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 6, 10, 0)
        self.label.setMinimumWidth(LABEL_WIDTH)  # so that the bar keeps still
        row.addWidget(self.label)
        row.addWidget(self._bar, 1)
        row.addWidget(self.cancel)
        session.ticked.connect(self._show_progress)
        session.closing.connect(self._cancelled.set)
        self.hide()

    def start(self, title: str, plan: Callable[[], list[Job]], then: Callable[[Outcome], None]) -> None:
        """`plan` is called in the background. An error goes to the user, and `then` is not called."""
        session = self._session
        self.is_busy, self._title, self._first = True, title, None
        self._cancelled.clear()
        session.transport.pause()  # leaves the cores to the run
        work = partial(self._work, plan, session.player.findings)
        session.background.run(work, partial(self._ended, then), writes=True)
        self._show_progress()
        self.show()
        self.started.emit()
        session.changed.emit()

    def _work(self, plan: Callable[[], list[Job]], findings: LiveFindings | None) -> Outcome:
        from framehawk.jobs.pool import JobPool

        jobs = plan()
        first, recall = jobs[0], None
        device = choose_device(first.project.run.device)
        if isinstance(findings, FileFindings) and len(jobs) == 1:
            recall = findings.for_export(first.project, device, first.source)
        if first.detects and not (recall and findings and findings.reviewed):
            check_here(first.project)
        scheduler = self._session.player.devices.scheduler(device)
        try:
            with JobPool(jobs, scheduler, recall, posts=False) as pool:
                self._pool = pool
                pool.start()
                while not pool.wait(POLL) and not self._cancelled.is_set():
                    pass
        finally:
            scheduler.shrink()
        summaries = pool.summaries
        errors = [each.error for each in summaries if each.error]
        if len(errors) == len(summaries):
            raise SourceError("\n".join(errors))
        warnings = [*errors, *(warning for each in summaries for warning in each.warnings()), *pool.warnings]
        return Outcome(summaries, warnings, not all(each.finished or each.error for each in summaries))

    def _ended(self, then: Callable[[Outcome], None], done: "Future[Outcome]") -> None:
        self.is_busy, self._pool = False, None
        self.hide()
        if outcome := self._session.outcome(done):
            then(outcome)
        self.ended.emit()
        self._session.changed.emit()

    def _show_progress(self) -> None:
        if not self.is_busy:
            return
        share = _share_done(self._pool) if self._pool else 0.0
        self._bar.setMaximum(STEPS if share else 0)
        self._bar.setValue(round(STEPS * share))
        self.label.setText(
            "Finishing the files…" if self._cancelled.is_set() else self._title + self._details(share)
        )

    def _details(self, share: float) -> str:
        if not (share and self._pool):
            return "…"
        summaries = self._pool.summaries
        parts = [f"{share:.0%}"]
        if len(summaries) > 1:
            ended = sum(each.finished or bool(each.error) for each in summaries)
            parts.append(f"file {min(ended + 1, len(summaries))} of {len(summaries)}")
        if not self._first or any(each.frames == each.recalled for each in _active(self._pool)):
            self._first = monotonic(), share  # stored frames say nothing of the detector's pace
        since, before = self._first
        if share > before:
            parts.append(f"{clock_text((monotonic() - since) * (1 - share) / (share - before))[:-3]} left")
        return f": {', '.join(parts)}"


def _active(pool: "JobPool") -> list[Summary]:
    return [runner.summary for runner in list(pool.active) if runner.summary.frames]


def _share_done(pool: "JobPool") -> float:
    """Each input counts alike, as the length of one is not known before it is opened."""
    done = 0.0
    for runner in pool.runners:
        if runner.summary.finished or runner.summary.error:
            done += 1
        elif runner.summary.frames and (expected := runner.reading.expected_frames):
            done += min(runner.summary.frames / expected, 1)
    return done / len(pool.runners)
