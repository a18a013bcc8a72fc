"""Reads an ONNX file, and says what any other file is. Nothing in a file is run or unpickled."""

import os
import shlex
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

import onnx

from framehawk.errors import ModelError
from framehawk.project.catalogue import CATALOGUE

MAX_FILE_BYTES = 2**31  # also protobuf's own limit
CONFIGURATIONS = ("config.json", "preprocessor_config.json")  # beside a hub's model, or one folder up

_FROM_SOURCE = "Export the model that it was made from to ONNX."
_CHECKPOINT = (
    "a PyTorch checkpoint, which is never loaded, as it can run code. Convert an Ultralytics model with:\n"
    "  yolo export model={file} format=onnx\n"
    "or a torchvision Mask R-CNN with: framehawk-model export"
)
_BY_SUFFIX = {
    (".pt", ".pth", ".ckpt", ".torchscript"): _CHECKPOINT,
    (".h5", ".hdf5", ".keras"): "a Keras file. docs/maskrcnn.md says how to convert it to ONNX.",
    (".engine", ".trt", ".plan"): f"a TensorRT engine. {_FROM_SOURCE}",
    (".tflite",): f"a TensorFlow Lite model. {_FROM_SOURCE}",
    (".mlmodel", ".mlpackage"): f"a Core ML model. {_FROM_SOURCE}",
    (".weights",): "a Darknet file. Convert it to ONNX.",
    (".safetensors",): "a file of weights without a graph. Export its model to ONNX, such as with "
    "optimum-cli export onnx. For DETR, use --model detr.",
}
_BY_START = {
    b"version https://git-lfs": "a Git LFS pointer, not the model itself. Fetch that with: git lfs pull",
    b"<!doctype html": "a web page, not a model. Download the raw file.",
    b"<html": "a web page, not a model. Download the raw file.",
    b"pk\x03\x04": "a ZIP archive, as a PyTorch checkpoint is, and no ONNX model. Unpack or export it.",
}


def read_model(path: Path) -> onnx.ModelProto:
    """With the weights that it keeps in other files."""
    model = _parsed(path)
    room = MAX_FILE_BYTES
    for tensor in _external_tensors(model):
        where = {entry.key: entry.value for entry in tensor.external_data}
        data = _inside(path, _location(path, tensor))
        try:
            offset, size = int(where.get("offset", 0)), data.stat().st_size
            length = int(where.get("length", size - offset))
            if not (data.is_file() and 0 <= offset <= offset + length <= size):
                raise _damaged(path)
            if (room := room - length) < 0:
                raise _too_large(path)
            with data.open("rb") as file:
                file.seek(offset)
                tensor.raw_data = file.read(length)
        except OSError as error:
            raise ModelError(
                f"{path} keeps its weights in {where['location']}, which must be beside it: {error.strerror}."
            ) from error
        except ValueError as error:
            raise _damaged(path) from error
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return model


def data_files(path: Path) -> list[str]:
    """Where a model keeps weights, from its folder."""
    return _data_files(path, path.resolve(), path.stat().st_mtime_ns)


def companions(path: Path) -> list[Path]:
    """The other files that decide what a model finds."""
    folders = dict.fromkeys(path.absolute().parents[:2])
    places = [folder / name for name in CONFIGURATIONS for folder in folders]
    data = [_inside(path, name) for name in data_files(path)]
    return list(filter(Path.is_file, [*data, *places]))


@lru_cache(maxsize=64)
def _data_files(path: Path, *_version: object) -> list[str]:
    return sorted({_location(path, tensor) for tensor in _external_tensors(_parsed(path))})


def _parsed(path: Path) -> onnx.ModelProto:
    for suffixes, what in _BY_SUFFIX.items():
        if path.suffix.lower() in suffixes:
            raise ModelError(f"{path} is {what.format(file=shlex.quote(str(path)))}")
    try:
        if path.is_dir():
            inner = sorted([*path.glob("*.onnx"), *path.glob("*/*.onnx")])
            advice = f"Give an ONNX file, such as {inner[0]}" if inner else "It holds no ONNX file"
            raise ModelError(f"{path} is a folder. {advice}.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large(path)
        content = path.read_bytes()
    except OSError as error:
        close = get_close_matches(str(path).lower().removesuffix(".onnx"), CATALOGUE, 1)
        choices = f"Give an ONNX file, hf:OWNER/NAME or one of {', '.join(CATALOGUE)}."
        advice = f"Did you mean {close[0]}?" if close else choices
        raise ModelError(f"Cannot read the model {path}: {error.strerror}. {advice}") from error
    for start, what in _BY_START.items():
        if content[:100].lstrip().lower().startswith(start):
            raise ModelError(f"{path} is {what}")
    try:
        model = onnx.load_model_from_string(content)
    except Exception as error:  # protobuf's errors share no base with Python's
        if isinstance(error, MemoryError) or "alloc failed" in str(error):
            raise MemoryError from error
        raise _damaged(path) from error
    if not model.graph.node or not model.opset_import:
        raise _damaged(path)
    return model


def _external_tensors(message: Any) -> Iterator[onnx.TensorProto]:
    """Wherever they are: also in attributes, subgraphs, functions and sparse tensors."""
    if isinstance(message, onnx.TensorProto):
        if message.data_location == onnx.TensorProto.EXTERNAL:
            yield message
    elif not isinstance(message, onnx.ValueInfoProto):
        for field, value in message.ListFields():
            if field.message_type:
                for inner in [value] if hasattr(value, "ListFields") else value:
                    yield from _external_tensors(inner)


def _location(path: Path, tensor: onnx.TensorProto) -> str:
    name = {entry.key: entry.value for entry in tensor.external_data}.get("location")
    if not name or not isinstance(name, str) or not name.isprintable():
        raise _damaged(path)
    location = PurePosixPath(name.replace("\\", "/"))
    if location.is_absolute() or ".." in location.parts or ":" in name:
        raise _outside(path, name)
    return str(location)


def _inside(path: Path, location: str) -> Path:
    """It may be a link. In the hub's cache, a model and its weights are both links to other folders."""
    data = path.parent / location
    real = Path(os.path.realpath(data))
    if real.is_relative_to(path.parent.resolve()) or real.parent == path.resolve().parent:
        return data
    from huggingface_hub.constants import HF_HUB_CACHE

    if all(each.is_relative_to(Path(HF_HUB_CACHE).resolve()) for each in (real, path.resolve())):
        return data
    raise _outside(path, location)


def _outside(path: Path, location: str) -> ModelError:
    return ModelError(f"{path} asks for weights in {location}, outside its folder, which is not allowed.")


def _too_large(path: Path) -> ModelError:
    return ModelError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GB for a model.")


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is not an ONNX model, or is damaged. Export or download it again.")
