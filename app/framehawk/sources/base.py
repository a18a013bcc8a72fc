"""The one interface to files, images, cameras and streams."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from framehawk.frame import Frame


class Source(ABC):
    """Opened on construction, which raises `SourceError`. One thread reads it."""

    name: str  # never holds a password
    is_live: bool = False
    fps: float | None = None
    frame_count: int | None = None  # None when unknown
    duration: float | None = None  # seconds

    def __init__(self, name: str) -> None:
        self.name = name
        self.damage: list[str] = []  # where frames were unreadable, in words; grows while reading
        self.status = ""  # what a live source is waiting for, such as "Reconnecting"
        self.dropped = 0  # frames of a live source that a newer one replaced

    @abstractmethod
    def frames(self, start: int = 0) -> Iterator[Frame]:
        """Every frame from number `start` on; of a live source, always the newest.

        Calling it again seeks, exactly, and ends the earlier iterator's use.
        """

    def interrupt(self) -> None:  # noqa: B027
        """From any thread: make a `frames` iterator that waits for a live source end promptly."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
