"""Reads OpenCV's XML, YAML and JSON model files into plain values, with checked access."""

import gzip
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2

from framehawk.errors import ModelError

MAX_FILE_BYTES = 32 * 2**20
# OpenCV's parser never returns from damaged base64, or from text after the top YAML map has ended.
ONE_YAML_MAP = re.compile(r"%YAML.*\n(---\n|\s*#.*\n|\n)*+\w(?![\s\S]*\n *(\.\.\.|---))")
BASE64_BLOCK = re.compile(r"""![^\s]{0,30}binary|=\s*["']binary|\$base64\$""")
FLOAT32_MAX = 3.4028234e38


class Malformed(Exception):  # noqa: N818
    """Says what is wrong with a file's content; `opened` adds the file's name."""


@contextmanager
def opened(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    """The file's first entry, as dicts, lists, strings and floats. `kind` names what it should be."""
    try:
        yield _parse(_read(path))
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise ModelError(f"Cannot read the {kind} {path}: {reason}.") from error
    except Malformed as error:
        raise ModelError(f"{path} is not a usable {kind}: {error}.") from None


@contextmanager
def opened_node(node: cv2.FileNode, kind: str) -> Iterator[dict[str, Any]]:
    """The same for a node of a `cv2.FileStorage` that is open."""
    try:
        if not isinstance(node, cv2.FileNode) or not node.isMap():
            raise Malformed("it holds no model")
        yield _plain(node)
    except Malformed as error:
        raise ModelError(f"The node is not a usable {kind}: {error}.") from None


def _read(path: Path) -> str:
    with (gzip.open if path.suffix == ".gz" else open)(
        path, "rt", encoding="utf-8-sig", errors="replace"
    ) as file:
        text = file.read(MAX_FILE_BYTES + 1)
    if len(text) > MAX_FILE_BYTES:
        raise Malformed(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    return str(text)


def _parse(text: str) -> dict[str, Any]:
    text = text.lstrip()
    if re.match(r"<(!doctype html|html)", text, re.IGNORECASE):
        raise Malformed("it is a web page; download the raw file instead")
    if root := re.search(r"^\s*<opencv_storage|(?<=>)<opencv_storage", text[:65536], re.MULTILINE):
        # OpenCV insists on a declaration in the first line, where people paste licences.
        text = '<?xml version="1.0"?>' + "\n" * text.count("\n", 0, root.start()) + text[root.start() :]
        if "</opencv_storage" not in text:
            raise Malformed("it is cut short")
    elif not (text.startswith("{") or ONE_YAML_MAP.match(text.rstrip(".\n"))):
        raise Malformed("it is not one OpenCV XML, YAML or JSON document" if text else "it is empty")
    if BASE64_BLOCK.search(text):
        raise Malformed("it holds base64 data; save it as plain text")
    storage = cv2.FileStorage()
    try:
        storage.open(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        entry = _plain(storage.getFirstTopLevelNode())
    except cv2.error as error:
        place = re.search(r"\((\d+)\): (.*)", error.func)
        raise Malformed(f"line {place[1]}: {place[2]}" if place else "its syntax is broken") from None
    except (RecursionError, UnicodeError):
        raise Malformed("its syntax is broken") from None
    if not isinstance(entry, dict):
        raise Malformed("it holds no model")
    return entry


def _plain(node: cv2.FileNode) -> Any:
    kind = node.type()
    if kind == cv2.FILE_NODE_MAP:
        return {key: _plain(node.getNode(key)) for key in node.keys()}  # noqa: SIM118
    if kind in (cv2.FILE_NODE_SEQ, cv2.FILE_NODE_NONE):
        return [_plain(node.at(index)) for index in range(node.size())]
    return node.string() if kind == cv2.FILE_NODE_STRING else node.real()


def entry(parent: Any, name: str) -> Any:
    if not isinstance(parent, dict) or name not in parent:
        raise Malformed(f"<{name}> is missing")
    return parent[name]


def items(parent: Any, name: str) -> list[Any]:
    """A list with at least one item."""
    value = entry(parent, name)
    if not isinstance(value, list) or not value:
        raise Malformed(f"<{name}> is empty or not a list")
    return value


def real(value: Any) -> float:
    if not isinstance(value, float) or not math.fabs(value) <= FLOAT32_MAX:
        raise Malformed(f"{str(value)[:30]!r} stands where a finite number should")
    return value


def whole(value: Any) -> int:
    return round(real(value))
