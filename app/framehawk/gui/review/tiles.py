"""A tile of the gallery: a portrait, a caption, and the buttons that keep or drop the track."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from framehawk.analysis.review.edits import Kind
from framehawk.gui.theme import ACCENT, BACKDROP

Role = Qt.ItemDataRole

PICTURE, PADDING = 112, 4
BUTTONS: dict[Kind, tuple[str, str, QColor]] = {  # its title, its title while it is on, and its colour then
    "keep": ("Keep", "Visible", QColor("#238636")),
    "drop": ("Drop", "Dropped", QColor("#9a6700")),
}


class Tiles(QStyledItemDelegate):
    """An item's `UserRole` is its verdict."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(PICTURE + 2 * PADDING, PICTURE + 3 * option.fontMetrics.height() + 5 * PADDING)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        tile, palette, verdict = option.rect, option.palette, index.data(Role.UserRole)
        picture = QRect(tile.left() + PADDING, tile.top() + PADDING, PICTURE, PICTURE)
        painter.save()
        painter.setRenderHints(painter.RenderHint.Antialiasing | painter.RenderHint.SmoothPixmapTransform)
        painter.fillRect(picture, BACKDROP)
        if image := index.data(Role.DecorationRole):
            painter.drawImage(picture, image)
        if verdict:
            painter.setPen(QPen(BUTTONS[verdict][2], 4))
            painter.drawRect(picture.adjusted(2, 2, -2, -2))
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(ACCENT, 2))
            painter.drawRoundedRect(tile.adjusted(1, 1, -1, -1), 4, 4)
        metrics = option.fontMetrics
        for number, line in enumerate(index.data().splitlines()):
            painter.setPen((palette.placeholderText() if number else palette.text()).color())
            baseline = picture.bottom() + 2 + number * metrics.height() + metrics.ascent()
            painter.drawText(
                picture.left(), baseline, metrics.elidedText(line, Qt.TextElideMode.ElideRight, PICTURE)
            )
        for kind, area in button_areas(tile, metrics).items():
            title, title_when_on, colour = BUTTONS[kind]
            painter.setPen(palette.mid().color())
            painter.setBrush(colour if verdict == kind else palette.button())
            painter.drawRoundedRect(area, 3, 3)
            painter.setPen(QColor("white") if verdict == kind else palette.buttonText().color())
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, title_when_on if verdict == kind else title)
        painter.restore()


def button_areas(tile: QRect, metrics: QFontMetrics) -> dict[Kind, QRect]:
    size = QSize(PICTURE // 2 - 1, metrics.height() + PADDING)
    corner = QPoint(tile.left() + PADDING, tile.bottom() - PADDING - size.height())
    return {
        kind: QRect(corner + QPoint(place * (size.width() + 2), 0), size)
        for place, kind in enumerate(BUTTONS)
    }
