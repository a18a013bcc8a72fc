"""A recognised file, as a loaded model."""

import logging
import math
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from framehawk.detections import Detections
from framehawk.detectors import Found
from framehawk.detectors.neural.graph.graph import Graph
from framehawk.detectors.neural.graph.quantized import dequantized, is_quantized
from framehawk.detectors.neural.labels import labels_for
from framehawk.detectors.neural.maskrcnn.plan import size_limits
from framehawk.detectors.neural.onestage import rules
from framehawk.detectors.neural.onestage.compiler import Compiled, Compiler
from framehawk.detectors.neural.onestage.contract import Contract, Export
from framehawk.detectors.neural.onestage.families import recognised
from framehawk.detectors.neural.onestage.letterbox import Letterbox, Size, letterbox
from framehawk.detectors.neural.onestage.masks import box_masks
from framehawk.detectors.neural.onestage.program import MOST_KEPT, Program
from framehawk.detectors.neural.passes import pass_length
from framehawk.devices.base import Array, Device, image_size, recording_lock
from framehawk.errors import FramehawkError, ModelError, UsageError
from framehawk.project.catalogue import CATALOGUE
from framehawk.project.specs import NetworkSpec
from framehawk.scores import PROBABILITY

CATALOGUE_KEY = "framehawk_catalogue"  # in a copy's metadata, the model whose defaults it keeps
MOST_PROGRAMS = 6


def examined(model: onnx.ModelProto, path: Path) -> tuple[Graph, Export, Contract]:
    """The file's graph as it is, and what its family makes of it."""
    try:
        original = Graph.of(model)
        if missing := {name for node in original.nodes for name in node.input} - {"", *original.tensors}:
            raise ValueError(f"nothing gives {min(missing)}")
        return original, *recognised(
            model, dequantized(original) if is_quantized(original) else original, path
        )
    except (FramehawkError, MemoryError):
        raise
    except Exception as error:  # a damaged graph can trip any step
        raise ModelError(f"{path} is damaged, or is not a known detector ({error!r:.200}).") from error


def _most_kept(spec: NetworkSpec) -> int:
    """Size limits apply after NMS, and boxes that they drop must not use up `max_detections`."""
    return MOST_KEPT if spec.min_size or spec.max_size else spec.most_detections


