"""Runs another project's export, which holds the whole detector in one graph."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from framehawk.detections import Detections
from framehawk.detectors import Found
from framehawk.detectors.neural.graph.graph import Tensor
from framehawk.detectors.neural.labels import default_labels, read_labels, wanted_classes
from framehawk.detectors.neural.maskrcnn import kernels_for, plan
from framehawk.detectors.neural.maskrcnn.plan import Size
from framehawk.detectors.neural.merging import suppressed_across
from framehawk.detectors.neural.session import Session
from framehawk.devices.base import Array, Device, image_size
from framehawk.errors import ModelError, UsageError
from framehawk.project.coco import COCO_BY_ID
from framehawk.project.specs import NetworkSpec

MASK_SIDE = 28
USUAL_OVERLAP = 0.5  # of NMS
# How ONNX Runtime words the failure of an operator that was given no detections.
NOTHING_FOUND = re.compile(
    r"[Ss]hape: ?\{0[,}]|dim value of 0|Reshape.*\{0[,}]"
    r"|ScatterElements.*position=0 0 vs 1"  # tf2onnx's intersection of sets, in matterport's model
)


class Port(NamedTuple):
    name: str
    dtype: Any
    shape: tuple[int | None, ...]  # None where the size is free

    @classmethod
    def of(cls, value: onnx.ValueInfoProto) -> "Port":
        tensor = Tensor.of(value.type)
        return cls(value.name, tensor.dtype, tensor.shape or ())


class Raw(NamedTuple):
    """A graph's answer, in the pixels of its input."""

    xyxy: NDArray[Any]
    labels: NDArray[Any]  # from 1
    scores: NDArray[Any]
    masks: NDArray[Any]


class Adapter(ABC):
    colours: NDArray[np.float32]
    mask_side = MASK_SIDE
    usual_labels = COCO_BY_ID  # for a file that does not show how many classes it has

    defaults = plan.DEFAULTS
    keeps_one_shape = True

    def __init__(
        self,
        model: onnx.ModelProto,
        name: str,
        inputs: list[Port],
        outputs: list[Port],
        spec: NetworkSpec,
        device: Device,
    ) -> None:
        self._name, self._inputs, self._outputs, self._device = name, inputs, outputs, device
        if spec.precision not in ("auto", "fp32") and not spec.tensorrt:
            raise self._fixed("--precision")
        count = self.class_count(model)
        if spec.labels:
            self.class_names = read_labels(Path(spec.labels), count)
        else:
            self.class_names = default_labels(count) if count else self.usual_labels
        self._wanted(spec)
        # Never fp16 unasked: inside one whole graph, an overflow cannot be seen.
        precision = "tf32" if spec.precision == "auto" else spec.precision
        self._session = Session(model, name, device, precision, spec.tensorrt)
        self._colours = device.constant(self.colours)

    @staticmethod
    @abstractmethod
    def matches(inputs: list[Port], outputs: list[Port]) -> bool: ...

    @abstractmethod
    def class_count(self, model: onnx.ModelProto) -> int | None:
        """Without the background; None if the file does not show it."""

    @abstractmethod
    def layout(self, image_wh: Size, input_size: int | None) -> tuple[tuple[int, int, int, int], Size]:
        """Where the resized image lies in the graph's input, as xywh, and the size of that input."""

    @abstractmethod
    def tile_side(self, spec: NetworkSpec) -> int: ...

    @abstractmethod
    def run(self, image: Array, xywh: tuple[int, int, int, int], input_wh: Size) -> Raw: ...

    def box_mask(self, mask: NDArray[Any], xyxy: NDArray[Any]) -> NDArray[Any]:
        return mask

    def detect(self, images: Array, spec: NetworkSpec) -> Found:
        spec = spec.settled(self.defaults)
        wanted = self._wanted(spec)
        xywh, input_wh = self.layout(image_size(images), spec.input_size)
        found = []
        for index in range(len(images)):
            try:
                raw = self.run(images[index : index + 1], xywh, input_wh)
            except ModelError as error:
                if not NOTHING_FOUND.search(str(error.__cause__)):
                    raise
                raw = Raw(np.empty((0, 4)), np.empty(0, int), np.empty(0), np.empty(0))
            found.append(self._detections(raw, xywh, image_size(images), wanted, spec))
        return suppressed_across(Found(found), spec, USUAL_OVERLAP)

    def _detections(
        self, raw: Raw, xywh: Sequence[int], image_wh: Size, wanted: NDArray[np.bool_], spec: NetworkSpec
    ) -> Detections:
        class_id = raw.labels.astype(np.int32) - 1
        if class_id.max(initial=0) >= len(self.class_names):
            raise ModelError(
                f"{self._name} reports class {class_id.max() + 1}, but only {len(self.class_names)} "
                "have names. Give all of them with --labels."
            )
        corner, zoom = np.tile(xywh[:2], 2), np.tile(np.divide(image_wh, xywh[2:]), 2)
        xyxy = ((raw.xyxy - corner) * zoom).clip(0, image_wh * 2).astype(np.float32)
        sizes, limits = xyxy[:, 2:] - xyxy[:, :2], plan.size_limits(spec, (1, 1))
        fits = ((sizes > 0) & (sizes >= limits[:2]) & (sizes <= limits[2:])).all(axis=1)
        keep = np.flatnonzero(fits & (class_id >= 0) & wanted[class_id] & (raw.scores >= spec.least_score))
        keep = keep[np.argsort(-raw.scores[keep], kind="stable")][: spec.max_detections]
        box_masks = [self.box_mask(raw.masks[index], raw.xyxy[index]) for index in keep]
        return Detections(
            xyxy[keep],
            raw.scores[keep].astype(np.float32),
            class_id[keep],
            self.class_names,
            box_masks=np.array(box_masks or np.empty((0, self.mask_side, self.mask_side)), np.float32),
        )

    def _wanted(self, spec: NetworkSpec) -> NDArray[np.bool_]:
        if spec.proposals is not None:
            raise self._fixed("--proposals")
        if spec.nms_threshold is not None:
            raise self._fixed("--nms-threshold")
        return wanted_classes(self.class_names, spec.wanted_classes)

    def _fixed(self, flag: str) -> UsageError:
        return UsageError(
            f"{flag} is fixed inside {self._name}. Leave it out, or use a file from framehawk-model export."
        )

    def _place(self, image: Array, xywh: tuple[int, int, int, int], pixels: Array) -> None:
        kernels_for(self._device).place(image, self._colours, xywh, pixels)
        self._device.wait()
