"""Background work of which only the latest wish matters."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Generic, TypeVar

from framehawk.gui.session import Session

Value = TypeVar("Value")
Work = Callable[[threading.Event], Value]  # the event is set when its outcome is no longer wanted


class Latest(Generic[Value]):
    """One piece of work runs at a time. `then` gets the outcome of the latest, on the window's thread."""

    def __init__(self, session: Session, then: Callable[["Future[Value]"], None]) -> None:
        self._background, self._then = session.background, then
        self._running: threading.Event | None = None
        self._waiting: Work[Value] | None = None
        session.closing.connect(self.cancel)

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def run(self, work: Work[Value]) -> None:
        self.cancel()
        if self._running:
            self._waiting = work
        elif not self._background.is_closed:
            self._running = threading.Event()
            self._background.run(partial(work, self._running), self._ended)

    def cancel(self) -> None:
        self._waiting = None
        if self._running:
            self._running.set()

    def _ended(self, done: "Future[Value]") -> None:
        unwanted, self._running = self._running, None
        if self._waiting:
            self.run(self._waiting)
        elif unwanted and not unwanted.is_set():
            self._then(done)
