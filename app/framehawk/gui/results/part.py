"""Puts the whole-file analysis, the results and the exports into the window."""

from framehawk.gui.results.analyses import Analyses
from framehawk.gui.results.export.dialog import ExportDialog
from framehawk.gui.results.runs import RunBar
from framehawk.gui.workspace import Command, Workspace


class Results:
    def __init__(self, window: Workspace) -> None:
        self._window, self._session = window, window.session
        self.runs = RunBar(self._session)
        self.analyses = Analyses(self._session, self.runs)
        self.analyses.changed.connect(window.states_changed)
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
        )

    def _can_export(self, _: Workspace) -> bool:
        source = self._session.source
        return source is not None and not source.is_live and not self.runs.is_busy

    def _export(self, of_folder: bool) -> None:
        for earlier in self._window.findChildren(ExportDialog):
            earlier.reject()
        ExportDialog(self._window, self._session, self.analyses, self.runs, of_folder).show()
