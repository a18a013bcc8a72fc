"""Puts the whole-file analysis, the results and the exports into the window."""

from PySide6.QtCore import Qt

from framehawk.gui.results.analyses import Analyses
from framehawk.gui.results.dock.view import ResultsView
from framehawk.gui.results.export.dialog import ExportDialog
from framehawk.gui.results.export.news import FilesBar
from framehawk.gui.results.runs import RunBar
from framehawk.gui.workspace import Command, Workspace


class Results:
    def __init__(self, window: Workspace) -> None:
        self._window, self._session = window, window.session
        self.runs = RunBar(self._session)
        self.files = FilesBar(self._session)
        self.analyses = Analyses(self._session, self.runs)
        self.view = ResultsView(self._session, self.analyses, self.runs, lambda: self._export(False))
        self.dock = window.add_dock("Results", "Ctrl+D", self.view, Qt.DockWidgetArea.BottomDockWidgetArea)
        self.runs.started.connect(self.files.hide)
        self.analyses.changed.connect(window.states_changed)
        self.analyses.wanted_on_show.connect(self._show_dock)
        self.view.events.filtered.connect(window.states_changed)
        window.add_commands(
            "File",
            Command("export", "Export…", "Ctrl+E", lambda _: self._export(False), None, self._can_export),
            Command(
                "folder",
                "Run over a folder…",
                "Ctrl+Shift+E",
                lambda _: self._export(True),
                is_possible=lambda _: not self.runs.is_busy,
                tip="Applies these settings and shapes to every recording in a folder.",
            ),
        )
        window.add_commands(
            "Results",
            Command(
                "analyse",
                "Analyse the whole file",
                "Ctrl+A",
                lambda _: self.analyses.analyse(),
                is_possible=lambda _: self.analyses.can_analyse,
                tip="Detects once, in the background. Lines and zones then count without detecting again.",
            ),
            None,
            self._step("next event", "Next event", "N", forward=True),
            self._step("previous event", "Previous event", "Shift+N", forward=False),
        )

    def _step(self, name: str, title: str, keys: str, forward: bool) -> Command:
        events = self.view.events
        return Command(
            name, title, keys, lambda _: events.step(forward), None, lambda _: bool(events.moments), True
        )

    def _show_dock(self) -> None:
        """Somebody who only hides has no use for counts."""
        project = self._session.project
        if (any(project.layout[:2]) or not project.is_hiding) and not self._window.before_full_screen:
            self.dock.show()

    def _can_export(self, _: Workspace) -> bool:
        source = self._session.source
        return source is not None and not source.is_live and not self.runs.is_busy

    def _export(self, of_folder: bool) -> None:
        for earlier in self._window.findChildren(ExportDialog):
            earlier.reject()
        ExportDialog(self._window, self._session, self.analyses, self.runs, self.files, of_folder).show()
