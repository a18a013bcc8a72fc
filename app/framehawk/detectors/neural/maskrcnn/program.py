"""Lines up one pass of Mask R-CNN and its buffers, the same way for every device."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from framehawk.detectors.neural.maskrcnn import kernels_for, plan
from framehawk.detectors.neural.maskrcnn.description import (
    BOX_CROPS,
    IMAGE,
    IMAGE_CHANNELS,
    MASK_CROPS,
    Description,
    Pooling,
    padded,
)
from framehawk.detectors.neural.maskrcnn.plan import HEIGHT, LEAST_SCORES, START, WIDTH, Shape
from framehawk.detectors.neural.session import Session
from framehawk.devices.base import Array, Device, Step


class Program:
    """Fill `image` and the two `rules`, run `steps`, and read `overflowed`, `keys`, `xyxy` and `masks`."""

    def __init__(
        self, model: Description, sessions: dict[str, Session], device: Device, dtype: DTypeLike, shape: Shape
    ) -> None:
        self.shape = shape
        self.steps: list[Step] = []
        self.stage_inputs: dict[str, Array] = {}  # what each graph was last given
        self._model = model
        self._sessions = sessions
        self._device = device
        self._dtype = dtype
        self._kernels = kernels_for(device)
        self._levels = plan.level_table(model.strides, shape)
        self._device_levels = device.constant(self._levels)

        self.proposal_rules = device.inbox((LEAST_SCORES + 1,), np.float32)
        self.detection_rules = device.inbox((LEAST_SCORES + len(model.labels),), np.float32)
        self._add(device.upload, self.proposal_rules)
        self._add(device.upload, self.detection_rules)
        self.image = self._zeros((shape.images, *shape.input_wh[::-1], IMAGE_CHANNELS), dtype)
        self._features, anchor_outputs = self._pyramid()
        box_outputs, detections, boxes = self._classify(*self._propose(anchor_outputs))

        side = model.mask_pooling.side
        logits = self._head(
            MASK_CROPS, model.mask_pooling, detections, boxes, (side, 4 * side, padded(len(model.labels)))
        )
        self.keys = device.outbox(detections.shape, np.int64)
        self.xyxy = device.outbox((*detections.shape, 4), np.float32)
        self.masks = device.outbox((*detections.shape, 2 * side, 2 * side), np.float32)
        results = (box.device for box in (self.keys, self.xyxy, self.masks))
        self._add(self._kernels.collect, detections, boxes, logits, *results)

        # The features feed the anchors, and an overflow inside the mask head spoils all of its classes.
        watched = anchor_outputs.reshape(-1), box_outputs.reshape(-1), logits.reshape(-1)[:: logits.shape[-1]]
        self.overflowed = device.outbox((1,), np.int32)
        self.overflowed.host[0] = 0
        self._add(self._kernels.find_overflow, *watched, self.overflowed.device)

    def _add(self, step: Callable[..., None], *arguments: Any) -> None:
        self.steps.append(partial(step, *arguments))

    def _zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        array = self._device.empty(shape, dtype)
        array.fill(0)
        return array

    def _pyramid(self) -> tuple[Array, Array]:
        """The features and the anchors' outputs, each with a row for every cell of every level."""
        model, levels = self._model, self._levels.tolist()
        cells = levels[-1][START]
        features = self._device.empty((cells, model.channels), self._dtype)
        anchor_outputs = self._device.empty((cells, padded(5 * len(model.anchors[0]))), self._dtype)

        def part(buffer: Array, level: int) -> Array:
            rows = buffer[levels[level][START] : levels[level + 1][START]]
            return rows.reshape(self.shape.images, levels[level][HEIGHT], levels[level][WIDTH], -1)

        parts = [part(features, level) for level in model.feature_levels]
        parts += [part(anchor_outputs, level) for level in range(len(model.strides))]
        self._add_graph(IMAGE, self.image, parts)
        return features, anchor_outputs

    def _propose(self, outputs: Array) -> tuple[Array, Array]:
        anchors = np.array(self._model.anchors, np.float32)
        shapes = anchors.shape[1]
        rules = self.proposal_rules.device
        keys = self._device.empty((len(outputs), shapes), np.int64)
        self._add(self._kernels.rank_anchors, outputs, rules, keys)
        spans = []
        for image in range(self.shape.images):
            for width, height, start in self._levels[:-1, [WIDTH, HEIGHT, START]].tolist():
                first = start + image * width * height
                spans.append((first * shapes, (first + width * height) * shapes))
        tables = self._device_levels, self._device.constant(anchors)
        decode = partial(self._kernels.decode_anchors, outputs, *tables)
        return self._select(keys, spans, self.shape.candidates, decode, rules, self.shape.proposals)

    def _classify(self, proposals: Array, regions: Array) -> tuple[Array, Array, Array]:
        """The box head's outputs, and what `_select` makes of them."""
        images, slots = proposals.shape
        classes = len(self._model.labels)
        rules = self.detection_rules.device
        outputs = self._head(
            BOX_CROPS, self._model.box_pooling, proposals, regions, (padded(5 * (classes + 1)),)
        )
        keys = self._device.empty((images, classes, slots), np.int64)
        self._add(self._kernels.rank_classes, outputs, proposals, rules, keys)
        decode = partial(self._kernels.decode_proposals, outputs, proposals, regions.reshape(-1, 4))
        spans = _rows(images * classes, slots)
        return outputs, *self._select(keys, spans, slots, decode, rules, self.shape.detections)

    def _select(
        self, keys: Array, spans: list[tuple[int, int]], slots: int, decode: Any, rules: Array, count: int
    ) -> tuple[Array, Array]:
        """Decode the best of each span, suppress overlaps there, and choose `count` for each image.

        Returns the chosen keys, and the boxes that they index: [image, group, slot, 4].
        """
        device, kernels, images = self._device, self._kernels, self.shape.images
        best = device.empty((len(spans), slots), np.int64)
        boxes = self._zeros((images, len(spans) // images, slots, 4), np.float32)
        chosen = device.empty((images, count), np.int64)
        self.steps += kernels.keep_best(device, keys.reshape(-1), spans, best)
        self._add(decode, rules, best.reshape(boxes.shape[:3]), boxes)
        self.steps += kernels.suppress(device, best, boxes.reshape(-1, slots, 4), rules)
        self.steps += kernels.keep_best(device, best.reshape(-1), _rows(images, best.size // images), chosen)
        return chosen, boxes

    def _head(self, stage: str, pooling: Pooling, chosen: Array, boxes: Array, row: tuple[int, ...]) -> Array:
        """Run a head on the crops of the chosen boxes. It gives one `row` for each."""
        crops = self._zeros((chosen.size, pooling.side, pooling.side, self._model.channels), self._dtype)
        outputs = self._zeros((chosen.size, *row), self._dtype)
        table = self._device.constant(plan.pooling_table(pooling, self._model.strides))
        sources = self._features, self._device_levels, table
        self._add(self._kernels.pool, *sources, chosen, boxes.reshape(-1, 4), crops)
        if self._device.name == "cpu":
            graph = self._sessions[stage], stage, *self._model.outputs(stage)
            self._add(_run_filled, *graph, self.stage_inputs, chosen, crops, outputs)
        else:  # cuDNN would plan anew for every count
            self._add_graph(stage, crops, [outputs])
        return outputs

    def _add_graph(self, stage: str, source: Array, outputs: list[Array]) -> None:
        self.stage_inputs[stage] = source
        session = self._sessions[stage]
        named = dict(zip(self._model.outputs(stage), outputs, strict=True))
        if self._device.name == "opencv-cuda":  # binding copies host inputs to the card, there and then
            self._add(session.bind, {stage: source}, named)
        else:
            session.bind({stage: source}, named)
        self._add(session.run_bound)


def _run_filled(
    session: Session,
    stage: str,
    output: str,
    inputs: dict[str, Array],
    chosen: Array,
    crops: Array,
    out: Array,
) -> None:
    """The CPU takes one image at a time, so the slots that are filled come first.

    As a method it would tie the program and its steps into a cycle, and keep their buffers alive.
    """
    count = np.count_nonzero(chosen)
    inputs[stage] = crops[:count]
    if count:
        session.bind({stage: crops[:count]}, {output: out[:count]})
        session.run_bound()


def _rows(count: int, length: int) -> list[tuple[int, int]]:
    return [(row * length, (row + 1) * length) for row in range(count)]
