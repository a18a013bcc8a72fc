"""Work off the window's thread, whose outcome comes back to it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

Value = TypeVar("Value")

THREADS = 10  # so that a picture never queues behind a run, a recount, a chart or a review


class Background(QObject):
    _called = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_closed = False
        self._jobs: dict[Future[Any], bool] = {}
        self._pool = ThreadPoolExecutor(THREADS, thread_name_prefix="framehawk-window")
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run(
        self, work: Callable[[], Value], then: Callable[["Future[Value]"], object], writes: bool = False
    ) -> None:
        """`then` is called on the window's thread. Quitting waits for work that `writes` a file."""
        job = self._pool.submit(work)
        self._jobs = {other: its for other, its in self._jobs.items() if not other.done()} | {job: writes}
        job.add_done_callback(lambda done: self.call_in_window(lambda: then(done)))

    def call_in_window(self, function: Callable[[], object]) -> None:
        """From any thread."""
        self._called.emit(function)

    def close(self) -> None:
        self.is_closed = True
        self._pool.shutdown(wait=False)

    def finish_writing(self) -> None:
        wait([job for job, writes in self._jobs.items() if writes])

    def join(self, timeout: float) -> bool:
        if wait(self._jobs, timeout).not_done:
            return False
        self._pool.shutdown()
        return True

    def _call(self, function: Callable[[], object]) -> None:
        if not self.is_closed:
            function()
