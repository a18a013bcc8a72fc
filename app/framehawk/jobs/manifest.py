"""Remembers which inputs a run has finished, for --resume.

The manifest is a JSON Lines file in the outputs' folder. It is kept when every output has `{stem}`
in its name, or beside an analysis, or beside a report of several inputs. Lines are only appended, and the
last one about a set of outputs counts. What each input adds to such a report lies in a folder beside it.
"""

import hashlib
import json
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from zlib import crc32

from framehawk.addresses import is_analysis
from framehawk.analysis.reporting.observation import Observation
from framehawk.claims import destination, identity, save, unlinked
from framehawk.errors import UsageError
from framehawk.jobs.job import Job, model_digests
from framehawk.jobs.summary import Stretch, Summary
from framehawk.outputs import Output
from framehawk.outputs.base import cannot_write
from framehawk.outputs.checks import Existing
from framehawk.outputs.dataset_folder import files_of
from framehawk.outputs.formats import DATASET
from framehawk.outputs.names import STEM, Target, common_folder
from framehawk.outputs.sequence import index_of, recorded
from framehawk.project.project import OPTIONS, Project
from framehawk.project.sections import AnalysisOptions
from framehawk.project.specs import MASKRCNN, DetectionOptions
from framehawk.project.specs.base import FetchOptions
from framehawk.record import Counts, LineCount, ZoneCount
from framehawk.sources.names import is_recording, pictures_of

FILE_NAME = ".framehawk-manifest"
OBSERVATIONS = ".framehawk-observations"
FORMAT_VERSION = 1
DAMAGE = ValueError, LookupError, TypeError, AttributeError, RecursionError
HIGHEST_FPS = 1000
# A fingerprint hashes the options as words in this order, so it is part of the format. New ones come last.
_FIRST_OPTIONS = """detector device largest scale rotate spin angles grey normalize blur resize scale_factor
min_neighbors filter min_size max_size cascade svm hit_threshold stride model confidence classes labels
nms_threshold input_size proposals max_detections precision batch tensorrt track line zone anonymize cover
cover_style"""
DETECTION_ORDER = tuple(
    name
    for name in dict.fromkeys(
        [*_FIRST_OPTIONS.split(), *DetectionOptions.declared, *AnalysisOptions.declared]
    )
    if name not in FetchOptions.declared
)
DEFAULTS = {name: option.default for name, option in OPTIONS.items()}
# Release 0.1, whose entries say nothing of a ledger, ran Mask R-CNN alone.
FIRST_DEFAULTS = DEFAULTS | {"confidence": 0.7, "max_detections": 100}
CONTENT_ORDER = (
    *("start", "end", "frames", "overlay", "audio", "every", "fps"),
    *("clip_before", "clip_after", "clock", "timezone", "interval"),
)


