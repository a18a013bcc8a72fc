"""Threads and timing: takes frames from a source through a detector."""
