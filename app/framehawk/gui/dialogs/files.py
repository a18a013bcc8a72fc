"""Choosing sources, and saving snapshots and recordings."""

import os
from concurrent.futures import Future
from itertools import chain, count
from pathlib import Path

import platformdirs
from PySide6.QtWidgets import QFileDialog, QInputDialog

from framehawk.addresses import is_project, is_url
from framehawk.gui.workspace import Workspace
from framehawk.outputs import open_writer
from framehawk.outputs.sequence import frame_digits
from framehawk.sources.names import IMAGE_SUFFIXES, VIDEO_SUFFIXES, stem_of

_promised: set[Path] = set()  # names that a thread may be about to write


def ask_for_file(window: Workspace) -> None:
    suffixes = sorted(IMAGE_SUFFIXES | VIDEO_SUFFIXES | {".toml", ".hawk"})
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    kinds = f"Videos, images, projects and analyses ({patterns});;All files (*)"
    hide_patterns = QFileDialog.Option.HideNameFilterDetails
    if path := QFileDialog.getOpenFileName(window, "Open", window.folder, kinds, options=hide_patterns)[0]:
        window.session.open(path)


def ask_for_project(window: Workspace) -> None:
    recent = next(filter(is_project, window.memory.recent), None)
    folder = str(Path(recent).parent) if recent else window.folder
    if path := QFileDialog.getOpenFileName(window, "Open a project", folder, "Projects (*.toml)")[0]:
        window.session.open(path)


def ask_for_url(window: Workspace) -> None:
    prompt = "The address of a stream or video, such as rtsp://user:password@camera.local/stream"
    url, accepted = QInputDialog.getText(window, "Open a URL", prompt)
    if accepted and is_url(url.strip()):
        window.session.open(url.strip())
    elif accepted:
        window.session.warned.emit("A URL begins with its protocol, such as rtsp:// or https://.")


def snapshot(window: Workspace) -> None:
    session = window.session
    if not (session.scene and (result := session.scene.display.result)):
        session.warned.emit("No snapshot was taken, as this frame has not been through the detector.")
        return
    display, stem = session.scene.display, f"{stem_of(session.path)}_{frame_digits(result.frame.index)}"

    path = _unused(platformdirs.user_pictures_path(), stem, ".png")

    def write() -> list[str]:
        from framehawk.outputs.base import Context

        with open_writer(path, Context(display.project.changed(overlay=None))) as writer:
            writer.write(result)
        return writer.warnings

    def written(done: "Future[list[str]]") -> None:
        if (warnings := session.outcome(done)) is not None:
            session.tell_written(f"Saved {path}", warnings)

    session.background.run(write, written, writes=True)


def record(window: Workspace) -> None:
    session = window.session
    if session.player.recorder:
        session.stop_recording()
    else:
        session.player.record(_unused(platformdirs.user_videos_path(), stem_of(session.path), ".mp4"))


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    stem = stem.replace("{", "(").replace("}", ")")  # braces mean something in an output's name
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    paths = (folder / "Framehawk" / f"{each}{suffix}" for each in stems)
    path = next(path for path in paths if path not in _promised and not os.path.lexists(path))
    _promised.add(path)
    return path
