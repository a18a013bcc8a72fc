"""The buffers and steps for one shape of input: letterbox, network, decoding and NMS."""

from functools import lru_cache, partial
from importlib import import_module

import numpy as np
from numpy.typing import NDArray

from framehawk.detectors.neural.onestage import rules
from framehawk.detectors.neural.onestage.compiler import Compiled
from framehawk.detectors.neural.onestage.contract import PIXELS, Contract
from framehawk.detectors.neural.onestage.letterbox import Letterbox, Size
from framehawk.detectors.neural.replays import Replays
from framehawk.detectors.neural.session import address
from framehawk.devices.base import Array, Device, Step, image_size
from framehawk.preprocess.chain import Chain
from framehawk.preprocess.planar import PlanarImages
from framehawk.preprocess.sampling import linear_positions, to_taps

MOST_KEPT = 1000


class Program:
    """After `run`, the answer is in the `host` of `totals`, `kept`, `prototypes` and `faults`."""

    def __init__(self, compiled: Compiled, contract: Contract, class_count: int, device: Device) -> None:
        self._compiled, self._device, self._pixels = compiled, device, contract.pixels
        self._kernels = import_module(f"{__package__}.{'gpu' if device.name == 'gpu' else 'cpu'}")
        self.batch, self.input_hw = compiled.shape[0], (compiled.shape[2], compiled.shape[3])
        self._canvas = device.empty(compiled.shape, np.uint8)
        self._box: Letterbox | None = None
        self._passes = Replays(device, compiled.replays)

        (rows_name, rows_shape), *others = compiled.outputs.items()
        self._outputs = {rows_name: device.empty(rows_shape, np.float32)}
        self.prototypes = None
        for name, shape in others:
            self.prototypes = device.inbox(shape, np.float32)
            self._outputs[name] = self.prototypes.device
        rows = self._outputs[rows_name]
        self._rows = rows.transpose(0, 2, 1) if contract.rows.is_transposed else rows

        count = self._rows.shape[1]
        slots = count * (contract.rows.classes if contract.rows.has_many_labels else 1)
        self._layout = device.constant(rules.layout_table(contract.rows))
        self._cells = device.constant(rules.cell_table(contract.rows, count, self.input_hw))
        self._rules = device.inbox((rules.RULE_COUNT,), np.float32)
        self._classes = device.inbox((class_count, 3), np.int32)
        self._boxes = device.empty((self.batch, count, 4), np.float32)
        self._candidates = device.empty((self.batch, slots), np.int64)
        self._counts = device.constant(np.zeros(self.batch, np.int32))
        coefficients = self.prototypes.host.shape[1] if self.prototypes else 0
        self.totals = device.outbox((self.batch, 2), np.int32)
        self.kept = device.outbox((self.batch, MOST_KEPT, rules.COEFFICIENTS + coefficients), np.float32)
        self.faults = device.outbox((rules.FAULT_COUNT,), np.int32)
        self.steered_for: object = None

    def steer(self, values: list[float], classes: NDArray[np.int32]) -> None:
        for inbox, content in ((self._rules, values), (self._classes, classes)):
            inbox.host[:] = content
            self._device.upload(inbox)

    def run(self, images: Array, box: Letterbox) -> None:
        """As many images as its batch, or fewer."""
        if box != self._box:
            self._canvas.fill(self._pixels.fill)
            self._box = box
        is_planar = isinstance(images, PlanarImages)
        if is_planar:
            images.resize(*_taps(image_size(images), box), self._inside(len(images) * 3, box))

        def steps() -> list[Step]:
            resizing = [] if is_planar else self._resizing(images.reshape(-1, *images.shape[2:]), box)
            return [*resizing, *self._steps(len(images))]

        self.faults.host[:] = 0
        self._passes.run((is_planar or address(images), images.shape, box), steps)
        self._device.wait()

    def _steps(self, count: int) -> list[Step]:
        device, kernels, session = self._device, self._kernels, self._compiled.session
        if self._compiled.replays and device.name == "gpu":
            session.held = self._canvas, self._outputs
        canvas = self._canvas[:count] if self._compiled.runs_apart else self._canvas
        rows, search = self._rows[:count], (self._rules.device, self._classes.device)
        scratch = self._boxes, self._candidates, self._counts
        steps: list[Step] = [
            partial(session.bind, {PIXELS: canvas}, self._outputs),
            session.run_bound if self._compiled.replays else session.run_and_wait,
            partial(
                kernels.find_candidates,
                rows,
                self._layout,
                *search,
                self._cells,
                *scratch,
                self.faults.device,
            ),
            partial(kernels.keep_strongest, rows, *search, *scratch, self.totals.device, self.kept.device),
        ]
        return [*steps, partial(device.fetch, self.prototypes)] if self.prototypes else steps

    def _inside(self, planes: int, box: Letterbox) -> Array:
        canvas = self._canvas.reshape(-1, *self.input_hw)
        return canvas[:planes, box.top : box.top + box.height, box.left : box.left + box.width]

    def _resizing(self, planes: Array, box: Letterbox) -> list[Step]:
        device, axes = self._device, list(zip(planes.shape[:0:-1], box[3:], strict=True))
        inside = self._inside(len(planes), box)
        if not (self._pixels.antialias and any(source > target for source, target in axes)):
            taps = map(device.constant, _taps(image_size(planes), box))
            return [partial(Chain(device).kernels.resize, planes, *taps, inside)]
        across, down = (map(device.constant, rules.triangle_filter(*axis)) for axis in axes)
        narrow = device.empty((*planes.shape[:2], box.width), np.uint8)
        return [
            partial(self._kernels.filter_lines, planes, *across, narrow),
            partial(self._kernels.filter_lines, narrow.transpose(0, 2, 1), *down, inside.transpose(0, 2, 1)),
        ]


@lru_cache(8)
def _taps(image_wh: Size, box: Letterbox) -> list[NDArray[np.int32]]:
    return [to_taps(linear_positions(*axis)) for axis in zip(image_wh, box[3:], strict=True)]
