"""Writes a whole file without harming what is there."""

from contextlib import suppress
from pathlib import Path

from framehawk.errors import OutputError


def check_target(output: Path, force: bool, *inputs: Path | str | None) -> None:
    if output.is_dir() or not output.parent.is_dir():
        raise OutputError(f"Cannot write {output}. Name a file in a folder that exists.")
    if output.exists():
        if any(each and Path(each).exists() and output.samefile(each) for each in inputs):
            raise OutputError(f"{output} is also an input. Choose another name.")
        if not force:
            raise OutputError(f"{output} exists. Choose another name, or replace it with --force.")


def replace_file(path: Path, content: bytes) -> None:
    """In one step, so that a program that is killed meanwhile leaves the earlier file whole."""
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error
