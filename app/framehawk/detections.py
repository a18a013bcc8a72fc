"""The objects found in one frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

ScoreKind = Literal["neighbours", "margin", "probability"]

_ROW_SHAPES = {
    "xyxy": (4,),
    "confidence": (),
    "class_id": (),
    "tracker_id": (),
    "polygon": (4, 2),
    "angle": (),
    "box_masks": None,
}


def corners_of(xyxy: NDArray[Any]) -> NDArray[Any]:
    """[box, corner, x or y], clockwise from the top left."""
    return xyxy[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays with a row for each object. Coordinates are edges, in pixels."""

    xyxy: NDArray[np.float32]
    confidence: NDArray[np.float32]  # of `score_kind`; NaN where the device gives none
    class_id: NDArray[np.int32]  # an index into `class_names`
    class_names: tuple[str, ...]
    score_kind: ScoreKind
    tracker_id: NDArray[np.int64] | None = None
    # Under rotation, the turned box: its top left corner as the detector saw it, then clockwise.
    polygon: NDArray[np.float32] | None = None
    angle: NDArray[np.float32] | None = None  # the searched angle that found the object
    # Small maps of probability, each stretched over its polygon or, without one, its box.
    box_masks: NDArray[np.float32] | None = None

    def __post_init__(self) -> None:
        for name, array in self._arrays().items():
            if len(array) != len(self) or _ROW_SHAPES[name] not in (None, array.shape[1:]):
                raise ValueError(f"{name} has shape {array.shape} for {len(self)} detections")

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: NDArray[Any] | list[int] | slice) -> Self:
        chosen: dict[str, Any] = {name: array[rows] for name, array in self._arrays().items()}
        return replace(self, **chosen)

    @property
    def labels(self) -> list[str]:
        return [self.class_names[index] for index in self.class_id]

    @property
    def xywh(self) -> NDArray[np.float32]:
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    @property
    def corners(self) -> NDArray[np.float32]:
        """`polygon`, or else the box's corners in the same order."""
        return corners_of(self.xyxy) if self.polygon is None else self.polygon

    @property
    def areas(self) -> NDArray[np.float32]:
        """Of the boxes as the detector saw them, so a turn does not enlarge one."""
        corners = self.corners
        return np.asarray(np.linalg.norm(corners[:, 1:3] - corners[:, :2], axis=2).prod(axis=1))

    @classmethod
    def of_one_class(cls, xywh: NDArray[Any], scores: NDArray[Any], name: str, score_kind: ScoreKind) -> Self:
        xyxy = xywh.astype(np.float32)
        xyxy[:, 2:] += xyxy[:, :2]
        return cls(xyxy, scores.astype(np.float32), np.zeros(len(xyxy), np.int32), (name,), score_kind)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The rows of several results of one detector."""
        first = parts[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in first._arrays()
        }
        return replace(first, **arrays)

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: array for name in _ROW_SHAPES if (array := getattr(self, name)) is not None}
