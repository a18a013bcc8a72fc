"""The sections of a project, and the options that hold for all of it."""

from pathlib import Path

from framehawk.project.inputs import InputOptions
from framehawk.project.kinds import Choice, Endpoint, File, Flag, Names, Number, Repeated, WebAddress
from framehawk.project.options import Options, option
from framehawk.project.specs import DetectionOptions
from framehawk.project.times import Period

DEVICES = ("cpu", "gpu", "opencv-cuda")


class AnalysisOptions(Options):
    track: bool = option(False, Flag(), "Analytics", "Give each object an id that it keeps.")
    anchor: str | None = option(
        None,
        Choice(("centre", "feet")),
        "Analytics",
        "The point of an object that shapes test. Lines: the centre. Zones: the feet of people and vehicles.",
        unset="automatic",
    )
    hide: tuple[str, ...] | None = option(
        None,
        Names(),
        "Analytics",
        "What to hide: faces, plates, heads, people or any class of a model, in any mix.",
        unset="faces, plates, heads, people…",
    )
    anonymize: bool = option(
        False, Flag(), "Analytics", "Hide whole people or, if you name detectors, what they find."
    )
    cover_style: str = option(
        "mosaic", Choice(("mosaic", "blur", "fill")), "Analytics", "How things are hidden."
    )


class OutputOptions(Options):
    output: tuple[str, ...] = option(
        (),
        Repeated(File()),
        "Output",
        "Write .jsonl, .csv, .json (COCO), .txt (MOT), .mp4, .mkv, .avi, .png, .jpg, .hawk (an analysis), "
        ".xlsx (a workbook), .html (a report) or DIR/data.yaml (a YOLO data set). "
        "{stem} stands for the input's name, {frame} for a picture's number.",
    )
    counts: str | None = option(
        None, File("FILE.csv"), "Output", "Write a row of counts for every frame, or for each --interval."
    )
    events: str | None = option(
        None, File("FILE.csv|.jsonl"), "Reports", "Write a row for each crossing, visit and appearance."
    )
    heatmap: str | None = option(
        None, File("FILE.png"), "Reports", "Show where objects spent their time.", title="Heat map"
    )
    interval: str | None = option(
        None, Period(), "Reports", "The period that reports and the summary count by.", unset="automatic"
    )
    clips: str | None = option(
        None,
        File("DIR"),
        "Output",
        "Write a short video of each crossing and visit or, without shapes, of each appearance.",
    )
    clip_before: float = option(
        3.0, Number(0, 60, metavar="SECONDS"), "Output", "How long before its event a clip begins."
    )
    clip_after: float = option(
        3.0, Number(0, 3600, metavar="SECONDS"), "Output", "How long after its event a clip ends."
    )
    webhook: str | None = option(None, WebAddress(), "Reports", "Post each event to this address, as JSON.")
    overlay: bool = option(
        True, Flag(), "Output", "Draw the results on videos and pictures. On, unless hiding."
    )
    audio: bool | None = option(None, Flag(), "Output", "Keep a file's sound in videos. On, unless hiding.")

    @property
    def names(self) -> list[str]:
        return [*self.output, *filter(None, [self.counts, self.events, self.heatmap, self.clip_names])]

    @property
    def needs_events(self) -> bool:
        has_report = any(name.lower().endswith((".xlsx", ".html")) for name in self.output)
        return has_report or bool(self.events or self.interval or self.clips or self.webhook)

    @property
    def clip_names(self) -> str | None:
        return self.clips and str(Path(self.clips, "{stem}_{time}.mp4"))


class RunOptions(Options):
    device: str = option(
        "auto", Choice(("auto", *DEVICES)), "Detector", "Where it runs. auto is gpu if that works, else cpu."
    )
    headless: bool = option(False, Flag(), "Running", "No window. Without -o, print a line per frame.")
    batch: int = option(
        1,
        Number(1, 64, whole=True),
        "Running",
        "Frames per pass. Unless it is given, more are taken where that pays.",
    )
    jobs: int = option(
        1, Number(1, 256, whole=True), "Running", "How many files run side by side. Live sources always do."
    )


class Permissions(Options):
    """They let a run replace files, or trust another machine, so no project file can hold them."""

    force: bool = option(False, Flag(), "Output", "Replace outputs that exist.")
    resume: bool = option(
        False, Flag(), "Running", "Skip the inputs that an earlier, identical run finished; continue a .hawk."
    )
    cluster: str | None = option(
        None, Endpoint(), "Running", "Run the inputs on the workers of the Dask scheduler at this address."
    )


SECTIONS: dict[str, type[Options]] = {
    "input": InputOptions,
    "detection": DetectionOptions,
    "analysis": AnalysisOptions,
    "outputs": OutputOptions,
    "run": RunOptions,
    "permissions": Permissions,
}
SECTION_OF = {name: section for section, options in SECTIONS.items() for name in options.declared}
