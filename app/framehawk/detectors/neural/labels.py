"""Class names: COCO's, a user's file of them, and the choice made with `--classes`."""

import json
import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from framehawk.errors import ModelError
from framehawk.project.coco import COCO_BY_ID, COCO_NAMES, UNUSED
from framehawk.wording import counted

BACKGROUND_NAMES = ("background", "bg")
UNCOUNTED_CLASSES = 2000  # get a number, in a file that does not show how many it has


def default_labels(count: int) -> tuple[str, ...]:
    """COCO's names for a model with as many classes as COCO, else numbers."""
    known = {len(names): names for names in (COCO_BY_ID, COCO_NAMES)}
    return known.get(count) or tuple(f"class {number + 1}" for number in range(count))


def labels_for(file: str | None, own: tuple[str, ...], count: int | None, model: str) -> tuple[str, ...]:
    """For a model that has no class for the background, and counts from 0."""
    if file:
        names = _lines(Path(file))
        return tuple(names) if len(names) == count else fitted_labels(names, count, file)
    if own and count in (None, len(own)):
        return own
    if count == len(COCO_NAMES):
        _say_once(
            f"{model} names no classes. It has COCO's {count}, so it gets those; --labels gives others."
        )
        return COCO_NAMES
    return tuple(f"class {number}" for number in range(count or UNCOUNTED_CLASSES))


@cache
def _say_once(message: str) -> None:
    """Each engine loads the model anew."""
    logging.getLogger("framehawk").warning(message)


def read_labels(path: Path, count: int | None) -> tuple[str, ...]:
    return fitted_labels(_lines(path), count, str(path))


def _lines(path: Path) -> list[str]:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ModelError(f"Cannot read the labels {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise ModelError(f"{path} is not UTF-8 text. Save it as UTF-8, one name on each line.") from error
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return _listed(text, path)
    return [line.strip() for line in text.splitlines() if line.strip()]


def _listed(text: str, path: Path) -> list[str]:
    """A list or a map from numbers: alone, as a YOLO data set's `names`, or as the hub's `id2label`."""
    import yaml

    try:
        # This loader makes only text, so a class called "no" stays one.
        names = json.loads(text) if path.suffix.lower() == ".json" else yaml.load(text, yaml.BaseLoader)
        if isinstance(names, dict):
            names = names.get("names", names.get("id2label", names))
        if isinstance(names, dict):
            names = [names[str(number)] for number in range(len(names))]
        if not (isinstance(names, list) and all(isinstance(name, str) and name for name in names)):
            raise ValueError
    except (yaml.YAMLError, ValueError, KeyError, RecursionError) as error:
        raise ModelError(f"{path} has no list of class names, nor `names` numbered from 0.") from error
    return names


def fitted_labels(names: Sequence[str], count: int | None, origin: str) -> tuple[str, ...]:
    """`names` for a model of `count` classes, if that is known, less a leading name for the background."""
    if names and names[0].strip("_").lower() in BACKGROUND_NAMES:
        names = names[1:]
    if (count, len(names)) == (len(COCO_BY_ID), len(COCO_NAMES)):
        remaining = iter(names)
        names = [name if name == UNUSED else next(remaining) for name in COCO_BY_ID]
    if not names or count not in (None, len(names)):
        raise ModelError(
            f"{origin} has {counted(len(names), 'class name')}, but the model has {count or 'some'} "
            "besides the background. Give one name for each, in the model's order."
        )
    return tuple(names)


def wanted_classes(labels: Sequence[str], wanted: frozenset[str] | None) -> NDArray[np.bool_]:
    return np.array([wanted is None or label.casefold() in wanted for label in labels], bool)
