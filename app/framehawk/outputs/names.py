"""Turns output names into paths, and refuses those that collide."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from framehawk.addresses import public_name
from framehawk.claims import is_an_input
from framehawk.errors import UsageError
from framehawk.outputs.formats import (
    CLIPS,
    COUNTS,
    DATASET,
    EVENTS,
    HEAT_MAP,
    INTERVAL_COUNTS,
    Format,
    format_of,
)
from framehawk.outputs.sequence import FRAME, picture_path
from framehawk.project.sections import OutputOptions
from framehawk.sources.image_formats import is_one_picture

STEM = "{stem}"


class Target(NamedTuple):
    path: Path  # a picture's may hold `FRAME` in its last part
    kind: Format
    is_shared: bool  # by all inputs of the run

    @property
    def is_numbered(self) -> bool:
        return self.kind is CLIPS or (self.kind.is_picture and FRAME in self.path.name)

    @property
    def takes_all_inputs(self) -> bool:
        return self.is_shared and self.kind.holds_several_inputs

    @property
    def is_shared_report(self) -> bool:
        return self.is_shared and self.kind.is_report


class PictureNames(NamedTuple):
    """The names of one input's pictures, seen from the folder that holds those of all inputs."""

    pattern: Path

    def of(self, index: int) -> str:
        return picture_path(self.pattern, index).as_posix()


def picture_names(targets: Sequence[Target], options: OutputOptions) -> PictureNames | None:
    """Of the first output that is a picture."""
    for name, target in zip(options.names, targets, strict=True):
        if target.kind.is_picture:
            return PictureNames(target.path.relative_to(common_folder(name)))
    return None


def common_folder(name: str) -> Path:
    """The part of an output's folder that is the same for all inputs."""
    return Path(name.partition(STEM)[0] + "_").parent


def targets_of(stem: str, is_one_frame: Callable[[], bool], options: OutputOptions) -> list[Target]:
    named = [(name, format_of(name)) for name in options.output]
    if options.counts:
        counts = INTERVAL_COUNTS if options.interval else COUNTS
        named.append(_by_suffix(options.counts, "--counts writes CSV", {".csv": counts}))
    if options.events:
        named.append(_by_suffix(options.events, "--events writes CSV or JSON Lines", EVENTS))
    if options.heatmap:
        pictures = dict.fromkeys((".png", ".jpg", ".jpeg"), HEAT_MAP)
        named.append(_by_suffix(options.heatmap, "--heatmap writes a picture", pictures))
    if options.clip_names:
        named.append((options.clip_names, CLIPS))
    targets = []
    for name, kind in named:
        if name.count(FRAME) > kind.is_picture or FRAME in str(Path(name).parent):
            raise UsageError(f"{FRAME} can stand only once, in the file name of a picture; not as in {name}.")
        if kind is DATASET and STEM in Path(name).name and STEM not in str(Path(name).parent):
            raise UsageError(f"Each data set needs a folder of its own, as in sets/{STEM}/data.yaml.")
        path = Path(name.replace(STEM, stem))
        if kind.is_picture and FRAME not in name and not is_one_frame():
            path = path.with_stem(f"{path.stem}_{FRAME}")
        targets.append(Target(path, kind, STEM not in name))
    return targets


def _by_suffix(name: str, purpose: str, kinds: Mapping[str, Format]) -> tuple[str, Format]:
    for suffix, kind in kinds.items():
        if name.lower().endswith(suffix):
            return name, kind
    raise UsageError(f"{purpose}, so {name} should end in {' or '.join(kinds)}.")


def check_distinct(sources: Sequence[str], targets: Sequence[Sequence[Target]]) -> None:
    """No two outputs may be one file, except a table that takes all inputs."""
    owners: dict[str, tuple[str, int]] = {}
    for source, own in zip(sources, targets, strict=True):
        for position, target in enumerate(own):
            # Folded, as many disks do not tell capitals from small letters.
            key = os.path.realpath(target.path).casefold()
            other, other_position = owners.setdefault(key, (source, position))
            if other == source and other_position != position:
                raise UsageError(f"{target.path} is named as an output twice.")
            shares = target.takes_all_inputs and other_position == position
            if other != source and not shares:
                remedy = f"put {STEM} in its name" if target.is_shared else "run them into different folders"
                if target.is_shared and is_one_picture(source):
                    remedy += ", or take a folder's pictures as one input with --sequence"
                both = f"{public_name(other)} and {public_name(source)}"
                raise UsageError(f"{both} would both write {target.path}; {remedy}.")
    for source in sources:
        if os.path.realpath(source).casefold() in owners:
            raise is_an_input(source)
    for key, (source, _) in owners.items():
        for digits in re.finditer("[0-9]{6,}", key):
            if numbered := owners.get(key[: digits.start()] + FRAME + key[digits.end() :]):
                raise UsageError(
                    f"A frame of {public_name(numbered[0])} would get the same name as the picture of "
                    f"{public_name(source)}; run them into different folders."
                )
