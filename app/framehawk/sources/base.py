"""The one interface to files, images, cameras and streams."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, Self

from framehawk.frame import Frame
from framehawk.sources.location import Location

if TYPE_CHECKING:
    from framehawk.sources.clock import Timeline

USUAL_FPS = 30  # stands in where a source names no rate


class Sound(NamedTuple):
    """Where a source's audio can be read again."""

    location: Location
    options: dict[str, str]  # for FFmpeg
    picture_index: int  # of the stream whose stamps set the clock
    timeline: "Timeline"
    origin: float  # the clock at the first video frame, in seconds


class Source(ABC):
    """Opened on construction, which raises `SourceError`. One thread reads it."""

    name: str  # never holds a password
    is_live: bool = False
    is_still: bool = False  # a single image
    is_on_demand: bool = False  # a frame must not be asked for before its turn
    fps: float | None = None
    frame_count: int | None = None  # None when unknown
    duration: float | None = None  # seconds
    started: datetime | None = None  # when frame 0 was taken, by the file's tag or a live source's arrival
    sound: Sound | None = None
    files: Sequence[str] = ()  # of a sequence of pictures, one for each frame
    # To have the GPU decode, from any frame on, set it to the number of sources that it is to decode at once.
    card_sharing: int = 0
    first_wh: tuple[int, int] | None = None  # of frame 0; known at the latest once it has been skipped

    def __init__(self, name: str) -> None:
        self.name = name
        self.damage: list[str] = []  # where frames were unreadable, in words; grows while reading
        self.status = ""  # what a live source is waiting for, such as "Reconnecting"
        self.dropped = 0  # frames of a live source that a newer one replaced

    @property
    def expected_frames(self) -> int | None:
        """The number of frames, or else an estimate from the duration."""
        if self.is_live or self.frame_count or not (self.duration and self.fps):
            return self.frame_count
        return max(round(self.duration * self.fps), 1)

    @abstractmethod
    def frames(self, start: int = 0) -> Iterator[Frame]:
        """Every frame from number `start` on; of a live source, those that the reader has time for.

        Calling it again seeks, exactly, and ends the earlier iterator's use.
        """

    def frames_from_time(self, seconds: float) -> Iterator[Frame]:
        """As `frames`, from the first frame at or after that time."""
        for frame in self.frames():
            self.first_wh = self.first_wh or frame.picture.size_wh
            if frame.time >= seconds:
                yield frame

    def sampled(self, frames: Iterator[Frame], takes: Callable[[int, float], bool]) -> Iterator[Frame]:
        """Those of its `frames` that are wanted. `takes` gets each one's number and time, once."""
        return (frame for frame in frames if takes(frame.index, frame.time))

    def frame_times(self, reach: float | None = None) -> Sequence[float] | None:
        """Of all frames, if they are cheap to learn for a run that passes `reach` frames, or all."""
        return None

    def chosen(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Those frames, with the least work on the others. Only for a source that gave its `frame_times`."""
        raise NotImplementedError

    def interrupt(self) -> None:  # noqa: B027
        """From any thread: make a `frames` iterator that is waiting or seeking end promptly."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
