"""Options of a run that do not change what is found in a frame: what is read, and what is written."""

from dataclasses import dataclass

from framehawk.errors import UsageError
from framehawk.settings.declare import Options, option
from framehawk.settings.kinds import Flag, Kind, Number, Repeated, Size, Text, numbers


class Moment(Kind):
    """Seconds from a source's first frame."""

    metavar = "[[H:]M:]S"

    def parse(self, value: object) -> float:
        parts = numbers(value, ":")
        if not 1 <= len(parts) <= 3 or not all(0 <= part < 1e9 for part in parts):
            raise ValueError("a time, such as 90, 1:30 or 1:02:03.5")
        return float(sum(part * 60**place for place, part in enumerate(reversed(parts))))

    def text(self, value: float) -> str:
        return f"{value:.12g}"


@dataclass(frozen=True, kw_only=True)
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
        "How long to keep trying when a stream or camera is lost.",
    )
    certificate: str | None = option(
        None, Text("FILE.pem"), "Input", "Trust only these certificates, such as a camera's own, for TLS."
    )


@dataclass(frozen=True, kw_only=True)
class SpanOptions(Options):
    start: float = option(0.0, Moment(), "Input", "Begin at this time.")
    end: float | None = option(None, Moment(), "Input", "Stop before this time.")
    frames: int | None = option(
        None, Number(1, 2**53, whole=True), "Input", "Stop after this many frames of each input."
    )

    def check(self) -> None:
        super().check()
        if self.end is not None and self.end <= self.start:
            raise UsageError(f"--end {self.end:g} is not after --start {self.start:g}.")


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    output: tuple[str, ...] = option(
        (),
        Repeated(Text("FILE")),
        "Output",
        "Write .jsonl, .csv, .json (COCO), .txt (MOT), .mp4, .mkv, .avi, .png or .jpg. "
        "May be repeated. {stem} stands for the input's name, {frame} for a picture's number.",
    )
    counts: str | None = option(None, Text("FILE.csv"), "Output", "Write a row of counts for every frame.")
    overlay: bool = option(True, Flag(), "Output", "Draw the results on videos and pictures.")
    audio: bool | None = option(
        None, Flag(), "Output", "Keep a file's sound in videos. On, unless anonymizing."
    )
    force: bool = option(False, Flag(), "Output", "Replace outputs that exist.")

    @property
    def names(self) -> list[str]:
        return [*self.output, *filter(None, [self.counts])]


@dataclass(frozen=True, kw_only=True)
class JobOptions(OutputOptions, SpanOptions, SourceOptions):
    """All that one input's run needs, besides its `Settings`."""


@dataclass(frozen=True, kw_only=True)
class BatchOptions(Options):
    jobs: int = option(1, Number(1, 256, whole=True), "Several inputs", "How many inputs run side by side.")
    resume: bool = option(
        False, Flag(), "Several inputs", "Skip the inputs that an earlier, identical run finished."
    )
