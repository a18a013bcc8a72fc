"""Stores the analysis, a second's frames at a time, so that a killed run loses little."""

from contextlib import suppress
from pathlib import Path
from time import monotonic

from framehawk.analysis.analyser import new_identities
from framehawk.analysis.review.edits import Edits
from framehawk.claims import destination
from framehawk.errors import OutputError, SourceError
from framehawk.outputs.base import Writer
from framehawk.project.shapes import merged
from framehawk.result import Result
from framehawk.store.database import Store
from framehawk.store.description import Description
from framehawk.wording import counted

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
                self._take_over_from(replaced, description)
            self._store = Store.create(description, self.path, self.location)
            self._store.change_edits(Edits(), description.edits)
        self._stored = self._store.bounds()
        self._store.drop_ids()  # the last ones were given without knowing what follows
        self._identities = new_identities(
            self.context.project.passes, description.first_wh, hindsight=not description.is_live
        )
        self._committed_at = float("-inf")

    def _write(self, result: Result) -> None:
        record = result.record
        for tracked in [record] if record.tracks else self._identities.add(record):
            self._store.add_ids(tracked)
        if record.frame >= self._stored.stop:
            self._store.add(record)
            if monotonic() - self._committed_at >= COMMIT_SECONDS:
                self._store.commit()
                self._committed_at = monotonic()

    def _close(self) -> None:
        with self._store:
            if self.has_written:
                for tracked in self._identities.finish():
                    self._store.add_ids(tracked)
                self._store.commit()

    def _take_over_from(self, replaced: Path, description: Description) -> None:
        """The review of the same video, unless the run brings one.

        Opening the old file also settles a journal that a killed run left, which the new one would get.
        """
        with suppress(SourceError), Store.open(replaced) as store:
            edits = store.description.edits
            if description.edits.all or not description.is_of_same_video(store.description):
                return
            fixed = edits.options.get("cover") or ()
            options = {"cover": merged(fixed, description.project.input.cover)} if fixed else {}
            description.edits = Edits(edits.all, options)
            if count := len(edits.all) + len(fixed):
                self.warnings.append(
                    f"{self.path} keeps the {counted(count, 'edit')} of the analysis that it replaced. "
                    "They apply to outputs that are made from it."
                )
