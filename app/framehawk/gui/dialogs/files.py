"""Choosing sources, and saving snapshots, recordings and exports."""

import html
import os
from concurrent.futures import Future
from itertools import chain, count
from pathlib import Path

import platformdirs
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox

from framehawk.addresses import is_url
from framehawk.errors import FramehawkError
from framehawk.gui.dialogs.export import ExportDialog, export_job
from framehawk.gui.workspace import Workspace
from framehawk.outputs import Output, open_writer
from framehawk.outputs.checks import check_free, existing_files
from framehawk.outputs.sequence import frame_digits
from framehawk.sources.names import IMAGE_SUFFIXES, VIDEO_SUFFIXES, stem_of

PICTURES = "Annotated pictures (*.png *.jpg)"
EXPORT_KINDS = {
    "Annotated video (*.mp4 *.mkv *.avi)": ".mp4",
    "JSON Lines (*.jsonl)": ".jsonl",
    "Table (*.csv)": ".csv",
    "COCO (*.json)": ".json",
    "MOT (*.txt)": ".txt",
    PICTURES: ".png",
    "Analysis (*.hawk)": ".hawk",
    "YOLO data set, with its pictures beside it (*.yaml)": ".yaml",
}

_promised: set[Path] = set()  # names that a thread may be about to write


def ask_for_file(window: Workspace) -> None:
    suffixes = sorted(IMAGE_SUFFIXES | VIDEO_SUFFIXES | {".toml", ".hawk"})
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in suffixes)
    kinds = f"Videos, images, projects and analyses ({patterns});;All files (*)"
    hide_patterns = QFileDialog.Option.HideNameFilterDetails
    if path := QFileDialog.getOpenFileName(window, "Open", window.folder, kinds, options=hide_patterns)[0]:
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


def export(window: Workspace) -> None:
    session = window.session
    dialog = QFileDialog(window, "Export the whole file", window.folder)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # it does not know the pictures' numbered names
    dialog.setNameFilters(list(EXPORT_KINDS))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(EXPORT_KINDS[kind]))
    if session.source and session.source.is_still:
        dialog.selectNameFilter(PICTURES)
    dialog.setDefaultSuffix(EXPORT_KINDS[dialog.selectedNameFilter()])
    dialog.selectFile(f"{stem_of(session.path)}-detected")
    dialog.fileSelected.connect(lambda name: _export_to(window, name))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def _export_to(window: Workspace, name: str) -> None:
    try:
        job = export_job(window.session, name)
        [target] = job.targets
        in_the_way = existing_files([target])
        sources = [each.source for each in window.session.origin.whole.sources]
        check_free([Output(target, force=True)], in_the_way, [*job.reads, *sources])
    except FramehawkError as error:
        window.session.warned.emit(str(error))
        return
    existing = in_the_way[target.path]
    if not existing or _may_replace(window, existing):
        ExportDialog(window, window.session, export_job(window.session, name, force=bool(existing))).open()


def _may_replace(window: Workspace, paths: list[Path]) -> bool:
    others = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
    answers = QMessageBox.StandardButton
    question = f"<p>Replace {html.escape(paths[0].name)}{others}?</p>"
    return QMessageBox.question(window, "Export", question, defaultButton=answers.No) == answers.Yes


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    stem = stem.replace("{", "(").replace("}", ")")  # braces mean something in an output's name
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    paths = (folder / "Framehawk" / f"{each}{suffix}" for each in stems)
    path = next(path for path in paths if path not in _promised and not os.path.lexists(path))
    _promised.add(path)
    return path
