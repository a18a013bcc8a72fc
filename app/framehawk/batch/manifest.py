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
from framehawk.claims import destination, identity
from framehawk.errors import ModelError, UsageError
from framehawk.outputs import Output
from framehawk.outputs.base import cannot_write
from framehawk.outputs.checks import Existing
from framehawk.outputs.names import STEM, Target, common_folder
from framehawk.outputs.sequence import index_of, recorded
from framehawk.pipeline.job import Job, model_files
from framehawk.pipeline.summary import Stretch, Summary
from framehawk.result import Counts, LineCount, ZoneCount
from framehawk.settings.job import JobOptions
from framehawk.settings.maskrcnn import USUAL_CONFIDENCE
from framehawk.settings.words import command_words

FILE_NAME = ".framehawk-manifest"
FORMAT_VERSION = 1
HIGHEST_FPS = 1000


class Manifest:
    def __init__(self, jobs: Sequence[Job], resume: bool, existing: Existing) -> None:
        self._resume, self._existing = resume, existing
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
        self._path = common_folder(names[0]) / FILE_NAME
        self._recipe = _recipe(jobs[0])
        if resume or jobs[0].options.force:
            self._read(destination(self._path))

    def finished(self, job: Job) -> Summary | None:
        """The earlier summary, if the job was finished as it is asked now, and its outputs are intact."""
        entry = self._entry(job)
        if entry and entry.get("sizes") == self._sizes(job):
            return replace(_summary_from(entry["summary"]), skipped=True)
        return None

    def outputs(self, job: Job) -> list[Output]:
        """What an earlier attempt at this very job left may be replaced, unless it was changed since."""
        if not self._entries:
            return job.outputs
        entry, sizes = self._entry(job), self._sizes(job)
        finished = entry.get("sizes", sizes) if entry else [None] * len(sizes)
        return [
            Output(target, job.options.force or size == finished_size, self._unlisted(job, target))
            for target, size, finished_size in zip(job.targets, sizes, finished, strict=True)
        ]

    def _unlisted(self, job: Job, target: Target) -> list[Path]:
        """The pictures that release 0.1 wrote. It kept no ledger, so only the manifest can vouch for them."""
        entry = self._entries.get(self._key(job)) if self._entries and target.is_numbered else None
        if not entry or entry.get("has_ledger") or recorded(target.path):
            return []
        pictures = self._existing[target.path]
        if "sizes" in entry:
            return pictures if entry["sizes"][job.targets.index(target)] == _size(pictures) else []
        indices = sorted(index_of(target.path, path) for path in pictures)
        first = indices[0] if indices and indices[0] <= job.options.start * HIGHEST_FPS else 0
        return pictures if indices == list(range(first, first + len(indices))) else []

    def note_start(self, job: Job) -> str | None:
        """Returns the job's fingerprint as of now, as the input may still be growing."""
        fingerprint = self._fingerprint(job)
        has_ledger = not any(self._unlisted(job, target) for target in job.targets)
        self._append(job, fingerprint, has_ledger=has_ledger)
        return fingerprint

    def note_finish(self, job: Job, fingerprint: str | None, summary: Summary) -> None:
        if fingerprint:
            self._append(job, fingerprint, has_ledger=True, sizes=self._sizes(job), summary=asdict(summary))

    def _read(self, path: Path) -> None:
        with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as lines:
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
            (path := destination(self._path)).parent.mkdir(parents=True, exist_ok=True)
            with self._lock, path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps(entry))
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def _entry(self, job: Job) -> dict[str, Any] | None:
        entry = self._entries.get(self._key(job)) if self._entries and self._resume else None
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

    def _sizes(self, job: Job) -> list[int]:
        return [_size(self._files(target)) for target in job.targets]

    def _files(self, target: Target) -> list[Path]:
        return (recorded(target.path) or self._existing[target.path]) if target.is_numbered else [target.path]


def _size(paths: list[Path]) -> int:
    return sum(path.stat().st_size for path in map(destination, paths) if identity(path))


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
    settings = job.settings
    if settings.confidence == USUAL_CONFIDENCE and not settings.anonymize:  # the same as none
        settings = replace(settings, confidence=None)
    return [command_words(settings), command_words(of_content), list(map(_digest, models))]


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
