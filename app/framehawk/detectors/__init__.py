"""What a loaded model must offer. Each family's options are declared in `framehawk.project.specs`."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from framehawk.detections import Detections
from framehawk.devices.base import Array, Device
from framehawk.project.specs import DetectorSpec


class Found(NamedTuple):
    per_image: list[Detections]  # in pixels of the images that were passed
    flat_shares: Sequence[float] = ()  # of each image's windows, that were rejected for want of contrast


class Model(Protocol):
    """One model on one device, for one thread at a time."""

    class_names: tuple[str, ...]

    def detect(self, images: Array, spec: Any) -> Found:
        """`images` come from `Preprocessor`. Options that are not `loaded_with` may change freely."""


def create_model(spec: DetectorSpec, device: Device) -> Model:
    model: Model = import_module(f"{__name__}.{spec.module}").create(spec, device)
    return model
