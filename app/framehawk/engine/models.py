"""The models that one engine has loaded."""

from collections.abc import Sequence
from typing import Any, cast

from framehawk.detectors import Model, Network, create_model
from framehawk.devices.base import Device
from framehawk.project.specs import DetectorSpec, NetworkSpec, check_classes

SPARE_MODELS = 3  # stay loaded besides those in use, so that switching back is quick

BufferLayout = tuple[int, int]  # a number for the size of frame, and the length of a batch of lone frames
FIRST_LAYOUT = (0, 1)


class Models:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._loaded: dict[Any, Model] = {}  # the most recently used last
        self._tiled: dict[Any, Model] = {}  # the same networks, for specs with tiles
        self._layouts: set[BufferLayout] = set()

    def for_specs(self, specs: Sequence[DetectorSpec], layout: BufferLayout) -> list[Model]:
        """A network is loaded once. The others are cheap, so each use keeps buffers of its own."""
        self._layouts.add(layout)
        keys = [self._key_of(spec, position, layout) for position, spec in enumerate(specs)]
        for key, spec in zip(keys, specs, strict=True):
            self._loaded[key] = (
                self._loaded.pop(key) if key in self._loaded else create_model(spec, self._device)
            )
            if hasattr(model := self._loaded[key], "shapes_in_use"):
                model.shapes_in_use = len(self._layouts)
        for key in list(self._loaded)[: -len(keys) * (len(self._layouts) + SPARE_MODELS)]:
            del self._loaded[key]
            self._tiled.pop(key, None)
        models = [
            self._with_tiles(key, spec) if isinstance(spec, NetworkSpec) and spec.tiles else self._loaded[key]
            for key, spec in zip(keys, specs, strict=True)
        ]
        check_classes(specs, [model.class_names for model in models])
        return models

    def _key_of(self, spec: DetectorSpec, position: int, layout: BufferLayout) -> Any:
        if not spec.is_network:
            return spec.identity, (position, layout)
        # On a GPU, Mask R-CNN would plan anew at every change of size, which takes longer than many frames.
        is_rigid = getattr(self._loaded.get((spec.identity, 0)), "keeps_one_shape", False)
        return spec.identity, layout[0] if is_rigid and self._device.name != "cpu" else 0

    def _with_tiles(self, key: Any, spec: NetworkSpec) -> Model:
        if key not in self._tiled:
            from framehawk.detectors.neural.tiles import Tiled

            self._tiled[key] = Tiled(cast(Network, self._loaded[key]), spec, self._device)
        return self._tiled[key]
