"""Reads a network's file, and hands it to the family that recognises it."""

from framehawk.detectors import Model
from framehawk.detectors.neural.files import locate, read_model
from framehawk.detectors.neural.maskrcnn import detector as maskrcnn
from framehawk.devices.base import Device
from framehawk.errors import DeviceError
from framehawk.project.specs import NetworkSpec


def create(spec: NetworkSpec, device: Device) -> Model:
    on_cpu = device.name == "cpu"
    if spec.tensorrt and on_cpu:
        raise DeviceError("--tensorrt needs an NVIDIA GPU, but this run is on the CPU. Leave it out.")
    if spec.precision == "int8" and not (on_cpu or spec.tensorrt):
        raise DeviceError(
            "The CUDA provider has no integer convolution. Use --precision int8 with --device cpu "
            "or --tensorrt."
        )
    path = locate(spec, int8=spec.precision == "int8" or (spec.precision == "auto" and on_cpu))
    model = read_model(path)
    if found := maskrcnn.create(model, path, spec, device):
        return found
    from framehawk.detectors.neural.onestage.network import OneStageNetwork

    return OneStageNetwork(model, path, spec, device)
