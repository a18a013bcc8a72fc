"""The covers that a person makes: which is selected, and what can be done to it."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QProgressDialog

from framehawk.analysis.covers.geometry import Boxes
from framehawk.analysis.review.edits import Edit
from framehawk.gui.review.editor import Editor
from framehawk.gui.shapes.editor import Place, ShapeEditor
from framehawk.gui.workspace import Workspace
from framehawk.playback.review.following import Following
from framehawk.project.shapes import Span
from framehawk.sources import open_source
from framehawk.wording import counted

NEXT_STEPS = "Play it through. Where it slips, drag it into place. [ and ] make it begin and end."


class Drawing(QObject):
    selection_changed = Signal()

    def __init__(self, window: Workspace, editor: Editor, shapes: ShapeEditor) -> None:
        super().__init__(window)
        self._window, self._session, self._editor, self._shapes = window, window.session, editor, shapes
        self._drawn: Edit | None = None
        shapes.selection_changed.connect(self._follow_shapes)

    @property
    def selected(self) -> Edit | Place | None:
        """A cover that follows, or a fixed one."""
        if place := self._shapes.selected:
            return place if place.noun == "cover" else None
        return self._drawn if self._drawn in self._editor.edits.all else None

    def select(self, cover: Edit | Place | None) -> None:
        self._shapes.select(cover if isinstance(cover, Place) else None)
        self._drawn = cover if isinstance(cover, Edit) else None
        self.selection_changed.emit()

    def place(self, cover: Edit | None, frame: int, box: Boxes) -> None:
        """A key frame of that cover, or of a new one."""
        title = "correcting a cover" if cover else "covering a miss"
        self._follow(title, cover, lambda following: following.with_key(frame, box))

    def set_end(self, direction: int) -> None:
        """At the frame on show. With a `direction` of -1, it is the start."""
        cover, scene = self.selected, self._session.scene
        if not scene:
            return
        frame = scene.display.frame
        if isinstance(cover, Edit):
            title = "moving a cover's end"
            self._follow(title, cover, lambda following: following.with_end(frame.index, direction))
        elif cover:
            start, end = self._shapes[cover].during
            milliseconds = math.floor(frame.time * 1000)  # around the frame, and short to read
            if direction < 0:
                during = Span(milliseconds / 1000, end if end > frame.time else math.inf)
            else:
                during = Span(start if start <= frame.time else 0.0, (milliseconds + 1) / 1000)
            self._shapes.retime(cover, during)

    def remove(self) -> None:
        if isinstance(cover := self.selected, Edit):
            self._editor.change("deleting a cover", [cover])
        elif cover:
            self._shapes.delete(cover)

    def _follow(self, title: str, cover: Edit | None, work: Callable[[Following], Edit]) -> None:
        """The window waits meanwhile, so that no export can lack the cover."""
        session = self._session
        following = Following(partial(open_source, session.path, session.project.input), cover)
        dialog = QProgressDialog("Following…", "Stop here", 0, 0, self._window)
        dialog.setWindowTitle("Cover")
        dialog.setWindowModality(Qt.WindowModality.WindowModal)
        dialog.canceled.connect(following.is_stopped.set)
        session.closing.connect(dialog.canceled)

        def show_progress() -> None:
            dialog.setLabelText(f"Following, {counted(following.frames, 'frame')} so far…")

        def ended(done: "Future[Edit]") -> None:
            session.ticked.disconnect(show_progress)
            dialog.hide()
            dialog.deleteLater()
            self._window.activateWindow()
            if followed := session.outcome(done):
                self._editor.change(title, [cover] if cover else [], [followed])
                self.select(followed)
                session.told.emit(
                    f"The cover lasts {counted(len(followed.boxes.frames), 'frame')}. {NEXT_STEPS}"
                )

        session.ticked.connect(show_progress)
        session.transport.pause()
        dialog.show()
        session.background.run(lambda: work(following), ended)

    def _follow_shapes(self) -> None:
        self._drawn = None
        self.selection_changed.emit()