class Manifest:
    def __init__(self, jobs: Sequence[Job], existing: Existing) -> None:
        permissions = jobs[0].project.permissions
        self._resume, self._existing = permissions.resume, existing
        self._path: Path | None = None
        self._entries: dict[str, dict[str, Any]] = {}
        self._recipes: dict[tuple[int, bool], list[Any]] = {}  # by project, which the files of a folder share
        self._lock = threading.Lock()
        names = dict.fromkeys(name for job in jobs for name in job.project.outputs.names)
        self._reports = [target for target in jobs[0].targets if target.is_shared_report]
        self._has_started = False
        is_worthwhile = len(jobs) > 1 or self._resume or len(self._reports) < len(names)
        reports = {target.path for target in self._reports if is_worthwhile}
        # An analysis knows by itself how far it got, and then the other outputs are of its one input.
        others = [name for name in names if STEM in name or not is_analysis(name)]
        has_analysis = len(others) < len(names)
        can_skip = all(STEM in name or Path(name) in reports for name in others)
        if not (names and (can_skip or (has_analysis and len(jobs) == 1))):
            if self._resume and not all(job.is_analysis and not job.targets for job in jobs):
                raise UsageError(
                    f"--resume needs outputs that each have {STEM} in their name, as in -o out/{STEM}.jsonl, "
                    "or an analysis, as in -o street.hawk. A report, such as -o counts.xlsx, needs neither."
                )
        elif others:
            self._path = common_folder(others[0]) / FILE_NAME
            unlinked(destination(self._path.parent) / FILE_NAME)
            if self._resume or permissions.force:
                self._read(destination(self._path))
        self._may_replace_reports = self._wrote_reports(jobs)

    def finished(self, job: Job) -> Summary | None:
        """The earlier summary, if the job was finished as it is asked now, and its outputs are intact."""
        entry = self._entry(job)
        if entry and entry.get("sizes") == self._sizes(job):
            with suppress(OSError, *DAMAGE):  # then the job is done again
                kept = _unsealed(self._observation_file(job).read_bytes()) if self._reports else None
                observation = None if kept is None else Observation.from_plain(kept)
                return replace(_summary_from(entry["summary"]), skipped=True, observation=observation)
        return None

    def outputs(self, job: Job) -> list[Output]:
        """What an earlier attempt at this very job left may be replaced, unless it was changed since."""
        if not self._entries or not is_recording(job.source):
            return job.outputs
        entry, sizes = self._entry(job), self._sizes(job)
        finished = entry.get("sizes", sizes) if entry else [None] * len(sizes)
        return [
            Output(
                target,
                job.project.permissions.force
                or (self._may_replace_reports if target.is_shared_report else size == finished_size),
                self._unlisted(job, target),
            )
            for target, size, finished_size in zip(job.targets, sizes, finished, strict=True)
        ]

    def _wrote_reports(self, jobs: Sequence[Job]) -> bool:
        """Whether those of all inputs are from an earlier attempt at this run, and as it left them."""
        entry = self._entries.get(self._reports_key()) if self._entries and self._reports else None
        sizes = [_size([target.path]) for target in self._reports]
        return bool(entry and entry.get("sizes", sizes) == sizes and any(map(self._entry, jobs)))

    def _unlisted(self, job: Job, target: Target) -> list[Path]:
        """The pictures that release 0.1 wrote. It kept no ledger, so only the manifest can vouch for them."""
        entry = self._entries.get(self._key(job)) if self._entries and target.is_numbered else None
        if not entry or entry.get("has_ledger") or recorded(target.path):
            return []
        pictures = self._existing[target.path]
        if "sizes" in entry:
            return pictures if entry["sizes"][job.targets.index(target)] == _size(pictures) else []
        indices = sorted(index_of(target.path, path) for path in pictures)
        first = indices[0] if indices and indices[0] <= job.project.input.start * HIGHEST_FPS else 0
        return pictures if indices == list(range(first, first + len(indices))) else []

    def note_start(self, job: Job) -> str | None:
        """Returns the job's fingerprint as of now, as the input may still be growing."""
        fingerprint = self._fingerprint(job)
        has_ledger = not any(self._unlisted(job, target) for target in job.targets)
        if fingerprint:
            self._append(self._key(job), fingerprint=fingerprint, has_ledger=has_ledger)
        if fingerprint and self._reports and not self._has_started:
            self._has_started = True
            self._append(self._reports_key())
        return fingerprint

    def note_finish(self, job: Job, fingerprint: str | None, summary: Summary) -> None:
        if not fingerprint:
            return
        if self._reports and summary.observation:
            save(self._observation_file(job), _sealed(summary.observation.to_plain()).encode(), force=True)
        plain = asdict(replace(summary, observation=None))
        self._append(
            self._key(job), fingerprint=fingerprint, has_ledger=True, sizes=self._sizes(job), summary=plain
        )

    def note_reports(self) -> None:
        """Once they are closed."""
        if self._has_started or self._may_replace_reports:
            self._append(self._reports_key(), sizes=[_size([target.path]) for target in self._reports])

    def _observation_file(self, job: Job) -> Path:
        assert self._path is not None
        folder = unlinked(destination(self._path.parent) / OBSERVATIONS)
        return unlinked(folder / f"{hashlib.sha256(os.fsencode(self._key(job))).hexdigest()[:32]}.json")

    def _read(self, path: Path) -> None:
        with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as lines:
            for line in lines:
                with suppress(*DAMAGE):  # a killed run may leave half a line
                    entry = _unsealed(line)
                    if entry["version"] == FORMAT_VERSION:
                        self._entries[entry["outputs"]] = entry

    def _append(self, key: str, **more: Any) -> None:
        assert self._path is not None
        entry = {"version": FORMAT_VERSION, "outputs": key, **more}
        try:
            (path := destination(self._path)).parent.mkdir(parents=True, exist_ok=True)
            with self._lock, path.open("a", encoding="ascii") as file:
                file.write("\n" + _sealed(entry))
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def _entry(self, job: Job) -> dict[str, Any] | None:
        entry = self._entries.get(self._key(job)) if self._entries and self._resume else None
        is_same = entry and entry.get("fingerprint") == self._fingerprint(job, "has_ledger" not in entry)
        return entry if is_same else None

    def _key(self, job: Job) -> str:
        """Where all outputs are shared, only the source tells the jobs apart."""
        key = self._relative(target.path for target in job.targets)
        return f"{key}|{os.path.realpath(job.source)}" if job.targets == self._reports else key

    def _reports_key(self) -> str:
        return self._relative(target.path for target in self._reports)

    def _relative(self, paths: Iterable[Path]) -> str:
        assert self._path is not None
        return "|".join(os.path.relpath(path, self._path.parent) for path in paths)

    def _fingerprint(self, job: Job, as_at_first: bool = False) -> str | None:
        """None if there is no manifest, or the input is not made of files."""
        names = pictures_of(job.source) or [job.source] if self._path else []
        if not (files := [Path(name).resolve() for name in filter(os.path.isfile, names)]):
            return None
        facts = [fact for path in files for fact in (str(path), path.stat().st_size, path.stat().st_mtime_ns)]
        if not (recipe := self._recipes.get(key := (id(job.project), as_at_first))):
            recipe = self._recipes[key] = _recipe(job.project, FIRST_DEFAULTS if as_at_first else DEFAULTS)
        described = json.dumps([*facts, recipe])
        return hashlib.sha256(described.encode()).hexdigest()

    def _sizes(self, job: Job) -> list[int]:
        return [0 if target.is_shared_report else _size(self._files(target)) for target in job.targets]

    def _files(self, target: Target) -> list[Path]:
        if target.kind is DATASET:
            return files_of(target.path)
        return (recorded(target.path) or self._existing[target.path]) if target.is_numbered else [target.path]


