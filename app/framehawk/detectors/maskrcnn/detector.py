"""Chooses the file, the precision and the path that runs it."""

from dataclasses import replace
from pathlib import Path

from framehawk.detectors import Detector
from framehawk.detectors.maskrcnn.description import description_of
from framehawk.detectors.maskrcnn.files import locate, read_model
from framehawk.detectors.maskrcnn.foreign import adapter_for
from framehawk.detectors.maskrcnn.graphs import is_quantized
from framehawk.detectors.maskrcnn.labels import read_labels, wanted_classes
from framehawk.detectors.maskrcnn.network import Network
from framehawk.devices.base import Device
from framehawk.errors import DeviceError, UsageError
from framehawk.settings import Settings


def create(settings: Settings, device: Device) -> Detector:
    on_cpu = device.name == "cpu"
    if settings.tensorrt and on_cpu:
        raise DeviceError("--tensorrt needs an NVIDIA GPU, but this run is on the CPU. Leave it out.")
    if settings.precision == "int8" and not (on_cpu or settings.tensorrt):
        raise DeviceError(
            "The CUDA provider has no integer convolution. Use --precision int8 with --device cpu "
            "or --tensorrt."
        )
    path = locate(
        settings.model, int8=settings.precision == "int8" or (settings.precision == "auto" and on_cpu)
    )
    model = read_model(path)
    description = description_of(model, str(path))
    if description is None:
        return adapter_for(model, str(path), settings, device)
    if settings.labels:
        labels = read_labels(Path(settings.labels), len(description.labels))
        description = replace(description, labels=list(labels))
    wanted_classes(description.labels, settings.classes)  # a wrong name is reported before any frame
    precision = _precision(settings, on_cpu, is_quantized(model))
    return Network(model, description, str(path), device, precision, settings.tensorrt)


def _precision(settings: Settings, on_cpu: bool, quantized: bool) -> str:
    if settings.precision == "int8" and not quantized:
        raise UsageError(
            f"{settings.model} is not quantized. Make an int8 copy with framehawk-model quantize."
        )
    if settings.precision != "auto":
        return settings.precision
    if quantized and (on_cpu or settings.tensorrt):
        return "int8"
    return "fp32" if on_cpu else "fp16"
