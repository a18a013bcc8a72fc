"""What all writers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import av

from framehawk.analysis.reporting.clock import Clock
from framehawk.analysis.reporting.observation import Observation
from framehawk.errors import OutputError
from framehawk.outputs.names import PictureNames
from framehawk.project.project import Project
from framehawk.project.shapes import Layout
from framehawk.record import Event
from framehawk.result import Result
from framehawk.sources.base import Source
from framehawk.store.description import Description

MOST_HELD = 4096  # characters


class Columns(NamedTuple):
    """What a table needs columns for."""

    is_tracking: bool = False
    has_angles: bool = False
    has_several_detectors: bool = False
    layout: Layout = Layout()

    @classmethod
    def of(cls, projects: Collection[Project]) -> Self:
        """For the rows of all these projects, each of one input. Shapes of one name share their columns."""
        reported = [[each.report for each in project.passes if each.report] for project in projects]
        shapes = zip(*(project.layout for project in projects), strict=True)
        return cls(
            any(project.is_tracking for project in projects),
            any(spec.angles for specs in reported for spec in specs),
            any(len(specs) > 1 for specs in reported),
            Layout(
                *(tuple({shape.name: shape for own in kind for shape in own}.values()) for kind in shapes)
            ),
        )


class Context(NamedTuple):
    """What a writer may need to know before the first result."""

    project: Project  # of one input
    source: Source | None = None  # for a video; only its description is read
    stem: str = ""
    columns: Columns | None = None  # if not the project's own
    pictures: PictureNames | None = None  # if the run writes pictures
    description: Description | None = None  # for an analysis; the runner keeps it up to date
    is_still: bool = False
    originals: Sequence[str] = ()  # of a sequence of pictures, the file of each frame
    open_again: Callable[[], Source] | None = None  # unless its frames come only once
    name: str = ""  # of the source
    first_wh: tuple[int, int] = (0, 0)
    clock: Clock | None = None
    is_endless: bool = False  # nobody can wait for the end of the source
    is_recount: bool = False  # nothing is detected, so frames come quicker than anybody could follow


class Writer(ABC):
    """Takes results in order, from one thread at a time. Every method may raise `OutputError`."""

    clip_count = 0

    def __init__(self, path: Path, context: Context, location: Path) -> None:
        self.path = path  # as the user named it
        self.location = location  # where the bytes go: a claimed file, a pipe or a device
        self.context = context
        self.has_written = False
        self.warnings: list[str] = []  # sentences for the user, complete once it is closed
        self._has_failed = False
        self._ahead: dict[int, tuple[Result, Future[Any]]] = {}
        with self._explained():
            self._open()

    def look_ahead(self, result: Result, pool: Executor) -> bool:
        """Begin to encode a result that is soon to be written, if that is slow. Tells whether it is."""
        if is_slow := self._is_slow(result):
            self._ahead[id(result)] = result, pool.submit(self._encode_now, result)
        return is_slow

    def write(self, result: Result) -> None:
        try:  # not `_explained`, which would cost more than writing a line does
            self._write(result)
            self.has_written = True
        except (OSError, av.FFmpegError) as error:
            self._has_failed = True
            raise cannot_write(self.path, error) from error

    def end_input(self, events: Sequence[Event]) -> None:
        """Follows an input's last result, however it ended, with the events that were still open."""
        with self._explained():
            self._end_input(events)

    def take(self, observation: Observation, place: int) -> None:
        """All that is known of the run's input at `place`. It may have been read elsewhere, or earlier."""
        with self._explained():
            self._take(observation, place)
        self.has_written = True

    def close(self) -> None:
        try:
            with self._explained():
                self._close()
        except KeyboardInterrupt as interrupt:  # the file must not pass for complete
            raise OutputError(f"Interrupted while finishing {self.path}.") from interrupt

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _write(self, result: Result) -> None: ...

    def _is_slow(self, result: Result) -> bool:
        return False

    def _encode_now(self, result: Result) -> Any:
        """The slow part of `_write`, for any thread."""
        raise NotImplementedError

    def _encoded(self, result: Result) -> Any:
        begun = self._ahead.pop(id(result), None)
        return begun[1].result() if begun else self._encode_now(result)

    def _end_input(self, events: Sequence[Event]) -> None:  # noqa: B027 (few writers need it)
        pass

    def _take(self, observation: Observation, place: int) -> None:  # noqa: B027 (only reports need it)
        pass

    @abstractmethod
    def _close(self) -> None: ...

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise cannot_write(self.path, error) from error


class LineWriter(Writer):
    """Hands each frame's lines to the system at once, so a killed run leaves only whole lines.

    A recount gathers some first, as the calls would take a tenth of its time.
    """

    _held = ""

    def _header(self) -> str:
        return ""

    @abstractmethod
    def _lines(self, result: Result) -> str: ...

    def _open(self) -> None:
        self._file = self.location.open("wb", buffering=0)
        self._length = 0
        self._append(self._header())

    def _write(self, result: Result) -> None:
        self._held += self._lines(result)
        if not self.context.is_recount or len(self._held) >= MOST_HELD:
            self._append("")

    def _close(self) -> None:
        try:
            self._append("")
        finally:
            self._file.close()

    def _append(self, text: str) -> None:
        data, self._held = (self._held + text).encode(errors="backslashreplace"), ""
        written = 0
        try:
            while written < len(data):
                written += self._file.write(data[written:])
        except OSError:
            with suppress(OSError), self._file:
                self._file.truncate(self._length)  # a full disk may have taken half a line
            raise
        self._length += written


def cannot_write(path: Path, error: OSError | av.FFmpegError) -> OutputError:
    return OutputError(f"Cannot write {path}: {error.strerror or error}.")