def _sealed(plain: dict[str, Any]) -> str:
    """With a checksum, as a damaged figure would go into a report unnoticed."""
    return json.dumps(plain | {"checksum": crc32(json.dumps(plain).encode())})


def _unsealed(text: bytes) -> dict[str, Any]:
    """Earlier releases wrote no checksum."""
    plain: dict[str, Any] = json.loads(text)
    if "checksum" in plain and plain.pop("checksum") != crc32(json.dumps(plain).encode()):
        raise ValueError
    return plain


def _size(paths: list[Path]) -> int:
    return sum(path.stat().st_size for path in map(destination, paths) if identity(path))


def _recipe(project: Project, defaults: Mapping[str, Any]) -> list[Any]:
    """All that decides the outputs' content, besides the input."""
    parts = [
        {"detector": (MASKRCNN if spec.is_network else spec.kind,), **spec.given} for spec in project.specs
    ]
    if not (project.detectors or project.find):
        parts = [{name: value for spec in project.specs for name, value in spec.given.items()}]
    shared = {**project.run.given, **project.analysis.given, **project.input.given, **project.outputs.given}
    parts[-1] |= shared
    if project.is_hiding:  # which has other defaults for these
        defaults = {**defaults, "confidence": None, "overlay": None}
    return [
        [word for part in parts for word in _words(part, DETECTION_ORDER, defaults)],
        _words(shared, CONTENT_ORDER, defaults),
        model_digests(project),
    ]


def _words(given: Mapping[str, Any], order: Sequence[str], defaults: Mapping[str, Any]) -> list[str]:
    return [
        word
        for name in order
        if name in given and given[name] != defaults[name]
        for word in OPTIONS[name].words(given[name])
    ]


def _summary_from(stored: dict[str, Any]) -> Summary:
    summary = Summary(**stored)
    summary.to_check = [Stretch(*stretch) for stretch in summary.to_check]
    if summary.counts:
        tracks, lines, zones, *_ = summary.counts
        summary.counts = Counts(
            tracks, _shapes_from(LineCount, "line", lines), _shapes_from(ZoneCount, "zone", zones)
        )
    return summary


def _shapes_from(count: Any, noun: str, rows: Sequence[Any]) -> tuple[Any, ...]:
    """A row may end before the shape's name."""
    return tuple(
        count(*[*row, f"{noun}{number}"][: len(count._fields)]) for number, row in enumerate(rows, 1)
    )
