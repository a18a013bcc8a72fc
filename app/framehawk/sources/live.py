"""What cameras and streams share: a thread that lets no backlog of frames grow, and reconnects."""

import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from datetime import UTC, datetime
from math import inf
from time import monotonic, time

from framehawk.errors import SourceError
from framehawk.frame import Frame, Picture
from framehawk.project.inputs import SourceOptions
from framehawk.sources.base import Source
from framehawk.sources.limits import check_size
from framehawk.wording import clock_text

# The pictures of one connection, each with seconds on any clock that holds for that connection.
Connection = Generator[tuple[float, Picture], None, None]

RETRY_PAUSE = 0.5  # seconds
LONGEST_RETRY_PAUSE = 10.0
RETRY_SHARE = 0.1  # of the time that a source has been down
CLOSE_PATIENCE = 0.5  # seconds
STALL = 2.0  # seconds without a frame before the status says so
CLOCK_JUMP = 5.0  # seconds by which a sender's clock may gain on ours between two frames
# Frames arrive in bursts. So many may wait for a reader that keeps up; a slower one gets only the newest.
BURST_FRAMES = 3
BURST_SECONDS = 0.1
LISTED_LOSSES = 100


def retry_pause(down_for: float) -> float:
    """In seconds. A camera that has been gone for long is asked less often."""
    return min(max(RETRY_SHARE * down_for, RETRY_PAUSE), LONGEST_RETRY_PAUSE)


class LiveSource(Source):
    """Frame numbers count all frames that arrived, so a dropped frame leaves a gap."""

    is_live = True

    def __init__(self, name: str, options: SourceOptions, connection: Connection) -> None:
        super().__init__(name)
        self.patience = options.reconnect  # seconds; any thread may change it
        self._options = options
        self._changed = threading.Condition()
        self._waiting: deque[tuple[int, float, Picture]] = deque()
        self._keeps_up = False  # the reader has had to wait since it last fell behind
        self._losses = 0
        self._failure: Exception | None = None
        self._wanted = False  # frames that arrive before anyone reads are not counted as dropped
        self._takes: Callable[[int, float], bool] | None = None
        self._stopped = threading.Event()
        self._received = 0
        self._latest_time, self._started_at = 0.0, inf
        self._latest_arrival = monotonic()
        # A daemon, as nothing can wake a read from a silent peer before its timeout.
        self._thread = threading.Thread(
            target=self._receive, args=[connection], name="framehawk-receive", daemon=True
        )
        self._thread.start()

    @abstractmethod
    def _reconnect(self) -> Connection:
        """Raises `SourceError`, as the connection does when it breaks."""

    def await_first_frame(self, give_up: threading.Event) -> None:
        """Raises `SourceError` if the first connection gives none."""
        with self._changed:
            while not (self._received or self._failure or give_up.is_set()):
                self._changed.wait(RETRY_PAUSE)
        if self._failure and not self._received:
            raise self._failure

    def frames(self, start: int = 0) -> Iterator[Frame]:
        self._wanted = True
        while True:
            with self._changed:
                while not (self._waiting or self._failure or self._stopped.is_set()):
                    self._keeps_up = True
                    if not self._changed.wait(STALL):
                        self.status = self.status or "Waiting for frames"
                arrived = self._waiting.popleft() if self._waiting else None
            if self._stopped.is_set():
                return
            if arrived:
                yield Frame(self.name, *arrived)
            elif self._failure:
                raise self._failure

    def sampled(self, frames: Iterator[Frame], takes: Callable[[int, float], bool]) -> Iterator[Frame]:
        """Chosen as they arrive, so that a frame that is not wanted never replaces one that is."""
        with self._changed:
            self._takes = takes
            self._waiting = deque(each for each in self._waiting if takes(*each[:2]))
        return frames

    def interrupt(self) -> None:
        self._stopped.set()
        with self._changed:
            self._changed.notify_all()

    def close(self) -> None:
        self.interrupt()
        self._thread.join(CLOSE_PATIENCE)

    def _receive(self, connection: Connection) -> None:
        try:
            self._keep_connected(connection)
        except Exception as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _keep_connected(self, first: Connection) -> None:
        connection: Connection | None = first
        lost_at = 0.0
        while True:
            received = self._received
            try:
                self._follow(connection or self._reconnect())
                reason = f"{self.name} stopped sending."
            except SourceError as error:
                reason = str(error)
            connection = None
            if self._stopped.is_set():
                return
            if not self._received:
                raise SourceError(reason)
            if self._received > received:
                lost_at = monotonic()
            if (down_for := monotonic() - lost_at) >= self.patience:
                raise SourceError(f"{reason}\nGave up after {self.patience:g} s; see --reconnect.")
            self.status = "Reconnecting"
            if self._stopped.wait(retry_pause(down_for)):
                return

    def _follow(self, connection: Connection) -> None:
        with closing(connection):
            self._publish(connection)

    def _publish(self, pictures: Iterator[tuple[float, Picture]]) -> None:
        offset = None  # from the connection's clock to the source's
        for sent, picture in pictures:
            if self._stopped.is_set():
                return
            check_size(self.name, *picture.size_wh)
            self.first_wh, now = self.first_wh or picture.size_wh, monotonic()
            waited = now - self._latest_arrival if self._received else 0.0
            if offset is None and self._received:
                self._note_loss(self._latest_time, self._latest_time + waited)
            if offset is None or not 0 < sent + offset - self._latest_time < waited + CLOCK_JUMP:
                offset = self._latest_time + waited - sent
            self._latest_time, self._latest_arrival = sent + offset, now
            # The first frames were buffered while the stream was probed, so they are older than they seem.
            if (started := time() - self._latest_time) < self._started_at:
                self._started_at, self.started = started, datetime.fromtimestamp(started, UTC)
            with self._changed:
                if self._takes is None or self._takes(self._received, self._latest_time):
                    self._offer(self._received, self._latest_time, picture)
                self._received += 1
                self.status = ""
                self._changed.notify_all()

    def _skip(self, frames: int, seconds: float) -> None:
        """So many arrived, and are not decoded."""
        with self._changed:
            if self._received:
                self._received += frames
                self.dropped += frames if self._wanted else 0
                self._latest_arrival -= seconds  # or their gap would pass for a jump of the sender's clock

    def _offer(self, index: int, time: float, picture: Picture) -> None:
        if waiting := self._waiting:
            self._keeps_up &= len(waiting) < BURST_FRAMES and time - waiting[0][1] < BURST_SECONDS
            if not self._keeps_up:
                self.dropped += len(waiting) if self._wanted else 0
                waiting.clear()
        waiting.append((index, time, picture))

    def _note_loss(self, start: float, end: float) -> None:
        """The list must not grow for weeks."""
        self._losses += 1
        gap = f"from {clock_text(start)} to {clock_text(end)}"
        if self._losses <= LISTED_LOSSES:
            self.damage.append(f"the connection was lost {gap}")
        else:
            self.damage[LISTED_LOSSES:] = [f"the connection was lost {self._losses} times in all, last {gap}"]
