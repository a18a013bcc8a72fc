"""Makes an int8 copy of a network, calibrated on the user's own footage."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from framehawk.claims import check_target, save
from framehawk.detections import Detections
from framehawk.detectors import Model
from framehawk.detectors.neural.detector import create
from framehawk.detectors.neural.files import locate, read_model
from framehawk.detectors.neural.maskrcnn import graphs
from framehawk.detectors.neural.maskrcnn.description import STAGES, Description, description_of, file_content
from framehawk.detectors.neural.maskrcnn.network import Network
from framehawk.detectors.neural.onestage.network import OneStageNetwork
from framehawk.detectors.neural.session import Session
from framehawk.devices.base import Device, image_size
from framehawk.errors import ModelError, SourceError
from framehawk.modeltools import qdq
from framehawk.modeltools.agreement import Agreement, RunLengths, compare, run_lengths
from framehawk.modeltools.int8 import Layout, quantized
from framehawk.modeltools.sampling import sample_images
from framehawk.project.specs import NetworkSpec
from framehawk.sources.names import pictures_of
from framehawk.sources.references import files_behind

FRAMES = 32
CALIBRATION = NetworkSpec(confidence=0.3, max_detections=20)
COVERED = 0.99999  # of a tensor's values; the rest saturate, which buys finer steps for all others
QUANTIZED = re.compile("uantizeLinear|^QLinear|Integer$|NBits$")  # in an operator's name
NOTHING_FOUND = "The model finds nothing in those frames. Calibrate on a video with its objects."

Answer = tuple[Detections, RunLengths]


@dataclass(frozen=True)
class Report:
    """Measured on the CPU, on frames between those that were calibrated on."""

    float_seconds: float  # per frame
    int8_seconds: float
    agreement: Agreement
    float_precision: str  # in which the original runs here

    def __str__(self) -> str:
        return (
            f"Speed on this CPU: {self.float_seconds * 1000:.0f} ms a frame in {self.float_precision}, "
            f"{self.int8_seconds * 1000:.0f} ms in int8 ({self.float_seconds / self.int8_seconds:.1f}x).\n"
            f"Agreement with the original: {self.agreement}."
        )


def quantize(
    model: str, video: Path | str, output: Path, frames: int = FRAMES, force: bool = False, **options: Any
) -> Report:
    """`model` is as for `--model`. It is calibrated on `frames` frames, and compared on as many others.

    `video` may be a folder or pattern of pictures. `options` say where models are found.
    """
    spec = NetworkSpec(model=model, **options)
    source = locate(spec)
    check_target(output, force, source, *files_behind([str(video)]), *pictures_of(str(video)))
    content = read_model(source)
    if any(QUANTIZED.search(node.op_type) for node in content.graph.node):
        raise ModelError(f"{source} is already quantized. Start from the fp32 or fp16 file.")
    if description_of(content, str(source)):
        spec = spec.changed(precision="fp32")
    original = create(spec, Device())
    spec = spec.settled(original.defaults)
    images = list(sample_images(video, 2 * frames))
    calibration, others = images[::2], images[1::2] or images
    with TemporaryDirectory(prefix="framehawk-") as folder:
        draft = Path(folder, "int8.onnx")
        if isinstance(original, OneStageNetwork):
            if not any(original.detect(image, spec).per_image[0] for image in images):
                raise SourceError(NOTHING_FOUND)
            qdq.write_int8(content, source, model, calibration, draft)
        else:
            write_int8(source, calibration, draft)
        float_seconds, expected = _trial(original, spec, others)
        own = spec.changed(model=str(draft), precision="int8")
        with qdq.without_warnings():  # they would repeat the original's
            int8_seconds, found = _trial(create(own, Device()), own, others)
        save(output, draft.read_bytes(), force)
    parts = [
        compare(*before, *after, spec.least_score) for before, after in zip(expected, found, strict=True)
    ]
    precision = original.precision if isinstance(original, OneStageNetwork) else "fp32"
    return Report(float_seconds, int8_seconds, Agreement.total(parts), precision)


def write_int8(source: Path, images: Iterable[NDArray[np.uint8]], output: Path, force: bool = True) -> None:
    """Of a Mask R-CNN. `images` are as `sampling.planar` gives them."""
    model = read_model(source)
    description = description_of(model, str(source))
    if description is None:
        raise ModelError(
            f"{source} was not written by framehawk-model export, as a Mask R-CNN must be for this."
        )
    model = graphs.in_precision(model, np.float32)
    model = quantized(model, _ranges(model, description, str(source), images))
    save(output, file_content(model, description), force)


def _ranges(
    model: onnx.ModelProto, description: Description, name: str, images: Iterable[NDArray[np.uint8]]
) -> dict[str, float]:
    """Run the detector, and each of its graphs again on the same input with every tensor showing."""
    network = Network(model, description, name, Device(), "fp32")
    watchers = {stage: _watcher(model, description.outputs(stage), name) for stage in STAGES}
    peaks = defaultdict(list)
    objects = 0
    for image in images:
        objects += len(network.detect(image, CALIBRATION).per_image[0])
        assert network.program
        for stage, source in network.program.stage_inputs.items():
            session, tensors = watchers[stage]
            if len(source):
                for tensor, values in zip(tensors, session.run({stage: source}, tensors), strict=True):
                    peaks[tensor].append(np.quantile(np.abs(values), COVERED))
    if not objects:
        raise SourceError(NOTHING_FOUND)
    return {tensor: float(np.quantile(values, 0.9)) for tensor, values in peaks.items()}


def _watcher(model: onnx.ModelProto, outputs: list[str], name: str) -> tuple[Session, list[str]]:
    stage = graphs.stage_of(model, outputs)
    present = {tensor for node in stage.graph.node for tensor in (*node.input, *node.output)}
    tensors = sorted(present.intersection(Layout(model).origins.values()))
    shown = [onnx.helper.make_tensor_value_info(tensor, onnx.TensorProto.FLOAT, None) for tensor in tensors]
    graph = graphs.rebuilt(stage, stage.graph.node, graphs.weights_of(stage), shown)
    return Session(graph, name, Device(), "fp32", tensorrt=False), tensors


def _trial(detector: Model, spec: NetworkSpec, images: list[NDArray[np.uint8]]) -> tuple[float, list[Answer]]:
    """The seconds that a frame takes, and what is found in each."""
    detector.detect(images[0], spec)
    times, found = [], []
    for image in images:
        started = perf_counter()
        (detections,) = detector.detect(image, spec).per_image
        times.append(perf_counter() - started)
        found.append((detections, run_lengths(detections, image_size(image))))
    return median(times), found
