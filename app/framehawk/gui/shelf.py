"""Remembers the shapes of each source that is opened without a project, from the moment they are drawn."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from framehawk import claims
from framehawk.addresses import is_file
from framehawk.errors import UsageError
from framehawk.gui.memory import lasting_name, memory_file
from framehawk.project.inputs import ShapeOptions
from framehawk.project.shapes import SHAPE_KINDS, Layout


def recall(spec: str) -> Layout:
    """None, if its file is missing or damaged."""
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        return layout_of(json.loads(_file_of(spec).read_bytes()))
    return Layout()


def keep(spec: str, before: Layout, after: Layout) -> None:
    """Shapes that were not on show `before` stay too: a command line may have given others in their place.

    Raises `OutputError`.
    """
    stored: dict[str, Any] = {"source": lasting_name(spec)}
    for kind, kept, old, new in zip(SHAPE_KINDS.values(), recall(spec), before, after, strict=True):
        on_show, names = {shape._replace(name="") for shape in (*old, *new)}, {shape.name for shape in new}
        unseen = [
            shape._replace(name="") if shape.name in names else shape
            for shape in kept
            if shape._replace(name="") not in on_show
        ]
        stored[kind.noun] = kind.texts(kind.named([*new, *unseen]))
    claims.save(_file_of(spec), json.dumps(stored, indent=1).encode(), force=True)


def layout_of(options: Mapping[str, Any]) -> Layout:
    """One bad kind of shape does not cost the others."""
    shapes = {}
    for noun, kind in SHAPE_KINDS.items():
        with suppress(UsageError, TypeError):
            shapes[noun] = kind.named(ShapeOptions.declared[noun].parse(options.get(noun, ())))
    return Layout(**shapes)


def _file_of(spec: str) -> Path:
    """One for each source, so that two windows never write over each other's."""
    name = os.path.realpath(spec) if spec and is_file(spec) else lasting_name(spec)
    return memory_file().with_name("shapes") / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:32]}.json"
