"""Writes results as text, pictures and video."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from framehawk.outputs.formats import Format, format_of

if TYPE_CHECKING:
    from framehawk.outputs.base import Context, Writer


def open_writer(path: Path, context: "Context", kind: Format | None = None) -> "Writer":
    """The writer for the path's extension. It replaces what exists; `outputs.names` guards that."""
    module, _, name = (kind or format_of(str(path))).writer.partition(".")
    writer: Callable[[Path, Context], Writer] = getattr(import_module(f"{__name__}.{module}"), name)
    return writer(path, context)
