"""`run_all`: several inputs in one run, side by side, surviving bad files, and resumable."""

from typing import Any

from framehawk.jobs.pools import pool_for
from framehawk.jobs.run import Sources, jobs_for
from framehawk.jobs.summary import Summary

__all__ = ["Summary", "run_all"]


def run_all(sources: Sources, **options: Any) -> list[Summary]:
    """Write the outputs of all inputs, as the command line does, and return a summary of each.

    It takes what `framehawk.run` takes, and `jobs`, `resume` and `cluster`. An input that fails has its
    summary's `error` set.
    """
    with pool_for(jobs_for(sources, options)) as pool:
        pool.start()
        while not pool.wait(1):
            pass
    return pool.summaries
