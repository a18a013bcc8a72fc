"""Numbered pictures or clips, which are claimed and replaced as one output.

A name cannot tell a frame from a photo such as IMG_20240101.jpg, so a hidden ledger lists each picture
that was written, with its size and checksum. Nothing else is ever removed.
"""

import os
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from framehawk import claims
from framehawk.errors import OutputError

FRAME = "{frame}"
DIGITS = 6
TIME = "{time}"
CLIP_ENDING = f"_{TIME}.mp4"  # a clip's number is the digits of its time, with or without a date
CLIP_TIME = r"_[0-9]{2,}h[0-9]{2}m[0-9]{2}s\.mp4$"  # dated ones are never replaced
DATED_DIGITS = 14
UNKNOWN_SIZE = 2**62  # of a clip that is being written
BLOCK_BYTES = 2**20


class _Entry(NamedTuple):
    size: int
    checksum: int | None  # None if the run was killed while it wrote the picture


def frame_digits(index: int) -> str:
    return f"{index:0{DIGITS}}"


def picture_path(pattern: Path, index: int) -> Path:
    if pattern.name.endswith(CLIP_ENDING):
        return pattern.with_name(_time_text(index).join(pattern.name.rsplit(TIME, 1)))
    return pattern.with_name(frame_digits(index).join(pattern.name.rsplit(FRAME, 1)))


def matching(patterns: Iterable[Path]) -> dict[Path, list[Path]]:
    """The files that each pattern matches, whoever wrote them. Each folder is listed once."""
    found: dict[Path, list[Path]] = {pattern: [] for pattern in patterns}
    folders: dict[Path, dict[str, Path]] = defaultdict(dict)
    for pattern in found:
        folders[pattern.parent][pattern.name.casefold()] = pattern
    for folder, wanted in folders.items():
        with suppress(OSError):
            for name in sorted(path.name for path in claims.destination(folder).iterdir()):
                for each in wanted.keys() & _patterns_of(name.casefold()):
                    found[wanted[each]].append(folder / name)
    return found


def recorded(pattern: Path) -> list[Path]:
    """The pictures in the ledger that still exist."""
    paths = (picture_path(pattern, index) for index in _read_ledger(pattern))
    return [path for path in paths if os.path.lexists(_place(path))]


def check_own(pattern: Path, paths: Iterable[Path]) -> None:
    """Refuse unless Framehawk wrote each of these, as it is now."""
    ledger = {picture_path(pattern, index).name: entries for index, entries in _read_ledger(pattern).items()}
    for path in paths:
        if not _is_listed(_place(path), ledger.get(path.name, [])):
            raise _foreign(pattern, path)


class Sequence:
    """Takes the pictures of a claim. If there are old ones, the new ones wait in a draft folder."""

    def __init__(self, pattern: Path, old: list[Path], keeps_old: bool = False) -> None:
        self._pattern, self._old = pattern, [] if keeps_old else old
        self._folder = claims.destination(pattern.parent)
        self._ledger = _ledger_path(pattern).open("ab" if old else "wb", buffering=0)
        self._draft: Path | None = None
        self._length = self._ledger.tell()

    def begin(self) -> Path:
        """Gives the folder for new files. From now on, completing it replaces the old ones."""
        if self._old and not self._draft:
            name = self._pattern.name.replace(FRAME, "").replace(TIME, "")
            stem = Path(name).stem.strip("_-. ") or "pictures"
            self._draft = claims.make_draft(self._folder / stem, lambda folder: folder.mkdir(0o700))
        return self._draft or self._folder

    @contextmanager
    def adding(self, index: int) -> Iterator[Path]:
        """Gives an empty file to write, for what is too large to `add`."""
        path = self.begin() / picture_path(self._pattern, index).name
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            raise _foreign(self._pattern, path) from None
        self._ledger.write(b"\n%d %d" % (index, UNKNOWN_SIZE))
        try:
            yield path
        finally:
            self._ledger.write(b"\n%d %d %d." % (index, *_entry_of(path)))

    def add(self, index: int, content: bytes) -> None:
        path = self.begin() / picture_path(self._pattern, index).name
        # Listed first, so that a kill leaves no picture that the next run would take for a stranger's.
        self._ledger.write(b"\n%d %d" % (index, len(content)))
        try:
            file = path.open("xb")
            try:
                with file:
                    file.write(content)
            except BaseException:
                path.unlink()
                raise
        except FileExistsError:
            raise _foreign(self._pattern, path) from None
        finally:
            self._ledger.write(b" %d." % zlib.crc32(content))

    def complete(self) -> None:
        self._ledger.close()
        if not self._draft:
            return
        pattern, folder = self._pattern, self._folder
        with claims.explained(pattern):
            new = list(self._draft.iterdir())
            names = {path.name for path in (*self._old, *new)}
            old = [folder / name for name in sorted(names) if os.path.lexists(folder / name)]
            try:
                check_own(pattern, old)  # again, as the run may have been long
            except OutputError as error:
                claims.mention_draft(error, pattern, self._draft)
                raise
            for path in new:
                claims.copy_permissions(folder / path.name, path)
            for path in old:  # all of them first: old pictures among anonymized ones would be a leak
                path.unlink()
            for path in new:
                path.rename(folder / path.name)
            self._draft.rmdir()
            ledger = _ledger_path(pattern)
            claims.save(ledger, ledger.read_bytes()[self._length :], force=True)

    def failed(self, error: Exception) -> None:
        self._ledger.close()
        if self._draft and isinstance(error, OutputError):
            shutil.rmtree(self._draft, ignore_errors=True)
        elif self._draft:
            claims.mention_draft(error, self._pattern, self._draft)


