"""What is known of the source that is playing, so that a seek or a new shape loses nothing."""

import os
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from time import perf_counter
from typing import TYPE_CHECKING

from framehawk.analysis.analyser import counted, new_identities
from framehawk.analysis.counting import Counter
from framehawk.errors import OutputError, SourceError
from framehawk.playback.opening import Opened
from framehawk.playback.review.covering import Covering
from framehawk.project.project import Project
from framehawk.project.specs import Passes
from framehawk.record import Record
from framehawk.sources.base import Source
from framehawk.store.database import Store
from framehawk.store.description import Description
from framehawk.store.recall import Recall
from framehawk.store.replay import Replay

if TYPE_CHECKING:
    from framehawk.analysis.tracking.identities import Identities

FRAMES_A_TURN = 1000  # of an analysis that are counted before the picture is shown again
KEPT_MASK_BYTES = 2**28  # only an export needs them, and those of an hour can take 20 GB
NO_DEVICE = ""  # an export takes only what its own device has found


class LiveFindings:
    """For a camera or stream, which never goes back: only the present tracks and totals."""

    def __init__(self, source: Source, first_wh: tuple[int, int]) -> None:
        self.source, self.first_wh = source, first_wh
        self.analysis: Store | None = None
        self.reviewed: Recall | None = None  # the stored analysis, while it holds what the project asks for
        self.counting_since: float | None = None  # `perf_counter` time, while earlier frames are counted
        self.is_patient = False  # a frame waits for its counts, however long they take
        self._following: tuple[Identities, Counter] | None = None
        self.covering = Covering(first_wh)

    def to_detect(self, project: Project) -> Project:
        """Call it first for each frame. The frame is to be detected with that one's passes."""
        return project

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
        self.covering.jumped()

    def has_work(self, project: Project) -> bool:
        """Whether `analysed` would do anything."""
        return (
            project.is_tracking
            or self.covering.is_needed(project)
            or bool(self._following or self.counting_since)
        )

    def analysed(self, record: Record, project: Project, give_up: Callable[[], bool]) -> Record | None:
        """With ids, counts and covers, as far as the project asks. None if told to `give_up` meanwhile."""
        done: Record | None = record
        if project.is_tracking:
            done = self._counted(record, project, give_up)
        else:
            self._following = self.counting_since = None
        return self.covering.covered(done, give_up) if done and self.covering.is_needed(project) else done

    def _counted(self, record: Record, project: Project, give_up: Callable[[], bool]) -> Record | None:
        identities, counter = self._following = self._following or (
            new_identities(project.passes, self.first_wh, hindsight=False),
            Counter(self.first_wh),
        )
        identities.passes, counter.anchor = project.passes, project.analysis.anchor
        [record] = identities.add(record)
        return counted(record, counter, project.layout)


