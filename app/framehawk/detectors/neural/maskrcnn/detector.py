"""Chooses the file, the precision and the path that runs it."""

from dataclasses import replace
from pathlib import Path

from framehawk.detectors import Model
from framehawk.detectors.neural.files import locate, read_model
from framehawk.detectors.neural.labels import read_labels
from framehawk.detectors.neural.maskrcnn.description import description_of
from framehawk.detectors.neural.maskrcnn.foreign import adapter_for
from framehawk.detectors.neural.maskrcnn.graphs import is_quantized
from framehawk.detectors.neural.maskrcnn.network import Network
from framehawk.devices.base import Device
from framehawk.errors import DeviceError, UsageError
from framehawk.project.specs import MaskRcnnSpec


def create(spec: MaskRcnnSpec, device: Device) -> Model:
    on_cpu = device.name == "cpu"
    if spec.tensorrt and on_cpu:
        raise DeviceError("--tensorrt needs an NVIDIA GPU, but this run is on the CPU. Leave it out.")
    if spec.precision == "int8" and not (on_cpu or spec.tensorrt):
        raise DeviceError(
            "The CUDA provider has no integer convolution. Use --precision int8 with --device cpu "
            "or --tensorrt."
        )
    path = locate(spec.model, int8=spec.precision == "int8" or (spec.precision == "auto" and on_cpu))
    model = read_model(path)
    description = description_of(model, str(path))
    if description is None:
        return adapter_for(model, str(path), spec, device)
    if spec.labels:
        labels = read_labels(Path(spec.labels), len(description.labels))
        description = replace(description, labels=list(labels))
    precision = _precision(spec, on_cpu, is_quantized(model))
    return Network(model, description, str(path), device, precision, spec.tensorrt)


def _precision(spec: MaskRcnnSpec, on_cpu: bool, quantized: bool) -> str:
    if spec.precision == "int8" and not quantized:
        raise UsageError(f"{spec.model} is not quantized. Make an int8 copy with framehawk-model quantize.")
    if spec.precision != "auto":
        return spec.precision
    if quantized and (on_cpu or spec.tensorrt):
        return "int8"
    return "fp32" if on_cpu else "fp16"
