"""The models that one engine has loaded."""

from collections.abc import Sequence
from typing import Any, cast

from framehawk.detectors import Model, Network, create_model
from framehawk.devices.base import Device
from framehawk.project.specs import DetectorSpec, NetworkSpec, check_classes

SPARE_MODELS = 3  # stay loaded besides those in use, so that switching back is quick


class Models:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._loaded: dict[Any, Model] = {}  # the most recently used last
        self._tiled: dict[Any, Model] = {}  # the same networks, for specs with tiles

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
            self._tiled.pop(key, None)
        models = [
            self._with_tiles(key, spec) if isinstance(spec, NetworkSpec) and spec.tiles else self._loaded[key]
            for key, spec in zip(keys, specs, strict=True)
        ]
        check_classes(specs, [model.class_names for model in models])
        return models

    def _with_tiles(self, key: Any, spec: NetworkSpec) -> Model:
        if key not in self._tiled:
            from framehawk.detectors.neural.tiles import Tiled

            self._tiled[key] = Tiled(cast(Network, self._loaded[key]), spec, self._device)
        return self._tiled[key]
