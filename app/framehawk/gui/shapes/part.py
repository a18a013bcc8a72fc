"""Puts the drawing and changing of shapes into the window."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QInputDialog

from framehawk.gui.editing import misfit_among
from framehawk.gui.shapes.editor import Place, ShapeEditor
from framehawk.gui.shapes.handles import Handles
from framehawk.gui.shapes.rows import ShapeRows
from framehawk.gui.shapes.sketch import Sketch
from framehawk.gui.words import short_title, sought_by
from framehawk.gui.workspace import Command, Workspace
from framehawk.project.shapes import SHAPE_KINDS, Coordinates, Layout, Shape

NEXT_STEPS = {
    "line": "This line counts {sought}. Drag its ends, click its arrow to flip it, or press F2 to name it.",
    "zone": "This zone counts {sought}. Drag its corners, or press F2 to name it.",
    "cover": "Drag the cover or its corners to change it.",
}


class Shapes:
    def __init__(self, window: Workspace) -> None:
        self._window, self._session = window, window.session
        self.editor = editor = ShapeEditor(window.session)
        self.rows = ShapeRows(editor, window.session)
        self._present = self._earlier = ("", Layout())  # a source's title, and its shapes in percent
        self._noted: Layout | None = None  # from which `_present` was made
        window.canvas.layers.append(Handles(editor, window.canvas, self._ask_for_name))
        editor.selection_changed.connect(window.states_changed)
        window.session.opened.connect(self._offer_earlier)
        window.session.pictured.connect(self._note_present)
        window.add_commands(
            "Draw",
            self._tool("line", "Counting line", "Ctrl+L"),
            self._tool("zone", "Zone", "Ctrl+K"),
            self._tool("cover", "Cover region", "Ctrl+J"),
            None,
            self._on_selected("rename", "Rename the shape…", "F2", self._ask_for_name),
            self._on_selected("flip", "Flip in and out", "I", editor.flip, "line"),
            self._on_selected("delete", "Delete the shape", "Delete Backspace", editor.delete),
            None,
            Command(
                "earlier shapes",
                "Add the previous source's shapes",
                "",
                lambda _: self._add_earlier(),
                is_possible=lambda _: any(self._earlier[1]),
            ),
            Command(
                "clear",
                "Delete all shapes",
                "",
                lambda _: self._session.edit(
                    lambda project: project.changed(**dict.fromkeys(SHAPE_KINDS)), "deleting all shapes"
                ),
                is_possible=lambda _: any(self._session.project.layout),
            ),
        )

    def _tool(self, noun: str, title: str, keys: str) -> Command:
        canvas = self._window.canvas

        def is_on(_: Workspace) -> bool:
            return isinstance(canvas.tool, Sketch) and canvas.tool.kind == noun

        def run(window: Workspace) -> None:
            self.editor.select(None)
            canvas.use(None if is_on(window) else Sketch(noun, partial(self._finish, noun)))

        return Command(noun, title, keys, run, is_on, lambda _: self._session.source is not None)

    def _on_selected(
        self, name: str, title: str, keys: str, act: Callable[[Place], None], noun: str = ""
    ) -> Command:
        editor = self.editor
        return Command(
            name,
            title,
            keys,
            lambda _: act(editor.selected) if editor.selected else None,
            is_possible=lambda _: editor.selected is not None and noun in ("", editor.selected.noun),
        )

    def _finish(self, noun: str, coordinates: Coordinates) -> None:
        self._window.canvas.use(None)
        if self.editor.add(noun, coordinates):
            self._session.told.emit(NEXT_STEPS[noun].format(sought=sought_by(self._session.project)))

    def _ask_for_name(self, place: Place) -> None:
        self.editor.select(place)
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle("Rename")
        dialog.setLabelText(f"The name of this {place.noun}, as the results will give it")
        dialog.setTextValue(self.editor.title(place))
        dialog.textValueSelected.connect(partial(self.editor.rename, place))
        self.editor.selection_changed.connect(dialog.reject)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _note_present(self) -> None:
        session = self._session
        display = session.scene.display if session.scene else None
        if display is None or display.source is not session.source or display.project.layout is self._noted:
            return
        if self._noted is None and (why := misfit_among(display.project.layout, display.first_wh)):
            session.warned.emit(why)
        self._noted = display.project.layout
        self._present = short_title(session.path), display.project.in_percent(display.first_wh).layout

    def _offer_earlier(self) -> None:
        (title, layout), self._present, self._noted = self._present, ("", Layout()), None
        if any(layout):
            self._earlier = title, layout
            if not any(self._session.project.layout):
                self._session.told.emit(
                    f"The shapes of {title} stay with it. To use them here, choose\n"
                    "Draw > Add the previous source's shapes."
                )

    def _add_earlier(self) -> None:
        (title, earlier), shapes = self._earlier, {}
        for noun, own, others in zip(SHAPE_KINDS, self._session.project.layout, earlier, strict=True):
            shapes[noun] = _joined(own, others) or None
        self._session.edit(lambda project: project.changed(**shapes), f"adding the shapes of {title}")


def _joined(own: tuple[Shape, ...], others: tuple[Shape, ...]) -> tuple[Shape, ...]:
    names = {shape.name for shape in own}
    return (
        *own,
        *(shape._replace(name="") if shape.name in names else shape for shape in others if shape not in own),
    )
