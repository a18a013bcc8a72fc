"""Several inputs in one run: side by side, surviving bad files, and resumable."""

from collections.abc import Iterable
from typing import Any

from framehawk.batch.crew import Batch
from framehawk.pipeline.job import Job
from framehawk.pipeline.run import jobs_for
from framehawk.pipeline.summary import Summary
from framehawk.settings.job import BatchOptions
from framehawk.sources.names import Spec

__all__ = ["Batch", "Job", "Summary", "run_all"]


def run_all(
    sources: Spec | Iterable[Spec], *, jobs: int = 1, resume: bool = False, **options: Any
) -> list[Summary]:
    """Write the outputs of all inputs, as the command line does, and return a summary of each.

    The keywords are those of `framehawk.run`. An input that fails has its summary's `error` set.
    """
    with Batch(jobs_for(sources, options), BatchOptions(jobs=jobs, resume=resume)) as batch:
        batch.start()
        while not batch.wait(1):
            pass
    return batch.summaries
