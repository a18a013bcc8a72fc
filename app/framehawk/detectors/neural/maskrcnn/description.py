"""What an exported model says about itself. docs/formats.md describes the format."""

import json
import math
import zlib
from dataclasses import asdict, dataclass
from typing import Any

import onnx

from framehawk.errors import ModelError

KEY = "framehawk"
VERSION = 1

# The file's three independent graphs, each named by its input.
IMAGE, BOX_CROPS, MASK_CROPS = STAGES = ("image", "box_crops", "mask_crops")
IMAGE_CHANNELS = 4  # RGB and a blank one: convolutions read channels four at a time
CHANNEL_MULTIPLE = 8  # outputs are padded to this, for the tensor cores
MOST_ROW_TAPS = 1024


@dataclass(frozen=True)
class Pooling:
    """One of the two RoIAlign steps."""

    levels: list[int]  # consecutive levels of the pyramid
    side: int
    samples: int  # along each axis of a bin
    canonical_size: float  # a box of this size reads the level with `canonical_stride`
    canonical_stride: int


@dataclass(frozen=True)
class Description:
    labels: list[str]  # without the background
    mean: list[float]  # of RGB from 0 to 1
    std: list[float]
    min_size: int
    max_size: int
    size_multiple: int
    strides: list[int]  # of each level of the pyramid
    channels: int
    anchors: list[list[list[float]]]  # [level, shape]: xyxy about a cell's corner
    candidates: int  # the best anchors of each level that go to NMS
    proposals: int
    proposal_score: float
    proposal_overlap: float
    box_weights: list[float]
    box_overlap: float
    box_pooling: Pooling
    mask_pooling: Pooling

    @property
    def feature_levels(self) -> list[int]:
        return sorted({*self.box_pooling.levels, *self.mask_pooling.levels})

    def outputs(self, stage: str) -> list[str]:
        if stage != IMAGE:
            return ["boxes" if stage == BOX_CROPS else "masks"]
        features = [f"features_{level}" for level in self.feature_levels]
        return features + [f"anchors_{level}" for level in range(len(self.strides))]

    def is_consistent(self) -> bool:
        """Kernels trust these numbers, and ONNX Runtime checks the rest against the graphs."""
        counts = [self.min_size, self.max_size, self.size_multiple, self.channels, *self.strides]
        counts += [self.candidates, self.proposals]
        numbers = [*self.mean, *self.std, *self.box_weights]
        numbers += [self.proposal_score, self.proposal_overlap, self.box_overlap]
        numbers += [number for shapes in self.anchors for anchor in shapes for number in anchor]
        for pooling in (self.box_pooling, self.mask_pooling):
            counts += [pooling.side, pooling.samples, pooling.canonical_stride]
            numbers += [pooling.canonical_size]
            first = pooling.levels[0]
            if pooling.levels != list(range(len(self.strides))[first : first + len(pooling.levels)]):
                return False
            if 4 * pooling.side * pooling.samples**2 > MOST_ROW_TAPS:
                return False
        return (
            all(type(count) is int and 0 < count <= 2**14 for count in counts)
            and all(math.isfinite(number) for number in numbers)
            and min(*self.std, *self.box_weights) > 0
            and (len(self.mean), len(self.std), len(self.box_weights)) == (3, 3, 4)
            and len(self.anchors) == len(self.strides)
            and len({len(shapes) for shapes in self.anchors}) == 1
            and {len(anchor) for shapes in self.anchors for anchor in shapes} == {4}
            and {type(label) for label in self.labels} == {str}
        )


def padded(channels: int) -> int:
    return math.ceil(channels / CHANNEL_MULTIPLE) * CHANNEL_MULTIPLE


def file_content(model: onnx.ModelProto, description: Description) -> bytes:
    """The model with its description, and a checksum of its weights."""
    fields = {"version": VERSION, "checksum": _checksum(model), **asdict(description)}
    onnx.helper.set_model_props(model, {KEY: json.dumps(fields)})
    return bytes(model.SerializeToString())


def description_of(model: onnx.ModelProto, name: str) -> Description | None:
    """None if the model was not written by `export`."""
    text = next((entry.value for entry in model.metadata_props if entry.key == KEY), None)
    if text is None:
        return None
    try:
        fields: dict[str, Any] = json.loads(text)
        if (version := fields.pop("version")) != VERSION:
            raise ModelError(f"{name} has format version {version}. Upgrade Framehawk to read it.")
        checksum = fields.pop("checksum")
        fields |= {key: Pooling(**fields[key]) for key in ("box_pooling", "mask_pooling")}
        description = Description(**fields)
        if checksum == _checksum(model) and description.is_consistent():
            return description
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        pass
    raise ModelError(f"{name} is damaged: it does not match its own description. Export or copy it again.")


def _checksum(model: onnx.ModelProto) -> int:
    checksum = 0
    for weights in model.graph.initializer:
        checksum = zlib.crc32(weights.raw_data, checksum)
    return checksum
