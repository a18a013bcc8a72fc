"""Decides what to hide in each frame.

Every sighting is covered with a margin. One that the next frames do not repeat stays covered for a
while, and its cover grows, as the person may be moving. In a file the same runs backwards in time.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from framehawk.analytics.cover import covered
from framehawk.analytics.scaling import Scaling
from framehawk.errors import FramehawkError
from framehawk.frame import Frame
from framehawk.result import Result
from framehawk.settings.analytics import AnalyticsOptions

MARGIN = 0.2  # on every side, as a share of the box's shorter side
GROWTH = 0.6  # the margin's increase for each second without a sighting
HOLD = 0.6  # seconds
HOLD_FRAMES = 2  # at least, however far apart the frames are
HINDSIGHT_PIXELS = 40 * 1920 * 1080  # bounds the frames that wait in memory
EDGE = 0.02  # of the frame: a person last seen this near its border has probably left

LOST = "a person was missed, and covered by guess"
NOBODY = "nobody was found"

Boxes = NDArray[Any]
XYXY, TIME, FRAME, IS_TELLING, COLUMNS = slice(0, 4), 4, 5, 6, 7


class _Waiting(NamedTuple):
    result: Result
    scaling: Scaling
    sightings: Boxes  # in pixels of the first frame
    guesses: list[Boxes]  # sightings from other frames


class Anonymizer:
    def __init__(self, scaling_of: Callable[[Frame], Scaling]) -> None:
        self._scaling_of = scaling_of
        self._recent: Boxes = np.empty((0, COLUMNS))
        self._frames = 0

    def cover(self, result: Result, options: AnalyticsOptions) -> Result:
        return _covered(self._observe(result, options), options)

    def cover_with_hindsight(self, results: Iterable[Result], options: AnalyticsOptions) -> Iterator[Result]:
        waiting: deque[_Waiting] = deque()
        try:
            for result in results:
                _extend(waiting, self._observe(result, options))
                width, height = result.view.source_wh
                while len(waiting) > HOLD_FRAMES and (
                    result.frame.time - waiting[0].result.frame.time >= HOLD
                    or len(waiting) * width * height > HINDSIGHT_PIXELS
                ):
                    yield _covered(waiting.popleft(), options)
        except FramehawkError:  # the frames before it are still good
            yield from _emptied(waiting, options)
            raise
        yield from _emptied(waiting, options)

    def _observe(self, result: Result, options: AnalyticsOptions) -> _Waiting:
        self._frames += 1
        scaling = self._scaling_of(result.frame)
        sightings = _sightings(result, scaling, self._frames) if options.anonymize else self._recent[:0]
        recent = self._recent
        age = result.frame.time - recent[:, TIME]
        is_fresh = (age >= 0) & ((age <= HOLD) | (self._frames - recent[:, FRAME] <= HOLD_FRAMES))
        missed = _not_within(recent[is_fresh], sightings)
        self._recent = np.concatenate([missed, sightings])
        return _Waiting(result, scaling, sightings, [missed])


def _extend(waiting: deque[_Waiting], newest: _Waiting) -> None:
    """Add a frame, and pass its sightings back to the earlier ones that lack them."""
    unexplained = newest.sightings
    for earlier in reversed(waiting):
        unexplained = _not_within(unexplained, earlier.sightings)
        if not len(unexplained):
            break
        earlier.guesses.append(unexplained)
    waiting.append(newest)


def _emptied(waiting: deque[_Waiting], options: AnalyticsOptions) -> Iterator[Result]:
    while waiting:  # letting go of each, as a frame that has been drawn holds three times as much
        yield _covered(waiting.popleft(), options)


def _sightings(result: Result, scaling: Scaling, frame_number: int) -> Boxes:
    sure = result.detections.xyxy
    boxes = sure if result.suspects is None else np.concatenate([sure, result.suspects])
    rows = np.zeros((len(boxes), COLUMNS))
    rows[:, XYXY], rows[:, TIME], rows[:, FRAME] = boxes / scaling.xyxy, result.frame.time, frame_number
    size = np.array(result.view.source_wh)
    # Losing one of these is worth a look: it was certain, and not on its way out at a side.
    rows[: len(sure), IS_TELLING] = (sure[:, 0] > EDGE * size[0]) & (sure[:, 2] < (1 - EDGE) * size[0])
    return rows


def _with_margin(sightings: Boxes, share: Any = MARGIN) -> Boxes:
    boxes = sightings[:, XYXY]
    margin = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) * share
    return np.asarray(boxes + margin[:, None] * (-1, -1, 1, 1))


def _not_within(sightings: Boxes, others: Boxes) -> Boxes:
    """The sightings that no cover of the others contains."""
    covers = _with_margin(others)
    rest = np.compress(~_is_inside(sightings[:, XYXY], covers), sightings, axis=0)
    centres = (rest[:, :2] + rest[:, 2:4]) / 2
    rest[_is_inside(np.hstack([centres, centres]), covers), IS_TELLING] = False  # only moved on, not lost
    return rest


def _is_inside(inner: Boxes, outer: Boxes) -> Any:
    fits = (inner[:, None, :2] >= outer[:, :2]) & (inner[:, None, 2:] <= outer[:, 2:])
    return np.any(fits.all(axis=2), axis=1)


def _covered(frame: _Waiting, options: AnalyticsOptions) -> Result:
    guesses = np.concatenate(frame.guesses)
    elapsed = np.minimum(np.abs(guesses[:, TIME] - frame.result.frame.time), HOLD)
    fixed = np.array([(x, y, x + width, y + height) for x, y, width, height in options.cover]).reshape(-1, 4)
    boxes = np.concatenate(
        [_with_margin(frame.sightings), _with_margin(guesses, MARGIN + GROWTH * elapsed), fixed]
    )
    return covered(
        frame.result,
        boxes * frame.scaling.xyxy,
        options.cover_style,
        _doubt(frame, guesses) if options.anonymize else None,
    )


def _doubt(frame: _Waiting, guesses: Boxes) -> str | None:
    if frame.result.doubt:
        return frame.result.doubt
    if guesses[:, IS_TELLING].any():
        return LOST
    return None if len(frame.sightings) else NOBODY
