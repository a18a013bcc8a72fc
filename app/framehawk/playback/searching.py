"""Gets each frame its result: from a stored analysis, a still frame before it, a batch, or a device."""

from collections.abc import Callable
from concurrent.futures import CancelledError

from framehawk.engine.stillness import Stillness
from framehawk.errors import DeviceError
from framehawk.playback.backlog import DueFrame
from framehawk.playback.batches import Settings
from framehawk.playback.client import explain
from framehawk.playback.controls import Controls
from framehawk.playback.devices import Task
from framehawk.playback.findings import LiveFindings
from framehawk.project.project import Project
from framehawk.result import Result
from framehawk.sources.base import Source

SLOW_SECONDS = 0.1  # for a frame; batches of such would make the picture jerk, and a seek wait


class Searching:
    """For the player's thread."""

    def __init__(self, controls: Controls, report: Callable[[str], None]) -> None:
        self._controls, self._report = controls, report
        self._transport, self._devices = controls.transport, controls.devices
        self._stillness: tuple[object, Stillness] | None = None  # with what it was made for
        self._unbatched: Settings | None = None  # with which a batch has failed

    def result_of(
        self, due: DueFrame, task: Task, project: Project, findings: LiveFindings
    ) -> tuple[Result | None, bool]:
        """Also whether it was recalled, which goes on when detection has stopped."""
        controls, source = self._controls, findings.source
        has_failed = controls.failed == (project, source)
        if not has_failed:
            controls.problem = None
        elif not findings.reviewed:
            return None, False
        try:
            if (detecting := findings.to_detect(project)).passes is not task.passes:
                task = task._replace(passes=detecting.passes)
            record = findings.recalled(task.frame.index, ids=project.is_tracking)
            settings = None if record else self._settings_for_batches(task, project, source)
            self._stop_batches_unless(settings)
            if record and not task.keep_seen:
                self._devices.warming = None  # nothing waits for it any more
                return Result(task.frame, record), True
            if has_failed or not self._has_models(detecting, project, source):
                return record and Result(task.frame, record), bool(record)
            result = self._promised_or_detected(due, task, settings)
            return result and Result(result.frame, record or findings.add(result.record), result.seen), False
        except Exception as error:
            self._stop_batches_unless(None)
            if isinstance(error, DeviceError) and not source.is_live and due.frame.picture.yuv420_on_gpu():
                self._transport.read_again(due)  # its pixels went with the card
            else:
                controls.failed, controls.problem = (project, source), explain(error)
            return None, False

    def _settings_for_batches(self, task: Task, project: Project, source: Source) -> Settings | None:
        """None if a frame's task depends on the frames before it, or if they cannot be read again."""
        if not (self._controls.fast and source.duration) or source.is_live or task.keep_seen:
            return None
        if task.spun or any(each.search.spin for each in task.passes) or Stillness.applies_to(task.passes):
            return None
        settings = Settings(task.passes, self._devices.resolve(task.device), project.run.given.get("batch"))
        return None if settings == self._unbatched else settings

    def _stop_batches_unless(self, settings: Settings | None) -> None:
        if (batches := self._transport.batches) and batches.settings != settings:
            self._transport.stop_batches()
            self._devices.scheduler(batches.settings.device).shrink()

    def _promised_or_detected(self, due: DueFrame, task: Task, settings: Settings | None) -> Result | None:
        if (promise := due.promise) and promise.settings == settings:
            try:
                return self._devices.collect(promise)
            except CancelledError:
                if due.generation != self._transport.generation:
                    return None
            except Exception:  # if the fault is not the batch's, the lone frame meets it too
                self._unbatched, settings = settings, None
                self._stop_batches_unless(None)
        result = self._spared_or_detected(task, due.source)
        if result and settings and not self._transport.batches and _suits_batches(result, settings):
            self._transport.start_batches(self._devices.batches(settings), due.source)
        return result

    def _has_models(self, detecting: Project, project: Project, source: Source) -> bool:
        """A file that must lose no frame waits for a download, as for a device."""
        controls = self._controls
        settled = controls.supply.settled(
            detecting, lambda: self._is_patient(source) and project is controls.project
        )
        if settled and settled is not detecting:
            controls.change(lambda now: now.doing_without(settled.unavailable))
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
        device = self._devices.resolve(task.device)
        try:
            return self._devices.detect(task, patient=self._is_patient(source))
        except DeviceError as error:
            if device == "cpu":
                raise
            self._controls.change(lambda project: project.changed(device="cpu"))
            self._report(f"{error}\nCarrying on with the CPU.")
            return self._detected(task._replace(device="cpu"), source)

    def _is_patient(self, source: Source) -> bool:
        return self._transport.every_frame and not source.is_live


def _suits_batches(result: Result, settings: Settings) -> bool:
    timings = result.record.timings
    return result.device == settings.device and timings.preprocess + timings.detect < SLOW_SECONDS
