"""Plans what to hide in each frame.

Every sighting is covered with a margin. One that the next frames do not repeat stays covered for a
while, and its cover grows, as the person may be moving. In a file the same runs backwards in time.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analysis.scaling import Scaling
from framehawk.covers import Cover, Covers, Doubt
from framehawk.errors import FramehawkError
from framehawk.project.shapes import Shape
from framehawk.record import Record

MARGIN = 0.2  # on every side, as a share of the box's shorter side
GROWTH = 0.6  # the margin's increase for each second without a sighting
HOLD = 0.6  # seconds
HOLD_FRAMES = 2  # at least, however far apart the frames are
HINDSIGHT_PIXELS = 40 * 1920 * 1080  # bounds the frames that wait in memory
EDGE = 0.02  # of the frame: a person last seen this near its border has probably left

LOST = "a person was missed, and covered by guess"
NOBODY = "nobody was found"
CROWDED = "the crowd reached --max-detections, so the whole picture was covered"

Boxes = NDArray[Any]
XYXY, TIME, FRAME, REPORT_IF_LOST, COLUMNS = slice(0, 4), 4, 5, 6, 7


class _Waiting(NamedTuple):
    record: Record
    sightings: Boxes  # in pixels of the first frame
    guesses: list[Boxes]  # sightings from other frames


class CoverPlanner:
    """Hides the `fixed` regions and, if `anonymize`, all that was found. Both may change between frames."""

    def __init__(self, first_wh: tuple[int, int], anonymize: bool, fixed: tuple[Shape, ...] = ()) -> None:
        self.anonymize, self.fixed = anonymize, fixed
        self._first_wh = first_wh
        self._recent: Boxes = np.empty((0, COLUMNS))
        self._frames = 0

    def plan(self, record: Record) -> Record:
        """With its `covers` and `doubt`."""
        return self._planned(self._observe(record))

    def plan_with_hindsight(self, records: Iterable[Record]) -> Iterator[Record]:
        waiting: deque[_Waiting] = deque()
        failure = None
        try:
            for record in records:
                _extend(waiting, self._observe(record))
                width, height = record.size_wh
                while len(waiting) > HOLD_FRAMES and (
                    record.time - waiting[0].record.time >= HOLD
                    or len(waiting) * width * height > HINDSIGHT_PIXELS
                ):
                    yield self._planned(waiting.popleft())
        except FramehawkError as error:  # the frames before it are still good
            failure = error
        yield from map(self._planned, waiting)
        if failure:
            raise failure

    def _observe(self, record: Record) -> _Waiting:
        self._frames += 1
        sightings = self._sightings(record) if self.anonymize else self._recent[:0]
        recent = self._recent
        age = record.time - recent[:, TIME]
        is_fresh = (age >= 0) & ((age <= HOLD) | (self._frames - recent[:, FRAME] <= HOLD_FRAMES))
        missed = _not_within(recent[is_fresh], sightings)
        self._recent = np.concatenate([missed, sightings])
        return _Waiting(record, sightings, [missed])

    def _sightings(self, record: Record) -> Boxes:
        sure, (width, height) = record.detections.xyxy, record.size_wh
        parts = [sure] if record.suspects is None else [sure, record.suspects]
        if any(record.capped):
            parts.append(np.array([(0, 0, width, height)], np.float32))
        boxes = np.concatenate(parts) / Scaling.between(self._first_wh, record.size_wh).xyxy
        rows = np.zeros((len(boxes), COLUMNS))
        rows[:, XYXY], rows[:, TIME], rows[:, FRAME] = boxes, record.time, self._frames
        # Losing one of these is worth a look: it was certain, and not on its way out at a side.
        rows[: len(sure), REPORT_IF_LOST] = (sure[:, 0] > EDGE * width) & (sure[:, 2] < (1 - EDGE) * width)
        return rows

    def _planned(self, frame: _Waiting) -> Record:
        record, guesses = frame.record, np.concatenate(frame.guesses)
        elapsed = np.minimum(np.abs(guesses[:, TIME] - record.time), HOLD)
        fixed = np.reshape(
            [
                (x, y, x + width, y + height)
                for _, (x, y, width, height), during in self.fixed
                if during.holds(record.time)
            ],
            (-1, 4),
        )
        boxes = np.concatenate(
            [_with_margin(frame.sightings), _with_margin(guesses, MARGIN + GROWTH * elapsed), fixed]
        )
        boxes = boxes * Scaling.between(self._first_wh, record.size_wh).xyxy
        doubt = _doubt(frame, guesses) if self.anonymize else None
        return record._replace(planned=Covers.of(list(map(Cover, boxes)), [Doubt(doubt, 1)] if doubt else []))


def _extend(waiting: deque[_Waiting], newest: _Waiting) -> None:
    """Add a frame, and pass its sightings back to the earlier ones that lack them."""
    unexplained = newest.sightings
    for earlier in reversed(waiting):
        unexplained = _not_within(unexplained, earlier.sightings)
        if not len(unexplained):
            break
        earlier.guesses.append(unexplained)
    waiting.append(newest)


def _with_margin(sightings: Boxes, share: Any = MARGIN) -> Boxes:
    boxes = sightings[:, XYXY]
    margin = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) * share
    return np.asarray(boxes + margin[:, None] * (-1, -1, 1, 1))


def _not_within(sightings: Boxes, others: Boxes) -> Boxes:
    """The sightings that no cover of the others contains."""
    covers = _with_margin(others)
    rest = np.compress(~_is_inside(sightings[:, XYXY], covers), sightings, axis=0)
    centres = (rest[:, :2] + rest[:, 2:4]) / 2
    rest[_is_inside(np.hstack([centres, centres]), covers), REPORT_IF_LOST] = False  # it only moved on
    return rest


def _is_inside(inner: Boxes, outer: Boxes) -> Any:
    fits = (inner[:, None, :2] >= outer[:, :2]) & (inner[:, None, 2:] <= outer[:, 2:])
    return np.any(fits.all(axis=2), axis=1)


def _doubt(frame: _Waiting, guesses: Boxes) -> str | None:
    if any(frame.record.capped):
        return CROWDED
    if guesses[:, REPORT_IF_LOST].any():
        return LOST
    return None if len(frame.sightings) else NOBODY
