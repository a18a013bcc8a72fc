"""The pipeline behind the window: plays a source and detects, while its settings change.

The stages overlap: playback decodes, the conductor has each frame detected and analysed and hands
it to the client, and a recorder may encode it.
"""

import logging
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any, Protocol

import numpy as np

from framehawk.analytics import Analytics
from framehawk.analytics.scaling import SAME_SIZE, Scaling
from framehawk.errors import DeviceError, FramehawkError
from framehawk.frame import ArrayPicture, Frame
from framehawk.pipeline.live_devices import Devices, Job
from framehawk.pipeline.live_playback import Cue, Playback
from framehawk.pipeline.live_recorder import Recorder
from framehawk.result import Result
from framehawk.settings import Settings
from framehawk.sources.base import Source


@dataclass(frozen=True)
class Shown:
    """A frame with its own result. While there is none, a frame that needs covers is black."""

    frame: Frame
    result: Result | None
    settings: Settings
    source: Source
    generation: int
    skipped: int  # frames that the detector has not seen, since the last seek or loop
    is_repeat: bool  # the same frame as before, as when tuning while paused
    scaling: Scaling = SAME_SIZE  # from the settings' shapes to this frame


class Client(Protocol):
    """Called from the player's threads."""

    def present(self, shown: Shown) -> None:
        """Must be quick: the next frame waits for it."""

    def report(self, message: str) -> None:
        """Something went wrong, and the player carries on."""


def explain(error: BaseException) -> str:
    if isinstance(error, FramehawkError):
        return str(error)
    logging.getLogger("framehawk").error("Unexpected error", exc_info=error)
    return f"Unexpected error: {type(error).__name__}: {error}"


