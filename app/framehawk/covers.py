"""What is to be hidden in one frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

NO_SUBJECT = -1


class Outline(IntEnum):
    BOX = 0
    OVAL = 1  # touches the box's sides
    MASK = 2


class Cover(NamedTuple):
    """One row of `Covers`."""

    xyxy: Sequence[float]
    outline: Outline = Outline.BOX
    label: str = ""
    is_guess: bool = False
    subject: int = NO_SUBJECT
    mask: NDArray[np.float32] | None = None
    inset: tuple[float, float] = (0.0, 0.0)


class Doubt(NamedTuple):
    """Why a person should check a frame."""

    reason: str
    severity: float  # from 0 to 1, the worst
    subject: int = NO_SUBJECT


@dataclass(frozen=True, eq=False)
class Covers:
    """Parallel arrays with a row for each cover, and the frame's doubts."""

    xyxy: NDArray[np.float32]  # with the margin; it may reach past the frame
    outline: NDArray[np.int8]
    label: NDArray[Any]  # such as "person", "head", "face" or "plate"; empty for a region
    is_guess: NDArray[np.bool_]  # carried over from other frames
    subject: NDArray[np.int64]  # a person's body, head and face share one, and keep it along their track
    mask: NDArray[Any]  # for `Outline.MASK`, a small map that is covered above `masks.CUT`; else None
    inset: NDArray[np.float32]  # of a mask from the box's sides, as shares of them. It is grown by as much
    doubts: tuple[Doubt, ...] = ()

    @classmethod
    def of(cls, rows: Sequence[Cover], doubts: Sequence[Doubt] = ()) -> Self:
        xyxy, outline, label, is_guess, subject, mask, inset = zip(*rows, strict=True) if rows else [()] * 7
        return cls(
            np.array(xyxy, np.float32).reshape(-1, 4),
            np.array(outline, np.int8),
            np.array(label, object),
            np.array(is_guess, bool),
            np.array(subject, np.int64),
            np.fromiter(mask, object, len(mask)),
            np.array(inset, np.float32).reshape(-1, 2),
            tuple(doubts),
        )

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, rows: NDArray[Any] | list[int] | slice) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in Cover._fields})

    def __add__(self, other: Self) -> Self:
        arrays = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in Cover._fields}
        return type(self)(**arrays, doubts=self.doubts + other.doubts)

    @property
    def worst_doubt(self) -> Doubt | None:
        return max(self.doubts, key=lambda doubt: doubt.severity, default=None)
