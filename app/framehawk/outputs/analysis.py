"""Stores the analysis, a second's frames at a time, so that a killed run loses little."""

from contextlib import suppress
from pathlib import Path
from time import monotonic

from framehawk.analysis.analyser import tracked
from framehawk.analysis.tracker import Tracker
from framehawk.claims import destination
from framehawk.errors import OutputError, SourceError
from framehawk.outputs.base import Writer
from framehawk.result import Result
from framehawk.store.database import Store

COMMIT_SECONDS = 1.0


class AnalysisWriter(Writer):
    """It adds to a file that is not empty. Tracks are stored even if the run reports none."""

    def _open(self) -> None:
        description = self.context.description
        assert description is not None
        if not self.location.is_file():
            raise OutputError(f"Cannot write {self.path}: an analysis needs an ordinary file.")
        if self.location.stat().st_size:
            self._store = Store.open(self.path)
            description.traits = self._store.description.traits
            self._store.description = description
        else:
            if (replaced := destination(self.path)) != self.location:
                _settle_journal(replaced)
            self._store = Store.create(description, self.path, self.location)
        self._stored = self._store.bounds()
        self._tracker: Tracker | None = None
        self._committed_at = float("-inf")

    def _write(self, result: Result) -> None:
        record = result.record
        if record.detections.tracker_id is None:
            self._tracker = self._tracker or Tracker()
            record = tracked(record, self._tracker, self._store.description.first_wh)
        if record.frame >= self._stored.stop:
            assert record.detections.tracker_id is not None
            self._store.add(record)
            self._store.add_ids(record.frame, record.detections.tracker_id)
            if monotonic() - self._committed_at >= COMMIT_SECONDS:
                self._store.commit()
                self._committed_at = monotonic()

    def _close(self) -> None:
        with self._store:
            if self.has_written:
                self._store.commit()


def _settle_journal(path: Path) -> None:
    """One that a killed run left beside the old file would be applied to the new one, unless it is now."""
    if Path(f"{path}-journal").exists():
        with suppress(SourceError):
            Store.open(path).close()
