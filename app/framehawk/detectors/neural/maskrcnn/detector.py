"""Chooses the precision and the path that runs a Mask R-CNN."""

from dataclasses import replace
from pathlib import Path

import onnx

from framehawk.detectors import Model
from framehawk.detectors.neural.labels import read_labels
from framehawk.detectors.neural.maskrcnn.description import description_of
from framehawk.detectors.neural.maskrcnn.foreign import adapter_for
from framehawk.detectors.neural.maskrcnn.graphs import is_quantized
from framehawk.detectors.neural.maskrcnn.network import Network
from framehawk.devices.base import Device
from framehawk.errors import UsageError
from framehawk.project.specs import NetworkSpec


def create(model: onnx.ModelProto, path: Path, spec: NetworkSpec, device: Device) -> Model | None:
    """None if it is no Mask R-CNN."""
    description = description_of(model, str(path))
    if description is None:
        return adapter_for(model, str(path), spec, device)
    if spec.labels:
        labels = read_labels(Path(spec.labels), len(description.labels))
        description = replace(description, labels=list(labels))
    precision = _precision(spec, device.name == "cpu", is_quantized(model))
    return Network(model, description, str(path), device, precision, spec.tensorrt)


def _precision(spec: NetworkSpec, on_cpu: bool, quantized: bool) -> str:
    if spec.precision == "int8" and not quantized:
        raise UsageError(f"{spec.model} is not quantized. Make an int8 copy with framehawk-model quantize.")
    if spec.precision == "bf16":
        raise UsageError("Mask R-CNN does not run in bf16. Leave out --precision.")
    if spec.precision != "auto":
        return spec.precision
    if quantized and (on_cpu or spec.tensorrt):
        return "int8"
    return "fp32" if on_cpu else "fp16"
