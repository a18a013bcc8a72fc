"""Sees that no work is lost: it goes to the window's memory, or the user is asked to save it."""

import sys
from collections.abc import Callable
from contextlib import suppress

from framehawk.errors import OutputError
from framehawk.gui import shelf
from framehawk.gui.dialogs import projects
from framehawk.gui.memory import Memory
from framehawk.gui.words import short_title
from framehawk.gui.workspace import Workspace
from framehawk.project.project import Project
from framehawk.project.shapes import SHAPE_KINDS, Layout


def shelve_old_shapes(memory: Memory) -> None:
    """Earlier releases kept one source's shapes among the settings."""
    if any(layout := shelf.layout_of(memory.options)):
        with suppress(OutputError):
            shelf.keep(memory.options_source, Layout(), layout)
            memory.options = {
                name: value for name, value in memory.options.items() if name not in SHAPE_KINDS
            }
            memory.save()


class Keeper:
    """The session's `project_work`."""

    def __init__(self, window: Workspace, typed: Project) -> None:
        self._window, self._session, self._typed = window, window.session, typed
        self._tuned: Project | None = None  # the settings to remember
        self._unshelved: str | None = None  # the source whose shapes could not be written
        self._session.changed.connect(self._note_settings)
        self._session.edited.connect(self._shelve_shapes)

    def unsaved(self) -> str | None:
        origin = self._session.origin
        if not origin.has_own_project:
            return "the shapes as a project" if self._unshelved == origin.spec else None
        if not self._session.is_modified:
            return None
        if origin.project_file:
            return f"the changes to {short_title(origin.project_file)}"
        return "the changed settings and shapes as a project"

    def save(self, then: Callable[[], None]) -> None:
        projects.save(self._window, then)

    def remember(self) -> None:
        """When the window closes."""
        self._note_settings()
        if self._tuned:
            self._window.memory.keep_settings(self._tuned, self._typed)
        try:
            self._window.memory.save()
        except OutputError as error:
            print(f"Warning: the window's settings were not saved. {error}", file=sys.stderr)

    def _note_settings(self) -> None:
        """A project's or an analysis's are its own, also when they pass on to the next source."""
        session = self._session
        if session.origin.has_own_project:
            session.was_tuned = False
        elif session.was_tuned:
            self._tuned = None if session.player.problem else session.project

    def _shelve_shapes(self, before: Project, after: Project) -> None:
        origin = self._session.origin
        if before.layout != after.layout and not origin.has_own_project:
            try:
                shelf.keep(origin.spec, before.layout, after.layout)
                self._unshelved = None
            except OutputError as error:
                self._unshelved = origin.spec
                self._session.warned.emit(f"The shapes cannot be remembered, so save a project. {error}")
