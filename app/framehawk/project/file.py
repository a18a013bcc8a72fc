"""Reads and writes project files, which are TOML."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import tomlkit

from framehawk.addresses import is_project
from framehawk.claims import locked, save
from framehawk.errors import ProjectError, UsageError
from framehawk.project.comments import with_comments
from framehawk.project.paths import FromFolder, ToFolder
from framehawk.project.tables import from_tables, to_tables

Built = TypeVar("Built")

MAX_BYTES = 2**22
# A key of a hundred parts, whose parsing takes time and memory by the square of their number.
DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){100}""")
HEADER = "# A Framehawk project. Paths are relative to this file.\n"


def read_project(path: str | os.PathLike[str], build: Callable[[dict[str, Any]], Built]) -> Built:
    """`build` makes the project of its parts, and what it refuses is blamed on the file too."""
    content = ""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ProjectError(f"It is larger than the limit of {MAX_BYTES >> 20} MB for a project.")
        if DEEP_KEY.search(content):
            raise ProjectError("It has a key of more than the limit of 100 parts.")
        tables = tomllib.loads(content)
        if not tables:
            raise ProjectError("It is empty.")
        return build(from_tables(tables, FromFolder(Path(path).parent)))
    except OSError as error:
        raise ProjectError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise ProjectError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except UsageError as error:
        raise ProjectError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        hint = " Write / for each \\ in a path." if "\\" in content else ""
        raise ProjectError(f"{path} is not valid TOML: {error}.{hint}") from None


def write_project(
    path: str | os.PathLike[str], parts: Mapping[str, Any], force: bool, like: str | None = None
) -> list[str]:
    """Keeps the comments of the file `like`. Returns the environment variables that stand in for secrets."""
    path = Path(path)
    if not is_project(str(path)):
        raise UsageError(f"A project file is TOML, so {path} should end in .toml.")
    move = ToFolder(path.parent)
    tables = to_tables(parts, move)
    from_tables(tables, FromFolder(path.parent))  # what could not be read again is refused now
    try:
        content = _commented(tomlkit.dumps(tables), like).encode()
    except UnicodeError:
        raise UsageError("A name is not valid Unicode, so a project file cannot hold it.") from None
    with locked(path):
        save(path, content, force)
    return list(move.variables)


def _commented(text: str, like: str | None) -> str:
    with suppress(OSError, ValueError):  # that file may be gone, or spoilt, by now
        if like:
            return with_comments(text, Path(like).read_text(encoding="utf-8-sig"))
    return HEADER + text
