"""One of several live sources that play at once."""

import threading
from collections import deque
from dataclasses import replace
from functools import partial
from time import perf_counter

from framehawk.errors import SourceError
from framehawk.playback.client import Client
from framehawk.playback.display import Display
from framehawk.playback.opening import Opened
from framehawk.playback.player import Player
from framehawk.project.paths import from_environment
from framehawk.project.project import Project
from framehawk.sources.retrying import keep_trying, open_sending

RATE_SECONDS = 2.0
RATE_FRAMES = 256  # at most


class Tile:
    """It has a player of its own, and so its own tracks and counts, beside one whose models it shares.

    Any thread may read it.
    """

    def __init__(self, spec: str, name: str, project: Project, beside: Player, client: Client) -> None:
        """`client` is told of errors, and gets the frames while the tile `is_watched`."""
        self.name = name
        self.is_watched = False
        self.newest: Display | None = None
        self.failure: str | None = None  # why it is not connected
        self._client = client
        self._detected_at: deque[float] = deque(maxlen=RATE_FRAMES)
        self.player = Player(project, self, beside)
        self.player.open(partial(self._open, spec, project))

    @property
    def rate(self) -> float:
        """Detected frames a second."""
        now = perf_counter()
        recent = [moment for moment in list(self._detected_at) if now - moment < RATE_SECONDS]
        return (len(recent) - 1) / (now - recent[0]) if len(recent) > 1 else len(recent) / RATE_SECONDS

    @property
    def state(self) -> str:
        """What keeps it from counting; nothing while all is well."""
        player, transport = self.player, self.player.transport
        if transport.is_opening:
            return "Down, trying again" if self.failure else "Connecting"
        if transport.has_failed or not (source := transport.source):
            return "Stopped"
        if transport.paused:
            return "Paused"
        if player.problem:
            return "Detection has stopped"
        return source.status or ("Warming up" if not (self.newest and self.newest.result) else "")

    def share(self, settings: Project) -> None:
        """Take all that does not belong to a source, such as the detectors, the device and what is hidden."""
        self.player.change(lambda own: replace(settings, input=own.input))

    def present(self, display: Display) -> None:
        self.newest = display
        if display.result and not display.is_repeat:
            self._detected_at.append(perf_counter())
            display.source.card_sharing = int(display.source.is_live and display.result.device == "gpu")
        if self.is_watched:
            self._client.present(display)

    def report(self, message: str) -> None:
        self._client.report(message)

    def _open(self, spec: str, project: Project, give_up: threading.Event) -> Opened:
        path = from_environment(spec)
        connect = partial(open_sending, path, project.input, give_up)
        source = keep_trying(connect, project.input, give_up, self._note_failure)
        source.name, self.failure = self.name, None
        return Opened(source, path)

    def _note_failure(self, error: SourceError) -> None:
        self.failure = str(error)
