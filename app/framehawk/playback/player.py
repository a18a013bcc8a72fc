"""The pipeline behind the window: plays a source and detects, while its project changes.

The stages overlap: the transport decodes, the player's thread has each frame detected and analysed and
hands it to the client, and a recorder may encode it.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from framehawk.engine.stillness import Stillness
from framehawk.errors import DeviceError, FramehawkError
from framehawk.frame import ArrayPicture
from framehawk.playback.client import Client, explain
from framehawk.playback.devices import Devices, Task
from framehawk.playback.display import Display
from framehawk.playback.findings import FileFindings, LiveFindings
from framehawk.playback.opening import Opened, with_edits
from framehawk.playback.recorder import Recorder
from framehawk.playback.supply import Supply
from framehawk.playback.transport import DueFrame, Transport
from framehawk.project.project import Project
from framehawk.render.covers import covered
from framehawk.result import Result
from framehawk.sources.base import Source


class Player:
    """Any thread may steer it. No call but `join` waits for a source, a device or a detector."""

    def __init__(self, project: Project, client: Client, beside: "Player | None" = None) -> None:
        """It shares the models and downloads of the player that it runs `beside`, and ends with that one."""
        self.transport = Transport(self._report, every=lambda: self.project.input.every)
        self.devices: Devices = Devices(self.transport.again, beside.devices if beside else None)
        self.supply: Supply = beside.supply if beside else Supply(self.transport.again, client.report)
        self.project: Project = project  # for the source that is playing
        self.opened: Opened | None = None
        self.findings: LiveFindings | None = None  # from a source's first frame on
        self.problem: str | None = None  # why nothing can be detected with this project
        self.recorder: Recorder | None = None
        self.keep_seen = False
        self.fast = False
        self._client = client
        self._is_guest = beside is not None
        self._guests: list[Player] = []
        if beside:
            beside._guests = [*(each for each in beside._guests if not each._has_ended()), self]
        self._spun = 0  # frames
        self._unspin = False
        self._changing = threading.Lock()
        self._failed: tuple[Project, Source] | None = None
        self._last: tuple[DueFrame, Task, Display] | None = None
        self._stillness: tuple[object, Stillness] | None = None  # with what it was made for
        self._recorders: list[Recorder] = []
        self._thread = threading.Thread(target=self._work, name="framehawk-player", daemon=True)
        self._thread.start()

    def open(self, opener: Callable[[threading.Event], Opened], repeat_still: bool = False) -> None:
        """A project that the source brings takes effect with it, and never on the old source."""
        self.transport.stop_opening()
        before = self.project

        def take_over(opened: Opened) -> None:
            with self._changing:
                if opened.project:
                    self.project = with_edits(opened.project, before, self.project)
                self.opened = opened

        self.transport.open(opener, take_over, repeat_still)

    def stop(self) -> None:
        """Let go of the source, until another is opened."""
        self.stop_recording()
        self.transport.stop()
        with self._changing:
            self.opened = None

    def take_up(self, opened: Opened) -> None:
        """The source that is playing, now with an analysis. The project and the position stay."""
        with self._changing:
            if self.opened and self.opened.source is opened.source:
                self.opened, self._failed = opened, None
        self.transport.again()

    def playing(self) -> tuple[Opened | None, Project]:
        """A pair that belongs together."""
        with self._changing:
            return self.opened, self.project

    def change(self, change: Callable[[Project], Project]) -> None:
        """Raises `UsageError`, and then changes nothing."""
        with self._changing:
            self.project = change(self.project).checked()
            self._failed = None
        self.transport.again()

    def unspin(self) -> None:
        self._unspin = True  # left to the player's thread, as a frame under way would bring its angle back
        self.transport.again()

    def show_seen(self, wanted: bool) -> None:
        self.keep_seen = wanted
        self.transport.again()

    def set_fast(self, fast: bool) -> None:
        """Take every frame of a file, as fast as the detector allows."""
        self.fast = fast
        self._set_pace()

    def record(self, path: Path) -> None:
        """From the frame on show. A file then loses no frame, and slows down if need be."""
        self.stop_recording()
        self.recorder = Recorder(path, self._recording_failed)
        self._recorders = [*(each for each in self._recorders if not each.join(0)), self.recorder]
        self._set_pace()
        if self.transport.paused:
            self.transport.again()
        else:  # takes back the frames that are under way, as there may be gaps between them
            self.transport.pause()
            self.transport.play()

    def stop_recording(self) -> Recorder | None:
        with self._changing:
            recorder, self.recorder = self.recorder, None
        if recorder:
            recorder.finish()
        self._set_pace()
        return recorder

    def is_current(self, display: Display) -> bool:
        """False after a seek or a new source, and when other things are to be hidden by now."""
        is_fresh = (display.source, display.generation) == (self.transport.source, self.transport.generation)
        return is_fresh and self.hides_as(display.project)

    def hides_as(self, project: Project) -> bool:
        now = self.project
        return project is now or (
            project.analysis.anonymize >= now.analysis.anonymize
            and set(project.hiding.classes) >= set(now.hiding.classes)
            and {shape[1:] for shape in project.layout.cover} >= {shape[1:] for shape in now.layout.cover}
        )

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

    def _set_pace(self) -> None:
        self.transport.set_pace(paced=not self.fast, every_frame=self.fast or self.recorder is not None)

    def _report(self, error: BaseException) -> None:
        self._client.report(explain(error))

    def _recording_failed(self, recorder: Recorder, error: Exception) -> None:
        if recorder is self.recorder:  # an earlier one may fail while it finishes its file
            self.stop_recording()
        self._client.report(f"The recording has stopped. {explain(error)}")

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
            result, is_recalled = self._result_of(task, project, findings)
            while not self.hides_as(project):
                project = self.project
                task = self._task_for(due, project)
                result, is_recalled = self._result_of(task, project, findings)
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

    def _result_of(self, task: Task, project: Project, findings: LiveFindings) -> tuple[Result | None, bool]:
        """Also whether it was recalled, which goes on when detection has stopped."""
        source = findings.source
        has_failed = self._failed == (project, source)
        if not has_failed:
            self.problem = None
        elif not findings.reviewed:
            return None, False
        try:
            if (detecting := findings.to_detect(project)).passes is not task.passes:
                task = task._replace(passes=detecting.passes)
            record = findings.recalled(task.frame.index, ids=project.is_tracking)
            if record and not task.keep_seen:
                self.devices.warming = None  # nothing waits for it any more
                return Result(task.frame, record), True
            if has_failed or not self._has_models(detecting, project, source):
                return record and Result(task.frame, record), bool(record)
            result = self._spared_or_detected(task, source)
            return result and Result(result.frame, record or findings.add(result.record), result.seen), False
        except Exception as error:
            self._failed, self.problem = (project, source), explain(error)
            return None, False

    def _has_models(self, detecting: Project, project: Project, source: Source) -> bool:
        """A file that must lose no frame waits for a download, as for a device."""
        settled = self.supply.settled(
            detecting, lambda: self.transport.every_frame and not source.is_live and project is self.project
        )
        if settled and settled is not detecting:
            self.change(lambda now: now.doing_without(settled.unavailable))
        return settled is detecting

    def _spared_or_detected(self, task: Task, source: Source) -> Result | None:
        if task.keep_seen or not Stillness.applies_to(task.passes):
            self._stillness = None
            return self._detected(task, source)
        key = source, task.passes, task.device
        if not self._stillness or self._stillness[0] != key:
            self._stillness = key, Stillness(task.passes)
        stillness = self._stillness[1]
        if stillness.is_still(task.frame) and (record := stillness.repeated(task.frame)):
            return Result(task.frame, record)
        if result := self._detected(task, source):
            stillness.will_detect()
            stillness.note(result.record)
        return result

    def _detected(self, task: Task, source: Source) -> Result | None:
        device = self.devices.resolve(task.device)
        try:
            return self.devices.detect(task, patient=self.transport.every_frame and not source.is_live)
        except DeviceError as error:
            if device == "cpu":
                raise
            self.change(lambda project: project.changed(device="cpu"))
            self._client.report(f"{error}\nCarrying on with the CPU.")
            return self._detected(task._replace(device="cpu"), source)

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
