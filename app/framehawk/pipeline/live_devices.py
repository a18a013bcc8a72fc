"""An engine for each device, each on its own thread, so that one warms up while another works."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING, Any

from framehawk.detectors import REGISTRY
from framehawk.devices import availability
from framehawk.errors import DeviceError
from framehawk.frame import Frame
from framehawk.result import Result
from framehawk.settings import Settings
from framehawk.settings.detection import DEVICES

if TYPE_CHECKING:
    from framehawk.pipeline.engine import Engine

PATIENCE = 0.2  # seconds that the video waits for a first run with new settings


@dataclass(frozen=True)
class Job:
    frame: Frame
    settings: Settings
    spin: float = 0.0
    keep_seen: bool = False

    @property
    def models(self) -> list[object]:
        return [getattr(self.settings, name) for each in REGISTRY.values() for name in each.loaded_with]

    @property
    def steps(self) -> tuple[object, ...]:
        """What decides which kernels run, and so may have to be compiled."""
        settings = self.settings
        return (
            (self.frame.source, settings.detector_name, settings.hides_people),
            (settings.grey, settings.normalize, settings.resize, settings.filter, bool(settings.blur)),
            (settings.scale != 1, bool(settings.spin or self.spin or settings.rotate), bool(settings.angles)),
        )


class _Worker:
    def __init__(self, device: str) -> None:
        self.device = device
        self.thread = ThreadPoolExecutor(1, thread_name_prefix=f"framehawk-{device}")
        self.outcome: Future[Result] | None = None
        self.tried: set[tuple[object, ...]] = set()  # the steps that have run with the present models
        self._models: list[object] = []
        self._engine: Engine | None = None

    @property
    def is_busy(self) -> bool:
        return self.outcome is not None and not self.outcome.done()

    def has_tried(self, job: Job) -> bool:
        return job.models == self._models and job.steps in self.tried

    def is_warm(self, job: Job) -> bool:
        outcome = self.outcome
        return self.has_tried(job) and outcome is not None and outcome.done() and not outcome.exception()

    def start(self, job: Job) -> Future[Result]:
        if job.models != self._models:
            self._models, self.tried = job.models, set()
        self.tried.add(job.steps)
        self.outcome = self.thread.submit(self._run, job)
        return self.outcome

    def _run(self, job: Job) -> Result:
        from framehawk.pipeline import passes

        try:
            self._engine = self._engine or _open_engine(self.device)
            return passes.detect(self._engine, [job.frame], job.settings, [job.spin], job.keep_seen)[0]
        except DeviceError:
            self._engine = None  # frees its memory, and the next try starts afresh
            raise


class Devices:
    """`detect` serves one thread; the rest may be called from any, and does not wait."""

    def __init__(self, warmed_up: Callable[[], None]) -> None:
        self.warming: str | None = None  # the wanted device, while it is not ready
        self._warmed_up = warmed_up
        self._workers = {device: _Worker(device) for device in DEVICES}
        self._previous = self._workers["cpu"]
        self._awaited: Future[Result] | None = None
        self._chosen_gpu: str | None = None
        self._found_gpu = self._workers["gpu"].thread.submit(_first_usable_gpu)
        self._found_gpu.add_done_callback(lambda _: warmed_up())

    def resolve(self, device: str) -> str:
        """`auto` is the CPU until a GPU has been found."""
        if device != "auto":
            return device
        return "gpu" if self._found_gpu.done() and self._found_gpu.result() == "gpu" else "cpu"

    def other(self, device: str) -> str:
        """The CPU for a GPU, and for the CPU the GPU last chosen. Raises if there is none."""
        if self.resolve(device) != "cpu":
            return "cpu"
        if self._found_gpu.done() and not self._found_gpu.result():
            raise DeviceError(f"Staying on the CPU: {availability('gpu').detail}.")
        return self._spare_gpu() or "gpu"

    def detect(self, job: Job, patient: bool = False) -> Result | None:
        """None while the device warms up and no other can stand in; if `patient`, wait instead."""
        worker = self._workers[self.resolve(job.settings.device)]
        if result := self._from_wanted(worker, job, patient):
            self._previous = worker
            if worker.device != "cpu":
                self._chosen_gpu = worker.device
            self._warm_other(worker, job)
            return result
        if worker.outcome and worker.outcome is not self._awaited:
            self._awaited = worker.outcome
            worker.outcome.add_done_callback(lambda _: self._warmed_up())
        if self._previous is not worker and self._previous.is_warm(job):
            with suppress(DeviceError):
                return self._previous.start(job).result()
        return None

    def close(self) -> None:
        for worker in self._workers.values():
            worker.thread.shutdown(wait=False)

    def join(self, deadline: float) -> bool:
        """After `close`: whether all work has ended by that `perf_counter` time."""
        jobs: list[Future[Any]] = [worker.outcome for worker in self._workers.values() if worker.outcome]
        if wait([*jobs, self._found_gpu], max(deadline - perf_counter(), 0)).not_done:
            return False
        for worker in self._workers.values():
            worker.thread.shutdown()
        return True

    def _from_wanted(self, worker: _Worker, job: Job, patient: bool) -> Result | None:
        is_ready = worker.has_tried(job) and not worker.is_busy
        self.warming = None if is_ready else worker.device
        if worker.is_busy and not patient:
            return None
        patience = PATIENCE if worker.outcome else 0
        outcome = worker.start(job)
        if not wait([outcome], None if is_ready or patient else patience).done:
            return None
        self.warming = None
        if outcome.exception():
            worker.tried.clear()
        return outcome.result()

    def _warm_other(self, worker: _Worker, job: Job) -> None:
        if device := self._spare_gpu() if worker.device == "cpu" else "cpu":
            other = self._workers[device]
            if not other.is_busy and not other.has_tried(job):
                other.start(job)

    def _spare_gpu(self) -> str | None:
        return self._chosen_gpu or (self._found_gpu.result() if self._found_gpu.done() else None)


def _open_engine(device: str) -> "Engine":
    from framehawk.pipeline.engine import Engine  # slow to import, so left to the device's thread

    return Engine(device)


def _first_usable_gpu() -> str | None:
    return next((device for device in DEVICES if device != "cpu" and availability(device).usable), None)
