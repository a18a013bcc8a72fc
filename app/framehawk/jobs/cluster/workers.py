"""The connection to a Dask scheduler, and which of its workers can take part."""

import asyncio
import importlib.metadata
import logging
import pickle
from collections.abc import Callable
from time import monotonic, sleep
from typing import Any

from distributed import Client, Future, Security

from framehawk.errors import ClusterError
from framehawk.jobs.cluster.messages import release

POLL = 0.5  # seconds
CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 10
NEXT_WORKER_SECONDS = 60  # once all are lost; they may be starting again

LOG = logging.getLogger("framehawk")
# Closing a client whose scheduler is gone cancels its reconnection, which Dask logs with a traceback.
logging.getLogger("distributed.client").addFilter(
    lambda record: not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)
)


class _Call:
    """Unpickling it makes the call. As bytes it passes a scheduler that has no Framehawk to import."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class Workers:
    """Making it waits for a fit worker. Workers are known by their addresses."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.fit: list[str] = []
        self._titles: dict[str, str] = {}  # of all that were seen
        self._faults: dict[str, str] = {}
        self.client = _connected(address)
        self._deadline = monotonic() + FIRST_WORKER_SECONDS
        try:
            self.refresh()
            while not self.fit:
                sleep(POLL)
                self.refresh()
        except BaseException:
            self.client.close()
            raise

    def title(self, worker: str) -> str:
        return self._titles[worker]

    def refresh(self) -> None:
        """Raises `ClusterError` once there has been no fit worker for too long."""
        present = self._present()
        self.fit = [worker for worker in self.fit if worker in present]
        for worker in sorted(present.keys() - self.fit - self._faults.keys()):
            name = str(present[worker]["name"])
            self._titles[worker] = f"Worker {worker}" if name == worker else f"Worker {name} ({worker})"
            self._admit(worker)
        if self.fit:
            self._deadline = monotonic() + NEXT_WORKER_SECONDS
        elif present and present.keys() <= self._faults.keys():
            raise ClusterError(
                "\n".join(["No worker can do the work.", *(self._faults[each] for each in present)])
            )
        elif monotonic() > self._deadline:
            raise ClusterError(
                f"The cluster at {self.address} has no workers. Start one with: dask worker {self.address}"
            )

    def leave_out(self, worker: str, fault: str) -> None:
        self._faults[worker] = f"{self.title(worker)} {fault}"
        self.fit = [each for each in self.fit if each != worker]
        LOG.warning(f"Warning: {self._faults[worker]} It is left out.")

    def submit(self, worker: str, function: Callable[..., Any], argument: Any) -> Future:
        call = pickle.dumps(_Call(function, argument))
        return self.client.submit(pickle.loads, call, workers=[worker], pure=False)

    def _present(self) -> dict[str, Any]:
        if self.client.status != "running":
            raise ClusterError(f"The Dask scheduler at {self.address} is gone.")
        return dict(self.client.scheduler_info(n_workers=-1)["workers"])

    def _admit(self, worker: str) -> None:
        """The first question needs no Framehawk to be understood."""
        wanted = release()
        version = self._ask(worker, importlib.metadata.version, "framehawk")
        if isinstance(version, OSError):  # it is just leaving
            return
        if isinstance(version, Exception):
            self.leave_out(worker, "does not have Framehawk.")
        elif version != wanted[0]:
            self.leave_out(worker, f"has Framehawk {version}, not {wanted[0]}.")
        elif (own := self._ask(worker, release)) == wanted:
            self.fit.append(worker)
        elif not isinstance(own, OSError):
            self.leave_out(worker, f"has another build of Framehawk {version}.")

    def _ask(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """The answer, or the error."""
        return self.client.run(function, *arguments, workers=[worker], on_error="return")[worker]


def _connected(address: str) -> Client:
    """A client whose TLS settings do not fit the address would hang at the program's end."""
    try:
        security = Security()
        has_certificate = security.get_connection_args("client")["ssl_context"] is not None
        if address.startswith("tls://") and not has_certificate:
            raise ValueError("Dask's configuration names no TLS certificate for a client")
        if security.require_encryption and not address.startswith("tls://"):
            raise ValueError("Dask's configuration allows only addresses that begin with tls://")
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="framehawk")
    except (OSError, ValueError) as error:
        cause = str(error.__cause__ or error).rpartition(">: ")[2].rstrip(".")
        raise ClusterError(f"Cannot reach a Dask scheduler at {address}: {cause}.") from None
