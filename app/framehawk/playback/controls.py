"""What a person can ask of a player: a source, a project, a pace and a recording."""

import threading
from collections.abc import Callable
from pathlib import Path

from framehawk.playback.client import Client, explain
from framehawk.playback.devices import Devices
from framehawk.playback.display import Display
from framehawk.playback.opening import Opened, with_edits
from framehawk.playback.recorder import Recorder
from framehawk.playback.supply import Supply
from framehawk.playback.transport import Transport
from framehawk.project.project import Project
from framehawk.sources.base import Source


class Controls:
    """Any thread may use them. No call waits for a source, a device or a detector."""

    def __init__(self, project: Project, client: Client, beside: "Controls | None") -> None:
        self.transport = Transport(self._report, every=lambda: self.project.input.every)
        self.devices: Devices = Devices(self.transport.again, beside.devices if beside else None)
        self.supply: Supply = beside.supply if beside else Supply(self.transport.again, client.report)
        self.project: Project = project  # for the source that is playing
        self.opened: Opened | None = None
        self.problem: str | None = None  # why nothing can be detected with this project
        self.failed: tuple[Project, Source] | None = None  # is not tried again until something changes
        self.recorder: Recorder | None = None
        self.keep_seen = False
        self.fast = False
        self._client = client
        self._unspin = False
        self._changing = threading.Lock()
        self._recorders: list[Recorder] = []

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
                self.opened, self.failed = opened, None
        self.transport.again()

    def playing(self) -> tuple[Opened | None, Project]:
        """A pair that belongs together."""
        with self._changing:
            return self.opened, self.project

    def change(self, change: Callable[[Project], Project]) -> None:
        """Raises `UsageError`, and then changes nothing."""
        with self._changing:
            self.project = change(self.project).checked()
            self.failed = None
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

    def _set_pace(self) -> None:
        self.transport.set_pace(paced=not self.fast, every_frame=self.fast or self.recorder is not None)

    def _report(self, error: BaseException) -> None:
        self._client.report(explain(error))

    def _recording_failed(self, recorder: Recorder, error: Exception) -> None:
        if recorder is self.recorder:  # an earlier one may fail while it finishes its file
            self.stop_recording()
        self._client.report(f"The recording has stopped. {explain(error)}")
