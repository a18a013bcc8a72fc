"""What sources ask of a scheduler, and the queue in which they take turns."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import islice
from time import perf_counter
from typing import Any, NamedTuple, Self

from framehawk.frame import Frame
from framehawk.project.specs import Passes
from framehawk.result import Result


class Work(NamedTuple):
    """What requests must have in common to share a batch, or an engine's buffers."""

    passes: Passes
    size_wh: tuple[int, int]
    pixel_aspect: Any
    keep_seen: bool = False
    batch: int | None = None  # frames, if the user chose
    is_live: bool = False
    is_planar: bool = False  # of a live source; a webcam's BGR needs other buffers than a stream's YUV

    @classmethod
    def on(
        cls,
        frame: Frame,
        passes: Passes,
        keep_seen: bool = False,
        batch: int | None = None,
        is_live: bool = False,
    ) -> Self:
        picture = frame.picture
        is_planar = is_live and bool(picture.yuv420_on_gpu() or picture.yuv420())
        return cls(passes, picture.size_wh, picture.pixel_aspect, keep_seen, batch, is_live, is_planar)

    @property
    def has_network(self) -> bool:
        return any(each.search.is_network for each in self.passes)


@dataclass(eq=False)
class Request:
    client: object  # None for one that never has several requests under way
    work: Work
    frames: Sequence[Frame]
    spins: Sequence[float]
    decode_seconds: float = 0.0  # for each frame
    usual_length: int = 1  # of its client's batches
    results: Future[list[Result]] = field(default_factory=Future)
    made_at: float = field(default_factory=perf_counter)

    @property
    def is_lone(self) -> bool:
        """Whether it may share a batch with those of other clients."""
        return self.usual_length == len(self.frames) == 1


class Turns:
    """Requests that have not begun. Clients take turns, so that a file cannot crowd out a camera."""

    def __init__(self) -> None:
        self._queues: dict[object, deque[Request]] = {}  # the next client first

    def __len__(self) -> int:
        """The clients that are waiting."""
        return len(self._queues)

    def add(self, request: Request) -> None:
        self._queues.setdefault(request.client, deque()).append(request)

    def take_next(self) -> Request:
        return self.take(next(iter(self._queues.values()))[0])

    def take(self, request: Request) -> Request:
        """The oldest of its client, whose others then wait for the next turn."""
        queue = self._queues.pop(request.client)
        queue.popleft()
        if queue:
            self._queues[request.client] = queue
        return request

    def companions(self, first: Request, most: int) -> list[Request]:
        """Those that could share its batch."""
        oldest = (queue[0] for client, queue in self._queues.items() if client != first.client)
        return list(islice((each for each in oldest if each.is_lone and each.work == first.work), most))

    def cancel(self, client: object) -> None:
        for request in self._queues.pop(client, ()):
            request.results.cancel()
