"""Gives one job's frames with their detections: from a store as far as that knows them, else by detecting."""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice, takewhile
from math import ceil, inf
from pathlib import Path

from framehawk.addresses import is_url
from framehawk.engine.feed import Feed
from framehawk.engine.scheduler import Scheduler
from framehawk.errors import SourceError
from framehawk.frame import Frame
from framehawk.jobs.footage import Footage
from framehawk.jobs.job import Job
from framehawk.project.every import frames_apart
from framehawk.record import Record
from framehawk.result import Result
from framehawk.sources import open_source
from framehawk.sources.base import USUAL_FPS, Source
from framehawk.sources.names import pictures_of
from framehawk.sources.sampler import Sampler
from framehawk.store.database import LAST, Store
from framehawk.store.recall import Recall
from framehawk.view import spin_of


class Reading:
    """Other threads may read `source` and `expected_frames`, and call `stop`.

    `recall` is what is known besides an analysis that is the job's own source.
    """

    def __init__(self, job: Job, recall: Recall | None = None) -> None:
        self.source: Source | None = None  # while frames are decoded
        self.recall = recall
        self.recalled = 0  # frames that needed no detector
        self.expected_elsewhere: int | None = None  # frames, as told by the worker that reads them
        self.is_stopped = threading.Event()
        self.open_source: Callable[..., Source] = open_source  # a run of several cameras has its own
        self._job, self._span = job, job.project.input
        self._video: str | None = job.source
        self._stored = range(LAST)  # the frames that an analysis limits the job to
        self._takes_ids = False
        self._held = job.stored.span.every if job.stored and job.is_analysis else 1
        self._sampler = Sampler(self._span.every) if self._span.every != self._held else None
        self._planned: int | None = None  # frames, where they were chosen beforehand
        self._source_damage: list[str] = []

    @property
    def video(self) -> str | None:
        """Where the frames are. None for an analysis whose video is gone."""
        return self._video

    @property
    def open_again(self) -> Callable[[], Source] | None:
        """For a reader of its own, if the frames are on disk. It raises if an analysis has lost its video."""
        may_open = self._video is None or self._is_on_disk()
        return self.open_video if may_open and self._job.arrays is None else None

    @property
    def first_wh(self) -> tuple[int, int] | None:
        if self.recall and all(size_wh := self.recall.store.description.first_wh):
            return size_wh
        return self.source.first_wh if self.source else None

    @property
    def damage(self) -> list[str]:
        stored = self.recall.store.description.damage if self.recall else []
        return list(dict.fromkeys([*stored, *self._source_damage]))

    @property
    def expected_frames(self) -> int | None:
        if self.expected_elsewhere:
            return self.expected_elsewhere
        source, span = self.source, self._span
        count = len(self._stored) if self._job.is_analysis else source.expected_frames if source else None
        if count and source and source.duration and not self._job.is_analysis:
            count = round(
                count * (min(span.end or source.duration, source.duration) - span.start) / source.duration
            )
        if count and span.every != 1:
            count = self._planned or ceil(count / frames_apart(span.every, self._fps))
        return min(filter(None, (count, span.frames)), default=None)

    @property
    def _fps(self) -> float:
        return (self.source.fps if self.source else None) or USUAL_FPS

    def footage(self, is_in_order: bool) -> Footage | None:
        """The frames once more, unless they come only once or from afar."""
        source = self.source
        if source and (source.is_live or source.is_still or source is self._job.arrays):
            return None
        return Footage(self.open_video, is_in_order) if self._is_on_disk() else None

    def _is_on_disk(self) -> bool:
        if not (video := self._video) or is_url(video):
            return False
        return bool(os.path.isfile(video) or pictures_of(video))  # noqa: PTH113 (long patterns)

    def stop(self) -> None:
        self.is_stopped.set()
        if source := self.source:
            source.interrupt()

    def results(self, scheduler: Scheduler, pictures: bool, masks: bool) -> Generator[Result, None, None]:
        """Stored frames are decoded only for `pictures` or on request, and have masks only with `masks`."""
        if self._job.error:
            raise SourceError(self._job.error)
        with ExitStack() as stack:
            if self._job.is_analysis:
                self._take_analysis(stack.enter_context(Store.open(Path(self._job.source))))
            following, done = None, 0
            # What the window has found is read from its first frame on, so a later start asks frame by frame.
            if self.recall and not pictures and not (self.recall.store.has_gaps and self._span.start):
                stack.callback((footage := Footage(self.open_video)).close)
                for record in self._leading_records(self.recall, masks):
                    if self.is_stopped.is_set() or (
                        self._span.end is not None and record.time >= self._span.end
                    ):
                        return
                    following = record.frame + 1
                    if self._sampler and not self._sampler.takes(record.frame, record.time):
                        continue
                    self.recalled = done = done + 1
                    yield Result(footage.frame_of(record), record)
                    if done == self._span.frames:
                        return
            if (following or self._stored.start) >= self._stored.stop:
                return
            source = self.source = stack.enter_context(self.open_video())
            stack.callback(setattr, self, "source", None)
            self._source_damage = source.damage
            source.card_sharing = self._job.project.run.jobs if scheduler.device == "gpu" else 0
            known = partial(self._known, self.recall) if self.recall else None
            feed = Feed(
                scheduler, source, self._job.project.passes, self._job.project.run.given.get("batch"), known
            )
            if not self.is_stopped.is_set():
                yield from feed.results(self._frames(source, following, done), self.is_stopped, done)

    def _take_analysis(self, store: Store) -> None:
        self.recall = Recall(store, self._job.project.passes)
        self._video = store.description.find_video(self._job.source)
        bounds = store.bounds()
        self._stored = range(store.first_at(self._span.start), bounds.stop)
        is_tracked_alike = self._stored.start == bounds.start and self.recall.has_same_tracks
        self._takes_ids = is_tracked_alike and not self._sampler and self._job.project.is_tracking

    def _leading_records(self, recall: Recall, masks: bool) -> Iterator[Record]:
        """Up to the first frame that is unknown."""
        if not recall.store.has_gaps:
            return recall.unbroken(self._stored.start, masks, self._takes_ids)
        return self._without_gaps(recall.unbroken(0, masks))

    def _without_gaps(self, records: Iterator[Record]) -> Iterator[Record]:
        for index, record in enumerate(records):
            if (record.frame, record.spin) != (index, spin_of(self._job.project.passes, index)):
                return
            yield record

    def _known(self, recall: Recall, index: int, spin: float) -> Record | None:
        record = recall.known(index, self._takes_ids)
        if record is None or (recall.store.has_gaps and record.spin != spin):
            return None
        self.recalled += 1
        return record

    def open_video(self) -> Source:
        job = self._job
        if job.arrays is not None:
            return job.arrays
        if self._video is None:
            assert job.stored
            raise SourceError(job.stored.missing_video(job.source))
        source = self.open_source(self._video, self._span, self.is_stopped)
        source.name = job.name
        return source

    def _frames(self, source: Source, first: int | None, done: int) -> Iterator[Frame]:
        """A generator, so that a seek happens on the thread that decodes."""
        span = self._span
        first = first or self._stored.start
        frames = self._all(source, first) if span.every == 1 else self._some(source, first, done)
        conditions: list[Callable[[Frame], bool]] = []
        if (end := span.end) is not None:
            conditions.append(lambda frame: frame.time < end)
        if self._job.is_analysis:
            conditions.append(lambda frame: frame.index in self._stored)
        for condition in conditions:
            frames = takewhile(condition, frames)
        yield from islice(frames, span.frames and span.frames - done)

    def _all(self, source: Source, first: int) -> Iterator[Frame]:
        if first:
            return source.frames(first)
        return source.frames_from_time(self._span.start) if self._span.start else source.frames()

    def _some(self, source: Source, first: int, done: int) -> Iterator[Frame]:
        span, end = self._span, self._span.end or inf

        def is_past(index: int, time: float) -> bool:
            return time >= end or index >= self._stored.stop

        def takes(index: int, time: float) -> bool:
            if index < first or time < span.start or not self._is_held(index):
                return False
            return self._sampler is None or self._sampler.takes(index, time)

        reach = min(
            (span.frames or inf) * frames_apart(span.every, self._fps), (end - span.start) * self._fps
        )
        if (times := source.frame_times(reach)) is None:
            # The first frame past the end gets through, to end the run.
            return source.sampled(self._all(source, first), lambda *frame: is_past(*frame) or takes(*frame))
        within = takewhile(lambda frame: not is_past(*frame), enumerate(times))
        numbers = [index for index, time in within if takes(index, time)]
        self._planned = done + len(numbers)
        return source.chosen(numbers)

    def _is_held(self, index: int) -> bool:
        """False for a frame that the job's own analysis left out."""
        if self._held == 1 or not self.recall:
            return True
        return any(True for _ in self.recall.store.frames(index, index + 1, masks=False))
