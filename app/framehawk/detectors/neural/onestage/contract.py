"""What a family's file expects of an image, and what its answer means."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, numpy_helper

from framehawk.detectors.neural.graph.graph import Graph, Shape, Tensor

PIXELS = "pixels"
CENTRED, CORNERS, ON_GRID = range(3)  # a box is centre and size, two corners, or offset and log size in cells


class Fit(Enum):
    CENTRE = auto()  # keeps the aspect, and pads on both sides
    CORNER = auto()  # pads right and below
    STRETCH = auto()
    UNPADDED = auto()  # keeps the aspect, and the input takes the image's shape


class Pixels(NamedTuple):
    """The network's input is (pixel - mean) / std, for pixels from 0 to 255."""

    fit: Fit
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (255.0,)
    is_bgr: bool = False
    fill: int = 114
    stride: int = 32  # sides are multiples of this
    shortest_side: int | None = None  # when unpadded
    largest_side: int | None = None  # it sees an image at its own size up to this
    antialias: bool = False


class Rows(NamedTuple):
    """The columns of the answer. The first four are the box."""

    classes: int  # how many scores a row has
    first_score: int = 4
    objectness: int = -1  # a factor of all scores; -1 for none
    label: int = -1  # for a row of one score, its class
    box: int = CENTRED
    is_relative: bool = False  # the box is in shares of the input, not pixels
    is_transposed: bool = False  # [batch, column, row]
    has_many_labels: bool = False  # a row may give several objects, one for each class


@dataclass(frozen=True)
class Contract:
    family: str
    pixels: Pixels
    size_hw: tuple[int, int]  # its own
    rows: Rows
    # Adds what leads from the file's tensors to the rows, and gives their name and any prototypes of masks.
    head: Callable[[Graph], list[str]]
    class_count: int | None
    labels: tuple[str, ...] = ()
    confidence: float = 0.25
    overlap: float | None = None  # for NMS, if the network needs it
    suppresses_across: bool = False  # its NMS ignores classes
    max_detections: int = 300


class Export(NamedTuple):
    """A file, as the families examine it."""

    path: Path
    metadata: Mapping[str, str]
    graph: Graph  # in floats
    image: str  # the input that takes it

    @property
    def image_shape(self) -> Shape:
        return self.graph.shape(self.image)

    def own_size(self, usual_hw: tuple[int, int]) -> tuple[int, int]:
        height, width = self.image_shape[2:]
        return height or usual_hw[0], width or usual_hw[1]


def from_pixels(graph: Graph, image: str, contract: Contract) -> Graph:
    """The whole way from uint8 RGB planes to the rows."""
    batch, channels, height, width = graph.shape(image)
    new = graph.emptied({PIXELS: Tensor(np.dtype(np.uint8), (batch, 3, height, width))})
    pixels = contract.pixels
    planes = new.add("Cast", PIXELS, to=TensorProto.FLOAT)
    if channels == 1:
        planes = new.add("Conv", planes, np.array([0.299, 0.587, 0.114], np.float32).reshape(1, 3, 1, 1))
    elif pixels.is_bgr:
        planes = new.add("Gather", planes, np.array([2, 1, 0]), axis=1)
    mean, std = (np.array(each, np.float32).reshape(1, -1, 1, 1) for each in (pixels.mean, pixels.std))
    if mean.any():
        planes = new.add("Add", planes, -mean)
    new.add(*(("Identity", planes) if (std == 1).all() else ("Mul", planes, 1 / std)), output=image)
    for name in graph.inputs.keys() - {image}:
        _add_ones(new, name, graph.tensors[name])
    new.extend(graph.nodes)
    return new.ending_in(contract.head(new))


def _add_ones(graph: Graph, name: str, tensor: Tensor) -> None:
    """A mask of the valid pixels, or sizes by which the boxes are multiplied."""
    image, declared = graph.add("Shape", PIXELS), tensor.shape or ()
    usual = [np.array([0]), *([np.array([2]), np.array([3])] if len(declared) == 3 else [None])]
    sizes = [
        np.array([size or 2]) if size or axis is None else graph.add("Gather", image, axis)
        for size, axis in zip(declared, usual, strict=True)
    ]
    one = numpy_helper.from_array(np.ones(1, tensor.dtype))
    graph.add("ConstantOfShape", graph.add("Concat", *sizes, axis=0), output=name, value=one)


def rounded_up(side: float, multiple: int) -> int:
    return math.ceil(side / multiple) * multiple
