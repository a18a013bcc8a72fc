"""Writes a model file without harming what is there."""

from pathlib import Path

import onnx

from framehawk.detectors.maskrcnn.description import Description, attach
from framehawk.errors import OutputError


def check_target(output: Path, force: bool, *inputs: Path | str | None) -> None:
    if output.is_dir() or not output.parent.is_dir():
        raise OutputError(f"Cannot write {output}. Name a file in a folder that exists.")
    if output.exists():
        if any(each and Path(each).exists() and output.samefile(each) for each in inputs):
            raise OutputError(f"{output} is also an input. Choose another name.")
        if not force:
            raise OutputError(f"{output} exists. Choose another name, or replace it with --force.")


def save_model(model: onnx.ModelProto, description: Description, output: Path) -> None:
    attach(description, model)
    draft = output.with_name(f".{output.name}.part")
    try:
        draft.write_bytes(model.SerializeToString())
        draft.replace(output)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OutputError(f"Cannot write {output}: {error.strerror}.") from error
