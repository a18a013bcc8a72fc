"""What is made of a source's detections over time: tracks, counts and covers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from framehawk.analytics.anonymizer import Anonymizer
from framehawk.analytics.counting import Counter
from framehawk.analytics.tracker import Tracker
from framehawk.result import Result
from framehawk.settings.analytics import AnalyticsOptions


class Analytics:
    """Follows one source: give it that source's results in order, from one thread.

    Options may change between frames. When something is covered, the frame in the result is the
    covered one, so no later stage can show the original.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget everything, as after a seek."""
        self._tracker: Tracker | None = None
        self._counter = Counter()
        self._anonymizer = Anonymizer()
        self._place: tuple[str, tuple[int, int]] | None = None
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
        place = frame.source, result.view.source_wh
        if self._tracker is None or frame.time < self._time:
            self._tracker, self._counter = Tracker(), Counter()
        elif place != self._place:  # positions mean something else now, but the totals stand
            self._tracker.forget()
        self._place, self._time = place, frame.time
        found = replace(result.detections, tracker_id=self._tracker.update(result.detections, frame.time))
        counts = self._counter.update(found, frame.time, self._tracker, options)
        return replace(result, detections=found, counts=counts)
