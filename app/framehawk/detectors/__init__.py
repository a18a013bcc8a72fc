"""What a loaded model must offer. Each family's options are declared in `framehawk.project.specs`."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from framehawk.detections import Detections
from framehawk.devices.base import Array, Device
from framehawk.project.specs import DetectorSpec


class Found(NamedTuple):
    per_image: list[Detections]  # in pixels of the images that were passed
    flat_shares: Sequence[float] = ()  # of each image's windows, that were rejected for want of contrast
    capped: Sequence[bool] = ()  # for each image, where the number found does not tell
    by_opencv: bool = False  # it stood in on the CPU, while the kernels compile

    def are_capped(self, most: int | None) -> Sequence[bool]:
        """For each image, whether objects may have been left out."""
        return self.capped or [most is not None and len(each) >= most for each in self.per_image]


class Model(Protocol):
    """One model on one device, for one thread at a time."""

    class_names: tuple[str, ...]
    defaults: Mapping[str, Any] = {}  # its own values for options that were not given

    def detect(self, images: Array, spec: Any) -> Found:
        """`images` come from `Preprocessor`, and `spec` is `settled`. Only its `loaded_with` must stay."""


class Network(Model, Protocol):
    def tile_side(self, spec: Any) -> int:
        """Of the largest square image that it searches without shrinking it."""


def create_model(spec: DetectorSpec, device: Device) -> Model:
    model: Model = import_module(f"{__name__}.{spec.module}").create(spec, device)
    return model
