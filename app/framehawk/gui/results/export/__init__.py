"""The export dialog, and the jobs that it starts."""
