"""Runs a download so that it shows its progress, can be cancelled, and soon ends without a network."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from framehawk.errors import ModelError, ModelUnavailableError

Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # bytes so far, and in all or 0. What it raises cancels the download

ANSWER_SECONDS = 8.0
STALL_SECONDS = 30
TICK_SECONDS = 0.1
CHUNK_BYTES = 2**14


def cache_folder() -> Path:
    return user_cache_path("framehawk") / "models"


@contextmanager
def turn_at(name: str, progress: Progress | None) -> Iterator[None]:
    """One thread of one process at a time makes this in the cache. The others then find it there."""
    lock = FileLock(cache_folder() / f".{name}.lock")
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            with suppress(Timeout):
                lock.acquire(TICK_SECONDS)
            if progress and not lock.is_locked:
                progress(0, 0)
    except OSError as error:
        raise ModelUnavailableError(f"Cannot keep {name} in {cache_folder()}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def watched(
    download: Callable[[Progress], Result],
    title: str,
    progress: Progress | None,
    failure: Callable[[str], str],
) -> Result:
    """`download` first reports once the server has answered. `failure` makes a message of a reason.

    It has a thread of its own, as no library's timeout covers a name's lookup and each of its addresses.
    """
    outcome: Future[Result] = Future()
    abandoned = threading.Event()
    latest: tuple[int, int] | None = None

    def report(done: int, total: int) -> None:
        nonlocal latest
        if abandoned.is_set():
            raise CancelledError
        latest = min(done, total or done), total

    def work() -> None:
        try:
            outcome.set_result(download(report))
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=work, name="download", daemon=True)
    deadline = time.monotonic() + ANSWER_SECONDS
    thread.start()
    try:
        while not (latest and any(latest)) and not wait([outcome], TICK_SECONDS).done:
            if latest is None and time.monotonic() > deadline:
                raise ModelUnavailableError(failure("the server does not answer"))
            if progress:
                progress(0, 0)
        if latest and any(latest):
            with nullcontext(progress) if progress else _bar(title) as show:
                while not wait([outcome], TICK_SECONDS).done:
                    show(*latest)
                show(*latest)
    finally:
        abandoned.set()
        thread.join(TICK_SECONDS)  # so that it can remove what it began
    error = outcome.exception()
    if isinstance(error, Exception) and not isinstance(error, ModelError | MemoryError):
        raise ModelUnavailableError(failure(_reason(error))) from error
    return outcome.result()


class WrongFileError(Exception):
    """What arrived is not what was expected."""


def retrieve(address: str, sha256: str, name: str, progress: Progress) -> Path:
    """Into the cache, where it appears only when it is whole and right."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(_Counter(progress), CHUNK_BYTES, timeout=STALL_SECONDS)
    try:
        return Path(pooch.retrieve(address, f"sha256:{sha256}", name, cache_folder(), downloader=downloader))
    except ValueError as error:
        raise WrongFileError if "SHA256" in str(error) else error from None


class _Counter:
    """What pooch takes for a progress bar."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._done = self.total = 0

    def update(self, count: int) -> None:
        self._done += count
        self._progress(self._done, self.total)

    def reset(self) -> None:
        pass

    close = reset


def _reason(error: Exception) -> str:
    """The libraries' own texts are long, and may hold a proxy's password."""
    if isinstance(error, WrongFileError):
        return "what arrived has the wrong sha256, so it is not used"
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the server answered with status {status}"
    if isinstance(error, OSError) and error.strerror:
        return str(error.strerror)
    return f"the connection failed with {type(error).__name__}"


@contextmanager
def _bar(title: str) -> Iterator[Progress]:
    """A line on stderr and, on a terminal, a bar below it."""
    from rich import progress
    from rich.console import Console

    print(f"Downloading {title}.", file=sys.stderr)
    console = Console(stderr=True)
    columns = progress.BarColumn(None), progress.DownloadColumn(), progress.TimeRemainingColumn()
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
