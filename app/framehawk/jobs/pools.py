"""Chooses between this machine and a cluster."""

from collections.abc import Sequence
from importlib.util import find_spec

from framehawk.errors import ClusterError
from framehawk.jobs.job import Job
from framehawk.jobs.pool import JobPool, Pool


def pool_for(jobs: Sequence[Job]) -> Pool:
    if not (address := jobs[0].project.permissions.cluster):
        return JobPool(jobs)
    if find_spec("distributed") is None:
        raise ClusterError(
            "--cluster needs Dask; install Framehawk with its cluster extra: pip install '.[cluster]'"
        )
    from framehawk.jobs.cluster.pool import ClusterPool

    return ClusterPool(jobs, address)
