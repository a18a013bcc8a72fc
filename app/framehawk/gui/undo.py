"""What can be taken back, and what would be lost."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtGui import QUndoCommand


class Step(QUndoCommand):
    """Pushing it on the session's `undo` stack calls `do`, unless that `is_done`.

    Its `title` follows the word Undo: "moving gate".
    """

    def __init__(
        self, title: str, do: Callable[[], object], undo: Callable[[], object], is_done: bool = False
    ) -> None:
        super().__init__(title)
        self._do, self._undo, self._is_done = do, undo, is_done

    def redo(self) -> None:
        if not self._is_done:
            self._do()
        self._is_done = False

    def undo(self) -> None:
        self._undo()


class Work(Protocol):
    """One of the session's `works`. The user is asked about it before the source or the window closes."""

    def unsaved(self) -> str | None:
        """What would be lost, to follow the word Save: "the changes to shop.toml"."""

    def save(self, then: Callable[[], None]) -> None:
        """Calls `then` once it is saved, and not if that fails or is cancelled."""
