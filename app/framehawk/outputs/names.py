"""Turns output names into paths, and refuses those that would destroy something."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from framehawk.errors import OutputError, UsageError
from framehawk.outputs.formats import COUNTS, Format, format_of
from framehawk.settings.job import JobOptions
from framehawk.sources.names import is_image, public_name, stem_of

STEM, FRAME = "{stem}", "{frame}"


class Target(NamedTuple):
    path: Path  # a picture's may hold `FRAME` in its last part
    kind: Format
    is_shared: bool  # by all inputs of the run

    def existing(self) -> list[Path]:
        """The files that writing it may replace."""
        before, numbered, after = self.path.name.rpartition(FRAME)
        if not (self.kind.is_picture and numbered):
            return [self.path] if os.path.lexists(self.path) else []
        pattern = re.compile(f"{re.escape(before)}[0-9]{{6,}}{re.escape(after)}", re.IGNORECASE)
        return sorted(path for path in self.path.parent.glob("*") if pattern.fullmatch(path.name))

    def clear_sequence(self) -> None:
        """Numbered pictures are replaced as a whole: old ones among anonymized ones would be a leak."""
        if self.kind.is_picture and FRAME in self.path.name:
            for path in self.existing():
                try:
                    path.unlink()
                except OSError as error:
                    raise OutputError(f"Cannot replace {path}: {error.strerror}.") from error

    def check_writable(self) -> None:
        nearest = next(path for path in (self.path, *self.path.absolute().parents) if os.path.exists(path))  # noqa: PTH110 (Path raises on long names)
        if nearest != self.path and not nearest.is_dir():
            raise OutputError(f"Cannot write {self.path}: {nearest} is not a folder.")
        if not os.access(nearest, os.W_OK):
            raise OutputError(f"Cannot write {self.path}: {nearest} is read-only.")


def frame_digits(index: int) -> str:
    return f"{index:06}"


def picture_path(path: Path, index: int) -> Path:
    return path.with_name(frame_digits(index).join(path.name.rsplit(FRAME, 1)))


def targets_of(source: str, options: JobOptions) -> list[Target]:
    named = [(name, format_of(name)) for name in options.output]
    if options.counts:
        if not options.counts.lower().endswith(".csv"):
            raise UsageError(f"--counts writes CSV, so {options.counts} should end in .csv.")
        named.append((options.counts, COUNTS))
    targets = []
    for name, kind in named:
        if name.count(FRAME) > kind.is_picture or FRAME in str(Path(name).parent):
            raise UsageError(f"{FRAME} can stand only once, in the file name of a picture; not as in {name}.")
        path = Path(name.replace(STEM, stem_of(source)))
        if kind.is_picture and FRAME not in name and options.frames != 1 and not is_one_picture(source):
            path = path.with_stem(f"{path.stem}_{FRAME}")
        targets.append(Target(path, kind, STEM not in name))
    return targets


def is_one_picture(source: str) -> bool:
    if not is_image(source) or not source.lower().endswith((".tif", ".tiff")):
        return is_image(source)
    import cv2

    return not Path(source).is_file() or cv2.imcount(source) < 2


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
            shares = target.is_shared and target.kind.holds_several_inputs and other_position == position
            if other != source and not shares:
                remedy = f"put {STEM} in its name" if target.is_shared else "run them into different folders"
                both = f"{public_name(other)} and {public_name(source)}"
                raise UsageError(f"{both} would both write {target.path}; {remedy}.")
    for source in sources:
        if os.path.realpath(source).casefold() in owners:
            raise _is_an_input(source)
    for key, (source, _) in owners.items():
        for digits in re.finditer("[0-9]{6,}", key):
            if numbered := owners.get(key[: digits.start()] + FRAME + key[digits.end() :]):
                raise UsageError(
                    f"A frame of {public_name(numbered[0])} would get the same name as the picture of "
                    f"{public_name(source)}; run them into different folders."
                )


def check_free(
    existing: Iterable[Path], inputs: Iterable[str], force: bool, replaceable: Collection[Path] = ()
) -> None:
    """Refuse to replace any of `inputs`, under whatever name, and other files without `force`."""
    existing = list(existing)
    protected = set(_identities(inputs)) if existing else set()
    for path in existing:
        if protected.intersection(_identities([str(path)])):
            raise _is_an_input(path)
        if path.is_dir():
            raise OutputError(f"{path} is a folder; choose another output name.")
    for path in existing:
        if not force and path not in replaceable:
            raise OutputError(f"{path} exists; add --force to replace it.")


def _is_an_input(path: str | Path) -> OutputError:
    return OutputError(f"{path} is an input, which is never overwritten; choose another output name.")


def _identities(names: Iterable[str]) -> Iterator[tuple[int, int]]:
    for name in names:
        try:
            status = Path(name).stat()
        except (OSError, ValueError):
            continue
        yield status.st_dev, status.st_ino
