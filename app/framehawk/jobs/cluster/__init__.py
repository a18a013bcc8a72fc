"""Runs jobs on the workers of a Dask cluster, which share their storage with the command."""
