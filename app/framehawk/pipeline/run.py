"""`framehawk.run`."""

import os
import warnings
from collections.abc import Generator, Iterable, Sequence
from typing import Any

from framehawk.errors import SourceError, UsageError
from framehawk.pipeline.engines import Engines
from framehawk.pipeline.job import Job, check_outputs, files_in_the_way, plan
from framehawk.pipeline.runner import Runner, SharedWriters
from framehawk.result import Result
from framehawk.settings import Settings
from framehawk.settings.declare import declared_options
from framehawk.settings.job import BatchOptions, JobOptions
from framehawk.sources.names import Spec


def run(source: Spec | Iterable[Spec], **options: Any) -> Generator[Result, None, None]:
    """The result for each frame of a video, image, folder, pattern, camera number or URL, or of several.

    The keywords are the command line's options, such as `min_size=40`, `track=True` or
    `output=["a.jsonl", "a.mp4"]`. Frames are read and outputs written as the results are taken;
    leaving the loop early finishes the outputs. Damage in a file is reported as a warning. An input
    that cannot be read raises `SourceError` once the others are done.
    """
    if batch_only := sorted(options.keys() & declared_options(BatchOptions).keys()):
        raise UsageError(
            f"run gives results one input after another; for {batch_only[0]}=, use framehawk.batch.run_all."
        )
    jobs = jobs_for(source, options)
    check_outputs([output for job in jobs for output in job.outputs], files_in_the_way(jobs), jobs)
    return _results(jobs, Engines(jobs[0].settings))


def jobs_for(source: Spec | Iterable[Spec], options: dict[str, Any]) -> list[Job]:
    """`options` holds those of `Settings` and of `JobOptions`."""
    specs = [source] if isinstance(source, str | int | os.PathLike) else list(source)
    if not specs or not all(isinstance(spec, str | int | os.PathLike) for spec in specs):
        raise UsageError("A source is a path, a camera number or a URL, or a list of at least one of them.")
    of_job = {name: value for name, value in options.items() if name in declared_options(JobOptions)}
    settings = Settings.from_options(**{name: value for name, value in options.items() if name not in of_job})
    settings.refuse_idle()
    return plan(specs, settings, JobOptions(**of_job))


def _results(jobs: Sequence[Job], engines: Engines) -> Generator[Result, None, None]:
    failures = []
    with SharedWriters() as shared:
        for runner in map(Runner, jobs):
            try:
                yield from runner.results(engines, shared)
            except SourceError as error:
                failures.append(str(error))
            for warning in runner.summary.warnings():
                warnings.warn(warning, stacklevel=2)
    if failures:
        raise SourceError("\n".join(failures))
