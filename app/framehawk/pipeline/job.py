"""One input's work as a plain value, and the checks that come before any work."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from framehawk.outputs.names import Target, check_distinct, check_free, targets_of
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

    @property
    def targets(self) -> list[Target]:
        return targets_of(self.source, self.options)


def plan(specs: Sequence[Spec], settings: Settings, options: JobOptions) -> list[Job]:
    """A job for each input. Refuses outputs whose names collide."""
    jobs = [Job(source, settings, options) for source in expand(specs)]
    check_distinct([job.source for job in jobs], [job.targets for job in jobs])
    return jobs


def check_outputs(jobs: Sequence[Job], inputs: Sequence[Job], replaceable: Collection[Path] = ()) -> None:
    """Refuse if `jobs` would replace a file that `inputs` read or, without --force, any other."""
    if jobs:
        existing = dict.fromkeys(path for job in jobs for target in job.targets for path in target.existing())
        read = [job.source for job in inputs] + model_files(jobs[0].settings)
        check_free(existing, read, jobs[0].options.force, replaceable)
        for target in (target for job in jobs for target in job.targets):
            target.check_writable()


def model_files(settings: Settings) -> list[str]:
    """The files that the settings name."""
    texts = [
        getattr(settings, name)
        for name, each in declared_options(Settings).items()
        if isinstance(each.kind, Text)
    ]
    paths = (os.path.expanduser(text) for text in texts if text)  # noqa: PTH111 (Path raises on unknown users)
    return [path for path in paths if Path(path).is_file()]
