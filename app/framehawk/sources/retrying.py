"""Waits for a live source that is down at the start. Once it is open, it reconnects by itself."""

import math
import threading
from collections.abc import Callable
from contextlib import ExitStack
from time import monotonic

from framehawk.errors import SourceError
from framehawk.project.inputs import SourceOptions
from framehawk.sources import open_source
from framehawk.sources.base import Source
from framehawk.sources.live import LiveSource, retry_pause


def patience_among_several(options: SourceOptions) -> float:
    """Seconds. Cameras that run for weeks must outlast any outage, unless the user has set a limit."""
    return float(options.given.get("reconnect", math.inf))


def open_sending(spec: str, options: SourceOptions, give_up: threading.Event) -> Source:
    """As `open_source`, but a live source that connects and sends nothing is an error too."""
    with ExitStack() as stack:
        source = stack.enter_context(open_source(spec, options, give_up))
        if isinstance(source, LiveSource):
            source.patience = patience_among_several(options)
            source.await_first_frame(give_up)
        stack.pop_all()
    return source


def keep_trying(
    connect: Callable[[], Source],
    options: SourceOptions,
    give_up: threading.Event,
    note_failure: Callable[[SourceError], None],
) -> Source:
    """Raises the latest failure once it gives up."""
    started = monotonic()
    while True:
        try:
            return connect()
        except SourceError as error:
            down_for = monotonic() - started
            if give_up.is_set() or down_for >= patience_among_several(options):
                raise
            note_failure(error)
            if give_up.wait(retry_pause(down_for)):
                raise
