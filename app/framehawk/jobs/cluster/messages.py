"""What the command and a worker send each other."""

import hashlib
from collections.abc import Collection
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import framehawk
from framehawk.errors import FramehawkError
from framehawk.jobs.job import Job
from framehawk.jobs.summary import Summary

PROGRESS_TOPIC = "framehawk"


class Run(NamedTuple):
    """Each of the `folders` is made for this run, beside an output. A worker must see them all."""

    name: str
    working_folder: str
    folders: tuple[Path, ...]  # the first holds the workers' notes, and their rows for shared tables
    time_zone: str
    wants_results: bool  # also where no shared table needs them


class Assignment(NamedTuple):
    run: Run
    number: int  # of the input
    job: Job
    permissions: list[tuple[bool, Collection[Path]]]  # `force` and `adopted`, for each output
    sizes: dict[str, int]  # of the files that it reads, as the command sees them
    models: list[str]  # digests


class Spooled(NamedTuple):
    """A file of one input's records."""

    path: Path
    digest: str


class Outcome(NamedTuple):
    summary: Summary
    first_wh: tuple[int, int] | None
    spooled: Spooled | None


class UnfitWorkerError(FramehawkError):
    """It can do none of the run's inputs. The message follows the worker's name."""


class UnseenInputError(FramehawkError):
    """The worker cannot see this input, but perhaps others. The message follows the worker's name."""


class ShutDownError(FramehawkError):
    """The worker is closing in the middle of an input."""


@cache
def release() -> tuple[str, str]:
    """The version, and a digest that tells apart two states of the code between releases."""
    digest = hashlib.sha256()
    for path in sorted(Path(framehawk.__file__).parent.rglob("*.py"), key=lambda path: path.parts):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return version("framehawk"), digest.hexdigest()