class OneStageNetwork:
    shapes_in_use = 1  # at most; an engine that serves several sources tells it

    def __init__(self, model: onnx.ModelProto, path: Path, spec: NetworkSpec, device: Device) -> None:
        original, export, contract = examined(model, path)
        if entry := CATALOGUE.get(export.metadata.get(CATALOGUE_KEY, spec.model)):
            pixels = contract.pixels._replace(largest_side=entry.largest_side)
            labels = contract.labels or entry.classes
            contract = replace(contract, confidence=entry.confidence, pixels=pixels, labels=labels)
        if spec.multi_label and contract.overlap is not None:
            contract = replace(contract, rows=contract.rows._replace(has_many_labels=True))
        self.contract, self._name, self._device = contract, str(path), device
        self.class_names = labels_for(spec.labels, contract.labels, contract.class_count, self._name)
        self.defaults: Mapping[str, Any] = {
            "confidence": contract.confidence,
            "max_detections": contract.max_detections,
        }
        self._score_kinds = (PROBABILITY._replace(strong=contract.confidence, usual=contract.confidence),)
        self._compiler = Compiler(original, export, contract, spec, device)
        self._padding = "trimmed"
        if spec.precision == "fp32":  # as the model's own tools pad
            self._padding = "least" if self._compiler.takes_any_size or contract.pixels.fill == 0 else "full"
        self._programs: dict[tuple[int, Size], Program] = {}  # the most recently used last
        self._prepared: dict[tuple[int, Size], Compiled] = {}
        self._compiling = threading.Lock()
        self._last_count = 0
        self._check(spec)

    @property
    def precision(self) -> str:
        return self._compiler.precision

    @property
    def takes_planar(self) -> bool:
        """Whether `detect` may be given `PlanarImages`."""
        return not self.contract.pixels.antialias

    def tile_side(self, spec: NetworkSpec) -> int:
        pixels = self.contract.pixels
        return spec.input_size or pixels.largest_side or pixels.shortest_side or min(self.contract.size_hw)

    def prepare(self, count: int, image_wh: Size, spec: NetworkSpec) -> None:
        """From any thread: compile for such images, so that `detect` need not."""
        key = self._key_for(count, letterbox(self.contract, image_wh, spec.input_size, self._padding))
        with self._compiling:
            known = [batch for batch, size in [*self._programs, *self._prepared] if size == key[1]]
            if key[0] not in known and not 1 < key[0] < max(known, default=0):  # a longer one would serve
                with recording_lock(), self._device.active():
                    self._prepared[key] = self._compiler.compile((key[0], 3, *key[1]))

    def detect(self, images: Array, spec: NetworkSpec) -> Found:
        spec = spec.settled(self.defaults)
        image_wh = image_size(images)
        program, box = self._program_for(len(images), image_wh, spec)
        if program.steered_for != (spec, image_wh, box):
            self._steer(program, spec, image_wh, box)
        found: list[Detections] = []
        capped: list[bool] = []
        most = spec.most_detections
        for first in range(0, len(images), program.batch):
            part = images[first : first + program.batch]
            program.run(part, box)
            if program.faults.host.any():
                self._recover(program)
                return self.detect(images, spec)
            for image, (length, is_capped) in enumerate(program.totals.host[: len(part)].tolist()):
                found.append(self._detections(program, image, min(length, most), image_wh, box))
                capped.append(bool(is_capped) or length >= most)
        return Found(found, capped=capped)

    def _check(self, spec: NetworkSpec) -> None:
        if spec.proposals is not None:
            raise UsageError(f"--proposals is for Mask R-CNN, and {self._name} is a {self.contract.family}.")

    def _key_for(self, count: int, box: Letterbox) -> tuple[int, Size]:
        return pass_length(count, math.prod(box.input_hw)), box.input_hw

    def _program_for(self, count: int, image_wh: Size, spec: NetworkSpec) -> tuple[Program, Letterbox]:
        box = letterbox(self.contract, image_wh, spec.input_size, self._padding)
        batch, _ = key = self._key_for(count, box)
        # A run's last batch is often short, and not worth a session of its own.
        if count > 1 or self._last_count > 1:
            key = min(
                (each for each in self._programs if each[1] == key[1] and each[0] >= batch), default=key
            )
        self._last_count = count
        if key not in self._programs:
            for oldest in list(self._programs)[: 1 - max(MOST_PROGRAMS, self.shapes_in_use)]:
                del self._programs[oldest]
            with self._compiling:
                compiled = self._prepared.pop(key, None) or self._compiler.compile((batch, 3, *box.input_hw))
            self._programs[key] = Program(compiled, self.contract, len(self.class_names), self._device)
        program = self._programs[key] = self._programs.pop(key)
        if program.input_hw != box.input_hw:
            if spec.input_size not in (None, max(program.input_hw)):
                height, width = program.input_hw
                raise UsageError(
                    f"{self._name} takes only {width}x{height}. Leave out --input-size, or export it again."
                )
            box = letterbox(self.contract, image_wh, max(program.input_hw), "full")
        return program, box

    def _steer(self, program: Program, spec: NetworkSpec, image_wh: Size, box: Letterbox) -> None:
        self._check(spec)
        contract = self.contract
        overlap = contract.overlap if spec.nms_threshold is None else spec.nms_threshold
        overlaps = (rules.NEVER, rules.CROSS_OVERLAP_WITHOUT_NMS) if overlap is None else (overlap, overlap)
        scale = program.input_hw[::-1] if contract.rows.is_relative else (1, 1)
        to_image = box.left, box.top, image_wh[0] / box.width, image_wh[1] / box.height, *image_wh
        program.steer(
            [spec.least_score, *overlaps, _most_kept(spec), *scale, *to_image, *size_limits(spec, (1, 1))],
            rules.class_table(
                self.class_names, spec.wanted_classes, None if contract.suppresses_across else spec.rivals
            ),
        )
        program.steered_for = spec, image_wh, box

    def _recover(self, program: Program) -> None:
        faults = program.faults.host
        if faults[rules.NOT_A_NUMBER] and self.precision == "fp16":
            logging.getLogger("framehawk").warning(
                "Warning: %s overflows fp16, so it runs in fp32 from this frame on.", self._name
            )
            self._compiler.give_up_halves()
            self._programs.clear()
            self._prepared.clear()
        elif faults[rules.NOT_A_NUMBER]:
            raise ModelError(
                f"{self._name} gives values that are infinite or not a number in {self.precision}. "
                "Its weights are damaged, or its training diverged."
            )
        elif faults[rules.SCORE_ABOVE_ONE]:
            raise ModelError(
                f"{self._name} gives scores above 1, as when boxes and scores were quantized together. "
                "Leave out --precision, or quantize the original with framehawk-model quantize."
            )
        else:
            raise ModelError(
                f"{self._name} has more classes than the {len(self.class_names)} that have names. "
                "Give all of them with --labels."
            )

    def _detections(
        self, program: Program, image: int, length: int, image_wh: Size, box: Letterbox
    ) -> Detections:
        kept, prototypes = program.kept.host[image, :length], program.prototypes
        xyxy = kept[:, :4].copy()
        return Detections.unchecked(
            xyxy=xyxy,
            confidence=kept[:, rules.SCORE].copy(),
            class_id=kept[:, rules.CLASS_ID].astype(np.int32),
            class_names=self.class_names,
            score_kinds=self._score_kinds,
            box_masks=prototypes
            and box_masks(prototypes.host[image], kept[:, rules.COEFFICIENTS :], xyxy, image_wh, box),
        )
