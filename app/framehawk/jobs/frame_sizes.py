"""Shapes in pixels fit one size of frame. A saved project is freed of that, and a run warns of it."""

from dataclasses import replace
from pathlib import Path

from framehawk.addresses import is_analysis, is_file
from framehawk.errors import FramehawkError
from framehawk.jobs.job import Job
from framehawk.jobs.sequences import sources_of
from framehawk.project.inputs import Input, InputOptions
from framehawk.project.paths import from_environment
from framehawk.project.project import Project
from framehawk.project.shapes import SHAPE_KINDS, Shape
from framehawk.sources import open_source
from framehawk.store.database import Store

Size = tuple[int, int]


def for_any_size(project: Project) -> Project:
    """With shapes in percent, wherever the files that they are for can be read and have one size."""
    sizes = [_sizes_of(each, project) if each.options.has_pixels else set() for each in project.inputs]
    return replace(
        project,
        input=_in_percent(project.input, set[Size | None]().union(*sizes)),
        sources=tuple(
            Input(each.source, _in_percent(each.options, own))
            for each, own in zip(project.sources, sizes, strict=True)
        ),
    )


class SizeWatch:
    """Notices when a run puts the same pixels on frames of different sizes. Any thread may use it."""

    def __init__(self) -> None:
        self._sizes: dict[Shape, dict[Size, str]] = {}  # the first input of each size

    def warnings(self, job: Job, size_wh: Size) -> list[str]:
        for noun in SHAPE_KINDS:
            for shape in filter(lambda shape: shape.has_pixels, getattr(job.project.layout, noun)):
                seen = self._sizes.setdefault(shape, {size_wh: job.name})
                if seen.setdefault(size_wh, job.name) == job.name and len(seen) > 1:
                    (first_wh, first), *_ = seen.copy().items()
                    if first_wh != size_wh:
                        return [_ambiguity(noun, shape, (first, first_wh), (job.name, size_wh))]
        return []


def _ambiguity(noun: str, shape: Shape, first: tuple[str, Size], other: tuple[str, Size]) -> str:
    sizes = " and ".join(f"{name} is {width}x{height}" for name, (width, height) in (first, other))
    example = SHAPE_KINDS[noun].texts([shape.in_percent(first[1])])[0]
    return (
        f"Shapes in pixels are ambiguous on inputs of different sizes: {sizes}, so they lie on other parts "
        f"of the picture. Give them in percent. If they were measured on {first[0]}: --{noun} {example}"
    )


def _in_percent(options: InputOptions, sizes: set[Size | None]) -> InputOptions:
    size_wh = next(iter(sizes)) if len(sizes) == 1 else None
    return options.with_each_shape(lambda shape: shape.in_percent(size_wh)) if size_wh else options


def _sizes_of(one: Input, project: Project) -> set[Size | None]:
    """Up to two. None stands for what cannot be told without connecting, or at all."""
    sizes: set[Size | None] = set()
    try:
        if not is_file(spec := from_environment(one.source)):
            return {None}
        for name in sources_of(spec, project.for_input(one)):
            sizes.add(_first_size(name))
            if len(sizes) > 1:
                break
    except FramehawkError:
        return {None}
    return sizes


def _first_size(name: str) -> Size | None:
    if is_analysis(name):
        with Store.open(Path(name)) as store:
            return store.description.first_wh
    if Path(name).is_fifo() or Path(name).is_char_device():  # reading would use it up
        return None
    with open_source(name) as source:
        return next((frame.picture.size_wh for frame in source.frames()), None)
