"""How much a project may hold. docs/limits.md lists these, and all others."""

from framehawk.errors import UsageError

MOST_SOURCES = 10_000  # in a file; a folder or a pattern is one
MOST_CAMERAS = 256  # at once, as each takes threads and sockets
MOST_DETECTORS = 32
MOST_SHAPES = 1000  # of one kind on one source
MOST_CORNERS = 1000
MOST_NAMES = 2000  # of classes, in one option
LONGEST_NAME = 100  # characters, of a shape
LONGEST_PATH = 10_000  # likewise, also of an address


def check_cameras(count: int) -> None:
    if count > MOST_CAMERAS:
        raise UsageError(f"{count} live sources are more than the limit of {MOST_CAMERAS}. Use several runs.")
