"""Finds a cascade by name or path, and says what it detects."""

from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from framehawk.bundled import bundled
from framehawk.detectors.cascade.model import Cascade
from framehawk.detectors.cascade.reader import read_cascade
from framehawk.errors import ModelError
from framehawk.project.specs.cascade import label_for, stock_cascades


def find_cascade(name: str) -> Path:
    """A file of that name wins over a stock cascade."""
    path = Path(name).expanduser()
    if path.is_file() or path.name != name:
        return path
    stem = name.removesuffix(".xml")
    if stem in stock_cascades():
        return bundled("cascades") / f"{stem}.xml"
    close = [stock for stock in stock_cascades() if stem in stock] or get_close_matches(
        stem, stock_cascades()
    )
    hint = f" Did you mean {' or '.join(close[:3])}?" if close else ""
    raise ModelError(f"{name} is neither a file nor a stock cascade.{hint}")


def load_cascade(name: str) -> Cascade:
    """Read a file once for all devices and threads, and again when it has changed."""
    path = find_cascade(name)
    if not path.is_file():
        return read_cascade(path)
    status = path.stat()
    return _read_version(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _read_version(path: Path, _modified: int, _size: int) -> Cascade:
    return read_cascade(path)


def label_of(cascade: Cascade) -> str:
    return label_for(cascade.name)
