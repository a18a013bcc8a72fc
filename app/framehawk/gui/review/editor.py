"""Keeps the edits of the analysis that the player holds, and saves each change into its file."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QFileDialog

from framehawk.addresses import is_analysis
from framehawk.analysis.review.edits import Edit, Edits
from framehawk.claims import claim, explained, protect
from framehawk.errors import FramehawkError
from framehawk.gui.undo import Step
from framehawk.gui.workspace import Workspace
from framehawk.playback.opening import Opened
from framehawk.project.project import Project
from framehawk.store.database import Store
from framehawk.store.edits import hiding_options
from framehawk.store.recall import searches_lacking
from framehawk.store.saving import save_edits

RETRY = 2000  # milliseconds


class Editor(QObject):
    changed = Signal()

    def __init__(self, window: Workspace) -> None:
        super().__init__(window)
        self.analysis: Store | None = None  # the player's copy, which has the path of the file
        self._window, self._session = window, window.session
        self._opened: Opened | None = None
        self._project = Project()  # as last seen
        self._saved = Edits()
        self._removed: set[Edit] = set()  # since the source was opened
        self._retry = QTimer(self, interval=RETRY)
        self._retry.timeout.connect(self._save)
        self._session.changed.connect(self._follow)
        self._session.pictured.connect(self._follow)
        self._session.closing.connect(self._retry.stop)
        self._session.works.append(self)

    @property
    def edits(self) -> Edits:
        return self.analysis.description.edits if self.analysis else Edits()

    @property
    def is_behind(self) -> bool:
        """Whether the file lacks an edit."""
        return self._retry.isActive()

    def change(self, title: str, removed: Sequence[Edit] = (), added: Sequence[Edit] = ()) -> None:
        do, undo = partial(self._swap, removed, added), partial(self._swap, added, removed)
        self._session.undo.push(Step(title, do, undo))

    def unsaved(self) -> str | None:
        return f"the review of {self.analysis.path.name}" if self.analysis and not self._save() else None

    def save(self, then: Callable[[], None]) -> None:
        """Into a copy, as the analysis itself cannot be written."""
        assert self.analysis
        original, title = self.analysis.path, "Save the review in a copy"
        if name := QFileDialog.getSaveFileName(self._window, title, "", "Analysis (*.hawk)")[0]:
            path = Path(name if is_analysis(name) else f"{name}.hawk")
            try:
                protect([original], [path])
                with claim(path, force=is_analysis(name)) as location, explained(path):
                    shutil.copyfile(original, location)
                save_edits(path, self.analysis.description, self._saved, self.edits)
            except FramehawkError as error:
                self._session.warned.emit(str(error))
                return
            self._saved = self.edits
            then()

    def _swap(self, removed: Sequence[Edit], added: Sequence[Edit]) -> None:
        self._removed = self._removed.union(removed).difference(added)
        self._set(self.edits.changed(removed, added))

    def _set(self, edits: Edits) -> None:
        """With the options of hiding as they are on show, so that the file alone gives the same."""
        if not self.analysis:
            return
        stored, project = self.analysis.description, self._session.project
        # An unfinished analysis can be continued only with the searches that it began with.
        is_served = stored.is_complete and not searches_lacking(stored, project.passes)
        options = hiding_options(project, with_objects=is_served)
        if not options.items() <= hiding_options(stored.reviewed_project).items():
            edits = replace(edits, options={**edits.options, **options})
        stored.edits = edits
        self._save()
        self._session.transport.again()
        self.changed.emit()

    def _save(self) -> bool:
        """Whether the file is up to date. If not, it is tried again and again."""
        edits = self.edits
        try:
            if self.analysis and (edits.all, edits.options) != (self._saved.all, self._saved.options):
                save_edits(self.analysis.path, self.analysis.description, self._saved, edits)
        except FramehawkError as error:
            if not self._retry.isActive():
                self._retry.start()
                self._session.warned.emit(f"The review is not saved, but an export has it. {error}")
            return False
        self._saved = edits
        self._retry.stop()
        return True

    def _follow(self) -> None:
        opened, project = self._session.player.playing()
        before, self._project = self._project, project
        if opened is not self._opened:
            self._take_up(opened)
        elif project is not before and hiding_options(project) != hiding_options(before):
            self._set(self.edits)

    def _take_up(self, opened: Opened | None) -> None:
        """Edits belong to the video, so they go on into another analysis of the same source."""
        self._save()
        is_same_source = bool(opened and self._opened and opened.source is self._opened.source)
        earlier, self._removed = (self.edits.all, self._removed) if is_same_source else ((), set())
        self._opened, self.analysis = opened, opened.reviewed if opened else None
        self._saved = self.edits
        if not is_analysis(self._session.origin.spec):
            self._add_stored_covers()
        if (edits := self.edits.changed(self._removed, earlier)).all != self.edits.all:
            self._set(edits)
        self.changed.emit()

    def _add_stored_covers(self) -> None:
        if not self.analysis:
            return
        stored, own = self.analysis.description, self._project.input.cover
        places = {shape.in_pixels(stored.first_wh)[1:] for shape in own}
        names = {shape.name for shape in own}
        if missing := [
            shape._replace(name="" if shape.name in names else shape.name)
            for shape in stored.reviewed_project.input.cover
            if shape.in_pixels(stored.first_wh)[1:] not in places
        ]:
            self._session.player.change(lambda project: project.changed(cover=(*own, *missing)))
            self._project = self._session.project
            self._session.presenter.drop_if_bare()