class Player:
    """Any thread may steer it. No call but `join` waits for a source, a device or a detector."""

    def __init__(self, settings: Settings, client: Client) -> None:
        self.playback = Playback(self._report)
        self.devices = Devices(warmed_up=self.playback.again)
        self.settings = settings
        self.problem: str | None = None  # why nothing can be detected with these settings
        self.recorder: Recorder | None = None
        self.spin = 0.0  # degrees
        self.keep_seen = False
        self.fast = False
        self._client = client
        self._unspin = False
        self._changing = threading.Lock()
        self._failed: tuple[Settings, Source] | None = None
        self._analytics = Analytics()
        self._last: tuple[Cue, Job, Shown] | None = None
        self._recorders: list[Recorder] = []
        self._conductor = threading.Thread(target=self._conduct, name="framehawk-conductor", daemon=True)
        self._conductor.start()

    def change(self, **options: Any) -> None:
        """Raises `UsageError`, and then changes nothing."""
        with self._changing:
            self.settings = replace(self.settings, **options)
            self._failed = None
        self.playback.again()

    def unspin(self) -> None:
        self._unspin = True  # left to the conductor, as a frame under way would bring its angle back
        self.playback.again()

    def show_seen(self, wanted: bool) -> None:
        self.keep_seen = wanted
        self.playback.again()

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
        if self.playback.paused:
            self.playback.again()
        else:  # takes back the frames that are under way, as there may be gaps between them
            self.playback.pause()
            self.playback.play()

    def stop_recording(self) -> Recorder | None:
        with self._changing:
            recorder, self.recorder = self.recorder, None
        if recorder:
            recorder.finish()
        self._set_pace()
        return recorder

    def is_current(self, shown: Shown) -> bool:
        """False after a seek or a new source, and when other things are to be hidden by now."""
        return shown.generation == self.playback.generation and self.hides_as(shown.settings)

    def hides_as(self, settings: Settings) -> bool:
        now = self.settings
        return settings.anonymize >= now.anonymize and set(settings.cover) >= set(now.cover)

    def close(self) -> None:
        self.stop_recording()
        self.playback.close()

    def join(self, timeout: float) -> bool:
        """After `close`: finish recordings, and tell whether all other threads ended in time."""
        for recorder in self._recorders:
            recorder.join()
        deadline = perf_counter() + timeout
        self._conductor.join(timeout)
        return not self._conductor.is_alive() and self.devices.join(deadline) and self.playback.join(deadline)

    def _set_pace(self) -> None:
        self.playback.set_pace(paced=not self.fast, every_frame=self.fast or self.recorder is not None)

    def _report(self, error: BaseException) -> None:
        self._client.report(explain(error))

    def _recording_failed(self, recorder: Recorder, error: Exception) -> None:
        if recorder is self.recorder:  # an earlier one may fail while it finishes its file
            self.stop_recording()
        self._client.report(f"The recording has stopped. {explain(error)}")

    def _conduct(self) -> None:
        while cue := self.playback.take():
            try:
                if shown := self._work_on(cue):
                    self._client.present(shown)
            except Exception as error:
                self.problem = explain(error)
        self.devices.close()

    def _work_on(self, cue: Cue) -> Shown | None:
        """None if the cue went stale meanwhile."""
        job = self._job_for(cue)
        if known := self._known(cue, job):
            result = known.result
        else:
            result = self._detect(job, cue.source)
            while not self.hides_as(job.settings):
                result = self._detect(job := self._job_for(cue), cue.source)
        if not self.playback.commit(cue):
            return None
        shown = self._analyse(cue, job, result) if known is None else known
        shown = replace(shown, generation=cue.generation, is_repeat=self._is_repeat(cue))
        self._last = cue, job, shown
        if recorder := self.recorder:
            if shown.result:
                recorder.add(shown.result, cue, job.settings)
            elif self.problem:
                self._recording_failed(recorder, FramehawkError(self.problem))
        return shown

    def _is_repeat(self, cue: Cue) -> bool:
        before = self._last[0] if self._last else None
        return before is not None and (before.stretch, before.frame.index) == (cue.stretch, cue.frame.index)

    def _job_for(self, cue: Cue) -> Job:
        if self._unspin:
            self._unspin, self.spin = False, 0.0
        settings, spin = self.settings, self.spin
        if settings.anonymize:  # a turned frame loses its corners, and whoever stands there
            spin = 0.0
        elif settings.spin and self._last and self._last[2].result and not self._is_repeat(cue):
            spin = (spin + 1) % 360
        return Job(cue.frame, settings, spin, self.keep_seen)

    def _known(self, cue: Cue, job: Job) -> Shown | None:
        """What was found before, if a pause or a redraw asks for the very same again."""
        if self._last and self._is_repeat(cue):
            _, earlier, shown = self._last
            device = self.devices.resolve(job.settings.device)
            if earlier == job and shown.result and shown.result.device == device:
                return shown
        return None

    def _detect(self, job: Job, source: Source) -> Result | None:
        if self._failed == (job.settings, source):
            return None
        self.problem = None
        device = self.devices.resolve(job.settings.device)
        try:
            return self.devices.detect(job, patient=self.playback.every_frame and not source.is_live)
        except Exception as error:
            if isinstance(error, DeviceError) and device != "cpu":
                self.change(device="cpu")
                self._client.report(f"{error}\nCarrying on with the CPU.")
                return self._detect(replace(job, settings=replace(job.settings, device="cpu")), source)
            self._failed, self.problem = (job.settings, source), explain(error)
            return None

    def _analyse(self, cue: Cue, job: Job, result: Result | None) -> Shown:
        frame, skipped = cue.frame, 0
        if cue.source is not self._analytics.source:
            self._analytics = Analytics(cue.source)
        scaling = self._analytics.scaling(frame)
        if self._last and self._last[0].stretch == cue.stretch:
            before = self._last[2]
            passed = frame.index - before.frame.index
            skipped = before.skipped + (max(passed - 1, 0) if before.result else passed)
        else:
            self._analytics.reset()
        if result:
            self.spin = job.spin
            result = replace(result, timings=replace(result.timings, decode=cue.decode))
            result = self._analytics.step(result, job.settings)
            frame = result.frame
        elif job.settings.is_covering:
            frame = replace(frame, picture=ArrayPicture(np.zeros(frame.picture.size_wh[::-1], np.uint8)))
        return Shown(
            frame, result, job.settings, cue.source, cue.generation, skipped, is_repeat=False, scaling=scaling
        )