class FileFindings(LiveFindings):
    """Keeps every detected frame in a temporary store, for as long as the detectors stay the same.

    A frame on show is detected afresh, so that the figures and the device are true. Only an analysis
    that is reviewed stands in for the detector. If the store fails, it carries on as for a camera.
    """

    def __init__(self, opened: Opened, first_wh: tuple[int, int], report: Callable[[str], None]) -> None:
        super().__init__(opened.source, first_wh)
        self._report = report
        self._file = opened.path, _version_of(opened.path)
        self.analysis = opened.reviewed
        self.covering = Covering(first_wh, opened.reviewed)
        self._own: Store | None = None
        self._mask_bytes, self._masked = 0, set[int]()  # that it holds, and in which frames
        self._has_stored_ids = True  # the analysis still has those that it came with
        self._passes: Passes = ()
        self._asked = self._followed = Project()  # the last project, and the same as for tracking
        self._as_stored = Project()  # the reviewed analysis's
        self._replay: Replay | None = None  # None without a working store
        self._has_failed = False
        self._frames_counted, self._last_counted = 0, -1  # since the last jump, without a store
        if opened.copy_error:
            self._do_without_store(opened.copy_error)

    def to_detect(self, project: Project) -> Project:
        project = self._as_for_tracking(project)
        if project.passes != self._passes:
            self.reviewed = self._replay = None
            self._passes = ()
            if self.analysis and not (recall := Recall(self.analysis, project.passes, exact=False)).lacking:
                self.reviewed = recall
                self._as_stored = recall.store.description.project.changed(**project.fetching)
            try:
                self._replay = None if self._has_failed else self._replay_for(project)
            except OutputError as error:
                self._do_without_store(error)
            self._passes = project.passes
        return self._as_stored if self.reviewed and self._replay else project

    def recalled(self, frame: int, ids: bool) -> Record | None:
        return self.reviewed.known(frame, ids and self._replay is not None) if self.reviewed else None

    def add(self, record: Record) -> Record:
        try:
            if self._replay:
                self._replay.add(record if self.reviewed else self._as_kept(record))
                self._has_stored_ids &= self._replay.hindsight or not self.reviewed
            return self.recalled(record.frame, ids=False) or record
        except OutputError as error:
            self._do_without_store(error)
            return record

    def frames_missed(self, record: Record) -> int | None:
        counted = self._replay.frames_counted if self._replay else self._frames_counted
        return record.frame + 1 - counted if record.counts else None

    def jumped(self) -> None:
        super().jumped()
        self._following = None

    def for_export(self, project: Project, device: str, path: str) -> Recall | None:
        """From any thread: the frames that a run of the project on that device need not detect again."""
        reviewed, replay = self.reviewed, self._replay
        if self._file != (path, _version_of(path)):
            return None
        if reviewed:
            return Recall(reviewed.store, project.passes)
        if project.run.batch > 1 and any(spec.is_network for spec in project.specs):
            return None  # its scores shift with the length of a batch
        return Recall(replay.recall.store, project.passes, device) if replay else None

    def _as_kept(self, record: Record) -> Record:
        size = sum(each.box_masks.nbytes for each in record.found if each.box_masks is not None)
        if not size or record.frame in self._masked:
            return record
        if self._mask_bytes + size <= KEPT_MASK_BYTES:
            self._mask_bytes += size
            self._masked.add(record.frame)
            return record
        return record._replace(
            found=tuple(each.changed(box_masks=None) for each in record.found), device=NO_DEVICE
        )

    def _as_for_tracking(self, project: Project) -> Project:
        """So that the frames which have been seen need not be detected again when a first line is drawn."""
        if project is not self._asked:
            self._asked = project
            self._followed = replace(project, keeps_weak=True) if project.keeps_weak is None else project
        return self._followed

    def _replay_for(self, project: Project) -> Replay:
        if recall := self.reviewed:
            self._has_stored_ids &= recall.has_same_tracks
        elif not (self._own and (recall := Recall(self._own, project.passes)).has_same_searches):
            description = Description.of(self.source.name, "", project, self.first_wh)
            description.is_still = self.source.is_still
            self._own, self._mask_bytes, self._masked = Store.create(description), 0, set()
            recall = Recall(self._own, project.passes)
        if not (self.reviewed and self._has_stored_ids):
            recall.store.drop_ids()
        return Replay(recall, hindsight=bool(self.reviewed) and not recall.store.description.is_live)

    def _counted(self, record: Record, project: Project, give_up: Callable[[], bool]) -> Record | None:
        if self._replay:
            try:
                return self._replayed(self._replay, record, project, give_up)
            except (OutputError, SourceError) as error:
                self._do_without_store(error)
        self.counting_since = None
        if self._following is None:
            self._frames_counted, self._last_counted = 0, -1
        self._frames_counted += record.frame != self._last_counted
        self._last_counted = record.frame
        return super()._counted(record, project, give_up)

    def _replayed(
        self, replay: Replay, record: Record, project: Project, give_up: Callable[[], bool]
    ) -> Record | None:
        """Far into an analysis, the frame comes without counts until they have caught up."""
        self.counting_since = self.counting_since or perf_counter()
        turn, takes_turns = count(), self.reviewed is not None and not self.is_patient

        def stops() -> bool:
            return give_up() or (takes_turns and next(turn) >= FRAMES_A_TURN)

        if done := replay.counted(record, project.layout, stops, project.analysis.anchor):
            self.counting_since = None
        return done or (None if give_up() else record)

    def _do_without_store(self, error: Exception | str) -> None:
        self._has_failed, self._replay, self._own = True, None, None
        self._report(f"{error}\nCounts now begin again after a seek or a loop.")


def _version_of(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (Path raises on long URLs)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns
