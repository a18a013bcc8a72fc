"""Remembers which inputs a run has finished, for --resume.

The manifest is a JSON Lines file in the outputs' folder. It is kept when every output has `{stem}`
in its name. Lines are only appended, and the last one about a set of outputs counts.
"""

import hashlib
import json
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from framehawk.bundled import bundled
from framehawk.errors import ModelError, UsageError
from framehawk.outputs.base import cannot_write
from framehawk.outputs.names import STEM
from framehawk.pipeline.job import Job, model_files
from framehawk.pipeline.summary import Stretch, Summary
from framehawk.result import Counts, LineCount, ZoneCount
from framehawk.settings.job import JobOptions
from framehawk.settings.words import command_words

FILE_NAME = ".framehawk-manifest"
FORMAT_VERSION = 1


class Manifest:
    def __init__(self, jobs: Sequence[Job], resume: bool) -> None:
        names = jobs[0].options.names
        self._path: Path | None = None
        self._entries: dict[str, dict[str, Any]] = {}
        self._lock = threading.Lock()
        if not names or not all(STEM in name for name in names):
            if resume:
                raise UsageError(
                    f"--resume needs outputs that each have {STEM} in their name, as in -o out/{STEM}.jsonl."
                )
            return
        self._path = Path(names[0].partition(STEM)[0] + "_").parent / FILE_NAME
        self._recipe = _recipe(jobs[0])
        if resume:
            self._read(self._path)

    def finished(self, job: Job) -> Summary | None:
        """The earlier summary, if the job was finished as it is asked now, and its outputs are intact."""
        entry = self._entry(job)
        if entry and entry.get("sizes") == self._sizes(job):
            return replace(_summary_from(entry["summary"]), skipped=True)
        return None

    def leftovers(self, job: Job) -> list[Path]:
        """What an earlier attempt at this very job left behind, unless it was changed since."""
        if not (entry := self._entry(job)):
            return []
        sizes = self._sizes(job)
        return [
            path
            for target, size, finished in zip(job.targets, sizes, entry.get("sizes", sizes), strict=True)
            for path in target.existing()
            if size == finished
        ]

    def note_start(self, job: Job) -> str | None:
        """Returns the job's fingerprint as of now, as the input may still be growing."""
        fingerprint = self._fingerprint(job)
        self._append(job, fingerprint)
        return fingerprint

    def note_finish(self, job: Job, fingerprint: str | None, summary: Summary) -> None:
        if fingerprint:
            self._append(job, fingerprint, sizes=self._sizes(job), summary=asdict(summary))

    def _read(self, path: Path) -> None:
        with suppress(FileNotFoundError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, KeyError, TypeError):  # a killed run may leave half a line
                    entry = json.loads(line)
                    if entry["version"] == FORMAT_VERSION:
                        self._entries[entry["outputs"]] = entry

    def _append(self, job: Job, fingerprint: str | None, **more: Any) -> None:
        if self._path is None or fingerprint is None:
            return
        entry = {"version": FORMAT_VERSION, "outputs": self._key(job), "fingerprint": fingerprint, **more}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, self._path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps(entry))
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def _entry(self, job: Job) -> dict[str, Any] | None:
        entry = self._entries.get(self._key(job)) if self._entries else None
        return entry if entry and entry.get("fingerprint") == self._fingerprint(job) else None

    def _key(self, job: Job) -> str:
        assert self._path is not None
        return "|".join(os.path.relpath(target.path, self._path.parent) for target in job.targets)

    def _fingerprint(self, job: Job) -> str | None:
        """None if there is no manifest, or the input is no file."""
        if self._path is None or not os.path.isfile(job.source):  # noqa: PTH113 (Path raises on long URLs)
            return None
        source = Path(job.source).resolve()
        status = source.stat()
        described = json.dumps([str(source), status.st_size, status.st_mtime_ns, self._recipe])
        return hashlib.sha256(described.encode()).hexdigest()

    @staticmethod
    def _sizes(job: Job) -> list[int]:
        return [
            sum(path.stat().st_size for path in target.existing() if path.exists()) for target in job.targets
        ]


def _recipe(job: Job) -> list[Any]:
    """All that decides the outputs' content, besides the input."""
    options = job.options
    of_content = JobOptions(
        start=options.start,
        end=options.end,
        frames=options.frames,
        overlay=options.overlay,
        audio=options.audio,
    )
    models = list(map(Path, model_files(job.settings)))
    if job.settings.uses("model"):  # the bundled network may change with a release
        models += sorted(bundled("models").glob("*.onnx"))
    return [command_words(job.settings), command_words(of_content), list(map(_digest, models))]


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error


def _summary_from(stored: dict[str, Any]) -> Summary:
    summary = Summary(**stored)
    summary.to_check = [Stretch(*stretch) for stretch in summary.to_check]
    if summary.counts:
        tracks, lines, zones, _ = summary.counts
        summary.counts = Counts(
            tracks, tuple(LineCount(*line) for line in lines), tuple(ZoneCount(*zone) for zone in zones)
        )
    return summary
