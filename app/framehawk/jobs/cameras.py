"""Opens the live sources of one run, which go on without each other."""

import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from functools import partial
from time import monotonic

from framehawk.errors import SourceError
from framehawk.jobs.runner import Runner
from framehawk.project.inputs import InputOptions
from framehawk.sources import open_source
from framehawk.sources.base import Source
from framehawk.sources.live import LiveSource
from framehawk.sources.names import is_surely_live, may_be_live
from framehawk.sources.retrying import keep_trying, open_sending
from framehawk.wording import clock_text

TRIALS_AT_ONCE = 16  # web addresses, which may all be files on one server
# A network takes many times as long to compile while dozens of receivers compete for the GIL.
FIRST_AT_ONCE = 4  # sources; the others wait for a result of one of these
CONNECT_PATIENCE, COMPILE_PATIENCE, POLL = 3.0, 30.0, 0.1  # seconds


class NotLiveError(Exception):
    """A web address has turned out to be a file, which waits for its turn like any other."""


class Cameras:
    """Takes over the opening of every source that may be live. Each runner then needs a thread of its own.

    Among several, a lost source is tried for as long as the run lasts, unless `reconnect` was given.
    """

    def __init__(self, runners: Sequence[Runner]) -> None:
        self.runners = [each for each in runners if len(runners) > 1 and may_be_live(each.job.source)]
        self._is_live: dict[Runner, Future[bool]] = {each: Future() for each in self.runners}
        self._lock = threading.Lock()
        self._trials = threading.Semaphore(TRIALS_AT_ONCE)
        self._hopeful = set(self.runners)  # at their first try, or connected since
        self._unreached: dict[Runner, SourceError] = {}
        self._has_one_finished = False

    def includes(self, runner: Runner) -> bool:
        """For a web address, it waits until that has been tried."""
        if runner not in self._is_live:
            return False
        return is_surely_live(runner.job.source) or self._is_live[runner].result()

    @contextmanager
    def following(self, runner: Runner) -> Iterator[None]:
        """Around its run, which may raise `NotLiveError`."""
        runner.reading.open_source = partial(self._open, runner)
        is_live = True
        try:
            yield
        except NotLiveError:
            runner.reading.open_source, is_live = open_source, False
            raise
        finally:
            self._note_end(runner)
            if not self._is_live[runner].done():
                self._is_live[runner].set_result(is_live)

    def _note_end(self, runner: Runner) -> None:
        """Those that are down must not keep a run alive whose work is done."""
        with self._lock:
            if (error := self._unreached.pop(runner, None)) and not runner.summary.error:
                runner.summary.error = runner.job.with_name(error)
            self._has_one_finished |= runner.summary.finished
            self._lose_hope(runner)
            for each in self._hopeful:
                self._limit_patience(each.reading.source, each)

    def _open(self, runner: Runner, spec: str, options: InputOptions, give_up: threading.Event) -> Source:
        def connect() -> Source:
            with nullcontext() if is_surely_live(spec) else self._trials:
                if give_up.is_set():
                    raise SourceError("The run was stopped.")
                source = open_sending(spec, options, give_up)
            if not (source.is_live or runner in self._unreached):
                source.close()
                raise NotLiveError
            return source

        if runner not in self.runners[:FIRST_AT_ONCE]:
            self._await_first_result(give_up)
        started = monotonic()
        source = keep_trying(connect, options, give_up, partial(self._note_unreached, runner))
        self._note_reached(runner, source, monotonic() - started)
        return source

    def _await_first_result(self, give_up: threading.Event) -> None:
        started, firsts = monotonic(), self.runners[:FIRST_AT_ONCE]
        while self._hopeful.intersection(firsts) and not any(each.summary.frames for each in firsts):
            patience = COMPILE_PATIENCE if any(each.reading.source for each in firsts) else CONNECT_PATIENCE
            if monotonic() - started > patience or give_up.wait(POLL):
                return

    def _note_unreached(self, runner: Runner, error: SourceError) -> None:
        with self._lock:
            is_first = runner not in self._unreached
            self._unreached[runner] = error
            self._lose_hope(runner)
        if is_first:
            self._is_live[runner].set_result(True)
        if is_first and not runner.reading.is_stopped.is_set():
            logging.getLogger("framehawk").warning("Warning: %s Trying again.", runner.job.with_name(error))

    def _note_reached(self, runner: Runner, source: Source, seconds: float) -> None:
        with self._lock:
            self._limit_patience(source, runner)
            self._hopeful.add(runner)
            is_late = self._unreached.pop(runner, None)
        if is_late:
            source.damage.append(f"it could not be reached for the first {clock_text(seconds)} of the run")
            logging.getLogger("framehawk").warning("%s: Receiving.", runner.job.name)
        else:
            self._is_live[runner].set_result(True)

    def _lose_hope(self, runner: Runner) -> None:
        self._hopeful.discard(runner)
        for each in () if self._hopeful else self._unreached:
            if "reconnect" not in each.job.project.input.given:
                each.stop()

    def _limit_patience(self, source: Source | None, runner: Runner) -> None:
        """To the usual one, for a lone source, and for one that the end of the run is waiting for."""
        options = runner.job.project.input
        is_overdue = self._has_one_finished and (options.frames or options.end)
        if isinstance(source, LiveSource) and (is_overdue or len(self.runners) == 1):
            source.patience = options.reconnect
