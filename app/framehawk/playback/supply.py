"""Gets a project's models onto this machine, while the video plays on without them."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from time import perf_counter
from typing import NamedTuple

from framehawk.engine.supply import supplied
from framehawk.errors import ModelError
from framehawk.playback.devices import PATIENCE
from framehawk.project.catalogue import BUNDLED, CATALOGUE, HUB
from framehawk.project.project import Project
from framehawk.project.specs import NetworkSpec

Place = tuple[str, str | None]  # a model, and the folder that was searched for it


class Download(NamedTuple):
    model: str
    done: int  # bytes
    total: int  # 0 if unknown


class _Attempt(NamedTuple):
    wanted: list[Place]
    outcome: Future[Project]
    abandoned: threading.Event


class Supply:
    """Any thread may use it, and only `settled` waits.

    Anybody may have written a project file, so the hub is asked only for names that were `allow`ed.
    """

    def __init__(self, ended: Callable[[], None], report: Callable[[str], None]) -> None:
        self.download: Download | None = None
        self.unconfirmed: str | None = None  # a name that the user has yet to be asked about
        self._ended, self._report = ended, report
        self._here: set[Place] = set()
        self._allowed: set[str] = set()
        self._asked: set[str] = set()
        self._cancelled: set[str] = set()
        self._settled: Project | None = None
        self._attempt: _Attempt | None = None
        self._is_closed = False
        self._settling = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "framehawk-supply")

    def settled(self, project: Project, waits: Callable[[], bool]) -> Project | None:
        """The same, or one with stand-ins. None while a download goes on, unless it `waits` for that."""
        if project is self._settled:
            return project
        with self._settling:  # the players of a wall share it
            return self._settle(project, waits)

    def _settle(self, project: Project, waits: Callable[[], bool]) -> Project | None:
        wanted = [
            place for spec in project.networks if (place := _place_of(spec)) and place not in self._here
        ]
        attempt = self._attempt
        if attempt and not set(wanted) & set(attempt.wanted):
            attempt.abandoned.set()
            attempt = self._attempt = None
        if wanted and not attempt:
            abandoned = threading.Event()
            outcome = self._thread.submit(supplied, project, partial(self._fetch, abandoned), self._report)
            attempt = self._attempt = _Attempt(wanted, outcome, abandoned)
            if not wait([outcome], PATIENCE).done:
                outcome.add_done_callback(lambda _: self._ended())
        if not attempt:
            self._settled = project
            return project
        while not attempt.outcome.done():
            if not waits():
                return None
            wait([attempt.outcome], PATIENCE)
        self._attempt = None
        if attempt.outcome.exception() and not set(attempt.wanted) <= {*wanted, *self._here}:
            return self._settle(project, waits)  # what failed may no longer be wanted
        if lacking := attempt.outcome.result().unavailable - project.unavailable:
            return project.doing_without(lacking)
        return self._settle(project, waits)

    def allow(self, *models: str) -> None:
        """The user has chosen anew: these names, and whatever was cancelled, may be downloaded."""
        self._allowed |= set(models)
        self._cancelled = set()

    def cancel(self) -> None:
        if download := self.download:
            self._cancelled.add(download.model)

    def close(self) -> None:
        self._is_closed = True

    def join(self, deadline: float) -> bool:
        """After `close`: whether the work has ended by that `perf_counter` time."""
        attempt = self._attempt
        if attempt and wait([attempt.outcome], max(deadline - perf_counter(), 0)).not_done:
            return False
        self._thread.shutdown()
        return True

    def _fetch(self, abandoned: threading.Event, spec: NetworkSpec) -> None:
        from framehawk.detectors.neural import files

        def check() -> None:
            if abandoned.is_set() or self._is_closed or spec.model in self._cancelled:
                raise ModelError(f"The download of {spec.model} was cancelled. Choose it again, or another.")

        def progress(done: int, total: int) -> None:
            check()
            self.download = Download(spec.model, done, total)

        if not (spec.offline or files.is_here(spec)):
            check()
            if spec.model.startswith(HUB) and spec.model not in self._allowed:
                if spec.model not in self._asked:
                    self._asked.add(spec.model)
                    self.unconfirmed = spec.model
                raise ModelError(f"{spec.model} has not been downloaded. Choose it as the model, or another.")
        try:
            files.locate(spec, progress=progress)
        finally:
            self.download = None
        self._here.add((spec.model, spec.models_dir))


def check_here(project: Project) -> None:
    """For work beside the player's, which must start no download of its own."""
    for spec in filter(_place_of, project.networks):
        from framehawk.detectors.neural.files import is_here

        if not is_here(spec):
            raise ModelError(
                f"{spec.model} has not been downloaded yet. Wait for it, or choose another model."
            )


def _place_of(spec: NetworkSpec) -> Place | None:
    """None for a model that never needs a download."""
    entry = CATALOGUE.get(spec.model)
    is_remote = entry.origin != BUNDLED if entry else spec.model.startswith(HUB)
    return (spec.model, spec.models_dir) if is_remote else None
