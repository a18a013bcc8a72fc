"""The one way to write a file, so that nothing else is lost.

A new file is created exclusively and written in place, so that what a killed run leaves still opens.
An existing one is written as a draft beside it, and replaced once that is complete. A lock, which the
system drops when its process ends, keeps other runs away meanwhile.
"""

import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

from framehawk.errors import FramehawkError, OutputError

DRAFT_STEM_LENGTH = 55  # characters; leaves room in a name of 255 bytes

Identity = tuple[int, int]

_tell_draft: ContextVar[Callable[[Path], object]] = ContextVar("tell_draft", default=lambda _: None)


def identity(path: str | Path) -> Identity | None:
    """The same for all names of a file. None if there is no such file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def destination(path: Path) -> Path:
    """The file that writing to `path` reaches: through links, and past folders that are yet to be made."""
    return path if is_stream(path) else Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A pipe or a device such as /dev/null, which holds nothing that could be lost."""
    try:
        mode = path.stat().st_mode
    except (OSError, ValueError):
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


def would_replace(path: Path) -> bool:
    return not is_stream(path) and os.path.lexists(destination(path))


def protect(inputs: Iterable[str | Path], outputs: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs. These are looked at only if an output exists."""
    existing = {identity(destination(path)): path for path in outputs}
    existing.pop(None, None)
    for each in inputs if existing else ():
        if path := existing.get(identity(each)):
            raise is_an_input(path)


def check(path: Path, force: bool) -> None:
    """Refuse what `claim` would, before any work is spent."""
    if is_stream(path):
        return
    final = destination(path)
    with explained(path):
        if final.is_dir():
            raise OutputError(f"{path} is a folder; choose another output name.")
        if os.path.lexists(final):
            if not force:
                raise exists(path)
            if not stat.S_ISREG(final.stat().st_mode):
                raise OutputError(f"{path} is not an ordinary file; choose another output name.")
            if not os.access(final, os.W_OK):
                raise OutputError(f"Cannot write {path}: it is read-only.")
        elif final.suffix.lower() != path.suffix.lower():  # such as a start-up script that is yet to exist
            raise OutputError(
                f"{path} is a link to {final}, another kind of file; choose another output name."
            )
        folder = next(each for each in final.parents if each.exists())
    if not folder.is_dir():
        raise OutputError(f"Cannot write {path}: {folder} is not a folder.")
    if not os.access(folder, os.W_OK):
        raise OutputError(f"Cannot write {path}: {folder} is read-only.")


def check_target(path: Path, force: bool, *inputs: Path | str | None) -> None:
    """`protect` and `check`, for one output."""
    protect(filter(None, inputs), [path])
    check(path, force)


@contextmanager
def claim(path: Path, force: bool = False) -> Iterator[Path]:
    """Gives the empty file, or the pipe or device, to write. Close it before the block ends.

    The output is complete unless an `Exception` ends the block: Ctrl-C and a closed generator are none.
    """
    with locked(path), _written(path, force) as location:
        yield location


def save(path: Path, content: bytes, force: bool = False) -> None:
    """A whole file at once. It takes no lock, so long work that ends in it can hold `locked`."""
    with _written(path, force) as location, explained(path):
        try:
            location.write_bytes(content)
        except KeyboardInterrupt:
            location.write_bytes(content)  # half of it must not pass for complete
            raise


@contextmanager
def rewritten(path: Path) -> Iterator[Path]:
    """Gives an empty file that replaces a claimed one, once the block has ended without an error."""
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(".part", ".framehawk-", path.parent)
    os.close(descriptor)
    _tell_draft.get()(Path(name))
    try:
        yield Path(name)
        copy_permissions(path, Path(name))
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Refuses if another run, or this one, is writing `path`. Makes missing folders."""
    if is_stream(path):
        yield
        return
    from filelock import FileLock, Timeout

    final = destination(path)
    # Folded, as many disks do not tell capitals from small letters.
    lock_path = companion(final.with_name(final.name.casefold()), ".lock")
    lock = FileLock(lock_path, blocking=False, thread_local=False)
    with explained(path):
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise OutputError(
                f"Another run is writing {path}; wait for it, or choose another name."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # while it is held, so that it cannot be the next run's
            lock_path.unlink()
        lock.release()


def companion(path: Path, suffix: str) -> Path:
    """A hidden file that belongs to `path`, whose own name may leave no room for an addition."""
    return unlinked(
        path.with_name(f".framehawk-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}{suffix}")
    )


def unlinked(path: Path) -> Path:
    """For a file of our own. In a folder from somebody else, a link could lead it to any of the user's."""
    if os.path.islink(path):  # noqa: PTH114 (Path raises on long names)
        raise OutputError(f"{path} is a link, and Framehawk keeps its own file there. Remove it.")
    return path


def make_draft(path: Path, create: Callable[[Path], object]) -> Path:
    """The first free one of a.draft.mp4, a.draft-2.mp4 and so on. `create` must be exclusive."""
    for number in count(1):
        mark = "draft" if number == 1 else f"draft-{number}"
        draft = path.with_name(f"{path.stem[:DRAFT_STEM_LENGTH]}.{mark}{path.suffix}")
        with suppress(FileExistsError):
            create(draft)
            break
    _tell_draft.get()(draft)
    return draft


@contextmanager
def watching_drafts(tell: Callable[[Path], object]) -> Iterator[None]:
    """Tells of each unfinished file or folder that this thread makes, and that a kill would leave."""
    token = _tell_draft.set(tell)
    try:
        yield
    finally:
        _tell_draft.reset(token)


@contextmanager
def settled(complete: Callable[[], None], failed: Callable[[Exception], None]) -> Iterator[None]:
    """Calls one of the two when the block ends."""
    try:
        yield
    except Exception as error:
        failed(error)
        raise
    except BaseException:
        complete()
        raise
    complete()


def mention_draft(error: Exception, path: Path, draft: Path) -> None:
    if isinstance(error, FramehawkError):
        error.args = (f"{error} {path} is unchanged; what was written so far is in {draft}.",)


@contextmanager
def explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error


def exists(path: Path) -> OutputError:
    return OutputError(f"{path} exists; add --force to replace it.")


def is_an_input(path: str | Path) -> OutputError:
    return OutputError(f"{path} is an input, which is never overwritten; choose another output name.")


@contextmanager
def _written(path: Path, force: bool) -> Iterator[Path]:
    check(path, force)
    location = final = destination(path)
    if is_stream(final):
        with explained(path):
            held = final.open("wb")  # or a pipe's reader would leave when a writer first closes it
        with held:
            yield location
        return
    with explained(path):
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            final.touch(exist_ok=False)
        except FileExistsError:
            if not force:
                raise exists(path) from None
            location = make_draft(final, lambda draft: draft.touch(0o600, exist_ok=False))

    def failed(error: Exception) -> None:
        is_draft = location != final
        with suppress(OSError):
            # A draft that filled the disk makes room again. One of a camera that was lost cannot be redone.
            if not location.stat().st_size or (is_draft and isinstance(error, OutputError)):
                location.unlink()
            elif is_draft:
                mention_draft(error, path, location)

    def complete() -> None:
        if location != final:
            with explained(path), location.open("r+b") as file:
                os.fsync(file.fileno())  # a network disk may report only now that it is full
            with explained(path):
                copy_permissions(final, location)
                location.replace(final)

    with settled(complete, failed):
        yield location


def copy_permissions(old: Path, new: Path) -> None:
    """As far as the disk and the user's rights allow."""
    with suppress(OSError):
        status = old.stat()
        if hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(new, -1, status.st_gid)
                os.chown(new, status.st_uid, -1)
        shutil.copymode(old, new)
