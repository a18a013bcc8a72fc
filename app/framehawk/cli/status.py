"""Exit statuses."""

DONE = 0
FAILED = 1
WRONG_USAGE = 2
INCOMPLETE = 3  # an input was damaged, or some inputs failed
INTERRUPTED = 130
