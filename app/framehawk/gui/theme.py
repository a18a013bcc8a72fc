"""Light and dark colours, and the icons, which are drawn to suit them."""

from typing import ClassVar

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPen, QPixmap
from PySide6.QtWidgets import QProxyStyle, QStyle, QStyleOption, QWidget

Role = QPalette.ColorRole

THEMES = ("system", "light", "dark")
ACCENT = QColor("#2f81f7")
ALERT = QColor("#e5484d")
BACKDROP = QColor("#0b0c0e")
DEVICE_COLOURS = {"cpu": QColor("#2f81f7"), "gpu": QColor("#2da44e"), "opencv-cuda": QColor("#a371f7")}
DEVICE_TITLES = {"cpu": "CPU", "gpu": "GPU", "opencv-cuda": "OpenCV CUDA"}

_PALETTES = {  # window, field, button, text, faint text, rule
    "light": ("#f4f5f7", "#ffffff", "#fbfbfc", "#1c2026", "#6b7380", "#d3d7de"),
    "dark": ("#202328", "#15171a", "#2e3239", "#e6e8eb", "#8d95a1", "#3c414a"),
}

# Strokes on a grid of 24, as x,y pairs. A stroke that starts with * is filled.
_ICONS = {
    "open": "3,19 3,5 9,5 11,8 19,8 19,11; 3,19 6,11 22,11 19,19 3,19",
    "list": "7,10 12,15 17,10",
    "play": "*8,5 19,12 8,19",
    "pause": "*7,5 9,5 9,19 7,19; *15,5 17,5 17,19 15,19",
    "back": "7,7 7,17; *17,7 10,12 17,17",
    "forward": "17,7 17,17; *7,7 14,12 7,17",
    "loop": "4,12 4,9 6,7 20,7; 17,4 20,7 17,10; 20,12 20,15 18,17 4,17; 7,14 4,17 7,20",
    "fast": "5,6 11,12 5,18; 13,6 19,12 13,18",
    "line": "5,19 19,5; *4,18 6,18 6,20 4,20; *18,4 20,4 20,6 18,6",
    "zone": "4,10 12,4 20,8 18,19 7,20 4,10",
    "cover": "4,4 20,4 20,20 4,20 4,4; *4,4 11,4 11,11 4,11; *13,13 20,13 20,20 13,20",
    "snapshot": "3,8 7,8 9,5 15,5 17,8 21,8 21,19 3,19 3,8; 12,10 14.1,10.9 15,13 14.1,15.1 12,16 "
    "9.9,15.1 9,13 9.9,10.9 12,10",
    "record": "*3,7 14,7 14,17 3,17; 15,11 21,7.5 21,16.5 15,13",
    "panel": "4,7 20,7; 4,17 20,17; 4,12 20,12; *8,5 9,5 9,9 8,9; *15,10 16,10 16,14 15,14; "
    "*10,15 11,15 11,19 10,19",
    "full": "4,9 4,4 9,4; 15,4 20,4 20,9; 20,15 20,20 15,20; 9,20 4,20 4,15",
    "flip": "4,8 20,8; 16,4 20,8 16,12; 20,16 4,16; 8,12 4,16 8,20",
    "delete": "4,7 20,7; 9,7 9,4 15,4 15,7; 6,7 7,20 17,20 18,7",
    "left": "19,12 5,12; 11,6 5,12 11,18",
    "right": "5,12 19,12; 13,6 19,12 13,18",
    "up": "12,19 12,5; 6,11 12,5 18,11",
    "close": "7,7 17,17; 17,7 7,17",
}
ICON_NAMES = _ICONS.keys()


class Style(QProxyStyle):
    """Fusion follows our palettes on every system, but its arrows and the icons of its buttons do not."""

    ICONS: ClassVar = {
        QStyle.StandardPixmap.SP_ArrowBack: "left",
        QStyle.StandardPixmap.SP_ArrowForward: "right",
        QStyle.StandardPixmap.SP_FileDialogToParent: "up",
        QStyle.StandardPixmap.SP_TitleBarCloseButton: "close",
    }

    def __init__(self) -> None:
        super().__init__("Fusion")

    def standardIcon(  # noqa: N802
        self, which: QStyle.StandardPixmap, option: QStyleOption | None = None, widget: QWidget | None = None
    ) -> QIcon:
        if which in self.ICONS:
            return icon(self.ICONS[which])
        return QIcon() if which.name.startswith("SP_Dialog") else super().standardIcon(which, option, widget)


def palette_of(theme: str) -> QPalette:
    if theme not in _PALETTES:
        theme = "light" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Light else "dark"
    window, field, button, text, faint, rule = map(QColor, _PALETTES[theme])
    palette = QPalette(button, window)
    for roles, colour in (
        ((Role.Base, Role.ToolTipBase), field),
        ((Role.Text, Role.WindowText, Role.ButtonText, Role.ToolTipText), text),
        ((Role.PlaceholderText,), faint),
        ((Role.Mid,), rule),
        ((Role.Highlight, Role.Accent, Role.Link), ACCENT),
        ((Role.HighlightedText,), QColor("white")),
    ):
        for role in roles:
            palette.setColor(role, colour)
    for role in (Role.Text, Role.WindowText, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, faint)
    return palette


def icon(name: str, colour: QColor | None = None, when_on: QColor = ACCENT) -> QIcon:
    palette = QGuiApplication.palette()
    result = QIcon()
    for side in (20, 40, 60):
        result.addPixmap(_drawn(name, side, colour or palette.color(Role.WindowText)))
        result.addPixmap(_drawn(name, side, faded(palette.color(Role.WindowText), 80)), QIcon.Mode.Disabled)
        result.addPixmap(_drawn(name, side, when_on), QIcon.Mode.Normal, QIcon.State.On)
    return result


def _drawn(name: str, side: int, colour: QColor) -> QPixmap:
    pixmap = QPixmap(side, side)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)  # strokes overlap
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(side / 24, side / 24)
        painter.setPen(round_pen(colour, 1.9))
        painter.setBrush(colour)
        for stroke in _ICONS[name].split("; "):
            points = [QPointF(*map(float, pair.split(","))) for pair in stroke.lstrip("*").split()]
            (painter.drawPolygon if stroke[0] == "*" else painter.drawPolyline)(points)
    return pixmap


def round_pen(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def faded(colour: QColor, alpha: int) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), alpha)
