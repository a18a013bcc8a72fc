"""The models that one engine has loaded."""

from collections.abc import Sequence
from typing import Any

from framehawk.detectors import Model, create_model
from framehawk.devices.base import Device
from framehawk.project.specs import DetectorSpec, check_classes

SPARE_MODELS = 3  # stay loaded besides those in use, so that switching back is quick


class Models:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._loaded: dict[Any, Model] = {}  # the most recently used last

    def for_specs(self, specs: Sequence[DetectorSpec], layout: int) -> list[Model]:
        """A network is loaded once. The others are cheap, so each use keeps buffers of its own."""
        keys = [
            (spec.identity, None if spec.is_network else (position, layout))
            for position, spec in enumerate(specs)
        ]
        for key, spec in zip(keys, specs, strict=True):
            self._loaded[key] = (
                self._loaded.pop(key) if key in self._loaded else create_model(spec, self._device)
            )
        for key in list(self._loaded)[: -len(keys) * (1 + SPARE_MODELS)]:
            del self._loaded[key]
        models = [self._loaded[key] for key in keys]
        check_classes(specs, [model.class_names for model in models])
        return models
