"""Makes actions, menus and the key help from the command table."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDockWidget, QMenu

from framehawk.addresses import is_file, is_project, public_name
from framehawk.gui.menus.commands import MENUS, QUIT
from framehawk.gui.theme import ALERT, ICON_NAMES, icon
from framehawk.gui.workspace import Command, Workspace
from framehawk.sources import list_cameras


def key_text(command: Command) -> str:
    return QKeySequence(command.keys.partition(" ")[0]).toString(QKeySequence.SequenceFormat.NativeText)


def _commands_of(menu: str, added: Mapping[str, list[Command | None]]) -> Iterator[Command | None]:
    for command in MENUS[menu]:
        yield command
        yield from added.get(command.name, ()) if command else ()
    yield from (None, *added.get(menu, ()))


class Menus(QObject):
    def __init__(self, window: Workspace) -> None:
        super().__init__(window)
        self._window = window
        self._pause_icon = ""
        self.table = {title: list(_commands_of(title, window.added_commands)) for title in MENUS}
        self.table["File"] += [None, QUIT]
        self.commands = {each.name: each for commands in self.table.values() for each in commands if each}
        self.actions = {name: self._action(command) for name, command in self.commands.items()}
        window.installEventFilter(self)
        window.addActions(list(self.actions.values()))  # so that keys work with the menus hidden
        self.recent, self.cameras = QMenu("Recent sources", window), QMenu("Open a camera", window)
        self.projects = QMenu("Recent projects", window)
        self.sources = QMenu("The project's sources", window)
        docks = {dock.windowTitle() for dock in window.findChildren(QDockWidget)}
        for title, commands in self.table.items():
            menu = window.menuBar().addMenu({"Draw": "Dr&aw", "Review": "Rev&iew"}.get(title, f"&{title}"))
            if title in docks:
                menu.addAction(self.actions[title.lower()])
            for command in commands:
                if command:
                    menu.addAction(self.actions[command.name])
                else:
                    menu.addSeparator()
            if title == "File":
                menu.insertMenu(self.actions["url"], self.recent)
                menu.insertMenu(self.actions["url"], self.cameras)
                menu.insertMenu(self.actions["save"], self.projects)
                menu.insertMenu(self.actions["save"], self.sources)
                menu.aboutToShow.connect(self.list_sources)

    def help_rows(self) -> list[tuple[str, str]]:
        rows = []
        for menu in sorted(self.table, key=lambda menu: menu != "Detect"):
            if keyed := [command for command in self.table[menu] if command and command.keys]:
                rows += [("", menu), *((key_text(command), command.title.rstrip("…")) for command in keyed)]
        return [*rows, ("Esc", "Dismiss; otherwise quit")]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ends what lasts while a key is held. A window that loses the keyboard is told of no release."""
        is_release = (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyRelease
            and not event.isAutoRepeat()
        )
        if is_release or event.type() == QEvent.Type.WindowDeactivate:
            for name, command in self.commands.items():
                is_its_key = (
                    not isinstance(event, QKeyEvent)
                    or QKeySequence(event.key()) in self.actions[name].shortcuts()
                )
                if command.is_held and is_its_key and command.is_on and command.is_on(self._window):
                    self._run(command)
        return False

    def refresh(self) -> None:
        for name, command in self.commands.items():
            self.actions[name].setEnabled(not command.is_possible or command.is_possible(self._window))
            if command.is_on:
                self.actions[name].setChecked(command.is_on(self._window))
        undo = self._window.session.undo
        for name, step in ("undo", undo.undoText()), ("redo", undo.redoText()):
            self.actions[name].setText(f"{self.commands[name].title} {step}".strip().replace("&", "&&"))
        wanted = "play" if self._window.session.transport.paused else "pause"
        if wanted != self._pause_icon:
            self._pause_icon = wanted
            self.actions["pause"].setIcon(icon(wanted))

    def draw_icons(self) -> None:
        for name in ICON_NAMES & self.actions.keys():
            self.actions[name].setIcon(icon(name, when_on=ALERT) if name == "record" else icon(name))
        self._pause_icon = ""
        self.refresh()

    def list_sources(self) -> None:
        session = self._window.session
        titles = {
            spec: f"{Path(spec).name}   ({Path(spec).parent})" if is_file(spec) else public_name(spec)
            for spec in self._window.memory.recent
        }
        for menu in (self.recent, self.projects):
            own = {
                spec: title for spec, title in titles.items() if is_project(spec) == (menu is self.projects)
            }
            self._fill(menu, own, "Nothing yet")
        self.sources.clear()
        self.sources.setEnabled(bool(session.origin.project_file or session.origin.cameras))
        for position, each in enumerate(session.origin.whole.sources):
            title = public_name(each.source).replace("&", "&&")
            action = self.sources.addAction(title, partial(session.open_other_source, position))
            action.setCheckable(True)
            action.setChecked(position == session.origin.position and session.source is not None)
        session.background.run(
            list_cameras,
            lambda done: self._fill(
                self.cameras,
                {str(each.number): str(each) for each in session.outcome(done) or ()},
                "No camera was found",
            ),
        )

    def _fill(self, menu: QMenu, titles: dict[str, str], when_empty: str) -> None:
        menu.clear()
        for spec, title in titles.items():
            menu.addAction(title.replace("&", "&&"), partial(self._window.session.open, spec))
        if not titles:
            menu.addAction(when_empty).setEnabled(False)

    def _action(self, command: Command) -> QAction:
        action = QAction(command.title, self._window, checkable=command.is_on is not None)
        action.setShortcuts([QKeySequence(key) for key in command.keys.split()])
        action.setAutoRepeat(command.repeats)
        action.setIconVisibleInMenu(False)
        title = command.title.rstrip("…") + (f" ({key_text(command)})" if command.keys else "")
        action.setToolTip(f"{title}\n{command.tip}".strip())
        action.triggered.connect(lambda: self._run(command))
        return action

    def _run(self, command: Command) -> None:
        self._window.session.notice_changes()
        if not command.is_possible or command.is_possible(self._window):
            command.run(self._window)
        self._window.session.notice_changes()
        self.refresh()
