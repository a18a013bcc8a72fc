"""A scheduler for each device, so that one warms up while another works."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

from framehawk.devices import availability
from framehawk.engine.scheduler import Request, Scheduler, Work
from framehawk.errors import DeviceError
from framehawk.frame import Frame
from framehawk.playback.batches import Batches, Promise, Settings
from framehawk.project.sections import DEVICES
from framehawk.project.specs import Passes
from framehawk.result import Result
from framehawk.view import spin_after

PATIENCE = 0.2  # seconds that the video waits for a first run with new options


class Task(NamedTuple):
    frame: Frame
    passes: Passes
    device: str  # may be `auto`
    spun: int = 0  # frames of spinning so far
    keep_seen: bool = False
    decode_seconds: float = 0.0


Kernels = tuple[object, ...]


def _kernels_of(task: Task) -> Kernels:
    """What decides which models load and which kernels run, and so may have to be compiled."""
    return task.frame.source, *(
        (
            (spec.identity, spec.grey, spec.normalize, spec.resize, spec.filter, bool(spec.blur)),
            (spec.scale != 1, bool(spec.spin or task.spun or spec.rotate), bool(spec.angles)),
        )
        for spec, *_ in task.passes
    )


class _Device:
    def __init__(self, name: str, shared: Scheduler | None) -> None:
        self.name = name
        self.scheduler = Scheduler(name) if shared is None else shared
        self.is_shared = shared is not None
        self.scheduler.expect_cameras(self.is_shared)
        self.outcome: Future[list[Result]] | None = None
        self.tried: set[Kernels] = set()  # the kernels that have run with the present models
        self._models: list[object] = []

    @property
    def is_busy(self) -> bool:
        return self.outcome is not None and not self.outcome.done()

    def is_warm(self, kernels: Kernels) -> bool:
        outcome = self.outcome
        return kernels in self.tried and outcome is not None and outcome.done() and not outcome.exception()

    def start(self, task: Task, kernels: Kernels) -> Future[list[Result]]:
        if kernels not in self.tried:
            if (models := [each.search.identity for each in task.passes]) != self._models:
                self._models, self.tried = list(models), set()
            self.tried.add(kernels)
        work = Work.on(task.frame, task.passes, task.keep_seen, is_live=self.is_shared)
        client = self if self.is_shared else None
        request = Request(client, work, [task.frame], [spin_after(task.spun)], task.decode_seconds)
        self.outcome = self.scheduler.submit(request)
        return self.outcome


def _leave(device: _Device, _: object) -> None:
    device.scheduler.leave(device)


class Devices:
    """One thread may `detect`, start `batches` and `collect`. The rest is for any, and does not wait."""

    def __init__(self, warmed_up: Callable[[], None], beside: "Devices | None" = None) -> None:
        """It shares the schedulers, and so the models and batches, of those that it runs `beside`."""
        self.warming: str | None = None  # the wanted device, while it is not ready
        self._warmed_up = warmed_up
        self._devices = {name: _Device(name, beside.scheduler(name) if beside else None) for name in DEVICES}
        self._previous = self._devices["cpu"]
        self._awaited: Future[list[Result]] | None = None
        self._batches: list[Batches] = []  # that may still be at work
        self._collected: Settings | None = None  # of the latest batch
        self._kernels: Kernels = ()  # of the latest task
        self._kernels_for: object = None
        self._chosen_gpu: str | None = None
        self._usable_gpu: str | None = beside._usable_gpu if beside else None  # once the probe has found one
        self._prober = ThreadPoolExecutor(1, "framehawk-probe")
        self._probed = self._prober.submit(self._probe)
        self._probed.add_done_callback(lambda _: warmed_up())
        self._prober.shutdown(wait=False)

    def resolve(self, device: str) -> str:
        """`auto` is the CPU until a GPU has been found."""
        if device != "auto":
            return device
        return "gpu" if self._usable_gpu == "gpu" else "cpu"

    def scheduler(self, device: str) -> Scheduler:
        return self._devices[device].scheduler

    def other(self, device: str) -> str:
        """The CPU for a GPU, and for the CPU the GPU last chosen. Raises if there is none."""
        if self.resolve(device) != "cpu":
            return "cpu"
        if self._probed.done() and not self._usable_gpu:
            raise DeviceError(f"Staying on the CPU: {availability('gpu').detail}.")
        return self._spare_gpu() or "gpu"

    def detect(self, task: Task, patient: bool = False) -> Result | None:
        """None while the device warms up and no other can stand in; if `patient`, wait instead."""
        if self._kernels_for != (key := (task.frame.source, task.passes, bool(task.spun))):
            self._kernels_for, self._kernels = key, _kernels_of(task)
        device = self._devices[self.resolve(task.device)]
        if result := self._from_wanted(device, task, patient):
            self._previous = device
            if device.name != "cpu":
                self._chosen_gpu = device.name
            self._warm_other(device, task)
            return result
        if device.outcome and device.outcome is not self._awaited:
            self._awaited = device.outcome
            device.outcome.add_done_callback(lambda _: self._warmed_up())
        if self._previous is not device and self._previous.is_warm(self._kernels):
            with suppress(DeviceError):
                return self._previous.start(task, self._kernels).result()[0]
        return None

    def batches(self, settings: Settings) -> Batches:
        batches = Batches(self.scheduler(settings.device), settings)
        self._batches = [*(each for each in self._batches if each.unfinished), batches]
        return batches

    def collect(self, promise: Promise) -> Result:
        """It waits. The first batch may have to be compiled for its length."""
        if promise.settings is not self._collected:
            self.warming, self._collected = promise.settings.device, promise.settings
        try:
            return promise.results.result()[promise.place]
        finally:
            self.warming = None

    def leave(self) -> None:
        """Once nothing more is asked: batches wait no longer for its frames."""
        for device in self._devices.values():
            device.scheduler.expect_cameras(-device.is_shared)
            if device.outcome:
                device.outcome.add_done_callback(partial(_leave, device))

    def join(self, deadline: float) -> bool:
        """Once nothing more is asked: whether all work has ended by that `perf_counter` time."""
        work: list[Future[Any]] = [device.outcome for device in self._devices.values() if device.outcome]
        work += (results for batches in self._batches for results in batches.unfinished)
        if wait([*work, self._probed], max(deadline - perf_counter(), 0)).not_done:
            return False
        self._prober.shutdown()
        for device in self._devices.values():
            if not device.is_shared:
                device.scheduler.close()
        return True

    def _from_wanted(self, device: _Device, task: Task, patient: bool) -> Result | None:
        is_busy = device.is_busy
        is_ready = self._kernels in device.tried and not is_busy
        self.warming = None if is_ready else device.name
        if is_busy and not patient:
            return None
        patience = PATIENCE if device.outcome else 0
        outcome = device.start(task, self._kernels)
        if not (is_ready or patient or wait([outcome], patience).done):
            return None
        try:
            return outcome.result()[0]
        except Exception:
            device.tried.clear()
            raise
        finally:
            self.warming = None

    def _warm_other(self, device: _Device, task: Task) -> None:
        if name := self._spare_gpu() if device.name == "cpu" else "cpu":
            other = self._devices[name]
            if self._kernels not in other.tried and not other.is_busy:
                other.start(task, self._kernels)

    def _spare_gpu(self) -> str | None:
        return self._chosen_gpu or self._usable_gpu

    def _probe(self) -> None:
        usable = (device for device in DEVICES if device != "cpu" and availability(device).usable)
        self._usable_gpu = next(usable, None)
