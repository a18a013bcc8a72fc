"""One input's work as a plain value, and the checks that come before any work."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from framehawk.outputs import Output
from framehawk.outputs.checks import Existing, check_free, existing_files
from framehawk.outputs.names import Target, check_distinct, targets_of
from framehawk.settings import Settings
from framehawk.settings.declare import declared_options
from framehawk.settings.job import JobOptions
from framehawk.settings.kinds import Text
from framehawk.sources.names import Spec, expand, public_name


@dataclass(frozen=True, repr=False)
class Job:
    """Picklable. `source` is one file, camera number or URL."""

    source: str
    settings: Settings
    options: JobOptions

    def __repr__(self) -> str:
        return f"Job({public_name(self.source)!r})"

    @cached_property
    def targets(self) -> list[Target]:
        return targets_of(self.source, self.options)

    @property
    def outputs(self) -> list[Output]:
        return [Output(target, self.options.force) for target in self.targets]


def plan(specs: Sequence[Spec], settings: Settings, options: JobOptions) -> list[Job]:
    """A job for each input. Refuses outputs whose names collide."""
    jobs = [Job(source, settings, options) for source in expand(specs)]
    check_distinct([job.source for job in jobs], [job.targets for job in jobs])
    return jobs


def files_in_the_way(jobs: Sequence[Job]) -> Existing:
    return existing_files(target for job in jobs for target in job.targets)


def check_outputs(outputs: Sequence[Output], existing: Existing, jobs: Sequence[Job]) -> None:
    """Refuse if `outputs` would replace a file that `jobs` read, or one that they may not."""
    check_free(outputs, existing, [job.source for job in jobs] + model_files(jobs[0].settings))


def model_files(settings: Settings) -> list[str]:
    """The files that the settings name."""
    texts = [
        getattr(settings, name)
        for name, each in declared_options(Settings).items()
        if isinstance(each.kind, Text)
    ]
    paths = (os.path.expanduser(text) for text in texts if text)  # noqa: PTH111 (Path raises on unknown users)
    return [path for path in paths if Path(path).is_file()]
