"""Shortens the start of our own programs. A program that imports the package is left alone."""

import gc
import threading
from functools import cache

SECONDS = 3.0
OBJECTS_PER_COLLECTION = 50_000


@cache
def collect_less_at_first() -> None:
    """Loading Numba makes a great many objects that all stay, and the collector would sift them often."""
    restore = threading.Timer(SECONDS, gc.set_threshold, gc.get_threshold())
    restore.daemon = True
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    restore.start()
