"""Whom the player tells of its frames and its errors."""

import logging
from typing import Protocol

from framehawk.errors import FramehawkError
from framehawk.playback.display import Display


class Client(Protocol):
    """Called from the player's threads."""

    def present(self, display: Display) -> None:
        """Must be quick: the next frame waits for it."""

    def report(self, message: str) -> None:
        """Something went wrong, and the player carries on."""


def explain(error: BaseException) -> str:
    if isinstance(error, FramehawkError):
        return str(error)
    logging.getLogger("framehawk").error("Unexpected error", exc_info=error)
    return f"Unexpected error: {type(error).__name__}: {error}"
