"""The fast path: a model written by `export`, as a loaded model."""

import logging
import math
from functools import partial

import numpy as np
import onnx
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.detectors import Found
from framehawk.detectors.neural.keys import index_of, score_of
from framehawk.detectors.neural.labels import wanted_classes
from framehawk.detectors.neural.maskrcnn import graphs, kernels_for, plan
from framehawk.detectors.neural.maskrcnn.description import IMAGE_CHANNELS, STAGES, Description
from framehawk.detectors.neural.maskrcnn.program import Program
from framehawk.detectors.neural.merging import suppressed_across
from framehawk.detectors.neural.passes import pass_length
from framehawk.detectors.neural.replays import Replays
from framehawk.detectors.neural.session import Session, address
from framehawk.devices.base import Array, Device, image_size
from framehawk.errors import ModelError
from framehawk.project.specs import NetworkSpec

FEWEST_PIXELS = 2**17  # that an image counts as, since its proposals take memory however small it is

# Operators that ONNX Runtime only launches. Others may copy from the host, which a graph cannot replay.
REPLAYABLE = {"Conv", "Gemm", "BatchNormalization", "MaxPool", "GlobalAveragePool", "Resize", "Add", "Mul"}
REPLAYABLE |= {"Relu", "Clip", "Sigmoid", "HardSigmoid", "HardSwish", "Flatten", "Reshape", "Transpose"}


class Network:
    defaults = plan.DEFAULTS
    keeps_one_shape = True

    def __init__(
        self,
        model: onnx.ModelProto,
        description: Description,
        name: str,
        device: Device,
        precision: str,
        tensorrt: bool = False,
    ) -> None:
        self.description = description
        self._name = name
        self._device = device
        self._tensorrt = tensorrt
        self._kernels = kernels_for(device)
        self.class_names = tuple(description.labels)
        colours = np.zeros((IMAGE_CHANNELS, 4), np.float32)
        mean, std = ([255 * value for value in values] for values in (description.mean, description.std))
        colours[:3] = plan.colour_table(range(3), mean, std)
        self._colours = device.constant(colours)
        self._load(model, precision)

    def _load(self, model: onnx.ModelProto, precision: str) -> None:
        name, device, tensorrt = self._name, self._device, self._tensorrt
        self.precision = precision
        self.program: Program | None = None
        self._rules_for: object = None
        self._sessions: dict[str, Session] = {}
        self._model = model if precision == "fp16" else None  # kept in case it overflows
        halves = precision == "fp16" and not tensorrt  # TensorRT lowers the precision itself
        self._dtype = np.float16 if halves and device.name == "gpu" else np.float32
        for stage in STAGES:
            try:
                graph = graphs.stage_of(model, self.description.outputs(stage))
            except KeyError as error:
                raise ModelError(
                    f"{name} is damaged: it lacks the output {error}. Export it again."
                ) from None
            if precision != "int8":
                graph = graphs.in_precision(graph, np.float16 if halves else np.float32)
            elif not tensorrt:
                graph = graphs.with_unsigned_activations(graph)
            if precision == "fp16":
                graph = graphs.with_visible_overflow(graph)
            if halves and device.name != "gpu":
                graph = graphs.with_float32_ends(graph)
            self._sessions[stage] = Session(graph, name, device, precision, tensorrt)
        operators = {node.op_type for node in model.graph.node} - {graphs.QUANTIZE, graphs.DEQUANTIZE}
        on_cpu = any(session.nodes_on_cpu for session in self._sessions.values())
        self.replays = operators <= REPLAYABLE and not on_cpu and not tensorrt
        self._passes = Replays(device, self.replays)

    def tile_side(self, spec: NetworkSpec) -> int:
        return plan.square_side(self.description.min_size, self.description.max_size, spec.input_size)

    def detect(self, images: Array, spec: NetworkSpec) -> Found:
        spec = spec.settled(self.defaults)
        found = self._attempt(images, spec)
        if found is None and self._model is not None:
            logging.getLogger("framehawk").warning(
                "Warning: %s overflows fp16, so it runs in fp32 from this frame on.", self._name
            )
            self._load(self._model, "fp32")
            found = self._attempt(images, spec)
        if found is None:
            raise ModelError(
                f"{self._name} gives values that are infinite or not a number in {self.precision}. "
                "Its weights are damaged, or its training diverged."
            )
        return suppressed_across(found, spec, plan.box_overlap(self.description, spec))

    def _attempt(self, images: Array, spec: NetworkSpec) -> Found | None:
        """None if a value overflowed."""
        model = self.description
        image_wh = image_size(images)
        fitted_wh = plan.fitted(image_wh, model.min_size, model.max_size, spec.input_size)
        pixels = max(math.prod(fitted_wh), FEWEST_PIXELS)
        length = 1 if self._device.name == "cpu" else pass_length(len(images), pixels)
        program = self._program_for(plan.shape_of(model, spec, length, fitted_wh))
        if self._rules_for != (spec, image_wh):
            wanted = wanted_classes(self.class_names, spec.wanted_classes)
            program.proposal_rules.host[:] = plan.proposal_rules(model, fitted_wh)
            program.detection_rules.host[:] = plan.detection_rules(model, spec, fitted_wh, image_wh, wanted)
            self._rules_for = spec, image_wh
        zoom = np.divide(image_wh * 2, fitted_wh * 2, dtype=np.float32)
        found = []
        for first in range(0, len(images), program.shape.images):
            part = images[first : first + program.shape.images]
            self._run(program, part, fitted_wh)
            if program.overflowed.host[0]:
                self.program = None  # its buffers hold what overflowed
                return None
            found += [self._detections(program, image, zoom) for image in range(len(part))]
        return Found(found)

    def _program_for(self, shape: plan.Shape) -> Program:
        if self.program:
            ready = self.program.shape
            # A run's last batch is often short, and not worth new plans from cuDNN.
            if shape == ready or (1 < shape.images < ready.images and shape[1:] == ready[1:]):
                return self.program
        self._passes = Replays(self._device, self.replays)
        self.program = self._rules_for = None  # frees the old buffers first
        self.program = Program(self.description, self._sessions, self._device, self._dtype, shape)
        return self.program

    def _run(self, program: Program, images: Array, fitted_wh: plan.Size) -> None:
        place = partial(self._kernels.place, images, self._colours, (0, 0, *fitted_wh), program.image)
        self._passes.run((address(images), images.shape, fitted_wh), lambda: [place, *program.steps])
        self._device.wait()

    def _detections(self, program: Program, image: int, zoom: NDArray[np.float32]) -> Detections:
        keys = program.keys.host[image]
        keys = keys[: np.count_nonzero(keys)]
        return Detections(
            program.xyxy.host[image, : len(keys)] * zoom,
            score_of(keys).astype(np.float32),
            (index_of(keys) // program.shape.proposals % len(self.class_names)).astype(np.int32),
            self.class_names,
            box_masks=program.masks.host[image, : len(keys)].copy(),
        )
