"""A part of the panel that folds away under its heading."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from framehawk.gui.picture.overlay import MIDDLE, sized
from framehawk.gui.theme import round_pen

HEIGHT = 30


class Fold(QAbstractButton):
    """The heading. It is checked while its `content` shows."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__(checkable=True, text=title)
        self.content = content
        self.note = ""  # tells what lies in it, also while it is folded
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.toggled.connect(content.setVisible)
        content.hide()

    def show_note(self, note: str) -> None:
        self.note = note
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, HEIGHT)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):  # Space is a hotkey
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, area = self.palette(), QRectF(self.rect()).adjusted(18, 1, 0, 0)
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), 1, palette.mid())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(
                round_pen((palette.highlight() if self.hasFocus() else palette.text()).color(), 1.6)
            )
            arrow = ((-4, -2), (0, 2), (4, -2)) if self.isChecked() else ((-2, -4), (2, 0), (-2, 4))
            painter.drawPolyline([QPointF(6 + x, area.center().y() + y) for x, y in arrow])
            painter.setFont(sized(self.font(), 1, bold=True))
            painter.drawText(area, MIDDLE, self.text())
            area.setLeft(area.left() + painter.fontMetrics().horizontalAdvance(self.text()) + 12)
            painter.setFont(self.font())
            painter.setPen(palette.placeholderText().color())
            note = painter.fontMetrics().elidedText(self.note, Qt.TextElideMode.ElideRight, int(area.width()))
            painter.drawText(area, MIDDLE | Qt.AlignmentFlag.AlignRight, note)
