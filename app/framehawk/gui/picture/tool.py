"""How a part of the window takes the mouse on the picture, and paints over it."""

from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QMenu

from framehawk.gui.scene import Affine
from framehawk.playback.display import Display


class Pointer(NamedTuple):
    """In pixels of the frame on show, whatever the zoom and the turn."""

    xy: tuple[float, float]  # kept inside the frame
    near: float  # what lies this close is under the pointer
    display: Display


class Surface(NamedTuple):
    painter: QPainter
    display: Display
    to_widget: Affine  # from the frame's pixels
    bounds: QRectF  # the part of the picture that can be seen


class Tool:
    """One of the canvas's `layers`, which are always there, or the one `tool` that it has been told to `use`.

    The canvas is painted anew after every call.
    """

    hint = ""  # stays under the picture while the tool is in use

    def hover(self, pointer: Pointer) -> Qt.CursorShape | None:
        """The cursor, if a press here would be taken."""
        return None

    def press(self, pointer: Pointer) -> bool:
        """Whether it takes the left button, and so gets `drag` and `release`."""
        return False

    def drag(self, pointer: Pointer) -> None:
        pass

    def release(self, pointer: Pointer) -> None:
        pass

    def double_click(self, pointer: Pointer) -> bool:
        """In place of the second `press`. Whether it was taken."""
        return False

    def fill_menu(self, pointer: Pointer, menu: QMenu) -> None:
        """Adds what a right click here offers."""

    def key(self, event: QKeyEvent) -> bool:
        """Whether it takes a key that no command has."""
        return False

    def escape(self) -> bool:
        """Whether Esc found something to end, such as a selection."""
        return False

    def paint(self, surface: Surface) -> None:
        pass
