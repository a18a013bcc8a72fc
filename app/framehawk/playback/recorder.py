"""Writes what the window shows to a video, on a thread of its own."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue

from framehawk.errors import OutputError
from framehawk.outputs import open_writer
from framehawk.playback.backlog import DueFrame
from framehawk.project.project import Project
from framehawk.result import Result
from framehawk.sources.base import USUAL_FPS

BACKLOG = 8  # frames

Entry = tuple[Result, DueFrame, Project]


class Recorder:
    """Frames keep their spacing, and follow on directly after a seek or a loop. There is no sound."""

    def __init__(self, path: Path, failed: Callable[["Recorder", Exception], None]) -> None:
        self.path = path
        self.frames = 0
        self.has_failed = False
        self.warnings: list[str] = []  # the writer's, once it has finished
        self._failed = failed
        self._queue: SimpleQueue[Entry | None] = SimpleQueue()
        self._room = threading.Semaphore(BACKLOG)
        self._thread = threading.Thread(target=self._run, name="framehawk-record")
        self._thread.start()

    def add(self, result: Result, due: DueFrame, project: Project) -> None:
        """Waits while the encoder is behind."""
        self._room.acquire()
        self._queue.put((result, due, project))

    def finish(self) -> None:
        self._queue.put(None)

    def join(self, timeout: float | None = None) -> bool:
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self) -> None:
        try:
            self._write(iter(self._queue.get, None))
        except Exception as error:
            self.has_failed = True
            self._failed(self, error)
        finally:
            self._room.release(BACKLOG)  # nobody is left waiting in `add`

    def _write(self, entries: Iterator[Entry]) -> None:
        from framehawk.outputs.base import Context

        writer, before, time = None, None, 0.0
        with ExitStack() as stack:
            for result, due, project in entries:
                self._room.release()
                if writer is None:
                    context = Context(project.changed(overlay=None, audio=False), due.source)
                    writer = stack.enter_context(open_writer(self.path, context))
                elif before and before.segment != due.segment:
                    time += 1 / (due.source.fps or USUAL_FPS)
                elif before and before.frame.index == due.frame.index:
                    continue
                elif before:
                    time += due.frame.time - before.frame.time
                writer.write(result._replace(frame=replace(result.frame, time=time)))
                before = due
                self.frames += 1
        if writer is None:
            raise OutputError(f"No frame was detected meanwhile, so {self.path.name} was not written.")
        self.warnings = writer.warnings
