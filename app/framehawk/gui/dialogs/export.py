"""Runs the whole file through the project, as the command line would, but detects no frame twice."""

import threading
from concurrent.futures import Future
from math import ceil
from pathlib import Path
from time import monotonic

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel, QProgressBar, QPushButton, QVBoxLayout, QWidget

from framehawk.devices import choose_device
from framehawk.errors import SourceError
from framehawk.gui.session import Session
from framehawk.jobs.job import Job
from framehawk.jobs.summary import Summary
from framehawk.playback.findings import FileFindings
from framehawk.playback.supply import check_here
from framehawk.project.every import frames_apart
from framehawk.sources.base import USUAL_FPS
from framehawk.wording import clock_text, counted

POLL = 0.1  # seconds
STEPS = 1000
MOST_STRETCHES = 5


def export_job(session: Session, name: str, force: bool = False) -> Job:
    whole_file = dict.fromkeys(("start", "end", "frames"))
    project = session.project.changed(**whole_file, output=[name], counts=None, force=force, resume=None)
    opened = session.player.opened
    return Job(session.path, project, opened.reviewed.description if opened and opened.reviewed else None)


class ExportDialog(QDialog):
    """Closing it stops the work, and what has been written stays valid."""

    def __init__(self, parent: QWidget, session: Session, job: Job) -> None:
        super().__init__(parent)
        self._session, self._path = session, Path(job.project.outputs.output[0])
        self._summary: Summary | None = None
        self._cancelled = threading.Event()
        self._started = monotonic()
        apart = frames_apart(job.project.input.every, (session.source and session.source.fps) or USUAL_FPS)
        self._total = ceil((session.frame_total or 0) / apart)
        self.setWindowTitle("Export")
        self.setMinimumWidth(420)
        self._status = QLabel("Warming up…")
        self._bar = QProgressBar(maximum=0, textVisible=False)
        cancel = QPushButton("Cancel")
        cancel.clicked.connect(self.reject)
        column = QVBoxLayout(self)
        column.addWidget(QLabel(f"Writing {self._path.name}", textFormat=Qt.TextFormat.PlainText))
        column.addWidget(self._bar)
        column.addWidget(self._status)
        column.addWidget(cancel, alignment=Qt.AlignmentFlag.AlignRight)
        session.transport.pause()  # leaves the cores to the export
        session.ticked.connect(self._show_progress)
        session.closing.connect(self._cancelled.set)
        self._job, self._findings = job, session.player.findings
        session.background.run(self._work, self._ended, writes=True)

    def reject(self) -> None:
        self._cancelled.set()
        self._status.setText("Finishing the file…")

    def _work(self) -> Summary:
        from framehawk.jobs.pool import JobPool

        project, findings = self._job.project, self._findings
        device = choose_device(project.run.device)
        recall = (
            findings.for_export(project, device, self._job.source)
            if isinstance(findings, FileFindings)
            else None
        )
        if not (findings and findings.reviewed):
            check_here(project)
        scheduler = self._session.player.devices.scheduler(device)
        try:
            with JobPool([self._job], scheduler, recall) as pool:
                self._summary = summary = pool.summaries[0]
                pool.start()
                while not pool.wait(POLL) and not self._cancelled.is_set():
                    pass
        finally:
            scheduler.shrink()
        if summary.error:
            raise SourceError(summary.error)
        summary.output_warnings += pool.warnings
        return summary

    def _show_progress(self) -> None:
        frames = self._summary.frames if self._summary else 0
        if not frames:
            self._started = monotonic()
        elif not self._cancelled.is_set():
            rate = frames / (monotonic() - self._started)
            text = f"{frames} frames, {rate:.0f} a second"
            if self._total:
                self._bar.setMaximum(STEPS)
                self._bar.setValue(min(STEPS * frames // self._total, STEPS))
                text += f", {clock_text(max(self._total - frames, 0) / rate)[:-3]} left"
            self._status.setText(text)

    def _ended(self, done: "Future[Summary]") -> None:
        session = self._session
        self.accept()
        self.deleteLater()
        if summary := session.outcome(done):
            news = f"Exported {counted(summary.frames, 'frame')} to {self._path}"
            if summary.recalled:
                news += f", {summary.recalled} of them without detecting again"
            if not summary.finished:
                news = f"Cancelled. {news}" if summary.frames else "Cancelled before anything was written"
            checks = [
                f"Check {clock_text(start)} to {clock_text(end)}: {why}."
                for start, end, why in summary.to_check
            ]
            if len(checks) > MOST_STRETCHES:
                checks[MOST_STRETCHES:] = [
                    f"There are {len(checks) - MOST_STRETCHES} more; the command line lists all."
                ]
            session.tell_written(news, summary.warnings() + checks)
