"""Every command, once. Menus, keys, tooltips and the key help all come from this table."""

from framehawk.gui.dialogs import files, projects
from framehawk.gui.dialogs.benchmark import BenchmarkDialog
from framehawk.gui.editing import value_of
from framehawk.gui.theme import THEMES
from framehawk.gui.workspace import Command, Workspace
from framehawk.project.specs import FAMILIES
from framehawk.project.specs.base import SCALE

SCALE_STEP = 1.05
ZOOM_STEP = 1.5
JUMP_SECONDS = 5


def _has_source(window: Workspace) -> bool:
    return window.session.source is not None


def _is_file(window: Workspace) -> bool:
    return window.session.source is not None and not window.session.source.is_live


def _switch(name: str, title: str, keys: str) -> Command:
    def is_on(window: Workspace) -> bool:
        return bool(value_of(window.session.project, name, window.session.selected))

    return Command(
        name, title, keys, lambda window: window.session.change(**{name: not is_on(window)}), is_on
    )


def _theme(name: str) -> Command:
    title = f"{name.capitalize()} colours"
    return Command(name, title, "", lambda w: w.set_theme(name), lambda w: w.memory.theme == name)


def _rescale(window: Workspace, factor: float) -> None:
    """Each detector from its own scale."""
    project = window.session.project
    for position, spec in enumerate(project.specs[: len(project.detectors) or 1]):
        scale = min(max(spec.scale * factor, SCALE.low), SCALE.high)
        window.session.change(position, scale=1 if abs(scale - 1) < 1e-9 else scale)


def _next_detector(window: Workspace) -> None:
    session, kinds = window.session, list(FAMILIES)
    place = kinds.index(session.project.specs[session.selected].kind)
    session.change(session.selected, detector=kinds[(place + 1) % len(kinds)])


def _undo(window: Workspace) -> None:
    window.session.told.emit(f"Undid {window.session.undo.undoText()}")
    window.session.undo.undo()


def _redo(window: Workspace) -> None:
    window.session.told.emit(f"Redid {window.session.undo.redoText()}")
    window.session.undo.redo()


def _pause(window: Workspace) -> None:
    transport = window.session.transport
    (transport.play if transport.paused else transport.pause)()


def _jump(window: Workspace, seconds: float) -> None:
    if source := window.session.source:
        window.session.seek(window.session.position + round(seconds * (source.fps or 1)))


def _loop(window: Workspace) -> None:
    window.session.transport.loop = not window.session.transport.loop


# None is a separator. The window's other parts add their own, with `Workspace.add_commands`.
MENUS: dict[str, tuple[Command | None, ...]] = {
    "File": (
        Command("open", "Open…", "Ctrl+O", files.ask_for_file),
        Command("url", "Open a URL…", "Ctrl+U", files.ask_for_url),
        Command("demo", "Open the demo clip", "", lambda w: w.session.open(None)),
        None,
        Command("project", "Open a project…", "Ctrl+Shift+O", files.ask_for_project),
        Command("save", "Save the project", "Ctrl+S", projects.save),
        Command("save as", "Save the project as…", "Ctrl+Shift+S", projects.save_as),
        None,
        Command(
            "snapshot",
            "Snapshot",
            "S",
            files.snapshot,
            is_possible=_has_source,
            tip="Saves to your pictures folder.",
        ),
        Command(
            "record",
            "Record",
            "Ctrl+R",
            files.record,
            lambda w: w.session.player.recorder is not None,
            _has_source,
            tip="Saves to your videos folder.",
        ),
    ),
    "Edit": (
        Command("undo", "Undo", "Ctrl+Z", _undo, is_possible=lambda w: w.session.undo.canUndo()),
        Command("redo", "Redo", "Ctrl+Y Ctrl+Shift+Z", _redo, is_possible=lambda w: w.session.undo.canRedo()),
        None,
        Command("copy", "Copy as command line", "Ctrl+Shift+C", lambda w: w.copy_command_line()),
        Command(
            "reset",
            "Reset all settings",
            "Ctrl+Shift+R",
            lambda w: w.session.reset_settings(),
            tip="The shapes stay.",
        ),
    ),
    "Playback": (
        Command("pause", "Pause or play", "P", _pause, is_possible=_has_source),
        Command("back", "One frame back", "Left", lambda w: w.session.step(-1), None, _is_file, repeats=True),
        Command(
            "forward", "One frame on", "Right", lambda w: w.session.step(1), None, _has_source, repeats=True
        ),
        Command(
            "earlier",
            f"{JUMP_SECONDS} seconds back",
            "Shift+Left",
            lambda w: _jump(w, -JUMP_SECONDS),
            None,
            _is_file,
            True,
        ),
        Command(
            "later",
            f"{JUMP_SECONDS} seconds on",
            "Shift+Right",
            lambda w: _jump(w, JUMP_SECONDS),
            None,
            _is_file,
            True,
        ),
        Command("start", "To the start", "Home", lambda w: w.session.seek(0), is_possible=_is_file),
        None,
        Command("loop", "Loop", "L", _loop, lambda w: w.session.transport.loop, _is_file),
        Command(
            "fast",
            "As fast as possible",
            "A",
            lambda w: w.session.player.set_fast(not w.session.player.fast),
            lambda w: w.session.player.fast,
            _is_file,
            tip="Detects in every frame, so counts are exact.",
        ),
    ),
    "Detect": (
        Command("device", "Switch GPU / CPU", "Space", lambda w: w.session.switch_device()),
        Command("detector", "Next detector", "D", _next_detector),
        None,
        _switch("largest", "Largest object only", "M"),
        _switch("filter", "Grouping filter", "F"),
        Command("larger", "Scale up", "1", lambda w: _rescale(w, SCALE_STEP), repeats=True),
        Command("smaller", "Scale down", "Q", lambda w: _rescale(w, 1 / SCALE_STEP), repeats=True),
        _switch("spin", "Spin", "R"),
        _switch("track", "Tracking", "T"),
        _switch("anonymize", "Anonymize", ""),
        None,
        Command(
            "benchmark",
            "Benchmark…",
            "Ctrl+B",
            lambda w: BenchmarkDialog(w, w.session).open(),
            is_possible=_is_file,
        ),
    ),
    "Draw": (),
    "Results": (),
    "Review": (),
    "View": (
        Command(
            "seen",
            "What the detector sees",
            "G",
            lambda w: w.session.player.show_seen(not w.session.player.keep_seen),
            lambda w: w.session.player.keep_seen,
        ),
        Command(
            "figures", "Figures", "O", lambda w: w.canvas.toggle_figures(), lambda w: w.canvas.shows_figures
        ),
        None,
        Command("nearer", "Zoom in", "+ = Ctrl++", lambda w: w.canvas.zoom_by(ZOOM_STEP), repeats=True),
        Command("farther", "Zoom out", "- Ctrl+-", lambda w: w.canvas.zoom_by(1 / ZOOM_STEP), repeats=True),
        Command("fit", "Fit to the window", "0 Ctrl+0", lambda w: w.canvas.zoom_by(1 / w.canvas.zoom)),
        Command("full", "Full screen", "F11", lambda w: w.toggle_full_screen(), lambda w: w.isFullScreen()),
        None,
        Command(
            "panel",
            "Side panel",
            "Ctrl+,",
            lambda w: w.side.setVisible(w.side.isHidden()),
            lambda w: not w.side.isHidden(),
        ),
        None,
        *map(_theme, THEMES),
    ),
    "Help": (),
}
QUIT = Command("quit", "Quit", "Ctrl+Q", lambda w: w.close())
