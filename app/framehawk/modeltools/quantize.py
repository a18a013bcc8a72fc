"""Makes an int8 copy of an exported model, calibrated on the user's own video."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import onnx
from numpy.typing import NDArray

from framehawk.claims import check_target, save
from framehawk.detectors.neural.detector import create
from framehawk.detectors.neural.files import locate, read_model
from framehawk.detectors.neural.maskrcnn import graphs
from framehawk.detectors.neural.maskrcnn.description import STAGES, Description, description_of, file_content
from framehawk.detectors.neural.maskrcnn.network import Network
from framehawk.detectors.neural.session import Session
from framehawk.devices.base import Device, image_size
from framehawk.errors import ModelError, SourceError
from framehawk.modeltools.agreement import Agreement, compare, run_lengths
from framehawk.modeltools.int8 import Layout, quantized
from framehawk.modeltools.sampling import sample_images
from framehawk.project.specs import NetworkSpec
from framehawk.sources.references import files_behind

FRAMES = 32
CALIBRATION = NetworkSpec(confidence=0.3, max_detections=20)
COVERED = 0.99999  # of a tensor's values; the rest saturate, which buys finer steps for all others


@dataclass(frozen=True)
class Report:
    """Measured on the CPU, on frames between those that were calibrated on."""

    float_seconds: float  # per frame
    int8_seconds: float
    agreement: Agreement

    def __str__(self) -> str:
        return (
            f"Speed on this CPU: {self.float_seconds * 1000:.0f} ms a frame in fp32, "
            f"{self.int8_seconds * 1000:.0f} ms in int8 ({self.float_seconds / self.int8_seconds:.1f}x).\n"
            f"Agreement with the original: {self.agreement}."
        )


def quantize(
    model: str, video: Path | str, output: Path, frames: int = FRAMES, force: bool = False
) -> Report:
    """`model` is as for `--model`. It is calibrated on `frames` frames, and compared on as many others."""
    source = locate(NetworkSpec(model=model))
    check_target(output, force, source, *files_behind([str(video)]))
    images = list(sample_images(video, 2 * frames))
    write_int8(source, images[::2], output, force)
    return _report(model, output, images[1::2] or images)


def write_int8(source: Path, images: Iterable[NDArray[np.uint8]], output: Path, force: bool = True) -> None:
    """`images` are as `sampling.planar` gives them."""
    model = read_model(source)
    description = description_of(model, str(source))
    if description is None:
        raise ModelError(f"{source} was not written by framehawk-model export, so it cannot be quantized.")
    if graphs.is_quantized(model):
        raise ModelError(f"{source} is already quantized. Start from the fp32 or fp16 file.")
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
        raise SourceError("The model finds nothing in those frames. Calibrate on a video with its objects.")
    return {tensor: float(np.quantile(values, 0.9)) for tensor, values in peaks.items()}


def _watcher(model: onnx.ModelProto, outputs: list[str], name: str) -> tuple[Session, list[str]]:
    stage = graphs.stage_of(model, outputs)
    present = {tensor for node in stage.graph.node for tensor in (*node.input, *node.output)}
    tensors = sorted(present.intersection(Layout(model).origins.values()))
    shown = [onnx.helper.make_tensor_value_info(tensor, onnx.TensorProto.FLOAT, None) for tensor in tensors]
    graph = graphs.rebuilt(stage, stage.graph.node, graphs.weights_of(stage), shown)
    return Session(graph, name, Device(), "fp32", tensorrt=False), tensors


def _report(model: str, output: Path, images: list[NDArray[np.uint8]]) -> Report:
    original = NetworkSpec(model=model, precision="fp32")
    seconds, answers = [], []
    for spec in (original, original.changed(model=str(output.absolute()), precision="int8")):
        detector = create(spec, Device())
        detector.detect(images[0], spec)
        times, found = [], []
        for image in images:
            started = perf_counter()
            (detections,) = detector.detect(image, spec).per_image
            times.append(perf_counter() - started)
            found.append((detections, run_lengths(detections, image_size(image))))
        seconds.append(median(times))
        answers.append(found)
    pairs = zip(answers[0], answers[1], strict=True)
    parts = [compare(*before, *after, original.least_score) for before, after in pairs]
    return Report(seconds[0], seconds[1], Agreement.total(parts))
