"""What is made of a source's detections over time: tracks, counts and covers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from framehawk.analytics.anonymizer import Anonymizer
from framehawk.analytics.counting import Counter
from framehawk.analytics.scaling import SAME_SIZE, Scaling
from framehawk.analytics.tracker import Tracker
from framehawk.frame import Frame
from framehawk.result import Result
from framehawk.settings.analytics import AnalyticsOptions
from framehawk.sources.base import Source


class Analytics:
    """Follows one source: give it that source's results in order, from one thread.

    Options may change between frames. When something is covered, the frame in the result is the
    covered one, so no later stage can show the original. Tracks and shapes are kept in pixels of the
    first frame, so they carry on when the source changes its size.
    """

    def __init__(self, source: Source | None = None) -> None:
        self.source = source
        self._first_wh: tuple[int, int] | None = None
        self.reset()

    def first_wh(self, frame: Frame) -> tuple[int, int]:
        """The size of the source's first frame: unless the source knows better, of the first given here."""
        if self._first_wh is None:
            self._first_wh = (self.source.first_wh if self.source else None) or frame.picture.size_wh
        return self._first_wh

    def scaling(self, frame: Frame) -> Scaling:
        return Scaling.between(self.first_wh(frame), frame.picture.size_wh)

    def reset(self) -> None:
        """Forget tracks, counts and covers, as after a seek."""
        self._tracker: Tracker | None = None
        self._counter = Counter()
        self._anonymizer = Anonymizer(self.scaling)
        self._name: str | None = None
        self._time = 0.0

    def step(self, result: Result, options: AnalyticsOptions) -> Result:
        """The result with its `tracker_id`, `counts` and `covers`, as far as the options ask."""
        result = self._count(result, options)
        return self._anonymizer.cover(result, options) if options.is_covering else result

    def through(
        self, results: Iterable[Result], options: AnalyticsOptions, hindsight: bool
    ) -> Iterator[Result]:
        """`step` on each. With `hindsight`, covers also reach backwards, so results come out later."""
        if not (options.anonymize and hindsight):
            return (self.step(result, options) for result in results)
        counted = (self._count(result, options) for result in results)
        return self._anonymizer.cover_with_hindsight(counted, options)

    def _count(self, result: Result, options: AnalyticsOptions) -> Result:
        if not options.is_tracking:
            self._tracker = None
            return result
        frame = result.frame
        if self._tracker is None or frame.time < self._time:
            self._tracker, self._counter = Tracker(), Counter()
        elif frame.source != self._name:  # positions mean something else now, but the totals stand
            self._tracker.forget()
        self._name, self._time = frame.source, frame.time
        found, scaling = result.detections, self.scaling(frame)
        if scaling != SAME_SIZE:
            found = replace(found, xyxy=np.divide(found.xyxy, scaling.xyxy, dtype=np.float32))
        found = replace(found, tracker_id=self._tracker.update(found, frame.time))
        counts = self._counter.update(found, frame.time, self._tracker, options)
        if scaling != SAME_SIZE:
            found, counts = replace(found, xyxy=result.detections.xyxy), scaling.counts(counts)
        return replace(result, detections=found, counts=counts)
