"""What can be taken back, and what would be lost."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtGui import QUndoCommand, QUndoStack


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


class Steps(QUndoStack):
    """A new source may be noticed in the middle of a step. Qt would crash if its stack were cleared then."""

    _is_stepping = _must_clear = False

    def push(self, step: QUndoCommand) -> None:
        self._step(super().push, step)

    def undo(self) -> None:
        self._step(super().undo)

    def redo(self) -> None:
        self._step(super().redo)

    def clear(self) -> None:
        self._must_clear = self._is_stepping
        if not self._is_stepping:
            super().clear()

    def _step(self, action: Callable[..., None], *arguments: object) -> None:
        was_stepping, self._is_stepping = self._is_stepping, True
        try:
            action(*arguments)
        finally:
            self._is_stepping = was_stepping
        if self._must_clear:
            self.clear()


class Work(Protocol):
    """One of the session's `works`. The user is asked about it before the source or the window closes."""

    def unsaved(self) -> str | None:
        """What would be lost, to follow the word Save: "the changes to shop.toml"."""

    def save(self, then: Callable[[], None]) -> None:
        """Calls `then` once it is saved, and not if that fails or is cancelled."""
