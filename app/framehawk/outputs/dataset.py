"""A YOLO data set: pictures without marks, a label file for each, and the YAML file that describes them."""

import math
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray

from framehawk.analysis.repeats import repeats_of
from framehawk.detections import Detections
from framehawk.errors import OutputError
from framehawk.frame import Picture
from framehawk.masks import paste
from framehawk.outputs.base import Context, Writer
from framehawk.outputs.dataset_folder import DatasetFolder
from framehawk.outputs.sequence import frame_digits
from framehawk.outputs.split import TRAIN, VAL, Sample, Split
from framehawk.result import Result
from framehawk.view import NEARLY_SQUARE
from framehawk.wording import counted

HEADER = """\
# A YOLO data set from Framehawk. It is model-labelled: no person has checked these labels.
# Paths count from this file. Frames in images/between, if any, are too near to validation's to train on.
"""
STEM_BYTES = 200
OUTLINE_ERROR = 0.75  # pixels; any less, and a slope stays a staircase


class DatasetWriter(Writer):
    """Labels are polygons for as long as every object has a mask, since a set cannot mix them with boxes."""

    def __init__(self, path: Path, context: Context, folder: DatasetFolder) -> None:
        self._folder = folder
        super().__init__(path, context, path)

    def _open(self) -> None:
        self._classes: dict[str, int] = {}
        self._splits: dict[str | None, Split] = {}  # by source; single pictures share one
        self._parts: dict[str, str] = {}  # by name
        self._folded_names: set[str] = set()
        self._boxes: dict[str, bytes] | None = {}  # of the pictures that have polygons, in case those must go
        self._has_val = False
        self._described: tuple[int, bool] | None = None

    def _write(self, result: Result) -> None:
        frame, found = result.frame, result.detections
        is_encoded, picture = cv2.imencode(".jpg", _with_square_pixels(frame.picture))
        if not is_encoded:
            raise OutputError(f"Cannot encode frame {frame.index} of {frame.source} as a JPEG picture.")
        for label in chain(self._sought(result), found.labels):
            self._classes.setdefault(label, len(self._classes))
        self._describe()
        name = self._name_for(frame.index)
        labels = self._labels(name, found, result.record.size_wh)
        is_single = self.context.is_still or self.context.project.input.frames == 1
        split = self._splits.setdefault(None if is_single else frame.source, Split(is_timed=not is_single))
        for move in split.add(Sample(name, frame.index, frame.time)):
            if move.origin:
                self._folder.move(move)
            else:
                self._folder.add(name, move.part, labels, picture.tobytes())
            self._parts[move.name] = move.part
            self._has_val |= move.part == VAL
        self._describe()

    def _close(self) -> None:
        if self.has_written and not self._has_val:
            self.warnings.append(
                f"{self.path} has too few pictures to split, so it validates on those that it trains on."
            )
        if foreign := self._folder.foreign:
            self.warnings.append(
                f"{self.path} also takes in {counted(foreign, 'file')} that Framehawk did not write."
            )

    def _sought(self, result: Result) -> Iterable[str]:
        """The classes that could be reported, in their models' order."""
        for (_, report, _), found in zip(self.context.project.passes, result.record.found, strict=True):
            if report:
                wanted = report.wanted_classes
                yield from (name for name in found.class_names if wanted is None or name.casefold() in wanted)

    def _describe(self) -> None:
        if self._described != (state := (len(self._classes), self._has_val)):
            names = "".join(f"  {number}: {_quoted(name)}\n" for name, number in self._classes.items())
            val = VAL if self._has_val else TRAIN
            self._folder.describe(f"{HEADER}train: images/{TRAIN}\nval: images/{val}\nnames:\n{names}")
            self._described = state

    def _name_for(self, index: int) -> str:
        context = self.context
        stem = Path(context.originals[index]).stem if context.originals else context.stem
        stem = stem.encode(errors="replace")[:STEM_BYTES].decode(errors="ignore").lstrip(".") or "picture"
        if not (context.is_still or context.originals):
            stem += f"_{frame_digits(index)}"
        names = chain([stem], (f"{stem}-{number}" for number in count(2)))
        name = next(name for name in names if name.casefold() not in self._folded_names)
        self._folded_names.add(name.casefold())
        return name

    def _labels(self, name: str, found: Detections, size_wh: tuple[int, int]) -> bytes:
        corners = (found.xyxy / (size_wh * 2)).clip(0, 1)
        boxes = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]])
        repeats, classes = repeats_of(found), [self._classes[label] for label in found.labels]
        rows = [row for row in range(len(found)) if row not in repeats and boxes[row, 2:].min() > 0]
        as_boxes = b"".join(_line(classes[row], boxes[row]) for row in rows)
        if self._boxes is not None and not all(map(found.has_mask, rows)):
            for earlier, labels in self._boxes.items():
                self._folder.relabel(earlier, self._parts[earlier], labels)
            self._boxes = None
        if self._boxes is None or not rows:
            return as_boxes
        self._boxes[name] = as_boxes
        return b"".join(_line(classes[row], _outline(found, row, size_wh) / size_wh) for row in rows)


def _line(class_id: int, shares: NDArray[Any]) -> bytes:
    return " ".join([str(class_id), *(f"{share:.6f}" for share in shares.clip(0, 1).flat)]).encode() + b"\n"


def _quoted(name: str) -> str:
    """Always, or a class called `no` or `1` would not be read as text."""
    text = name.encode(errors="replace").decode()
    return str(yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf)).strip()


def _with_square_pixels(picture: Picture) -> NDArray[Any]:
    """Trainers ignore a pixel's shape. Labels are shares of the picture, so they still fit."""
    (width, height), aspect = picture.size_wh, float(picture.pixel_aspect)
    if abs(aspect - 1) <= NEARLY_SQUARE:
        return picture.bgr()
    size_wh = round(width * max(aspect, 1)), round(height / min(aspect, 1))
    return cv2.resize(picture.bgr(), size_wh, interpolation=cv2.INTER_CUBIC)


def _outline(found: Detections, row: int, size_wh: tuple[int, int]) -> NDArray[Any]:
    """One polygon, in which lines without width join the mask's pieces. An empty mask gives the box."""
    left, top, patch = paste(found, row, size_wh)
    # Contours run through the centres of pixels, which at twice the size is nearer to the edge.
    doubled = patch.view(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0] if patch.any() else ()
    pieces = [cv2.approxPolyDP(each, 2 * OUTLINE_ERROR, closed=True)[:, 0] for each in contours]
    if not (pieces := sorted((piece for piece in pieces if len(piece) > 2), key=len, reverse=True)):
        return np.asarray(found.corners[row])
    outline: NDArray[Any] = pieces[0]
    for piece in pieces[1:]:
        distances = np.linalg.norm(outline[:, None] - piece, axis=2)
        here, there = np.unravel_index(distances.argmin(), distances.shape)
        outline = np.vstack([outline[: here + 1], piece[there:], piece[: there + 1], outline[here:]])
    return np.asarray((outline + 0.5) / 2 + (left, top))
