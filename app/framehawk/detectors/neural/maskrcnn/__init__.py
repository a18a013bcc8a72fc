"""Mask R-CNN: dense layers in ONNX Runtime, and our own kernels between them."""

from importlib import import_module
from typing import Any

from framehawk.devices.base import Device


def kernels_for(device: Device) -> Any:
    """The module `cpu` or `gpu`, which offer the same steps."""
    return import_module(f"{__name__}.{'gpu' if device.name == 'gpu' else 'cpu'}")
