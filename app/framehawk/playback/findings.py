"""What is known of the source that is playing, so that a seek or a new shape loses nothing."""

import os
from collections.abc import Callable

from framehawk.analysis.analyser import counted, tracked
from framehawk.analysis.counting import Counter
from framehawk.analysis.covers import CoverPlanner
from framehawk.analysis.tracker import Tracker
from framehawk.project.project import Project
from framehawk.project.specs import Passes
from framehawk.record import Record
from framehawk.sources.base import Source
from framehawk.store.database import Store
from framehawk.store.description import Description
from framehawk.store.recall import Recall
from framehawk.store.replay import Replay


class LiveFindings:
    """For a camera or stream, which never goes back: only the present tracks and totals."""

    def __init__(self, first_wh: tuple[int, int]) -> None:
        self.first_wh = first_wh
        self._following: tuple[Tracker, Counter] | None = None
        self._planner = CoverPlanner(first_wh, anonymize=False)

    def passes_for(self, project: Project) -> Passes:
        """Call it first for each frame. The frame is to be detected with these."""
        return project.passes

    def recalled(self, frame: int, ids: bool) -> Record | None:
        """If the frame need not be detected."""
        return None

    def add(self, record: Record) -> Record:
        """Takes what was detected, and gives it in the project's terms."""
        return record

    def frames_missed(self, record: Record) -> int | None:
        """That the counts have not seen, if this can tell."""
        return None

    def jumped(self) -> None:
        """The next frame does not follow the last."""
        self._planner = CoverPlanner(self.first_wh, anonymize=False)

    def analysed(self, record: Record, project: Project, give_up: Callable[[], bool]) -> Record | None:
        """With ids, counts and covers, as far as the project asks. None if told to `give_up` meanwhile."""
        done: Record | None = record
        if project.is_tracking:
            done = self._counted(record, project, give_up)
        else:
            self._following = None
        if done and project.is_covering:
            self._planner.anonymize, self._planner.fixed = project.analysis.anonymize, project.layout.cover
            done = self._planner.plan(done)
        return done

    def _counted(self, record: Record, project: Project, give_up: Callable[[], bool]) -> Record | None:
        tracker, counter = self._following = self._following or (Tracker(), Counter())
        return counted(tracked(record, tracker, self.first_wh), counter, project.layout, self.first_wh)


class FileFindings(LiveFindings):
    """Keeps every detected frame in a temporary store, for as long as the detectors stay the same.

    A frame on show is detected afresh, so that the figures and the device are true. Only an analysis
    that is `reviewed` stands in for the detector, wherever it holds what the project asks for.
    """

    def __init__(
        self, first_wh: tuple[int, int], source: Source, path: str, reviewed: Store | None = None
    ) -> None:
        super().__init__(first_wh)
        self._name, self._path, self._version = source.name, path, _version_of(path)
        self._is_still = source.is_still
        self._reviewed = reviewed
        self._own: Store | None = None
        self._has_stored_ids = reviewed is not None
        self._passes: Passes = ()
        self._recall: Recall
        self._replay: Replay

    @property
    def is_reviewing(self) -> bool:
        return bool(self._passes) and self._recall.store is self._reviewed

    def passes_for(self, project: Project) -> Passes:
        if project.passes != self._passes:
            self._recall = recall = self._recall_for(project)
            if recall.store is not self._reviewed:
                recall.store.drop_ids()
            elif not (self._has_stored_ids and recall.has_same_tracks):
                recall.store.drop_ids()
                self._has_stored_ids = False
            self._replay, self._passes = Replay(recall), project.passes
        return self._recall.store.description.project.passes if self.is_reviewing else project.passes

    def recalled(self, frame: int, ids: bool) -> Record | None:
        return self._recall.known(frame, ids) if self.is_reviewing else None

    def add(self, record: Record) -> Record:
        if self._recall.store.add(record):
            self._replay.forget_from(record.frame)
        return (self.is_reviewing and self._recall.known(record.frame)) or record

    def frames_missed(self, record: Record) -> int | None:
        return record.frame + 1 - self._replay.frames_counted if record.counts else None

    def for_export(self, project: Project, device: str, path: str) -> Recall | None:
        """From any thread: the frames that a run of the project on that device need not detect again."""
        if not self._passes or (self._path, self._version) != (path, _version_of(path)):
            return None
        return Recall(self._recall.store, project.passes, None if self.is_reviewing else device)

    def _recall_for(self, project: Project) -> Recall:
        if self._reviewed and not (recall := Recall(self._reviewed, project.passes, exact=False)).lacking:
            return recall
        if self._own and (recall := Recall(self._own, project.passes)).has_same_searches:
            return recall
        description = Description.of(self._name, "", project, self.first_wh)
        description.is_still = self._is_still
        self._own = Store.create(description)
        return Recall(self._own, project.passes)

    def _counted(self, record: Record, project: Project, give_up: Callable[[], bool]) -> Record | None:
        return self._replay.counted(record, project.layout, give_up)


def _version_of(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (Path raises on long URLs)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns
