"""The local files that reading a source may touch, which no output may replace.

It errs towards too many: a name that is no file costs nothing.
"""

import glob
import html
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from framehawk.addresses.urls import is_url

HEAD_BYTES = 4096
MOST_LIST_BYTES = 2**26
_LIST = re.compile(rb"#EXTM3U|ffconcat version|<MPD")
_PROTOCOL = re.compile(r"(async|cache|concatf?|crypto|file|hls|shared)[:+]|subfile,.*?,:", re.IGNORECASE)
_DESCRIPTOR = re.compile(r"(?:pipe|fd):/*([0-9]*)", re.IGNORECASE)
_COUNTER = re.compile(r"%[0-9]*d|\$\w+(?:%[0-9]*d)?\$")  # in a picture sequence, or a DASH template
_CONCAT_FILE = re.compile(r"file\s+((?:'[^']*'|\\.|[^\s'\\])+)")


def files_behind(sources: Iterable[str]) -> Iterator[str]:
    """Each source's own file, and those that it refers to as a playlist, also through other playlists."""
    pending = [(source, "") for source in sources]
    read: set[str] = set()
    while pending:
        name, folder = pending.pop()
        for path in _paths(name, folder):
            yield path
            if os.path.isfile(path) and (real := os.path.realpath(path)) not in read:  # noqa: PTH113 (Path raises on long URLs)
                read.add(real)
                text = _list_text(path, is_list="concatf:" in name.lower())
                pending += [(each, base) for base in (str(Path(path).parent), "") for each in _entries(text)]


def _paths(name: str, folder: str) -> Iterator[str]:
    """What a name may mean to FFmpeg."""
    for path in {name, unquote(name), name.partition("?")[0]}:
        yield str(Path(folder, path))
    if descriptor := _DESCRIPTOR.match(name):
        yield f"/dev/fd/{descriptor[1] or 0}"
    elif protocol := _PROTOCOL.match(name):
        rest = re.sub("^//(localhost)?/+", "/", name[protocol.end() :])
        for part in {rest, *rest.split("|")}:
            yield from _paths(part, folder)
    elif _COUNTER.search(name) and not is_url(name):
        yield from glob.glob(_COUNTER.sub("*", glob.escape(str(Path(folder, name)))))  # noqa: PTH207


def _list_text(path: str, is_list: bool) -> str:
    """Empty unless the file is a playlist."""
    try:
        with Path(path).open("rb", buffering=0) as file:
            position = file.tell()  # on macOS, /dev/stdin shares it with the reader
            data = file.read(HEAD_BYTES)
            data = data + file.read(MOST_LIST_BYTES) if is_list or _LIST.search(data) else b""
            file.seek(position)
    except OSError:
        return ""
    return data.decode(errors="surrogateescape")


def _entries(text: str) -> set[str]:
    """HLS names files in lines and quotes, ffconcat after `file`, and DASH in quotes and elements."""
    names = {line.strip() for line in text.splitlines()}
    names.update(map(html.unescape, re.findall(r'"([^"\n]*)"', text)))
    for quoted in _CONCAT_FILE.findall(text):
        names.add(re.sub(r"'([^']*)'|\\(.)", lambda part: part[1] or part[2] or "", quoted))
    bases = {html.unescape(base.strip()) for base in re.findall(r"<BaseURL[^>]*>([^<]*)", text)}
    return names | bases | {base + name for base in bases if base.endswith("/") for name in names | bases}
