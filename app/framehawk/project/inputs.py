"""What is read: a source, how to reach it, which part of it, and the shapes drawn on it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from framehawk.addresses import public_name
from framehawk.errors import UsageError
from framehawk.project.every import Every, Spacing
from framehawk.project.kinds import File, Flag, Moment, Number, Size
from framehawk.project.options import Options, option
from framehawk.project.shapes import SHAPE_KINDS, Shape, merged
from framehawk.project.times import StartTime, TimeZone, is_pattern


class SourceOptions(Options):
    camera_size: tuple[int, int] | None = option(None, Size(), "Input", "The frame size to ask of a camera.")
    camera_fps: float | None = option(None, Number(1, 1000), "Input", "The frame rate to ask of a camera.")
    timeout: float = option(
        10.0, Number(0.1, 3600, metavar="SECONDS"), "Input", "How long a stream may stay silent."
    )
    reconnect: float = option(
        60.0,
        Number(0, 1e9, metavar="SECONDS"),
        "Input",
        "How long to keep trying when a stream or camera is lost. Among several there is no limit, "
        "unless this is given.",
    )
    certificate: str | None = option(
        None, File("FILE.pem"), "Input", "Trust only these certificates, such as a camera's own, for TLS."
    )
    sequence: bool | None = option(
        None, Flag(), "Input", "Take the pictures of a folder or pattern as the frames of one input."
    )


class SpanOptions(Options):
    """Which frames are taken, and at what times."""

    start: float = option(0.0, Moment(), "Input", "Begin at this time.")
    end: float | None = option(None, Moment(), "Input", "Stop before this time.")
    frames: int | None = option(
        None, Number(1, 2**53, whole=True), "Input", "Stop after this many frames of each input."
    )
    every: Every = option(1, Spacing(), "Input", "Take one frame in so many, or in so much time.")
    fps: float | None = option(
        None, Number(1e-6, 100_000), "Input", "The frame rate of a sequence of pictures, if it is not 30."
    )

    def check(self) -> None:
        super().check()
        if self.end is not None and self.end <= self.start:
            raise UsageError(f"--end {self.end:g} is not after --start {self.start:g}.")


class ShapeOptions(Options):
    line: tuple[Shape, ...] = option(
        (), SHAPE_KINDS["line"], "Analytics", "Count the objects that cross this line.", unset="none"
    )
    zone: tuple[Shape, ...] = option(
        (), SHAPE_KINDS["zone"], "Analytics", "Measure occupancy and dwell time in here.", unset="none"
    )
    cover: tuple[Shape, ...] = option(
        (), SHAPE_KINDS["cover"], "Analytics", "Hide this region, throughout or for that time.", unset="none"
    )

    @property
    def has_pixels(self) -> bool:
        return any(shape.has_pixels for noun in SHAPE_KINDS for shape in getattr(self, noun))

    def with_each_shape(self, change: Callable[[Shape], Shape]) -> Self:
        given = ShapeOptions.picked(self.given)
        return self.changed(**{noun: tuple(map(change, shapes)) for noun, shapes in given.items()})


class ClockOptions(Options):
    clock: str | None = option(
        None,
        StartTime(),
        "Reports",
        "When the recording began, or a pattern such as %Y%m%d_%H%M%S that reads it from each file's name.",
        title="Recording began",
        unset="as the file says",
    )
    timezone: str | None = option(
        None,
        TimeZone(),
        "Reports",
        "The time zone of the camera's clock and of the reports.",
        title="Time zone",
        unset="this computer's",
    )


class InputOptions(SourceOptions, SpanOptions, ShapeOptions, ClockOptions):
    def for_another_source(self) -> "InputOptions":
        """Without the time at which this one began."""
        return self.without("clock") if self.clock and not is_pattern(self.clock) else self

    def with_own(self, own: "InputOptions") -> "InputOptions":
        """These options for all sources, and one source's own. Its shapes come on top."""
        if not own.given:
            return self
        shapes = {
            noun: merged(getattr(self, noun), getattr(own, noun)) for noun in ShapeOptions.picked(own.given)
        }
        return self.changed(**{**own.given, **shapes})


@dataclass(frozen=True, repr=False)
class Input:
    """`source` is a file, folder, pattern, camera number or URL, and may hold `${FRAMEHAWK_NAME}`."""

    source: str
    options: InputOptions = field(default_factory=InputOptions)

    def __repr__(self) -> str:
        return f"Input({public_name(self.source)!r}, {self.options})"
