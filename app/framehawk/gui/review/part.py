"""Puts the review into the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QTabWidget, QVBoxLayout, QWidget

from framehawk.gui.results.analyses import Analyses
from framehawk.gui.review.checklist import Checklist
from framehawk.gui.review.covers import CoverList
from framehawk.gui.review.drawing import Drawing
from framehawk.gui.review.editor import Editor
from framehawk.gui.review.gallery import Gallery
from framehawk.gui.review.handles import CoverHandles, NewCover
from framehawk.gui.review.overview import Overview
from framehawk.gui.review.pointing import Pointing
from framehawk.gui.shapes.editor import ShapeEditor
from framehawk.gui.workspace import Command, Workspace

WIDTH = 290  # two tiles
TRACKS, TO_CHECK, COVERS = range(3)


class Review:
    def __init__(self, window: Workspace, analyses: Analyses, shapes: ShapeEditor) -> None:
        self._window, self._analyses = window, analyses
        session = self._session = window.session
        self.editor = Editor(window)
        self.overview = Overview(session, self.editor)
        self.drawing = Drawing(window, self.editor, shapes)
        self.gallery, self.checklist = Gallery(session, self.overview), Checklist(session, self.overview)
        self.covers = CoverList(session, self.editor, self.overview, self.drawing)
        self.status = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.tabs = QTabWidget(documentMode=True, usesScrollButtons=False)
        self._buttons: dict[QPushButton, Command] = {}
        commands = {command.name: command for command in self._commands()}
        window.add_commands("Review", *commands.values())
        self.dock = window.add_dock(
            "Review", "Ctrl+Shift+V", self._laid_out(commands), Qt.DockWidgetArea.LeftDockWidgetArea
        )
        window.canvas.layers += [
            CoverHandles(window, self.drawing, self.editor),
            Pointing(self.overview, self.gallery, self.checklist),
        ]
        for signal in self.overview.changed, self.drawing.selection_changed, self.tabs.currentChanged:
            signal.connect(self._refresh)
        self.overview.replanned.connect(self._offer)
        self._offered_for: object = None
        session.ticked.connect(self._show_state)

    def _commands(self) -> list[Command]:
        session, drawing = self._session, self.drawing

        def has_moments(_: Workspace) -> bool:
            return bool(self.overview.moments)

        def has_cover(_: Workspace) -> bool:
            return drawing.selected is not None

        return [
            Command(
                "miss",
                "Cover a miss",
                "Ctrl+M",
                self._draw,
                _is_drawing,
                lambda _: bool(self.editor.analysis),
            ),
            Command("begin", "Begin the cover here", "[", lambda _: drawing.set_end(-1), None, has_cover),
            Command("end", "End the cover here", "]", lambda _: drawing.set_end(1), None, has_cover),
            Command("uncover", "Delete the cover", "", lambda _: drawing.remove(), None, has_cover),
            Command("doubt", "Next moment to check", "J", lambda _: self._step(1), None, has_moments),
            Command(
                "doubt before", "Previous moment", "Shift+J", lambda _: self._step(-1), None, has_moments
            ),
            Command("checked", "Tick it off, and go on", "K", lambda _: self._step(0), None, has_moments),
            Command(
                "original",
                "Hold to see the original",
                "B",
                lambda _: session.presenter.show_original(not session.presenter.shows_original),
                lambda _: session.presenter.shows_original,
                tip="On the screen only. Snapshots, recordings and exports stay covered.",
                is_held=True,
            ),
        ]

    def _laid_out(self, commands: dict[str, Command]) -> QWidget:
        def buttons(**titles: str) -> QWidget:
            row = QHBoxLayout(widget := QWidget())
            row.setContentsMargins(0, 0, 0, 0)
            for name, title in titles.items():
                row.addWidget(self._button(title, commands[name]))
            return widget

        analyse = Command(
            "", "", "Ctrl+A", lambda _: self._analyses.analyse(), None, lambda _: self._analyses.can_analyse
        )
        self._analyse = self._button("Analyse the whole file", analyse)
        self.tabs.addTab(_column(self.gallery.choice, self.gallery), "Tracks")
        self.tabs.addTab(_column(self.checklist, buttons(doubt="Next", checked="Tick off")), "To check")
        self.tabs.addTab(
            _column(self.covers, buttons(begin="Begin here", end="End here", uncover="Delete")), "Covers"
        )
        content = _column(self.status, self._analyse, self.tabs, buttons(miss="Cover a miss"), margin=6)
        content.setMinimumWidth(WIDTH)
        return content

    def _button(self, title: str, command: Command) -> QPushButton:
        button = QPushButton(title)
        button.setToolTip(command.keys)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(lambda: command.run(self._window))
        self._buttons[button] = command
        return button

    def _draw(self, window: Workspace) -> None:
        self._session.transport.pause()
        window.canvas.use(None if _is_drawing(window) else NewCover(window, self.drawing))

    def _step(self, direction: int) -> None:
        """Without a direction, the present moment is ticked off first."""
        self.dock.show()
        self.tabs.setCurrentIndex(TO_CHECK)
        if not direction:
            self.checklist.tick()
        self.checklist.step(direction or 1)

    def _refresh(self, *_: object) -> None:
        self._window.states_changed.emit()
        self._window.canvas.update()
        left = sum(not self.overview.is_checked(moment) for moment in self.overview.moments)
        self.tabs.setTabText(TRACKS, f"Tracks ({len(self.overview.tracks)})")
        self.tabs.setTabText(TO_CHECK, f"To check ({left})")

    def _offer(self) -> None:
        """Once for each source."""
        if self.overview.plan and self._offered_for is not self._session.source:
            self._offered_for = self._session.source
            self.dock.show()

    def _show_state(self) -> None:
        if self.dock.isHidden():
            return
        for button, command in self._buttons.items():
            button.setEnabled(not command.is_possible or command.is_possible(self._window))
        self._analyse.setVisible(self._session.project.is_hiding and self._analyses.can_analyse)
        self.status.setText(self._state())

    def _state(self) -> str:
        plan, analysis, current = self.overview.plan, self.editor.analysis, self._analyses.current
        if not self._session.project.is_hiding:
            return "Nothing is sought to be hidden. Choose what to hide in the panel."
        if not (plan and analysis):
            return "A review needs an analysis of the file with these settings."
        if not plan.is_done:
            return f"Planning the covers, {plan.progress:.0%}…"
        if not (current and current.is_whole):
            return "The analysis holds only a part of the file. The rest cannot be reviewed yet."
        if self.editor.is_behind:
            return f"Not saved: {analysis.path.name} cannot be written."
        return (
            f"All of these are hidden, unless you keep or drop them. Edits are saved in {analysis.path.name}."
        )


def _is_drawing(window: Workspace) -> bool:
    return isinstance(window.canvas.tool, NewCover)


def _column(*widgets: QWidget, margin: int = 0) -> QWidget:
    column = QVBoxLayout(whole := QWidget())
    column.setContentsMargins(margin, margin or 4, margin, margin)
    for widget in widgets:
        column.addWidget(widget)
    return whole
