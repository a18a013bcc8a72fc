"""The pipeline behind the window: plays a source and detects, while its project changes.

The stages overlap: the transport decodes, the player's thread has each frame detected and analysed and
hands it to the client, and a recorder may encode it.
"""

import threading
from dataclasses import replace
from time import perf_counter

import numpy as np

from framehawk.errors import FramehawkError
from framehawk.frame import ArrayPicture
from framehawk.playback.backlog import DueFrame
from framehawk.playback.client import Client, explain
from framehawk.playback.controls import Controls
from framehawk.playback.devices import Task
from framehawk.playback.display import Display
from framehawk.playback.findings import FileFindings, LiveFindings
from framehawk.playback.searching import Searching
from framehawk.project.project import Project
from framehawk.render.covers import covered
from framehawk.result import Result


class Player(Controls):
    """Of all that other threads may call, only `join` waits."""

    def __init__(self, project: Project, client: Client, beside: "Player | None" = None) -> None:
        """It shares the models and downloads of the player that it runs `beside`, and ends with that one."""
        super().__init__(project, client, beside)
        self.findings: LiveFindings | None = None  # from a source's first frame on
        self._is_guest = beside is not None
        self._guests: list[Player] = []
        if beside:
            beside._guests = [*(each for each in beside._guests if not each._has_ended()), self]
        self._searching = Searching(self, client.report)
        self._spun = 0  # frames
        self._last: tuple[DueFrame, Task, Display] | None = None
        self._thread = threading.Thread(target=self._work, name="framehawk-player", daemon=True)
        self._thread.start()

    @property
    def is_counting_live(self) -> bool:
        """Then its totals cannot be had again."""
        opened, project = self.playing()
        return bool(opened and opened.source.is_live and (project.layout.line or project.layout.zone))

    def close(self) -> None:
        self.stop_recording()
        self.transport.close()
        for guest in self._guests:
            guest.close()
        if not self._is_guest:
            self.supply.close()

    def join(self, timeout: float) -> bool:
        """After `close`: finish recordings, and tell whether all other threads ended in time."""
        players = [*self._guests, self]  # the guests use its schedulers
        for recorder in (recorder for player in players for recorder in player._recorders):
            recorder.join()
        deadline = perf_counter() + timeout
        return all(player._join(deadline) for player in players) and self.supply.join(deadline)

    def _join(self, deadline: float) -> bool:
        self._thread.join(deadline - perf_counter())
        return not self._thread.is_alive() and self.devices.join(deadline) and self.transport.join(deadline)

    def _has_ended(self) -> bool:
        return all(recorder.join(0) for recorder in self._recorders) and self._join(perf_counter())

    def _work(self) -> None:
        while due := self.transport.take():
            try:
                if display := self._display_of(due, findings := self._findings_for(due)):
                    self._client.present(display)
                    if display.result and findings.counting_since:
                        self.transport.again()
            except Exception as error:
                self.problem = explain(error)
        self.devices.leave()

    def _findings_for(self, due: DueFrame) -> LiveFindings:
        source, latest = due.source, self.opened
        opened = latest if latest and latest.source is source else due.opened
        findings = self.findings
        if not findings or findings.source is not source or findings.analysis is not opened.reviewed:
            self._last = None
            first_wh = source.first_wh or due.frame.picture.size_wh
            findings = self.findings = (
                LiveFindings(source, first_wh)
                if source.is_live
                else FileFindings(opened, first_wh, self._client.report)
            )
        return findings

    def _display_of(self, due: DueFrame, findings: LiveFindings) -> Display | None:
        """None if the frame went stale meanwhile."""
        project = self.project
        task, is_repeat = self._task_for(due, project), self._is_repeat(due)
        is_as_edited = self._last and self._last[2].edits is findings.covering.edits
        is_settled = is_repeat and is_as_edited and not findings.counting_since
        display = self._same_again(due, task, project) if is_settled else None
        if display is None:
            result, is_recalled = self._searching.result_of(due, task, project, findings)
            while not self.hides_as(project):
                project = self.project
                task = self._task_for(due, project)
                result, is_recalled = self._searching.result_of(due, task, project, findings)
            if due.generation != self.transport.generation:
                return None
            display = self._analysed(due, project, result, findings, is_repeat, is_recalled)
        if display is None or not self.transport.commit(due):
            return None
        self._last = due, task, display
        self._spun = task.spun if display.result else self._spun
        if recorder := self.recorder:
            if display.result:
                recorder.add(display.result, due, project)
            elif self.problem:
                self._recording_failed(recorder, FramehawkError(self.problem))
        return display

    def _is_repeat(self, due: DueFrame) -> bool:
        before = self._last[0] if self._last else None
        return before is not None and (before.segment, before.frame.index) == (due.segment, due.frame.index)

    def _task_for(self, due: DueFrame, project: Project) -> Task:
        if self._unspin:
            self._unspin, self._spun = False, 0
        spun = self._spun
        if project.is_hiding:  # a turned frame loses its corners, and whoever stands there
            spun = 0
        elif self._last and self._last[2].result and not self._is_repeat(due):
            spun += any(spec.spin for spec in project.specs)
        return Task(due.frame, project.passes, project.run.device, spun, self.keep_seen, due.decode)

    def _same_again(self, due: DueFrame, task: Task, project: Project) -> Display | None:
        """What was found before, if a pause or a redraw asks for the very same."""
        assert self._last
        _, earlier, display = self._last
        if not (display.result and earlier == task and display.project == project):
            return None
        if display.is_recalled or display.result.device == self.devices.resolve(task.device):
            return display._replace(generation=due.generation, is_repeat=True)
        return None

    def _analysed(
        self,
        due: DueFrame,
        project: Project,
        result: Result | None,
        findings: LiveFindings,
        is_repeat: bool,
        is_recalled: bool,
    ) -> Display | None:
        frame, skipped, edits = due.frame, 0, findings.covering.edits
        if self._last and self._last[0].segment == due.segment:
            before = self._last[2]
            passed = frame.index - before.frame.index
            skipped = before.skipped + (max(passed - 1, 0) if before.result else passed)
        else:
            findings.jumped()
        if result:
            findings.covering.follow(project)
        if result and findings.has_work(project):
            findings.is_patient = self.transport.every_frame
            record = findings.analysed(result.record, project, lambda: self._is_outdated(due, project))
            if record is None:
                return None
            missed = findings.frames_missed(record)
            skipped = skipped if missed is None else missed
            result = result._replace(record=record)
            result = covered(result, project.analysis.cover_style) if record.planned is not None else result
            frame = result.frame
        elif findings.covering.is_needed(project):
            frame = replace(frame, picture=ArrayPicture(np.zeros(frame.picture.size_wh[::-1], np.uint8)))
        return Display(
            frame,
            result,
            project,
            due.source,
            due.generation,
            skipped,
            is_repeat,
            findings.first_wh,
            findings.reviewed,
            is_recalled,
            edits,
            due.frame.picture,
        )

    def _is_outdated(self, due: DueFrame, project: Project) -> bool:
        return due.generation != self.transport.generation or project is not self.project