@contextmanager
def claim_sequence(
    pattern: Path, force: bool, adopted: Collection[Path] = (), keeps_old: bool = False
) -> Iterator[Sequence]:
    """As `claims.claim`. `adopted` are pictures that Framehawk is known to have written without a ledger."""
    with claims.locked(pattern):
        with claims.explained(pattern):
            if adopted:
                claims.save(_ledger_path(pattern), b"".join(_line(pattern, path) for path in adopted), True)
            old = recorded(pattern)
            if old and not (force or keeps_old):
                raise claims.exists(old[0])
            sequence = Sequence(pattern, old, keeps_old)
        with claims.settled(sequence.complete, sequence.failed):
            yield sequence


def index_of(pattern: Path, path: Path) -> int:
    before, _, after = pattern.name.rpartition(FRAME)
    return int(path.name[len(before) : len(path.name) - len(after)])


def _time_text(number: int) -> str:
    digits = frame_digits(number)
    if len(digits) < DATED_DIGITS:
        return f"{digits[:-4]}h{digits[-4:-2]}m{digits[-2:]}s"
    return f"{digits[:4]}-{digits[4:6]}-{digits[6:8]}_{_time_text(int(digits[8:]))}"


def _patterns_of(name: str) -> Iterator[str]:
    """A number may touch other digits, as in cam1000000.jpg."""
    if time := re.search(CLIP_TIME, name):
        yield name[: time.start()] + CLIP_ENDING
    for digits in re.finditer(f"[0-9]{{{DIGITS},}}", name):
        for start in range(digits.start(), digits.end() - DIGITS + 1):
            for end in range(start + DIGITS, digits.end() + 1):
                yield name[:start] + FRAME + name[end:]


def _place(path: Path) -> Path:
    """A link among the pictures is not followed."""
    return claims.destination(path.parent) / path.name


def _ledger_path(pattern: Path) -> Path:
    return claims.companion(_place(pattern), ".pictures")


def _line(pattern: Path, path: Path) -> bytes:
    return b"\n%d %d %d." % (index_of(pattern, path), *_entry_of(_place(path)))


def _entry_of(path: Path) -> tuple[int, int]:
    size = checksum = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            size, checksum = size + len(block), zlib.crc32(block, checksum)
    return size, checksum


def _read_ledger(pattern: Path) -> dict[int, list[_Entry]]:
    """By frame number. After a replacement that failed, a number has several entries."""
    entries: dict[int, list[_Entry]] = defaultdict(list)
    with suppress(OSError):
        lines = _ledger_path(pattern).read_bytes()
        for index, size, checksum in re.findall(rb"(?m)^([0-9]+) ([0-9]+)(?: ([0-9]+)\.)?$", lines):
            own = entries[int(index)]
            if checksum and own[-1:] == [(UNKNOWN_SIZE, None)]:
                own.pop()
            own.append(_Entry(int(size), int(checksum) if checksum else None))
    return entries


def _is_listed(path: Path, entries: list[_Entry]) -> bool:
    if not entries or path.is_symlink() or not path.is_file():
        return False
    with claims.explained(path):
        size, checksum = _entry_of(path)
    was_cut_short = entries[0].checksum is None and size <= entries[0].size  # later entries are of drafts
    return was_cut_short or (size, checksum) in entries


def _foreign(pattern: Path, path: Path) -> OutputError:
    return OutputError(
        f"{path} fits the name {pattern.name}, but Framehawk is not known to have written it, or it was "
        "changed since. Not even --force removes it; move it away, or choose another output name."
    )
