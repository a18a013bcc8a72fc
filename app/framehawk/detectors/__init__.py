"""What a detector must offer, and the registry of detectors."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple, Protocol

from framehawk.detections import Detections
from framehawk.devices.base import Array, Device
from framehawk.settings import Settings


class Found(NamedTuple):
    per_image: list[Detections]  # in pixels of the images that were passed
    flat_shares: Sequence[float] = ()  # of each image's windows, that were rejected for want of contrast


class Detector(Protocol):
    """One model on one device, for one thread at a time."""

    def detect(self, images: Array, settings: Settings) -> Found:
        """`images` come from `Preprocessor`. Settings that are not `loaded_with` may change freely."""


class Registration(NamedTuple):
    module: str  # has `create(settings, device) -> Detector`
    needs_colour: bool
    loaded_with: tuple[str, ...]  # the settings whose change needs a new detector

    def create(self, settings: Settings, device: Device) -> Detector:
        detector: Detector = import_module(f"{__name__}.{self.module}").create(settings, device)
        return detector


REGISTRY = {
    "cascade": Registration("cascade.detector", needs_colour=False, loaded_with=("cascade",)),
    "hog": Registration("hog.detector", needs_colour=False, loaded_with=("svm", "stride")),
    "maskrcnn": Registration(
        "maskrcnn.detector", needs_colour=True, loaded_with=("model", "labels", "precision", "tensorrt")
    ),
}
