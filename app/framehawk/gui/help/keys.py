"""The key help, which lies over the whole window."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from framehawk.gui.picture.overlay import FAINT, MARGIN, MIDDLE, TEXT, paint_plate, sized
from framehawk.gui.theme import ACCENT

Row = tuple[str, str]  # a key and what it does, or no key and a heading

COLUMNS = 3
GAP = 22


class KeyHelp(QWidget):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.rows: Sequence[Row] = ()
        self._window = window
        window.installEventFilter(self)
        self.hide()

    def toggle(self) -> None:
        self.setVisible(self.isHidden())
        self._cover_window()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._cover_window()
        return False

    def mousePressEvent(self, event: QEvent) -> None:
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        """It shrinks to fit."""
        plain = self.font()
        bold = sized(plain, 1, bold=True)
        step, columns = QFontMetricsF(plain).height() * 1.45, _columns(self.rows)
        key_widths = [
            max(QFontMetricsF(bold).horizontalAdvance(key) for key, _ in each) + 14 for each in columns
        ]
        text_widths = [
            max(QFontMetricsF(plain).horizontalAdvance(text) for _, text in each) for each in columns
        ]
        width = sum(key_widths + text_widths) + (1.5 * COLUMNS + 0.5) * GAP
        height = max(map(_height, columns)) * step + GAP
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(0, 0, 0, 110))
            painter.translate(QRectF(self.rect()).center())
            shrink = min((self.width() - MARGIN) / width, (self.height() - MARGIN) / height, 1.1)
            painter.scale(shrink, shrink)
            painter.translate(QPointF(-width, -height) / 2)
            paint_plate(painter, QRectF(0, 0, width, height), QColor(12, 14, 18, 248), 10)
            left = float(GAP)
            for column, key_width, text_width in zip(columns, key_widths, text_widths, strict=True):
                for number, (key, text) in enumerate(column, 1):
                    row = QRectF(left, 0.25 * GAP + (_height(column[:number]) - 1) * step, width, step)
                    painter.setFont(bold)
                    painter.setPen(TEXT if key else ACCENT.lighter(125))
                    painter.drawText(row, MIDDLE, key or text)
                    if key:
                        painter.setFont(plain)
                        painter.setPen(FAINT)
                        painter.drawText(row.translated(key_width, 0), MIDDLE, text)
                left += key_width + text_width + 1.5 * GAP

    def _cover_window(self) -> None:
        menus = self._window.menuBar()
        self.setGeometry(self._window.rect().adjusted(0, menus.height() if menus.isVisible() else 0, 0, 0))
        self.raise_()


def _columns(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """Each begins with a heading, and the longest is as short as it can be."""
    headings = [number for number, (key, _) in enumerate(rows) if number and not key]
    splits = (
        [rows[start:end] for start, end in pairwise([0, *cuts, len(rows)])]
        for cuts in combinations(headings, COLUMNS - 1)
    )
    return min(splits, key=lambda columns: max(map(_height, columns)))


def _height(rows: Sequence[Row]) -> float:
    """In lines. A heading has room above it."""
    return sum(1 if key else 1.5 for key, _ in rows)
