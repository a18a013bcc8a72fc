"""The objects found in one frame."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from framehawk.errors import UsageError
from framehawk.scores import PROBABILITY, ScoreKind

APPEARANCE_BYTES = 9
_ROW_SHAPES = {
    "xyxy": (4,),
    "confidence": (),
    "class_id": (),
    "tracker_id": (),
    "detector_id": (),
    "polygon": (4, 2),
    "angle": (),
    "box_masks": None,
    "appearance": (APPEARANCE_BYTES,),
}


def corners_of(xyxy: NDArray[Any]) -> NDArray[Any]:
    """[box, corner, x or y], clockwise from the top left."""
    return xyxy[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def area_of(xyxy: NDArray[Any]) -> NDArray[Any]:
    """Of one box or of several. It is 0 for the intersection of two that lie apart."""
    sides = np.maximum(xyxy[..., 2:] - xyxy[..., :2], 0)
    return np.asarray(sides[..., 0] * sides[..., 1])


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays with a row for each object. Coordinates are edges, in pixels.

    Among several detectors' rows, one without a polygon or an angle has NaN, and one without a mask None.
    """

    xyxy: NDArray[np.float32]
    confidence: NDArray[np.float32]  # NaN where the device gives none
    class_id: NDArray[np.int32]  # an index into `class_names`
    class_names: tuple[str, ...]
    score_kinds: tuple[ScoreKind, ...] = (PROBABILITY,)  # for each detector
    tracker_id: NDArray[np.int64] | None = None
    detector_id: NDArray[np.int32] | None = None  # with several detectors
    # Under rotation, the turned box: its top left corner as the detector saw it, then clockwise.
    polygon: NDArray[np.float32] | None = None
    angle: NDArray[np.float32] | None = None  # the searched angle that found the object
    # Small maps of probability, each stretched over its polygon or, without one, its box.
    box_masks: NDArray[Any] | None = None
    appearance: NDArray[np.uint8] | None = None  # a few mean colours, by which a run's tracker knows it again

    def __post_init__(self) -> None:
        for name, array in self._arrays().items():
            if not isinstance(array, np.ndarray):
                raise UsageError(f"{name} must be a NumPy array, not {type(array).__name__}.")
            if array.shape[:1] != self.xyxy.shape[:1] or _ROW_SHAPES[name] not in (None, array.shape[1:]):
                raise UsageError(f"{name} has shape {array.shape} for {len(self)} detections.")

    @classmethod
    def unchecked(cls, **fields: Any) -> Self:
        """For arrays that are known to fit. Checking them costs as much as counting them."""
        detections = object.__new__(cls)
        object.__setattr__(detections, "__dict__", fields)
        return detections

    def changed(self, **fields: Any) -> Self:
        detections = object.__new__(type(self))
        object.__setattr__(detections, "__dict__", vars(self) | fields)
        return detections

    def copy(self) -> Self:
        """With arrays of its own."""
        return self.changed(**deepcopy(self._arrays()))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: NDArray[Any] | list[int] | slice) -> Self:
        if isinstance(rows, int | np.integer):
            raise UsageError(f"Index detections by a mask, a slice or a list, such as [[{rows}]].")
        return self.changed(**{name: array[rows] for name, array in self._arrays().items()})

    @property
    def labels(self) -> list[str]:
        return [self.class_names[index] for index in self.class_id]

    @property
    def xywh(self) -> NDArray[np.float32]:
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    @property
    def corners(self) -> NDArray[np.float32]:
        """`polygon`, or else the box's corners in the same order."""
        if self.polygon is None:
            return corners_of(self.xyxy)
        if self.detector_id is None:
            return self.polygon
        return np.where(np.isnan(self.polygon), corners_of(self.xyxy), self.polygon)

    @property
    def areas(self) -> NDArray[np.float32]:
        """Of the boxes as the detector saw them, so a turn does not enlarge one."""
        corners = self.corners
        return np.asarray(np.linalg.norm(corners[:, 1:3] - corners[:, :2], axis=2).prod(axis=1))

    def score_kind(self, row: int) -> ScoreKind:
        return self.score_kinds[0 if self.detector_id is None else self.detector_id[row]]

    def polygon_of(self, row: int) -> NDArray[np.float32] | None:
        return None if self.polygon is None or np.isnan(self.polygon[row, 0, 0]) else self.polygon[row]

    def has_mask(self, row: int) -> bool:
        return self.box_masks is not None and self.box_masks[row] is not None

    @classmethod
    def of_one_class(cls, xywh: NDArray[Any], scores: NDArray[Any], name: str, score_kind: ScoreKind) -> Self:
        xyxy = xywh.astype(np.float32)
        xyxy[:, 2:] += xyxy[:, :2]
        return cls.unchecked(
            xyxy=xyxy,
            confidence=scores.astype(np.float32),
            class_id=np.zeros(len(xyxy), np.int32),
            class_names=(name,),
            score_kinds=(score_kind,),
        )

    @classmethod
    def concatenated(cls, parts: Sequence[Self]) -> Self:
        """The rows of several results of one detector."""
        names = parts[0]._arrays()
        return parts[0].changed(
            **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of several detectors, in their order. Classes of one name become one class."""
        if len(parts) == 1:
            return parts[0]
        names, class_ids = list(parts[0].class_names), [parts[0].class_id]
        for part in parts[1:]:
            names += [name for name in dict.fromkeys(part.class_names) if name not in names]
            class_ids.append(np.array([names.index(label) for label in part.labels], np.int32))
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            np.concatenate(class_ids),
            tuple(names),
            tuple(part.score_kinds[0] for part in parts),
            detector_id=np.repeat(np.arange(len(parts), dtype=np.int32), list(map(len, parts))),
            polygon=_filled(parts, "polygon", (4, 2)),
            angle=_filled(parts, "angle", ()),
            box_masks=_joined_masks(parts),
            appearance=_joined_appearance(parts),
        )

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {
            name: array for name, array in vars(self).items() if name in _ROW_SHAPES and array is not None
        }


def _filled(parts: Sequence[Detections], name: str, row_shape: tuple[int, ...]) -> NDArray[np.float32] | None:
    arrays = [getattr(part, name) for part in parts]
    if all(array is None for array in arrays):
        return None
    return np.concatenate(
        [
            np.full((len(part), *row_shape), np.nan, np.float32) if array is None else array
            for part, array in zip(parts, arrays, strict=True)
        ]
    )


def _joined_appearance(parts: Sequence[Detections]) -> NDArray[np.uint8] | None:
    arrays = [part.appearance for part in parts if part.appearance is not None]
    return np.concatenate(arrays) if len(arrays) == len(parts) else None


def _joined_masks(parts: Sequence[Detections]) -> NDArray[Any] | None:
    shapes = {None if part.box_masks is None else part.box_masks.shape[1:] for part in parts}
    if len(shapes) == 1:
        return _filled(parts, "box_masks", ())
    masks = (
        each for part in parts for each in ([None] * len(part) if part.box_masks is None else part.box_masks)
    )
    return np.fromiter(masks, object)


def whole_pixels(xyxy: NDArray[Any], size_wh: tuple[int, int]) -> NDArray[np.int32]:
    """The pixels that these boxes touch in a frame of that size. A box outside it is dropped."""
    boxes: NDArray[np.int32] = (
        np.hstack([np.floor(xyxy[:, :2]), np.ceil(xyxy[:, 2:])]).clip(0, size_wh * 2).astype(np.int32)
    )
    return boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]
