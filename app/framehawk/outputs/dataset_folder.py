"""The files of a YOLO data set, which are claimed and replaced as one output.

People correct labels and add pictures of their own, so a hidden ledger lists each file that was written,
with its size and checksum. Nothing else is ever removed, but for a trainer's cached copies of them.
"""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from framehawk import claims
from framehawk.errors import OutputError
from framehawk.outputs.split import PARTS, Move

LEDGER, UNFINISHED = ".framehawk-dataset", ".framehawk-dataset.part"
DECODED = ".npy"  # Ultralytics' copy of a picture, which it would read in place of the new one
SUFFIXES = {"labels": ".txt", "images": ".jpg"}  # labels first: a picture without one counts as empty


def files_of(path: Path) -> list[Path]:
    """Whatever stands in the place of the data set that `path` describes, whoever wrote it."""
    return ([path] if claims.would_replace(path) else []) + _content(path.parent)


def check_replaceable(path: Path, force: bool) -> None:
    if claims.is_stream(path):
        raise OutputError(f"Cannot write {path}: a data set needs an ordinary folder.")
    if (files := files_of(path)) and not force:
        raise claims.exists(files[0])
    _own_files(path.parent)


class DatasetFolder:
    """If there are old files, the new ones wait in a draft folder, which is a whole data set itself."""

    def __init__(self, path: Path) -> None:
        self._path, self._final = path, claims.destination(path.parent)
        self.foreign = len(_content(self._final)) - len(_own_files(self._final))  # files that will stay
        self._root = self._final
        if files_of(path):
            self._root = claims.make_draft(self._final / path.stem, lambda folder: folder.mkdir(0o700))
        self._ledger = claims.unlinked(self._root / LEDGER).open("wb", buffering=0)
        self._unfinished = claims.unlinked(self._root / UNFINISHED)
        self._is_described = False

    def describe(self, text: str) -> None:
        self._put(self._root / self._path.name, text.encode())
        self._is_described = True

    def add(self, name: str, part: str, labels: bytes, picture: bytes) -> None:
        self.relabel(name, part, labels)
        self._write(self._place("images", part, name), picture)

    def relabel(self, name: str, part: str, labels: bytes) -> None:
        self._write(self._place("labels", part, name), labels)

    def move(self, move: Move) -> None:
        """At no moment is the picture without its labels."""
        name, origin, part = move
        assert origin
        labels = self._place("labels", origin, name)
        self._put(self._place("labels", part, name), labels.read_bytes())
        _rename(self._place("images", origin, name), self._place("images", part, name))
        labels.unlink()

    def complete(self) -> None:
        self._ledger.close()
        with claims.explained(self._path):
            self._unfinished.unlink(missing_ok=True)
            if self._root != self._final:
                if self._is_described:
                    self._replace_old()
                shutil.rmtree(self._root)
            for folder in _folders(self._final):
                with suppress(OSError):
                    folder.rmdir()  # if it is empty

    def failed(self, error: Exception) -> None:
        self._ledger.close()
        with suppress(OSError):
            self._unfinished.unlink()
        if self._root != self._final and isinstance(error, OutputError):
            shutil.rmtree(self._root, ignore_errors=True)
        elif self._root != self._final:
            claims.mention_draft(error, self._path, self._root)

    def _replace_old(self) -> None:
        new = {path: self._final / path.relative_to(self._root) for path in _content(self._root)}
        try:
            old = _own_files(self._final)  # again, as the run may have been long
            for taken in filter(os.path.lexists, set(new.values()).difference(old)):
                raise _not_ours(taken)
        except OutputError as error:
            claims.mention_draft(error, self._path, self._root)
            raise
        ledger, entries = claims.unlinked(self._final / LEDGER), (self._root / LEDGER).read_bytes()
        with ledger.open("ab") as both:  # in case of a kill on the way
            both.write(entries)
        for path in old:  # all of them first: old pictures among anonymized ones would be a leak
            path.unlink()
            path.with_suffix(DECODED).unlink(missing_ok=True)
        for part in PARTS:  # Ultralytics' copy of the old labels, which it checks only by their sizes
            (self._final / "labels" / f"{part}.cache").unlink(missing_ok=True)
        claims.save(self._path, (self._root / self._path.name).read_bytes(), force=True)
        for draft, path in new.items():
            _rename(draft, path)
        claims.save(ledger, entries, force=True)

    def _place(self, kind: str, part: str, name: str) -> Path:
        return self._root / kind / part / (name + SUFFIXES[kind])

    def _write(self, path: Path, content: bytes) -> None:
        # Listed first, so that a kill leaves no file that the next run would take for a stranger's.
        self._ledger.write(b"\n" + json.dumps([path.name, len(content), zlib.crc32(content)]).encode())
        self._put(path, content)

    def _put(self, path: Path, content: bytes) -> None:
        """Whole or not at all."""
        self._unfinished.write_bytes(content)
        _rename(self._unfinished, path)


@contextmanager
def claim_dataset(path: Path, force: bool) -> Iterator[DatasetFolder]:
    """As `claims.claim`. Two descriptions in one folder would share its pictures, so the lock is on those."""
    with claims.locked(path.parent / "images"):
        claims.check(path, force)
        check_replaceable(path, force)
        with claims.explained(path):
            folder = DatasetFolder(path)
        with claims.settled(folder.complete, folder.failed):
            yield folder


def _rename(old: Path, new: Path) -> None:
    new.parent.mkdir(parents=True, exist_ok=True)
    old.replace(new)


def _folders(root: Path) -> list[Path]:
    return [root / kind / part for kind in SUFFIXES for part in PARTS]


def _content(root: Path) -> list[Path]:
    found: list[Path] = []
    for folder in _folders(claims.destination(root)):
        with suppress(OSError):
            found += sorted(
                path for path in folder.iterdir() if path.name[0] != "." and path.suffix != DECODED
            )
    return found


def _own_files(root: Path) -> list[Path]:
    """Refuses if one of them was changed, as a corrected label is somebody's work."""
    listed: dict[str, set[tuple[int, int]]] = {}
    with suppress(OSError):
        for line in claims.unlinked(claims.destination(root) / LEDGER).read_bytes().splitlines():
            with suppress(ValueError, TypeError):  # a killed run may leave half a line
                name, size, checksum = json.loads(line)
                listed.setdefault(name, set()).add((size, checksum))
    own = [path for path in _content(root) if path.name in listed]
    for path in own:
        with claims.explained(path):
            content = path.read_bytes() if path.is_file() and not path.is_symlink() else None
        if content is None or (len(content), zlib.crc32(content)) not in listed[path.name]:
            raise _not_ours(path)
    return own


def _not_ours(path: Path) -> OutputError:
    return OutputError(
        f"Framehawk is not known to have written {path}, or it was changed since. "
        "Not even --force removes it; move it away, or write the data set to another folder."
    )
