"""The files of the catalogue's models: in the user's folders, in the cache, or from their makers."""

import hashlib
import os
from functools import lru_cache, partial
from pathlib import Path

from framehawk.detectors.neural.downloads import (
    Progress,
    WrongFileError,
    cache_folder,
    retrieve,
    turn_at,
    watched,
)
from framehawk.errors import ModelError, ModelUnavailableError
from framehawk.project.catalogue import HUB, Entry
from framehawk.project.specs.base import FetchOptions

FOLDER_VARIABLE = "FRAMEHAWK_MODELS"


def folders(options: FetchOptions) -> list[Path]:
    named = options.models_dir, os.environ.get(FOLDER_VARIABLE)
    return [Path(os.path.expanduser(name)) for name in named if name]  # noqa: PTH111 (Path raises on unknown users)


def digest(path: Path) -> str:
    """Its sha256, which is computed again only if the file has changed."""
    try:
        status = path.stat()
        return _digest(path.absolute(), status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error


def present(entry: Entry, options: FetchOptions) -> Path | None:
    """The makers' file, if it is on this machine. Raises if a folder of the user's has only a wrong one."""
    own = [path for folder in folders(options) if os.path.isfile(path := folder / entry.file)]  # noqa: PTH113
    for path in own or filter(None, [_cached(entry)]):
        if digest(path) == entry.sha256:
            return path
    if own:
        raise ModelError(
            f"{own[0]} is not the file of {entry.name}: it has the wrong sha256. Move it away, or replace it "
            f"with {address(entry)}. To run a model of your own, give its path to --model."
        )
    return None


def obtain(entry: Entry, options: FetchOptions, progress: Progress | None) -> Path:
    """The makers' file, downloaded if need be."""

    def failure(reason: str) -> str:
        folder = next(iter(folders(options)), cache_folder())
        return (
            f"Cannot get the model {entry.name}: {reason}. Download {entry.file} from {address(entry)} "
            f"and put it in {folder}, or in a folder that --models-dir names."
        )

    if path := present(entry, options):
        return path
    if options.offline:
        raise ModelUnavailableError(failure("it is not on this machine, and --offline allows no download"))
    with turn_at(entry.file, progress):
        title = f"{entry.name} ({entry.size / 1e6:.1f} MB, {entry.licence}) from {address(entry)}"
        return present(entry, options) or watched(partial(_download, entry), title, progress, failure)


def address(entry: Entry) -> str:
    if not entry.origin.startswith(HUB):
        return entry.origin + entry.file
    from framehawk.detectors import hub

    return hub.address(entry.origin.removeprefix(HUB), entry.file)


def _cached(entry: Entry) -> Path | None:
    if os.path.isfile(path := cache_folder() / entry.file) and digest(path) == entry.sha256:  # noqa: PTH113
        return path
    if not entry.origin.startswith(HUB):
        return None
    from framehawk.detectors import hub

    return hub.cached(entry.origin.removeprefix(HUB), entry.file)


def _download(entry: Entry, progress: Progress) -> Path:
    if not entry.origin.startswith(HUB):
        return retrieve(address(entry), entry.sha256, entry.file, progress)
    from framehawk.detectors import hub

    repository = entry.origin.removeprefix(HUB)
    progress(0, hub.size_of(repository, entry.file))
    if wrong := hub.cached(repository, entry.file):
        wrong.unlink()  # the hub would keep this link, even to what it has replaced
    path = hub.download(repository, entry.file, progress, again=bool(wrong))
    if digest(path) != entry.sha256:
        raise WrongFileError
    return path


@lru_cache(maxsize=64)
def _digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
